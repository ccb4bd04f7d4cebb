"""Whether a Dataset that was made elsewhere is in our units."""

import numpy as np
import xarray as xr

from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import COLUMNS
from aws_recon.errors import InputError
from aws_recon.readers.units import likelier_unit, unit_in, unit_of


def check_units(
    observations: xr.Dataset, predictors: xr.Dataset | None, by_values: bool = True
) -> None:
    """By `units` attributes, and by the values if they are in memory and none is possible."""
    seconds = Timeline.of(observations).step / np.timedelta64(1, "s")
    for role, cube in (("observations", observations), ("predictors", predictors)):
        arrays = {} if cube is None else {one: cube[one] for one in COLUMNS if one in cube}
        for column, array in arrays.items():
            likely = _likely(array, column, seconds) if by_values else None
            if other := _stated(array, column, seconds) or likely:
                raise InputError(
                    f"The {role} need {column} in {COLUMNS[column].units}, but its values or its "
                    f"`units` attribute say {other}. Convert the values, and correct the attribute."
                )


def _stated(array: xr.DataArray, column: str, seconds: float) -> str | None:
    name = unit_in("", str(array.attrs.get("units", "")), column)
    one = np.ones(1)
    # mm/h is our unit in an hourly record, and mm/day in a daily one.
    return name if name and unit_of(name, column).convert(one, one * seconds)[0] != 1 else None


def _likely(array: xr.DataArray, column: str, seconds: float) -> str | None:
    if array.chunks is not None:
        return None
    values, (low, high) = array.values.ravel(), COLUMNS[column].limits
    if ((values >= low) & (values <= high)).any():
        return None
    values = values[np.isfinite(values)]
    ours = unit_of(COLUMNS[column].units, column)
    return likelier_unit(values, np.full(len(values), seconds), ours, column)

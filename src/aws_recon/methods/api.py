"""`fill` on Datasets."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import xarray as xr

from aws_recon.catalog.fill import DEFAULT_METHOD, FillSettings
from aws_recon.catalog.load import validated
from aws_recon.core.tasks import Breaks, gather, network_of
from aws_recon.methods.finish import layout
from aws_recon.methods.graph import fill_tasks
from aws_recon.readers.datasets import check_units


def fill(
    observations: xr.Dataset,
    predictors: xr.Dataset | None = None,
    *,
    method: str | Mapping[str, str] = DEFAULT_METHOD,
    extend: bool = False,
    max_gap: str | timedelta | None = None,
    realizations: int = 0,
    breaks: Breaks | None = None,
    **options: Any,
) -> xr.Dataset:
    """Fill the gaps, and add `X_source`, `X_lower` and `X_upper` for each variable X.

    `method` is a name, or a mapping from variables (and "default") to names. `options` are the
    other keys of the catalog's `fill` section, such as `trials`.
    """
    given = {"method": method, "extend": extend, "max_gap": max_gap, "realizations": realizations}
    settings = validated(FillSettings, given | options, "fill()")
    network = network_of(observations, predictors, breaks)
    check_units(observations, predictors)
    filled = fill_tasks(network, settings, [place.id for place in network.places])
    return gather(
        {station: result.arrays for station, result in filled.items()},
        layout(network.columns, settings.realizations),
        observations,
        predictors,
        settings.realizations,
    )

"""`fill` on Datasets."""

from datetime import timedelta

import xarray as xr

from aws_recon.catalog.fill import FillSettings
from aws_recon.core.tasks import Breaks, gather, network_of
from aws_recon.methods.finish import layout
from aws_recon.methods.graph import fill_tasks


def fill(
    observations: xr.Dataset,
    predictors: xr.Dataset | None = None,
    *,
    method: str = "fusion",
    extend: bool = False,
    max_gap: str | timedelta | None = None,
    realizations: int = 0,
    breaks: Breaks | None = None,
) -> xr.Dataset:
    """Fill the gaps, and add `X_source`, `X_lower` and `X_upper` for each variable X."""
    settings = FillSettings.model_validate(
        {"method": method, "extend": extend, "max_gap": max_gap, "realizations": realizations}
    )
    network = network_of(observations, predictors, breaks)
    filled = fill_tasks(network, settings, [place.id for place in network.places])
    return gather(
        {station: result.arrays for station, result in filled.items()},
        layout(network.columns, realizations),
        observations,
        predictors,
        realizations,
    )

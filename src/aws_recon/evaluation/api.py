"""`evaluate` on Datasets."""

from collections.abc import Sequence
from typing import Any

import dask
import xarray as xr

from aws_recon.catalog.fill import Design, EvaluateSettings, FillSettings
from aws_recon.catalog.load import validated
from aws_recon.core.tasks import Breaks, network_of
from aws_recon.evaluation.graph import evaluation_of
from aws_recon.evaluation.results import score_dataset
from aws_recon.readers.datasets import check_units


def evaluate(
    observations: xr.Dataset,
    predictors: xr.Dataset | None = None,
    *,
    methods: str | Sequence[str] | None = None,
    hide: Design = "gaps",
    breaks: Breaks | None = None,
    **options: Any,
) -> xr.Dataset:
    """Hide observations, fill them by each method, and score the fills.

    Each metric has the dimensions (method, station, variable, group), and comes again as
    `pooled_<metric>` over the stations. `options` are the other keys of the catalog's `evaluate`
    section (`shares`, `stations`, `variables`, `seed`) and of its `fill` section (`trials`...).
    """
    own = {key: options.pop(key) for key in EvaluateSettings.model_fields if key in options}
    settings = validated(EvaluateSettings, {"methods": methods, "hide": hide, **own}, "evaluate()")
    fill = validated(FillSettings, options, "evaluate()")
    network = network_of(observations, predictors, breaks)
    check_units(observations, predictors)
    evaluation = evaluation_of(network, fill, settings)
    lazy = any(dask.is_dask_collection(cube) for cube in (observations, predictors))
    return score_dataset(evaluation, None if lazy else dask.compute(evaluation.sums)[0])

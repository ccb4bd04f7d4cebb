"""Tables that describe a network before it is filled. Each function gives a pandas DataFrame."""

from aws_recon.diagnostics.api import (
    availability,
    feature_importance,
    gap_lengths,
    missingness,
    normality,
    rain_products,
    station_pairs,
)

__all__ = [
    "availability",
    "feature_importance",
    "gap_lengths",
    "missingness",
    "normality",
    "rain_products",
    "station_pairs",
]

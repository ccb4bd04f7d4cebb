"""The catalog's `predictors` section."""

from aws_recon.catalog.base import Section


class PredictorSource(Section):
    source: str
    dataset: str
    files: str

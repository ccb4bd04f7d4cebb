"""The catalog's `qc` and `exclude` sections."""

from aws_recon.catalog.base import Section


class QcSettings(Section):
    preset: str = "default"


class Exclusion(Section):
    station: str

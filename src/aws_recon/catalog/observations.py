"""The catalog's `observations` section."""

from aws_recon.catalog.base import Section


class ObservationSource(Section):
    files: str
    format: str = "table"

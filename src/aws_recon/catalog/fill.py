"""The catalog's `fill` section."""

from pydantic import Field

from aws_recon.catalog.base import Duration, Section


class FillSettings(Section):
    method: str = "fusion"
    max_gap: Duration | None = None
    extend: bool = False
    realizations: int = Field(0, ge=0, le=1000)

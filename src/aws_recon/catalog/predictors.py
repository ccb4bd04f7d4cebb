"""The catalog's `predictors` section."""

from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import field_validator, model_validator

from aws_recon.catalog.base import Section

LARGEST_REGION = 1600  # square degrees: 40 by 40, and 0.3 GB for three weeks of one band

# For each source: its datasets, and the keys that belong to it alone.
_DATASETS = {
    "earth-engine": ("era5-land", "imerg"),
    "open-meteo": (None,),
    "files": ("era5-land", "era5", "imerg", "station"),
}
_OWN_KEYS = {
    "earth-engine": ("project", "region"),
    "open-meteo": ("url",),
    "files": ("files", "station"),
}


class PredictorSource(Section):
    source: Literal["earth-engine", "open-meteo", "files"]
    dataset: Literal["era5-land", "era5", "imerg", "station"] | None = None
    files: str | None = None
    station: str | None = None  # whose the files are, where they hold one point
    project: str | None = None
    region: tuple[float, float, float, float] | None = None  # west, south, east, north
    url: str | None = None  # of another Open-Meteo server

    @property
    def product(self) -> str:
        """Entries with the same product hold the same numbers, so they may continue each other."""
        return self.dataset or self.source

    @field_validator("station", mode="before")
    @classmethod
    def _id_as_text(cls, station: object) -> object:
        return str(station) if isinstance(station, int) else station

    @model_validator(mode="after")
    def _keys_suit_the_source(self) -> Self:
        datasets = _DATASETS[self.source]
        if self.dataset not in datasets:
            choice = ", ".join(filter(None, datasets))
            remedy = f"needs `dataset`, one of: {choice}" if choice else "takes no `dataset`"
            raise ValueError(f"`source: {self.source}` {remedy}.")
        for owner, keys in _OWN_KEYS.items():
            for key in keys:
                if owner != self.source and getattr(self, key) is not None:
                    raise ValueError(f"`{key}` belongs to `source: {owner}`. Remove it.")
        if self.source == "files" and not self.files:
            raise ValueError('`source: files` needs `files`, a pattern such as "era5/*.nc".')
        return self

    @field_validator("region")
    @classmethod
    def _region_is_a_box(cls, region: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if region:
            west, south, east, north = region
            if not (-180 <= west < east <= 180 and -90 <= south < north <= 90):
                raise ValueError(
                    "Write [west, south, east, north] in degrees, as in [-6, 9, 3, 15]."
                )
            if (east - west) * (north - south) > LARGEST_REGION:
                raise ValueError(f"Choose a region of at most {LARGEST_REGION} square degrees.")
        return region

    @field_validator("url")
    @classmethod
    def _url_is_plain(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        plain = parts.scheme in ("http", "https") and "@" not in parts.netloc and not parts.query
        if url is not None and not plain:
            raise ValueError(
                "Write a plain address such as http://localhost:8080/v1/archive. It may hold "
                "no password or key, as the catalog is copied into the results."
            )
        return url

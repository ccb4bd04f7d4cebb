"""The catalog as a whole."""

import datetime as dt
from typing import Literal

import numpy as np
from pydantic import Field

from aws_recon.catalog.base import Section, Zone
from aws_recon.catalog.fill import FillSettings
from aws_recon.catalog.observations import ObservationSource
from aws_recon.catalog.predictors import PredictorSource
from aws_recon.catalog.qc import Exclusion, QcSettings
from aws_recon.core.station import Place


class StationEntry(Section):
    id: str
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=360)
    elevation: float | None = Field(None, ge=-500, le=9000)
    name: str | None = None
    country: str | None = None
    wigos_id: str | None = None

    @property
    def place(self) -> Place:
        elevation = float("nan") if self.elevation is None else self.elevation
        return Place(self.id, self.latitude, self.longitude, elevation)


class Day(Section):
    """The window that a daily value covers."""

    ends: str
    zone: Zone
    dated: Literal["start", "end"]


class Break(Section):
    station: str
    date: dt.date
    reason: str = ""


class Catalog(Section):
    name: str
    step: Literal["1h", "1D"] = "1h"
    day: Day | None = None
    period: tuple[dt.date, dt.date] | None = None
    stations: list[StationEntry]
    observations: list[ObservationSource]
    exclude: list[Exclusion] = []
    breaks: list[Break] = []
    predictors: list[PredictorSource] = []
    qc: QcSettings = QcSettings()
    fill: FillSettings = FillSettings()
    attributes: dict[str, str] = {}
    location: str = Field("", exclude=True)  # path or URL of the catalog file

    @property
    def places(self) -> list[Place]:
        return [station.place for station in self.stations]

    def breaks_of(self, station: str) -> list[np.datetime64]:
        return [np.datetime64(one.date, "ns") for one in self.breaks if one.station == station]

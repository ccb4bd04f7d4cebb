"""What fusion learned of a station, as a file of plain arrays that a release keeps for later runs.

Beside the fit, the file holds an outline of the record that it was made for. So a later run can
tell whether that record has since been corrected, judged otherwise or given other predictors.
"""

import io
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from dask.delayed import Delayed

from aws_recon.catalog.fill import FillSettings
from aws_recon.core.series import zeroed
from aws_recon.core.station import Arrays, Station
from aws_recon.core.tasks import Network, opaque, task
from aws_recon.export.names import file_stems
from aws_recon.methods.reuse import context_days
from aws_recon.storage.keys import key_of

MODELS = "models"  # the folder of these files
MODEL = "model.npz"  # the name of one among a task's files
_OUTLINE, _KEY = "outline/", "key"
_BLOCK_DAYS = 10
# A block has changed if so many of its steps came or went, or its mean moved by this much of the
# series' standard deviation. A fit hardly feels a change to a hundredth of what it learned from.
_OF_STEPS, _OF_SPREAD, _OF_BLOCKS = 0.2, 0.1, 0.01


@dataclass(frozen=True, eq=False)
class Model:
    learned: Arrays  # empty if the station needed no fit
    outline: Arrays

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        """Without any, a model that describes no record."""
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False)) if data else {}
        names = [name for name in arrays if name.startswith(_OUTLINE)]
        outline = {name.removeprefix(_OUTLINE): arrays.pop(name) for name in names}
        return cls(arrays, outline)

    def to_bytes(self) -> bytes:
        outline = {_OUTLINE + name: array for name, array in self.outline.items()}
        np.savez(file := io.BytesIO(), **self.learned, **outline)  # type: ignore[arg-type]
        return file.getvalue()

    def describes(self, station: Station, steps: slice, settings: FillSettings) -> bool:
        """Whether these `steps` are, near enough, the record that it was made for."""
        then, now = dict(self.outline), _outline(station, steps, settings)
        if then.pop(_KEY, None) != now.pop(_KEY) or then.keys() != now.keys():
            return False
        block = _BLOCK_DAYS * station.timeline.steps_per_day
        for name, (counts, means, squares) in then.items():
            spread = np.sqrt(
                max(np.average(squares, None, counts) - np.average(means, None, counts) ** 2, 0)
            )
            changed = np.abs(now[name][0] - counts) > _OF_STEPS * block
            changed |= np.abs(now[name][1] - means) > _OF_SPREAD * spread
            if changed.sum() > _OF_BLOCKS * np.count_nonzero(counts):
                return False
        return True


def outline_task(network: Network, settings: FillSettings, station: str) -> Delayed | None:
    """None where no later run could use a model."""
    if context_days(network, settings) is None:
        return None
    return task(_outline, network.load(station), opaque(slice(None)), opaque(settings))


def model_files(learned: Arrays, outline: Arrays | None) -> dict[str, bytes]:
    """For the `Output` of a station's fill."""
    return {MODEL: Model(learned, outline).to_bytes()} if outline else {}


def model_names(stations: Iterable[str]) -> dict[str, str]:
    """Of each station's file, in the results and in a release."""
    return {station: f"{MODELS}/{stem}.npz" for station, stem in file_stems(stations).items()}


def _outline(station: Station, steps: slice, settings: FillSettings) -> Arrays:
    """For each series that has values: their count, mean and mean square, by block of days."""
    key = key_of(settings, station.place, station.breaks, station.predictor_breaks)
    outline, block = {_KEY: np.array(key)}, _BLOCK_DAYS * station.timeline.steps_per_day
    for kind, arrays in {"values": station.values, "predictors": station.predictors}.items():
        for name, series in arrays.items():
            if (known := np.isfinite(series[steps])).any():
                firsts, values = np.arange(0, len(known), block), zeroed(series[steps])
                counts, *sums = (
                    np.add.reduceat(one, firsts, dtype=float) for one in (known, values, values**2)
                )
                outline[f"{kind}/{name}"] = np.vstack([counts, sums / np.maximum(counts, 1)])
    return outline

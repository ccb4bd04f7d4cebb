"""Through the pipeline."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr
import yaml
from pipeline.networks import cut_short, flip_a_bit
from predictors import weather as w
from predictors.test_check import EARTH_ENGINE, written

from aws_recon import InputError
from aws_recon.cli.check import command as check
from aws_recon.core import evidence
from aws_recon.pipeline.api import run
from aws_recon.predictors import sources
from aws_recon.predictors.downloads import drop_damaged


def test_cells_and_marks_reach_the_results(earth_engine, tmp_path):
    path = written(tmp_path, EARTH_ENGINE, EARTH_ENGINE | {"dataset": "imerg"})
    times = w.hours("2020-12-31T01", "2021-01-02T03")
    pd.DataFrame({"time": times, "T": 20.0}).to_csv(tmp_path / "inland.csv", index=False)
    earth_engine.provisional_from, earth_engine.last = (
        times[23],
        times[46] + w.HOUR.astype("m8[m]") / 2,
    )
    run(path, tmp_path / "out", until="extract")
    stored = xr.open_zarr(tmp_path / "out/predictors.zarr").sel(station="inland")
    wanted = w.expected_era5(times, w.CELLS["inland"])["evaporation"]
    assert stored.evaporation.values[:47] == pytest.approx(wanted[:47], abs=1e-6)
    assert stored.era5_land_cell_longitude == -1.5
    assert stored.satellite_precipitation_provisional.sum() == 24
    earth_engine.trouble = lambda number: pytest.fail("asked again")
    run(path, tmp_path / "out", until="extract")


@pytest.mark.parametrize("source", [EARTH_ENGINE, w.files("a.nc")])
def test_a_station_on_a_sea_cell_is_warned_of(earth_engine, tmp_path, capsys, source):
    path = Path(written(tmp_path, source))
    shutil.copy(tmp_path / "inland.csv", tmp_path / "coast.csv")
    path.write_text(
        yaml.safe_dump(yaml.safe_load(path.read_text()) | {"stations": [w.INLAND, w.COAST]})
    )
    run(path, tmp_path / "out", until="extract")
    (warning,) = (line for line in capsys.readouterr().err.splitlines() if "another cell" in line)
    distance = xr.open_zarr(tmp_path / "out/predictors.zarr").era5_land_cell_distance_km
    assert "coast" in warning and f"{distance.sel(station='coast').values:.1f} km" in warning


NEW_SOURCE = """
import numpy as np
from dask import delayed

from aws_recon.predictors.job import SourceEntry
from aws_recon.predictors.track import Track


class Entry(SourceEntry):
    warmth: float


def tracks(job):
    ends = job.timeline.ends
    values, provisional = np.full(len(ends), job.entry.warmth), np.zeros(len(ends), bool)
    track = Track("air_temperature", ends, values, provisional)
    return {place.id: delayed([track], traverse=False) for place in job.places}


def versions(entry, catalog):
    return {station.id: "1" for station in catalog.stations}


def probe(entry, catalog):
    return "it is there"
"""


def test_a_source_is_one_new_file(tmp_path, monkeypatch, capsys):
    (tmp_path / "steady_model.py").write_text(NEW_SOURCE)
    monkeypatch.setattr(sources, "__path__", [*sources.__path__, str(tmp_path)])
    for warmth in (21.5, 23):
        path = written(tmp_path, {"source": "steady-model", "warmth": warmth})
        run(path, tmp_path / "out", until="extract")
        assert xr.open_zarr(tmp_path / "out/predictors.zarr").air_temperature == warmth
    check(path)
    assert "(steady-model): it is there" in capsys.readouterr().out
    with pytest.raises(InputError, match="entry 1: `warmth` is missing"):
        run(written(tmp_path, {"source": "steady-model"}), tmp_path / "out")


@pytest.mark.parametrize("harm", [flip_a_bit, cut_short])
def test_a_damaged_download_is_fetched_again(earth_engine, tmp_path, harm):
    path = written(tmp_path, EARTH_ENGINE)
    run(path, tmp_path / "out", until="extract")
    [piece] = (tmp_path / "out/downloads").rglob("*.final")
    sound = piece.read_bytes()
    harm(piece)
    run(path, tmp_path / "out", until="extract")
    assert piece.read_bytes() == sound


@pytest.mark.parametrize(
    ("harm", "name"),
    [(Path.unlink, "precipitation/0.0.0"), (flip_a_bit, "precipitation/0.0.0"), (cut_short, "y/0")],
)
def test_a_damaged_region_is_fetched_again_before_use(earth_engine, tmp_path, harm, name):
    entry = EARTH_ENGINE | {"dataset": "imerg", "region": [-2, 6, -1, 7]}
    catalog, times = w.catalog_of(tmp_path, entry), w.hours("2021-01-01T01", "2021-01-01T23")
    before = w.extract(catalog, times)["inland"].arrays["satellite_precipitation"]
    [cube] = tmp_path.glob("cache/regions/*/2021.zarr")
    harm(cube / name)
    shutil.rmtree(tmp_path / "cache/files")
    after = w.extract(catalog, times)["inland"].arrays["satellite_precipitation"]
    assert (after == before).all()


def test_a_region_that_release_0_1_1_fetched_is_kept(earth_engine, tmp_path):
    entry = EARTH_ENGINE | {"dataset": "imerg", "region": [-2, 6, -1, 7]}
    catalog, times = w.catalog_of(tmp_path, entry), w.hours("2021-01-01T01", "2021-01-01T23")
    w.extract(catalog, times)
    shutil.rmtree(tmp_path / "cache/files")
    for path in list(tmp_path.glob("cache/regions/*/fetched/*")):  # it left only empty marks
        path.unlink()
        if path.suffix in (".final", ".created"):
            path.touch()
    earth_engine.trouble = lambda number: pytest.fail("asked again")
    assert not drop_damaged(w.cache_of(catalog))
    assert not w.extract(catalog, times)["inland"].holes


def test_the_end_of_imergs_final_run_reaches_the_checks(
    earth_engine, tmp_path, capsys, monkeypatch
):
    earth_engine.provisional_from = pd.Timestamp("2021-01-02").to_datetime64()
    path = written(tmp_path, EARTH_ENGINE | {"dataset": "imerg"})
    times = w.hours("2021-01-01T22", "2021-01-02T03")
    pd.DataFrame({"time": times, "T": 20.0}).to_csv(tmp_path / "inland.csv", index=False)
    seen, mend = [], evidence._homogenised
    monkeypatch.setattr(
        evidence, "_homogenised", lambda one, *rest: seen.append(one) or mend(one, *rest)
    )
    run(path, tmp_path / "out", "qc")
    assert seen[0].predictor_breaks == {"satellite_precipitation": times[3]}
    assert "another way from 2021-01-02 on" in capsys.readouterr().err
    stored = xr.open_zarr(tmp_path / "out/predictors.zarr").satellite_precipitation
    assert stored.attrs["break_at"] == "2021-01-02T01:00:00"

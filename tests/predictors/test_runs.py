"""Through the pipeline."""

import pandas as pd
import pytest
import xarray as xr
from predictors import weather as w
from predictors.test_check import EARTH_ENGINE, written

from aws_recon.pipeline.api import run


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

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from evaluation.sketches import evaluated, simulated
from export.records import HOSTILE, daily, hourly

import aws_recon
from aws_recon import plots
from aws_recon.core.flags import Verdict
from aws_recon.errors import InputError
from aws_recon.export.netcdf import write_netcdf

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def closing():
    yield
    plt.close("all")


def labelled(ax):
    return {line.get_label(): line.get_ydata() for line in ax.lines}


def test_series_tells_the_kinds_of_value_apart():
    lines = labelled(plots.series(hourly(), "007", "air_temperature", truth=hourly()))
    station = hourly().sel(station="007")
    observed = station.air_temperature.where(station.air_temperature_source == 1)
    np.testing.assert_array_equal(lines["observed"], observed)
    np.testing.assert_array_equal(
        lines["hidden truth"], station.air_temperature.where(observed.isnull())
    )
    assert np.nanmax(lines["rejected"]) == 99
    assert np.isfinite(lines["filled"][station.air_temperature_source > 1]).all()


def test_many_suspect_values_become_a_bar_that_leaves_the_scale_alone():
    cube = hourly().copy(deep=True)
    cube.air_pressure_verdict.loc["007"][100:200] = Verdict.SUSPECT
    ax = plots.series(cube, "007", "air_pressure")
    assert "suspect, kept" in [one.get_label() for one in ax.collections]
    assert ax.get_ylim()[0] > 500


def test_a_fill_is_drawn_only_where_values_were_hidden():
    tables = evaluated(*simulated())
    series, boxes = tables["hidden_series"], tables["hidden_boxes"]
    ax = plots.hidden_series(series, "SIM001", "wind_direction", "mean")
    rows = series.query("station == 'SIM001' and variable == 'wind_direction'")
    np.testing.assert_array_equal(labelled(ax)["mean"], rows["mean"].where(rows.hidden))
    assert [line.get_linestyle() for line in ax.lines] == ["None"] * 3
    ax = plots.hidden_boxes(boxes, "SIM001", "air_temperature", "mean")
    drawn = "station == 'SIM001' and variable == 'air_temperature' and series != 'linear'"
    assert len(ax.patches) == len(boxes.query(drawn))
    with pytest.raises(InputError, match="no method 'knn'"):
        plots.hidden_boxes(boxes, "SIM001", "air_temperature", "knn")


def test_every_view_saves_as_png_and_pdf_whatever_the_station_is_called(tmp_path):
    figure, axes = plt.subplots(3, 2)
    plots.series(hourly(), HOSTILE, "wind_direction", "2023-01-05", "2023-01-20", ax=axes[0, 0])
    plots.series(daily(), "F1", "precipitation", ax=axes[0, 1])
    plots.cycle(hourly().chunk(), HOSTILE, "solar_radiation", ax=axes[1, 0])
    plots.availability(hourly(), "air_temperature", "before", ax=axes[1, 1])
    plots.station_map(hourly(), ax=axes[2, 0])
    shares = {"station": HOSTILE, "variable": "air_pressure", "evidence": [HOSTILE], "share": 1}
    plots.reliance(pd.DataFrame(shares), HOSTILE, "air_pressure", ax=axes[2, 1])
    for suffix, start in (("png", b"\x89PNG"), ("pdf", b"%PDF")):
        figure.savefig(tmp_path / f"figure.{suffix}")
        assert (tmp_path / f"figure.{suffix}").read_bytes().startswith(start)


def test_errors_draws_a_line_for_each_method():
    scores = aws_recon.evaluate(daily(), methods=["linear", "mean"])
    lines = labelled(plots.errors(scores, "precipitation"))
    expected = scores.pooled_error.loc["mean", "precipitation", "1-3 days"]
    assert list(lines) == ["linear", "mean"]
    assert lines["mean"][0] == pytest.approx(expected.item())


def test_an_exported_file_can_be_plotted(tmp_path):
    write_netcdf(daily(), tmp_path / "network.nc")
    ax = plots.cycle(xr.load_dataset(tmp_path / "network.nc"), "F2", "precipitation")
    assert labelled(ax)["observed"][0] == pytest.approx(daily().precipitation[1, :31].mean().item())


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(aws_recon.InputError, match="F1, F2"):
        plots.series(daily(), "F3", "precipitation")

import hashlib
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pipeline.networks import change_a_value, edit, flip_a_bit, load, write_files
from typer.testing import CliRunner

import aws_recon
from aws_recon.cli import app
from aws_recon.core.flags import Source
from aws_recon.pipeline import update
from aws_recon.pipeline.opening import opened


def command(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def remarks(catalog, out, revise=False):
    with opened(catalog, out, revise) as run:
        return "\n".join(run.finish("fill").remarks)


def assert_kept(released, record):
    for column in (name for name in released if f"{name}_source" in released):
        held = released[column].notnull() | (released[f"{column}_verdict"] > 0)
        for role in ("", "_source", "_verdict", "_qc", "_lower", "_upper", "_observed"):
            kept = held if role in ("_verdict", "_qc", "_observed") else released[column].notnull()
            now = record[column + role].sel(time=released.time, station=released.station)
            np.testing.assert_array_equal(now.where(kept), released[column + role].where(kept))
        passed = record[f"{column}_source"].sel(time=released.time) == Source.OBSERVED
        assert not (passed & (released[f"{column}_verdict"] == 3)).any()


def test_a_release_is_whole_named_and_never_replaced(out):
    command("release", out, "2023-08")
    top = out / "releases" / "2023-08"
    for line in (top / "SHA256SUMS").read_text().splitlines():
        assert hashlib.sha256((top / line[66:]).read_bytes()).hexdigest() == line[:64]
    xr.testing.assert_equal(load(top), load(out))
    file = xr.load_dataset(top / "netcdf" / "SIM001.nc")
    assert (load(top).product_version, file.product_version) == ("2023-08", "2023-08")
    assert file.id != xr.load_dataset(out / "netcdf" / "SIM001.nc").id
    assert "at 3 stations" in (top / "README.md").read_text("utf-8")
    for name, message in (("2023-08", "never replaced"), ("../up", "letters, digits")):
        with pytest.raises(aws_recon.InputError, match=message):
            command("release", out, name)


def test_changes_to_the_past_are_told_and_wait_for_revise(catalog, out):
    command("release", out, "v1")
    released = load(out)
    change_a_value(catalog.parent / "raw" / "SIM001_07.csv")
    edit(catalog, exclude=[{"station": "SIM002", "from": "2023-07-03", "to": "2023-07-09"}])
    told = remarks(catalog, out)
    xr.testing.assert_equal(load(out), released)
    assert "other readings than release v1 has: 1 values, at SIM001" in told
    assert "judge release v1 otherwise" in told and "`exclude` is not heeded" in told
    assert "--revise" in told and "no value or verdict changed" in told
    listed = [pd.read_csv(out / f"episodes{kind}.csv").test for kind in ("", "_if_revised")]
    assert ["excluded" in set(tests) for tests in listed] == [False, True]

    assert "1 readings changed" in remarks(catalog, out, revise=True)
    assert "excluded" in set(pd.read_csv(out / "episodes.csv").test)
    assert not (out / "episodes_if_revised.csv").exists()
    revised = load(out)
    assert "open to revision" in remarks(catalog, out)
    xr.testing.assert_equal(load(out), revised)
    xr.testing.assert_equal(load(out / "releases" / "v1"), released)
    command("release", out, "a-second")
    command("diff", out, "v1", "a-second")
    table = pd.read_csv(out / "export" / "diff_v1_to_a-second.csv")
    rain = table.set_index(["station", "variable", "month"]).loc[
        "SIM002", "precipitation", "2023-07"
    ]
    july = {"station": "SIM002", "time": slice("2023-07-01T01", "2023-08-01T00")}
    totals = [one.precipitation.sel(july).sum().item() for one in (released, revised)]
    assert [rain.before, rain.after] == pytest.approx(totals, abs=1e-3)
    assert rain.verdicts == (revised.precipitation_verdict.sel(july) == 3).sum() > 0
    assert "release a-second are kept" in remarks(catalog, out)


def test_episodes_stay_as_released_and_go_on_into_new_time(catalog, out):
    rule = {"station": "SIM001", "variable": "air_temperature", "reason": "in the shade"}
    lasting = rule | {"from": "2023-07-20", "to": "2023-08-05"}
    mend = rule | {"from": "2023-07-02", "to": "2023-07-04", "add": 1}
    edit(catalog, exclude=[lasting], corrections=[mend], period=["2023-07-01", "2023-07-31"])
    remarks(catalog, out)
    command("release", out, "v1")
    before = pd.read_csv(out / "episodes.csv").set_index("test")
    edit(catalog, corrections=[], period=None)
    remarks(catalog, out)
    after = pd.read_csv(out / "episodes.csv").set_index("test")
    pd.testing.assert_series_equal(after.loc["corrected"], before.loc["corrected"])
    one = after.loc["excluded"]
    assert (one["from"], one.detail) == (before.loc["excluded", "from"], "in the shade")
    verdicts = load(out).air_temperature_verdict.sel(station="SIM001")
    assert one.steps == (verdicts == 3).sum() > before.loc["excluded", "steps"]


def test_a_changed_correction_is_not_forgotten_at_the_next_release(catalog, out):
    mend = {"station": "SIM001", "variable": "air_temperature", "to": "2023-07-04"}
    edit(catalog, corrections=[mend | {"add": 1}])
    remarks(catalog, out)
    command("release", out, "v1")
    edit(catalog, corrections=[mend | {"add": 2}])
    assert "`corrections` is not heeded in release v1" in remarks(catalog, out)
    command("release", out, "v2")
    assert "`corrections`" in (out / "releases" / "v2" / "unrevised.txt").read_text()
    assert "`corrections` is not heeded in release v2" in remarks(catalog, out)


def test_an_update_fits_only_where_the_released_model_no_longer_serves(tmp_path, monkeypatch):
    catalog, out = write_files(tmp_path, days=130, missing=(0, 0)), tmp_path / "out"
    filled, fill_tasks = {}, update.fill_tasks

    def noting(network, settings, stations, learned):
        filled.update({one: (len(network.timeline) // 24, one in learned) for one in stations})
        return fill_tasks(network, settings, stations, learned=learned)

    def updated(**sections):
        filled.clear()
        edit(catalog, **sections)
        remarks(catalog, out)
        return filled

    monkeypatch.setattr(update, "fill_tasks", noting)
    for path in catalog.parent.glob("raw/*.csv"):
        table = pd.read_csv(path)
        silent = table.time.between("2023-09-20", "2023-11-02") & ("SIM002" in path.name)
        table[~silent].to_csv(path, index=False)  # a gap that is still open at the release
    gap = {"station": "SIM001", "from": "2023-11-03", "to": "2023-11-04"}
    updated(fill={"method": "fusion"}, exclude=[gap], period=["2023-07-01", "2023-10-31"])
    command("release", out, "v1")
    assert np.load(out / "releases/v1/models/SIM001.npz", allow_pickle=False)
    assert updated(period=None) == {"SIM001": (120, True), "SIM002": (130, True)}
    record = load(out)
    assert_kept(load(out / "releases" / "v1"), record)
    assert record.air_temperature.notnull().all() and record.precipitation.notnull().all()
    fills = record.sel(station="SIM001", time="2023-11-03").isel(time=slice(1, None))
    assert (fills.air_temperature_source == Source.FUSION).all()
    assert xr.corr(fills.air_temperature, fills.air_temperature_observed) > 0.8

    # With the level that the model knows of this neighbour, its fills would be too warm.
    warmer = {"station": "SIM003", "variable": "air_temperature", "add": 5}
    assert updated(corrections=[warmer]) == {"SIM001": (130, False), "SIM002": (130, False)}
    again = load(out).air_temperature.sel(station="SIM001", time=fills.time)
    assert abs((again - fills.air_temperature).mean()) < 0.3

    flip_a_bit(out / "releases/v1/models/SIM003.npz")
    assert updated(corrections=[]) == {"SIM001": (130, False), "SIM002": (130, False)}


def test_a_run_that_would_lose_released_values_is_refused(catalog, out):
    command("release", out, "v1")
    for path in catalog.parent.glob("raw/*_07.csv"):
        path.unlink()
    with pytest.raises(aws_recon.InputError, match="steps from 2023-07-01"):
        remarks(catalog, out)
    flip_a_bit(out / "releases" / "v1" / "reconstruction.zarr" / "precipitation" / "0.0")
    with pytest.raises(aws_recon.InputError, match="v1 is damaged"):
        remarks(catalog, out)


def test_madre_de_dios_gains_november_and_keeps_its_past(shared, tmp_path):
    source, out = shared / "networks" / "madre-de-dios", tmp_path / "out"
    (catalog := tmp_path / "catalog.yaml").write_text(
        f"name: madre-de-dios\nstations: {source / 'stations.csv'}\n"
        "observations: [{files: 'raw/{station}/*.csv', format: senamhi, time: {zone: '-05:00'}}]\n"
    )

    def add(months):
        for month in months:
            for path in source.glob(f"automatic/*/2025-{month:02}.csv"):
                (folder := tmp_path / "raw" / path.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copy(path, folder)
        return remarks(catalog, out)

    add(range(5, 11))
    command("release", out, "2025-10")
    assert "values added" in add([11])
    released, record = load(out / "releases" / "2025-10"), load(out)
    assert_kept(released, record)
    # Each sensor has every step of November up to its last good value, but for a calm's direction.
    november, whole = slice("2025-11-01T01", "2025-12-01T00"), 0
    for column in (name for name in record if f"{name}_source" in record):
        source = record[f"{column}_source"]
        good = source == Source.OBSERVED
        within = (good.cumsum("time") > 0) & (good.cumsum("time") - good < good.sum("time"))
        valued = record[column].notnull() | (source == Source.CALM)
        assert (valued | ~within).sel(time=november).all(), column
        whole += valued.sel(time=november).all("time").sum().item()
    assert whole >= 17  # of 24 series; the others stop before the month ends
    assert (record.air_temperature_source.sel(time=november) == Source.FUSION).any()
    command("diff", out)
    table = pd.read_csv(out / "export" / "diff_since_2025-10.csv")
    assert not table[["changed", "removed", "verdicts", "readings"]].any(axis=None)
    added = table[table.variable == "air_temperature"].added.sum()
    assert added == record.air_temperature.count() - released.air_temperature.count()

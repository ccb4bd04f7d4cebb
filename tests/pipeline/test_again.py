"""Running again does what is out of date, and nothing else."""

import json
import os
from collections import Counter

import pytest
import xarray as xr
from pipeline.networks import change_a_value, contents, edit, load, settings

import aws_recon
from aws_recon import InputError
from aws_recon.pipeline import inputs
from aws_recon.pipeline.opening import opened
from aws_recon.pipeline.results import result_store
from aws_recon.storage.folder import folder_at


def stamps(out):
    return {name: (out / name).stat().st_mtime_ns for name in contents(out)}


def test_touched_files_redo_and_rewrite_nothing(catalog, out, made):
    before = stamps(out)
    for path in (catalog.parent / "raw").iterdir():
        path.touch()
    aws_recon.run(catalog, out)
    assert not made and stamps(out) == before


def test_a_change_is_seen_although_size_and_date_are_kept(catalog, out, made, monkeypatch):
    monkeypatch.setattr(inputs, "_COARSEST_CLOCK", 0)  # so that checksums are remembered at once
    aws_recon.run(catalog, out, "ingest")
    path, before = catalog.parent / "raw/SIM002_07.csv", stamps(out)
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b":00,24.", b":00,25.", 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    aws_recon.run(catalog, out)
    done = Counter(made)
    assert (done["read"], done["build"], done["extract"], done["fill"]) == (1, 1, 0, 1)
    assert stamps(out)["netcdf/SIM001.nc"] == before["netcdf/SIM001.nc"]
    assert stamps(out)["netcdf/SIM002.nc"] != before["netcdf/SIM002.nc"]


def test_a_break_stated_in_a_predictors_file_is_heeded(catalog, out, made):
    model = xr.load_dataset(path := catalog.parent / "model.nc")
    model.air_temperature.attrs["break_at"] = "2023-07-21"
    model.to_netcdf(path, engine="scipy")
    aws_recon.run(catalog, out, "qc")
    assert load(out, "predictors.zarr").air_temperature.attrs["break_at"] == "2023-07-21T00:00:00"
    assert Counter(made)["qc"] == 3  # although no value has changed
    model.air_temperature.attrs["break_at"] = "21 July"
    model.to_netcdf(path, engine="scipy")
    with pytest.raises(InputError, match=r"model\.nc.*as in 2025-10-01"):
        aws_recon.run(catalog, out, "qc")


def test_a_fill_setting_redoes_only_the_fill(catalog, out, made):
    edit(catalog, fill={"method": "locf"})
    aws_recon.run(catalog, out, "fill")
    assert made == ["fill"] * 3


def test_an_exclusion_refills_only_its_station(catalog, out, made):
    edit(catalog, exclude=[{"station": "SIM001", "to": "2023-07-09", "reason": "=painted"}])
    result = aws_recon.run(catalog, out, "fill")
    assert set(made) == {"qc", "fill"} and made.count("fill") == 1
    assert result.air_temperature.sel(station="SIM001", time="2023-07-05").isnull().all()


def test_a_new_month_and_a_new_station_read_no_old_file(original, catalog, made):
    out, stations = catalog.parent / "out", settings(catalog)["stations"]
    late = [*catalog.parent.glob("raw/*_08.csv"), catalog.parent / "raw/SIM003_07.csv"]
    for path in late:
        path.rename(path.with_suffix(".later"))
    edit(catalog, stations=stations[:2])
    assert aws_recon.run(catalog, out, "fill").time[-1].dt.month == 7
    for path in late:
        path.with_suffix(".later").rename(path)
    edit(catalog, stations=stations)
    made.clear()
    aws_recon.run(catalog, out)
    assert made.count("read") == len(late)
    assert contents(out) == contents(original / "out")
    assert len(list((out / ".aws-recon/cache/fill").iterdir())) == 3


def test_results_of_later_stages_are_set_aside_once_stale(catalog, out):
    before = load(out)
    aws_recon.run(catalog, out, "ingest")
    assert (out / "report.html").exists()
    change_a_value(catalog.parent / "raw/SIM001_07.csv")
    aws_recon.run(catalog, out, "ingest")
    for name in ("reconstruction.zarr", "netcdf/SIM002.nc", "report.html", "episodes.csv"):
        assert not (out / name).exists() and (out / "outdated" / name).exists()
    xr.testing.assert_identical(load(out / "outdated"), before)


def test_an_added_file_lasts_as_long_as_the_checked_data(catalog, out):
    with opened(catalog, out) as run:
        run.write("evaluation", {"notes.txt": b"old", "earlier.txt": b"old"})
        run.finish("qc")
    with opened(catalog, out) as run:
        run.write("evaluation", {"notes.txt": b"on the checked data"})
        run.finish("qc")
    assert not (out / "evaluation/earlier.txt").exists()
    edit(catalog, fill={"method": "locf"})
    aws_recon.run(catalog, out, "fill")
    assert (out / "evaluation/notes.txt").exists()
    change_a_value(catalog.parent / "raw/SIM001_07.csv")
    aws_recon.run(catalog, out, "qc")
    assert not (out / "evaluation/notes.txt").exists()


def test_deleted_results_come_back_and_only_their_stage_is_redone(original, catalog, out, made):
    for name in ("reconstruction.zarr", "netcdf/SIM001.nc", "report.html"):
        folder_at(out).remove(name)
    aws_recon.run(catalog, out)
    assert Counter(made) == {"fill": 3, "digest": 1} and contents(out) == contents(original / "out")


@pytest.mark.parametrize(
    "name", ["report.html", "netcdf/SIM001.nc", "reconstruction.zarr/thesis.txt", "summary.csv"]
)
def test_a_foreign_file_in_the_way_is_refused_and_kept(catalog, made, name):
    path = catalog.parent / "new" / name
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    with pytest.raises(InputError, match="in the way"):
        aws_recon.run(catalog, catalog.parent / "new")
    assert path.read_text() == "mine" and not made


def test_what_the_user_adds_or_edits_is_kept(catalog, out):
    (out / "netcdf/mine.nc").write_text("mine")
    (out / "summary.csv").write_text("my remarks")
    aws_recon.run(catalog, out, "fill")
    assert (out / "netcdf/mine.nc").read_text() == "mine"
    assert [path.read_text() for path in out.glob("summary-edited-*.csv")] == ["my remarks"]
    (out / "reconstruction.zarr/dew_point").mkdir()
    with pytest.raises(InputError, match=r"reconstruction.zarr/dew_point is in the way"):
        aws_recon.run(catalog, out)


def test_results_may_lie_among_the_files_that_a_pattern_finds(catalog):
    raw, source = catalog.parent / "raw", settings(catalog)["observations"][0]
    for path in [*raw.glob("SIM00[23]*")]:
        path.unlink()
    edit(catalog, observations=[source | {"files": "raw/*.csv", "station": "SIM001"}])
    first = aws_recon.run(catalog, raw, "qc").load()
    xr.testing.assert_identical(aws_recon.run(catalog, raw, "qc").load(), first)


def test_results_are_not_taken_for_stations(catalog):
    raw, source = catalog.parent / "raw", settings(catalog)["observations"][0]
    for path in list(raw.iterdir()):
        path.rename(path.with_stem(path.stem[:6])) if "_07" in path.name else path.unlink()
    edit(catalog, observations=[source | {"files": "raw/**/{station}.csv"}])
    first = aws_recon.run(catalog, raw, "qc").load()
    (raw / "episodes.csv").write_text("my remarks")
    for _ in range(2):
        xr.testing.assert_identical(aws_recon.run(catalog, raw, "qc").load(), first)
    xr.testing.assert_equal(aws_recon.read_observations(catalog), first)
    edit(catalog, observations=[source | {"files": "raw/ingest.csv", "station": "SIM001"}])
    with pytest.raises(InputError, match="both an input and a result"):
        aws_recon.run(catalog, raw)


def test_a_store_of_a_newer_format_is_refused(catalog, out):
    path = out / "reconstruction.zarr/.zattrs"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"aws_recon_format": 3}))
    for use in (lambda: aws_recon.run(catalog, out), lambda: result_store(folder_at(out))):
        with pytest.raises(InputError, match=r"has format 3.*Upgrade"):
            use()

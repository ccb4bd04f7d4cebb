"""The files of one export, written a station at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import xarray as xr

from aws_recon.export import cdm_obs
from aws_recon.export.discovery import catalog_of
from aws_recon.export.names import file_stems
from aws_recon.export.netcdf import write_netcdf
from aws_recon.export.selection import UTC_DAY, Selection
from aws_recon.export.spreadsheet import csv_bytes
from aws_recon.export.wide import wide_notes, wide_table

_SUFFIXES = {"csv": ".csv", "cdm-obs": ".cdm-obs.csv", "netcdf": ".nc"}
_STEPS = {"1h": "hourly", "1D": "daily", "1MS": "monthly"}


def write_files(
    selection: Selection,
    stations: Iterable[xr.Dataset],
    form: str,
    per_station: bool,
    folder: Path,
) -> Iterator[Path]:
    """Yields each file when it is finished. `stations` are reconstructions, in the cube's order."""
    frame, stem, suffix = selection.frame, _stem(selection), _SUFFIXES[form]
    exports = map(selection.of, stations)
    if per_station:
        stems = file_stems(map(str, frame.station.values))
        (folder / stem).mkdir(exist_ok=True)
        for export in exports:
            path = folder / stem / (stems[str(export.station.item())] + suffix)
            yield _write(path, form, selection.step, export, [export])
    else:
        yield _write(folder / (stem + suffix), form, selection.step, frame, exports)
    if form != "netcdf":  # a table has no room for its own description
        path = (folder / (stem + suffix)).with_suffix(".txt")
        path.write_text("\n".join(_description(selection, form)) + "\n", encoding="utf-8")
        yield path


def _stem(selection: Selection) -> str:
    """Exports that differ in content differ in name."""
    parts = [_STEPS[selection.step]]
    if (day := selection.day) and day != UTC_DAY:
        parts.append(day.zone.replace("/", "-").replace(":", ""))
        if (day.ends, day.dated) != (UTC_DAY.ends, UTC_DAY.dated):
            parts.append(f"to-{day.ends.replace(':', '')}-dated-{day.dated}")
    return "_".join(parts + ["observed"] * selection.observed_only)


def _write(
    path: Path, form: str, step: str, frame: xr.Dataset, exports: Iterable[xr.Dataset]
) -> Path:
    if form == "netcdf":
        write_netcdf(frame, path, exports)
        return path
    with path.open("wb") as file:
        for export in exports:
            tables = (
                [wide_table(export, step)] if form == "csv" else cdm_obs.long_tables(export, step)
            )
            for table in tables:
                file.write(csv_bytes(table, header=not file.tell()))
    return path


def _description(selection: Selection, form: str) -> list[str]:
    catalog = catalog_of(selection.cube)
    return [
        f"{catalog.get('name', 'network')}: {_STEPS[selection.step]} values, made by aws-recon",
        *(f"{name}: {text}" for name, text in catalog.get("attributes", {}).items()),
        "",
        *selection.notes,
        *(wide_notes(selection.cube) if form == "csv" else cdm_obs.NOTES),
    ]

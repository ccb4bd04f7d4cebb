"""From a YAML file to a checked Catalog, or to a message that names the key and the remedy."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from aws_recon.catalog.model import Catalog, StationEntry, resolve
from aws_recon.catalog.stations import read_stations, stations_in_netcdf
from aws_recon.catalog.text import parse_yaml
from aws_recon.errors import InputError, suggest
from aws_recon.readers.text import read_bytes, utf8

Model = TypeVar("Model", bound=BaseModel)
UNSETTLED = "TODO"  # what `aws-recon init` writes where only the user knows
_LARGEST = 5_000_000  # bytes; a list of 20,000 stations is smaller
_SHOWN = 8  # faults in one message


def load_catalog(path_or_url: str | os.PathLike[str]) -> Catalog:
    where = os.fspath(path_or_url)
    location = resolve(where, "")
    text = read_bytes(location, _LARGEST + 1)
    data = parse_yaml(utf8(text), where) if len(text) <= _LARGEST else None
    if not isinstance(data, dict):
        raise InputError(
            f"{where} is not a catalog, which is YAML with keys such as name, stations and "
            "observations. `aws-recon init FOLDER` writes one."
        )
    if open_points := list(_unsettled(data, ())):
        raise InputError(
            f"{where} is not finished. Replace each {UNSETTLED}; the comment beside it says how:\n"
            + _listed([_place(keys) for keys in open_points])
        )
    for key in {"location", "stations_file"} & set(data):  # set here, and never by the user
        raise InputError(f"{where}: unknown key {key!r}. Coordinates go under `stations`.")
    data = {key: value for key, value in data.items() if value is not None}
    if isinstance(data.get("stations"), str):
        data["stations_file"] = resolve(data["stations"], location)
        data["stations"] = read_stations(data["stations_file"])
    elif "stations" not in data and isinstance(data.get("observations"), list):
        patterns = [
            resolve(str(source.get("files")), location)
            for source in data["observations"]
            if isinstance(source, dict) and source.get("format") == "netcdf"
        ]
        if patterns:
            data["stations"] = stations_in_netcdf(patterns)
    if isinstance(data.get("stations"), list):
        data["stations"] = [_station(entry, where) for entry in data["stations"]]
    return validated(Catalog, data | {"location": location}, where)


def validated(model: type[Model], data: Any, where: str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults = list(dict.fromkeys(_explained(model, fault) for fault in error.errors()))
        listed = f" {faults[0]}" if len(faults) == 1 else "\n" + _listed(faults)
        raise InputError(f"{where}:{listed}") from None


def _station(entry: Any, where: str) -> Any:
    """Checked alone, so that a message names the station and not its place in the list."""
    if isinstance(entry, dict) and entry.get("id"):
        given = {key: value for key, value in entry.items() if value is not None}
        return validated(StationEntry, given, f"{where}, station {entry['id']!r}")
    return entry


def _explained(model: type[BaseModel], fault: Any) -> str:
    keys = [key for key in fault["loc"] if key != "[key]" and "[" not in str(key)]
    if fault["type"] == "extra_forbidden":
        unknown = str(keys.pop())
        text = f"unknown key {unknown!r}. {suggest(unknown, _keys_at(model, keys))}"
    elif fault["type"] == "missing" and isinstance(keys[-1], str):
        text = f"`{keys.pop()}` is missing. Add it."
    elif fault["type"] == "value_error":
        text = str(fault["ctx"]["error"])
    elif fault["type"] in ("model_type", "dict_type"):
        text = f"write keys and values here, as in {{key: value}}, not {fault['input']!r:.60}."
    elif fault["type"].startswith("date"):
        text = f"{fault['input']!r:.60} is no date. Write it as in 2024-12-31."
    else:
        text = f"{fault['msg']}, but is {fault['input']!r:.60}."
    return f"{_place(keys)}: {text}" if keys else text


def _keys_at(model: type[BaseModel], keys: Sequence[Any]) -> list[str]:
    """The keys allowed in the section that `keys` lead to."""
    for key in keys:
        for name, field in model.model_fields.items():
            if key in (name, field.alias):
                model = next(_models_in(field.annotation), model)
                break
    return [field.alias or name for name, field in model.model_fields.items() if not field.exclude]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _unsettled(data: Any, keys: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    if data == UNSETTLED:
        yield keys
    elif isinstance(data, dict | list) and len(keys) < 6:  # an alias can make a list hold itself
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _unsettled(value, (*keys, key))


def _place(keys: Sequence[Any]) -> str:
    return " > ".join(f"entry {key + 1}" if isinstance(key, int) else str(key) for key in keys)


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
    return "\n".join(f"  {line}" for line in lines[:_SHOWN] + more)

"""The catalog's `fill` and `evaluate` sections."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from aws_recon.catalog.base import Column, Duration, Section
from aws_recon.core.variables import VARIABLES, variable_of
from aws_recon.errors import suggest

DEFAULT_METHOD = "fusion"
OTHERS = "default"  # in a mapping of methods, the key for the variables that it does not name
_CANDIDATES = (DEFAULT_METHOD, "lightgbm", "neighbour-regression", "reanalysis-debiased", "linear")
Design = Literal["gaps", "outages", "years", "chronological", "random"]


def _checked_method(name: str) -> str:
    from aws_recon.methods.registry import method_named  # slow to import

    return method_named(name).name


def _split(items: Any) -> Any:
    return [item.strip() for item in items.split(",")] if isinstance(items, str) else items


def _distinct(items: tuple[Any, ...]) -> tuple[Any, ...]:
    if not items:
        raise ValueError("The list is empty. Name at least one, or leave the key out.")
    return tuple(dict.fromkeys(items))


Item = TypeVar("Item")
Several = Annotated[tuple[Item, ...], BeforeValidator(_split), AfterValidator(_distinct)]
MethodName = Annotated[str, AfterValidator(_checked_method)]


class FillSettings(Section):
    method: str | dict[str, str] = DEFAULT_METHOD
    max_gap: Duration | None = None
    extend: bool = False
    realizations: int = Field(0, ge=0, le=1000)
    # Each of the following is read by a few methods only.
    trials: int = Field(0, ge=0, le=200)
    features: int = Field(20, ge=1)
    training_rows: int = Field(3000, ge=100)
    donors: int = Field(5, ge=1, le=8)
    min_r2: float = Field(0, ge=0, le=1)
    radius_km: float = Field(250, gt=0)
    rank: int = Field(2, ge=1, le=30)
    candidates: Several[MethodName] = _CANDIDATES

    def method_of(self, column: str) -> str:
        if isinstance(self.method, str):
            return self.method
        others = self.method.get(OTHERS, DEFAULT_METHOD)
        return self.method.get(variable_of(column).name, others)

    @property
    def label(self) -> str:
        if isinstance(self.method, str):
            return self.method
        return "+".join(dict.fromkeys(self.method_of(name) for name in VARIABLES))

    @field_validator("method", mode="before")
    @classmethod
    def _known_methods(cls, method: Any) -> Any:
        if isinstance(method, str):
            return _checked_method(method)
        if not isinstance(method, Mapping):
            raise ValueError("Write a method's name, or a mapping from variables to such names.")
        for key in method:
            if key not in (keys := [*VARIABLES, OTHERS]):
                raise ValueError(f"{key!r} cannot have its own method. {suggest(str(key), keys)}")
        return {key: _checked_method(str(name)) for key, name in method.items()}

    @field_validator("candidates")
    @classmethod
    def _not_itself(cls, candidates: tuple[str, ...]) -> tuple[str, ...]:
        if "best" in candidates:
            raise ValueError("`best` cannot be one of its own candidates. Take it off the list.")
        return candidates

    @model_validator(mode="after")
    def _can_draw(self) -> "FillSettings":
        if self.realizations:
            from aws_recon.methods.registry import method_named

            for name in map(self.method_of, VARIABLES):
                if not method_named(name).draws:
                    raise ValueError(
                        f"The method {name} cannot draw realizations. "
                        f"Use {DEFAULT_METHOD}, or leave `realizations` out."
                    )
        return self


class EvaluateSettings(Section):
    methods: Several[MethodName] | None = None
    hide: Design = "gaps"
    shares: Several[Annotated[float, Field(ge=0.01, le=0.9)]] = (0.2, 0.4, 0.5)
    stations: Several[str] | None = None
    variables: Several[Column] | None = None
    seed: int = Field(0, ge=0)

"""Which tests run on a column, and with what options."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import ValidationError

from aws_recon.catalog.qc import QcSettings, Rule, Scope
from aws_recon.catalog.validation import blaming
from aws_recon.core.entry import Variable
from aws_recon.core.variables import Variables
from aws_recon.errors import InputError, suggest
from aws_recon.qc.base import Stage, Test, name_of
from aws_recon.qc.checks import TESTS

_BASIC = ["range", "overshoot", "order"]
_DEFAULT = [
    *_BASIC,
    *("unit", "sea_level", "clock", "swapped", "code", "no_zeros", "stuck", "stalled", "dim"),
    *("spike", "offset", "capped", "gain", "vane", "copied"),
    *("dead_gauge", "excess_rain", "catch", "accumulated", "wrong_day", "contradiction"),
]
_WASCAL_RANGES = {
    "air_temperature": (5, 50),
    "relative_humidity": (0, 100),
    "air_pressure": (960, 1090),
    "solar_radiation": (None, 1300),
    "wind_speed": (0, 40),
}
PRESETS: dict[str, list[dict[str, Any]]] = {
    "basic": [{"test": name} for name in _BASIC],
    "default": [{"test": name} for name in _DEFAULT],
    "wascal": [
        {"test": "range"},
        *(
            {"test": "range", "variable": variable, "min": low, "max": high}
            for variable, (low, high) in _WASCAL_RANGES.items()
        ),
        {"test": "overshoot", "variable": "solar_radiation"},
        {"test": "trace"},
    ],
    "titicaca": [
        {"test": "range"},
        {"test": "overshoot"},
        *(
            {"test": name, "variable": "air_temperature"}
            for name in ("consensus", "step", "persistence")
        ),
    ],
}


@dataclass(frozen=True)
class Selection:
    """The rules of a preset and of the user, as they apply to one column of one station."""

    rules: dict[str, list[Rule]]  # by test
    column: str
    variable: Variable

    @classmethod
    def of(cls, settings: QcSettings, station: str, column: str, variable: Variable) -> "Selection":
        rules = dict(_preset_for(settings.preset, column))
        for rule in settings.tests:
            if rule.covers(station, column):
                rules[rule.test] = [*rules.get(rule.test, ()), rule]
        return cls(rules, column, variable)

    def tuned(self, test: type[Test]) -> Test:
        options: dict[str, Any] = {}
        for rule in self._about(test):
            options |= rule.options
        try:
            return test.model_validate(options)
        except ValidationError as error:
            raise InputError(f"The rules for {self.column} conflict. {_why(test, error)}") from None

    def action(self, test: type[Test]) -> str:
        """The last one stated. A rule that states none turns its test on."""
        action = "skip"
        for rule in self._about(test):
            action = rule.action or ("reject" if action == "skip" else action)
        return action if test.applies_to(self.variable) else "skip"

    def tests(self, stage: Stage) -> list[Test]:
        """Those that are on."""
        staged = [test for test in TESTS.values() if stage in (test.stage, test.again)]
        return [self.tuned(test) for test in staged if self.action(test) != "skip"]

    def _about(self, test: type[Test]) -> list[Rule]:
        return self.rules.get(name_of(test.check), [])


@cache
def _preset(name: str) -> list[Rule]:
    return [Rule.model_validate(rule) for rule in PRESETS[name]]


@cache
def _preset_for(name: str, column: str) -> dict[str, list[Rule]]:
    rules = [rule for rule in _preset(name) if rule.covers("", column)]
    return {rule.test: [one for one in rules if one.test == rule.test] for rule in rules}


def compares(settings: QcSettings) -> bool:
    """Whether any test needs predictors and neighbours."""
    rules = [*_preset(settings.preset), *settings.tests]
    return any(TESTS[rule.test].stage == Stage.EXPECTED for rule in rules)


def check_rules(where: str, settings: QcSettings, variables: Variables) -> None:
    """Whether each rule names a test, with options and a variable that suit it."""
    for number, rule in enumerate(settings.tests):
        with blaming(where, "qc", "tests", number):
            _check_rule(rule, variables)


def _check_rule(rule: Rule, variables: Variables) -> None:
    if rule.test not in TESTS:
        raise ValueError(f"Unknown test {rule.test!r}. {suggest(rule.test, TESTS)}")
    test = TESTS[rule.test]
    if rule.variable and not test.applies_to(variables[rule.variable]):
        names = ", ".join(name for name, one in variables.entries.items() if test.applies_to(one))
        raise ValueError(
            f"The {rule.test} test does not apply to {rule.variable}, only to {names}."
        )
    for option in rule.options:
        if option not in test.model_fields:
            known = suggest(option, [*test.model_fields, *Rule.model_fields])
            raise ValueError(f"The {rule.test} test has no option {option!r}. {known}")
    try:
        test.model_validate(rule.options)
    except ValidationError as error:
        raise ValueError(_why(test, error)) from None


def _why(test: type[Test], error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join([name_of(test.check), *map(str, first["loc"])])
    return f"{place}: {first['msg'].removeprefix('Value error, ')}"


def check_stations(scopes: Iterable[Scope], stations: list[str]) -> None:
    """A rule for a misspelt station would silently do nothing."""
    for scope in scopes:
        if scope.station is not None and scope.station not in stations:
            raise InputError(
                f"`qc`, `exclude` or `corrections` names an unknown station {scope.station!r}. "
                f"{suggest(scope.station, stations)}"
            )

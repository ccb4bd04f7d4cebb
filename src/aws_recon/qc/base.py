"""What a test is, and what it is given."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from typing import ClassVar, TypeVar

import numpy as np

from aws_recon.catalog.base import Section
from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.solar import LOWEST_PEAK, peak_ceiling
from aws_recon.core.station import Arrays, Place, Station
from aws_recon.core.timeline import HOUR, Timeline
from aws_recon.core.variables import RADIATION, Variables
from aws_recon.qc.buddy import follows_mean
from aws_recon.qc.rainfall import in_spans
from aws_recon.qc.references import References

Remedy = Sequence[Mapping[str, float | str]]  # the keys of entries in `corrections`, in order
Result = TypeVar("Result")


class Stage(IntEnum):
    """A test sees the values that the stages before its own did not reject."""

    READING = 0  # is this a possible reading?
    SERIES = 1  # does the series behave as a working sensor does?
    EXPECTED = 2  # does it agree with predictors, neighbours and the station's own climate?
    VARIABLES = 3  # does it agree with the station's other sensors?


@dataclass(frozen=True, eq=False)
class Finding:
    steps: np.ndarray | slice  # a mask, indices or a slice; steps without a value are ignored
    sure: bool = True  # if not, the values are suspect but kept
    detail: str = ""  # about one unbroken spell, for the list of episodes
    remedy: Remedy = ()  # where the fault has an exact one
    # Of rain that is only mistimed, the spans whose totals are right. Only their steps go.
    totals: Sequence[slice] | None = None
    amounts: np.ndarray | None = None  # what adds up to those totals, if not the values themselves


@dataclass(frozen=True, eq=False)
class Case:
    """One column of one station, before a test."""

    station: Station  # as read
    column: str
    passed: Arrays  # every column, NaN where an earlier stage rejected the value
    tuned: Callable[[type["Test"]], "Test"]  # another test, with its options for this column
    stage: Stage
    references: References  # empty before the stage EXPECTED

    @property
    def values(self) -> np.ndarray:
        return self.passed[self.column]

    @property
    def variable(self) -> Variable:
        return self.station.variables[self.column]

    @property
    def timeline(self) -> Timeline:
        return self.station.timeline

    @property
    def caught(self) -> np.ndarray:
        """The values of a gauge, and in an incomplete step what it did measure."""
        floors = self.station.companions.get(f"{self.column}_at_least")
        if floors is None:
            return self.values
        possible = floors <= self.variable.limits_for(not self.timeline.daily)[1]
        return np.where(np.isnan(self.station.values[self.column]) & possible, floors, self.values)

    @property
    def blank(self) -> np.ndarray:
        """The steps of which nothing was read: no value, however wrong, and no total."""
        companions, read = self.station.companions, self.station.values[self.column]
        blank = np.isnan(read) & np.isnan(companions.get(f"{self.column}_observed", read))
        return blank & ~in_spans(companions.get(f"{self.column}_total_steps", np.zeros(len(read))))

    def once(self, test: "Test", work: Callable[[], Result]) -> Result:
        """For a test that looks at the whole station, and has the same result for each column."""
        return self.references.once((test, self.stage), work)

    @cached_property
    def follows_mean(self) -> bool:
        return follows_mean(self.station, self.column)


@dataclass(frozen=True, eq=False)
class Logger:
    """Where and when samples were taken, at any spacing. All their columns share it."""

    place: Place
    times: np.ndarray  # datetime64[ns], the end of each sample
    read: Arrays  # every column, as read
    variables: Variables

    @cached_property
    def hourly(self) -> bool:
        """Whether it usually logs at least once an hour."""
        return len(self.times) > 1 and bool(np.median(np.diff(self.times) / HOUR) <= 1)

    @cached_property
    def peak_radiation(self) -> np.ndarray:
        """The ceiling, worked out only for the samples that are bright enough to pass it."""
        own = [one for name, one in self.read.items() if self.variables[name].is_a(RADIATION)]
        bright, ceiling = np.fmax.reduce(own) > LOWEST_PEAK, np.full(len(self.times), LOWEST_PEAK)
        if bright.any():
            hours = Timeline.hourly(self.times[bright])
            ceiling[bright] = peak_ceiling(hours, self.place.latitude, self.place.longitude)
        return ceiling


@dataclass(frozen=True, eq=False)
class Samples:
    """One column as the logger wrote it."""

    logger: Logger
    column: str
    variable: Variable
    values: np.ndarray  # NaN where an earlier test rejected the sample

    @cached_property
    def known(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have a value, and those values."""
        rows = np.flatnonzero(np.isfinite(self.values))
        return rows, self.values if len(rows) == len(self.values) else self.values[rows]


class Test(Section):
    """A subclass in `checks/` is a test. Its fields are its options in the catalog."""

    check: ClassVar[Check]  # its bit, whose name in lower case is the test's name
    stage: ClassVar[Stage]
    again: ClassVar[Stage | None] = None  # a later stage, at which it runs once more
    reason: ClassVar[str]
    blames_sensor: ClassVar[bool] = True  # so a mean takes its minimum and maximum with it
    stops: ClassVar[bool] = False  # what it finds only the user can settle, so it is an error

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return True

    @abstractmethod
    def find(self, case: Case) -> Iterator[Finding]: ...

    def find_in_samples(self, samples: Samples) -> np.ndarray | None:
        """A mask of the samples to reject before aggregation, if the test can tell."""
        return None


class GaugeTest(Test):
    """A test of rain."""

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return variable.intermittent


@cache
def name_of(check: Check) -> str:
    return str(check.name).lower()

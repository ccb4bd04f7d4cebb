"""Stretches that repeat another part of the record, or another station's, value for value."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.series import runs, shifted
from aws_recon.qc.base import Case, Finding, Stage, Test

SEED = 6  # successive changes that must match before two stretches are compared in full
MOST_LAGS = 40  # that are compared in full
# Minus the log of the chance that two stretches agree by accident. A century of hours has e^27
# pairs of places, and the rest allows for successive changes that are not independent.
SURPRISE, SURPRISE_OF_RAIN = 60.0, 35.0
CLEARLY_WORSE = 1.3  # times the other stretch's error, which shows the copy


class Copied(Test):
    """A slip in a spreadsheet, or a logger that replays its memory."""

    check = Check.COPIED
    stage = Stage.EXPECTED
    reason = "a copy of other values"

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return variable.weather

    def find(self, case: Case) -> Iterator[Finding]:
        if case.follows_mean:
            return
        values = case.references.own.values[case.column]
        surprise = cache(partial(_surprise, case, values))  # few records have a stretch to weigh
        least = SURPRISE_OF_RAIN if case.variable.intermittent else SURPRISE
        # A clear day's sunshine can be the next one's, to the last digit.
        shortest = case.timeline.steps_per_day * (3 if case.variable.follows_sun else 0.75)
        for lag in _lags(values):
            for span in _equal(values, shifted(values, lag), surprise, least, shortest):
                yield from _judged(case, slice(span.start - lag, span.stop - lag), span)
        for buddy in case.references.buddies(case.column):
            if buddy.step != "same":  # a manual station should read as the logger beside it does
                continue
            # Close neighbours have the same weather, so they must agree for far longer.
            theirs = buddy.values[case.column]
            for span in _equal(values, theirs, surprise, 5 * least, 5 * shortest):
                yield _shared(case, span, buddy.place.id)


def _news(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The steps that are neither dry nor equal to the one before, and their changes."""
    steps = np.flatnonzero(np.isfinite(values))
    known = values[steps]
    change = np.diff(known)
    news = (change != 0) & (known[1:] != 0)
    return steps[1:][news], change[news]


def _surprise(case: Case, values: np.ndarray) -> np.ndarray:
    """For each step with `_news`, minus the log of how often it happens at that time of day."""
    steps, change = _news(values)
    change = values[steps] if case.variable.intermittent else change
    surprise = np.zeros(len(values), np.float32)
    if len(steps):
        hours = steps % case.timeline.steps_per_day * (not case.variable.intermittent)
        kinds = pd.factorize(np.round(change, 3))[0] * 24 + hours
        surprise[steps] = np.log(np.bincount(hours)[hours] / np.bincount(kinds)[kinds])
    return surprise


def _lags(values: np.ndarray) -> np.ndarray:
    """The distances at which `SEED` successive changes recur, the commonest first."""
    steps = _news(values)[0]
    if len(steps) < 2 * SEED:
        return np.zeros(0, int)
    mixers = np.random.default_rng(0).integers(1, 2**62, SEED, np.uint64)
    hashes = sliding_window_view(values[steps].view(np.uint32).astype(np.uint64), SEED) @ mixers
    # With its step in its last 32 bits, a plain sort does for an argsort, which is far slower.
    ranked = np.sort(hashes >> 32 << 32 | steps[: len(hashes)].astype(np.uint64))
    lags = np.diff(ranked)[np.diff(ranked >> 32) == 0].astype(int)
    lags, counts = np.unique(lags, return_counts=True)
    lags, counts = lags[counts >= SEED / 2], counts[counts >= SEED / 2]  # or it is too short
    return lags[np.argsort(-counts, kind="stable")[:MOST_LAGS]]


def _equal(
    one: np.ndarray,
    other: np.ndarray,
    surprise: Callable[[], np.ndarray],
    least: float,
    shortest: float,
) -> Iterator[slice]:
    """Where two series agree wherever both have a value, beyond chance."""
    same = one == other
    starts, stops = runs(same | np.isnan(one - other))
    long = stops - starts >= shortest
    ends = np.column_stack([starts[long], stops[long]])
    # Dry spells and nights are alike anywhere, so most runs have no value that could surprise.
    telling = np.add.reduceat(np.append(same & (one != 0), False), ends.ravel(), dtype=int)[::2]
    for start, stop in ends[telling >= SEED / 2]:
        if surprise()[start:stop] @ same[start:stop] < least:
            continue
        if len(steps := start + np.flatnonzero(same[start:stop])) >= shortest:
            yield slice(steps[0], steps[-1] + 1)


def _judged(case: Case, first: slice, second: slice) -> Iterator[Finding]:
    """The copy is the one that fits the references worse, or else the later one."""
    one, other = _misfit(case, first), _misfit(case, second)
    copy, original = (first, second) if one > CLEARLY_WORSE * other else (second, first)
    stamps = case.timeline.stamps.astype("datetime64[D]")
    yield Finding(copy, detail=f"repeats the values from {stamps[original.start]} on")
    if not max(one, other) > CLEARLY_WORSE * min(one, other):
        detail = f"is repeated from {stamps[copy.start]} on, and may itself be the copy"
        yield Finding(original, False, detail)


def _misfit(case: Case, span: slice) -> float:
    """How far a stretch is from the references. 1 for every stretch if there are none."""
    references, day = case.references, case.timeline.steps_per_day
    if case.variable.intermittent:
        days = slice(span.start // day, -(-span.stop // day))
        misfits = [one.misfit(days) for one in references.rain(case.column)]
        return min((one for one in misfits if np.isfinite(one)), default=1.0)
    if case.variable.continuous and (references.modelled or references.buddies(case.column)):
        return float(np.nanmean(np.abs(references.by_step(case.column)[0][span])))
    return 1.0


def _shared(case: Case, span: slice, neighbour: str) -> Finding:
    """Of two stations with the same values, the copy is the one that leaves its references."""
    detail, day = f"the same values as {neighbour}", case.timeline.steps_per_day
    if case.variable.continuous:
        days = np.arange(span.start // day, -(-span.stop // day))
        others = case.references.by_day(case.column).baselines
        others = [one for one in others if one.reference.name != neighbour]
        sigmas = [abs(size) / noise for size, noise in (one.departure(days) for one in others)]
        if np.isfinite(sigmas).any() and np.nanmedian(sigmas) >= 3:
            return Finding(span, detail=detail)
    return Finding(span, False, f"{detail}: one of the two is a copy")

"""The user's corrections, applied to a station's record before it is checked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from aws_recon.catalog.qc import Correction
from aws_recon.core.entry import Variable
from aws_recon.core.flags import MISTIMED, QC_BITS, Check, Verdict
from aws_recon.core.series import nearest_known, shifted
from aws_recon.core.station import Arrays, Station
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import Variables
from aws_recon.errors import InputError
from aws_recon.qc.rainfall import in_spans

_AMOUNTS = ("", "screened", "at_least", "total")  # the companions in the variable's units
_NOTHING = {"sample_qc": 0, "total_steps": 0}  # the others are NaN where there is nothing


def check_corrections(
    corrections: Iterable[Correction], variables: Variables, timeline: Timeline
) -> None:
    """Whether each one suits its variable and the network's step."""
    for one in corrections:
        where = f"corrections: `{one.action}` at {one.station or 'all stations'}"
        if one.variable and not _suits(one, variables[one.variable]):
            raise InputError(
                f"{where} does not suit {one.variable}. `rotate` is for directions, `blank` for "
                "rain, `add` for neither of them, and `multiply` for all."
            )
        if one.shift and np.timedelta64(one.shift) % timeline.step:
            raise InputError(
                f"{where} is no whole number of the network's steps. For a part of a step, give "
                "those files an entry of their own in `observations`, with another `time.zone`."
            )


def corrected(station: Station, corrections: Sequence[Correction]) -> Station:
    """With the corrected values, the bit `corrected` on them, and `X_observed` as it was read."""
    values, companions = dict(station.values), dict(station.companions)
    for column in station.values:
        own = corrections_of(station, column, corrections)
        if own:
            arrays = _corrected(station, column, own)
            values[column] = arrays.pop("")
            companions |= {f"{column}_{role}": array for role, array in arrays.items()}
    if all(values[column] is station.values[column] for column in values):
        return station
    return replace(station, values=values, companions=companions)


def corrections_of(
    station: Station, column: str, corrections: Iterable[Correction]
) -> list[Correction]:
    variable = station.variables[column]
    return [c for c in corrections if c.covers(station.place.id, column) and _suits(c, variable)]


def as_read(station: Station, column: str) -> tuple[np.ndarray, np.ndarray]:
    """The values as first read, and the bits that an earlier check gave them."""
    given, companions = station.values[column], station.companions
    if not {f"{column}_qc", f"{column}_observed"} & companions.keys():
        return given, np.zeros(len(given), QC_BITS)
    # Flags read from a file may have come back as floats.
    bits = np.nan_to_num(companions.get(f"{column}_qc", np.zeros(len(given)))).astype(QC_BITS)
    observed = companions.get(f"{column}_observed", given)
    added_since = np.isnan(observed) & (bits & Check.CORRECTED == 0)
    return np.where(added_since, given, observed).astype(given.dtype), bits


def _suits(correction: Correction, variable: Variable) -> bool:
    if correction.rotate is not None:
        return variable.circular
    if correction.blank:
        return variable.intermittent
    return correction.add is None or variable.continuous


def _corrected(station: Station, column: str, corrections: list[Correction]) -> Arrays:
    """By role, with "" for the column itself."""
    timeline, companions = station.timeline, station.companions
    observed, bits = as_read(station, column)
    verdict = np.nan_to_num(companions.get(f"{column}_verdict", np.zeros(len(bits)))).astype("i1")
    roles = [role for role in (*_AMOUNTS, *_NOTHING) if f"{column}_{role}" in companions]
    arrays = {role: companions[f"{column}_{role}"].copy() for role in roles}
    values = arrays[""] = station.values[column].copy()
    spans = [one.steps(timeline.stamps) for one in corrections]
    for span in spans:  # checked input starts afresh, so that nothing is corrected twice
        _forget_totals(arrays, bits[span] & MISTIMED > 0, span)
        values[span], bits[span], verdict[span] = observed[span], 0, Verdict.UNCHECKED

    changed = np.zeros(len(values), bool)
    for one, span in zip(corrections, spans, strict=True):
        if one.blank:
            dry = np.zeros(len(values), bool)
            dry[span] = _blanks(station, column, arrays)[span]
            values[dry], changed[dry] = 0, True
        elif not one.shift:
            _convert(arrays, span, one, station.variables[column])
            changed[span] |= np.isfinite(values[span])
    # Every period is given in the stamps as read, so all shifts happen at once, and last.
    lags = np.zeros(len(values), int)
    for one, span in zip(corrections, spans, strict=True):
        lags[span] += np.timedelta64(one.shift) // timeline.step if one.shift else 0
    if lags.any():
        changed = _move(arrays, lags, changed, station.variables[column].intermittent)
        left_empty = (lags != 0) & np.isnan(values) & np.isfinite(observed)
        bits[left_empty], verdict[left_empty] = Check.CLOCK, Verdict.REJECTED
    bits[changed], verdict[changed] = Check.CORRECTED, Verdict.UNCHECKED
    if "sample_qc" in arrays:  # the samples were held to limits that they had no chance to meet
        arrays["sample_qc"][changed & (arrays["sample_qc"].astype(QC_BITS) & Check.RANGE > 0)] = 0
    return arrays | {"observed": observed, "qc": bits, "verdict": verdict}


def _forget_totals(arrays: Arrays, mistimed: np.ndarray, span: slice) -> None:
    if "total" in arrays:
        arrays["total"][span][mistimed], arrays["total_steps"][span][mistimed] = np.nan, 0


def _convert(arrays: Arrays, span: slice, correction: Correction, variable: Variable) -> None:
    for role in _AMOUNTS:
        if role in arrays:
            part = arrays[role][span] * (correction.multiply or 1)
            part += correction.add or correction.rotate or 0
            if correction.rotate is not None:  # an impossible direction stays impossible
                part = np.where(
                    variable.possible(arrays[role][span]), part % 360, arrays[role][span]
                )
            arrays[role][span] = part


def _move(arrays: Arrays, lags: np.ndarray, changed: np.ndarray, is_rain: bool) -> np.ndarray:
    """Shift in place, and return the steps that are then corrected. No other value is replaced."""
    before = {role: array.copy() for role, array in arrays.items()}
    changed = changed & (lags == 0)
    for role, array in arrays.items():
        array[lags != 0] = _NOTHING.get(role, np.nan)
    for lag in np.unique(lags[lags != 0]):
        # Rain must not be lost because it lands on a dry step.
        dry = (arrays[""] == 0) & (shifted(before[""], lag) > 0) & is_rain
        landing = shifted(lags == lag, lag, fill=False) & (np.isnan(arrays[""]) | dry)
        for role, array in arrays.items():
            array[landing] = before[role][np.flatnonzero(landing) - lag]
        changed |= landing & np.isfinite(arrays[""])
    return changed


def _blanks(station: Station, column: str, arrays: Arrays) -> np.ndarray:
    """The steps without rain at which the station was running.

    Its other sensors tell when that was. A gauge on its own ran from its first value to its last.
    """
    blank = np.isnan(arrays[""])
    if "at_least" in arrays:
        blank &= ~(arrays["at_least"] > 0)
    if "total" in arrays:
        blank &= ~in_spans(arrays["total_steps"])
    others = [np.isfinite(series) for name, series in station.values.items() if name != column]
    running = np.any([np.zeros(len(blank), bool), *others], axis=0)
    if (running & ~blank).sum() > (~blank).sum() / 2:
        return blank & running
    before, after = nearest_known(~blank)
    return blank & (before >= 0) & (after < len(blank))

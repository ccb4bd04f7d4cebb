"""A gauge that is wet on the right days, but catches too little or too much by a factor."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from aws_recon.core.flags import Check
from aws_recon.qc.base import Case, Finding, GaugeTest, Remedy, Stage
from aws_recon.qc.evidence import testimony
from aws_recon.qc.rainfall import LONGEST_STORM, WET_DAY, RainReference, blend
from aws_recon.qc.robust import daily_total, running_median, spread, steps_of
from aws_recon.qc.scan import log_odds, stretches

INCH = 25.4  # mm
KNOWN_FACTORS = {
    1 / INCH: "in inches",
    0.1: "in centimetres",
    0.5: "one side of the bucket did not count",
    2.0: "each tip counted twice",
    10.0: "in tenths of a millimetre",
    INCH: "converted from inches twice",
}
RIVALS = np.array([*KNOWN_FACTORS, 0.25, 4.0])
EVIDENCE = 14.0  # log-likelihood ratio from which a spell is looked at
FEWEST_WET_DAYS = 8
DRY_SEASON = 30  # days; fewer dry ones at an end of the record go with the spell beside them
BEYOND_CLIMATE = 6.0  # no season or site changes the amounts of the same wet days by this factor
HEAVY_DAY = 25.0  # mm; hardly any climate has more on half of its wet days
BESIDE_STORM = 0.15  # the least share of a spell's rain that lies outside its wettest days
PROVED = 0.55  # the skill of a reference whose word on amounts counts, within the spell too
NEXT_DOOR = 10.0, 150.0  # km and metres of height, within which two gauges catch much the same


class Catch(GaugeTest):
    """A double-mass analysis, on the days that were wet both here and at the references."""

    check = Check.CATCH
    stage = Stage.EXPECTED
    reason = "the gauge's catch is wrong by a factor: a faulty bucket, or another unit"

    factor: float = Field(1.7, gt=1)  # the least that is rejected, either way

    def find(self, case: Case) -> Iterator[Finding]:
        own = daily_total(case.values, case.timeline)
        references = [one for one in case.references.rain(case.column) if one.skill >= 0.3]
        elsewhere = blend(references)[0] if references else np.full(len(own), 2 * WET_DAY)
        days = np.flatnonzero((own > 0) & (elsewhere > 0))
        if len(days) < 3 * FEWEST_WET_DAYS:
            return
        read, due = np.sqrt(own[days]), np.sqrt(elsewhere[days])
        # The sound days are those that catch about as the references do, however few they are.
        near = np.abs(np.log(running_median(read / due, 15) ** 2)) < np.log(BEYOND_CLIMATE)
        throughout = references and near.sum() < FEWEST_WET_DAYS
        sound = near if references and not throughout else np.ones(len(days), bool)
        spans = [slice(0, len(days))]
        for _ in range(0 if throughout else 3):  # a long fault has bent the first fits
            spans = [span for _, span in stretches(_evidence(read, due, sound), EVIDENCE)]
            sound = np.ones(len(days), bool)
            for span in spans:
                sound[span] = False
            if sound.sum() < FEWEST_WET_DAYS:
                return
        usual = 1 if throughout else read[sound].sum() / due[sound].sum()
        for span in spans:
            size, count = 2 * np.log(read[span].sum() / due[span].sum() / usual), len(read[span])
            if count >= FEWEST_WET_DAYS and abs(size) >= np.log(self.factor):
                first = days[span.start] if span.start or days[0] > DRY_SEASON else 0
                stop = (
                    days[span.stop - 1] + 1
                    if span.stop < len(days) or len(own) - days[-1] > DRY_SEASON
                    else len(own)
                )
                yield from _judged(case, references, slice(first, stop), size, count / len(days))
        if not spans:
            yield from self._throughout(own, references)

    def _throughout(self, own: np.ndarray, references: list[RainReference]) -> Iterator[Finding]:
        """Half the catch of a gauge next door may be the site's doing, or that gauge's."""
        close = [one for one in references if one.km <= NEXT_DOOR[0] and one.climb <= NEXT_DOOR[1]]
        if not close:
            return
        shares = [_share(own, one.totals, np.ones(len(own), bool)) for one in references]
        if max(shares) <= 1 / self.factor:
            detail = f"catches {np.median(shares):.2f} of its references throughout the record"
            yield Finding(slice(None), False, detail)


def _evidence(read: np.ndarray, due: np.ndarray, sound: np.ndarray) -> np.ndarray:
    """For each of `RIVALS` and each wet day, the log-likelihood ratio of that factor.

    On the `sound` days, the roots of the amounts follow a line, with Student's noise.
    """
    design = np.column_stack([np.ones(len(due)), due])
    expected = design @ np.linalg.lstsq(design[sound], read[sound])[0]
    noise = max(spread((read - expected)[sound]), 0.15 * read[sound].mean())
    scales = np.sqrt(RIVALS)[:, None]
    return log_odds(read - expected, read - read / scales, noise) - np.log(scales)


def _share(own: np.ndarray, elsewhere: np.ndarray, days: np.ndarray) -> float:
    """The gauge's total over the reference's. NaN if the reference had too few wet days."""
    days = days & np.isfinite(own + elsewhere)
    if (elsewhere[days] >= WET_DAY).sum() < FEWEST_WET_DAYS:
        return np.nan
    return float(max(own[days].sum(), 1e-3) / elsewhere[days].sum())


def _judged(
    case: Case, references: list[RainReference], days: slice, size: float, share: float
) -> Iterator[Finding]:
    """`size` is the log of the factor, and `share` the spell's part of all wet days."""
    steps, inside = steps_of(days.start, days.stop, case.timeline), np.zeros(len(case.values), bool)
    inside[steps] = True
    during = inside[:: case.timeline.steps_per_day]
    changes, levels, proved = [], [], []
    for one in references:
        within, besides = (_share(one.own, one.totals, part) for part in (during, ~during))
        if np.isfinite(within):
            changes.append(np.log(within / (besides if np.isfinite(besides) else 1)))
            levels.append(np.log(within))
            proved.append(min(one.skill, 1 - one.misfit(days)) >= PROVED)
    confirmed = np.array(changes) / size > 0.6
    # Amounts below the bucket's size are evidence from the gauge itself.
    wet = case.values > 0
    bucket = np.quantile(case.values[wet & ~inside], 0.02) if (wet & ~inside).any() else 0
    finer = size < 0 and (case.values[wet & inside] < 0.75 * bucket).mean() >= 0.15
    if confirmed.mean() < 0.7 if changes else not finer:
        return
    size = float(np.median(changes)) if changes else size
    extreme = abs(size) >= np.log(BEYOND_CLIMATE)
    # The wrong side of a break is the one that is further from the references.
    further = abs(np.median(levels)) > abs(np.median(levels) - size) if levels else share < 0.5
    witnesses = (confirmed & np.array(proved, bool)).sum()
    daily = daily_total(case.values, case.timeline)[days]
    if size > 0:
        # A coast may be that much wetter than a dry interior, but its wet days are of a usual size.
        unreal = np.median(daily[daily > 0]) > HEAVY_DAY
        sure = witnesses >= 2 or (extreme and bool(changes) and (witnesses or unreal))
        lesser = np.sort(np.nan_to_num(daily))[:-LONGEST_STORM].sum()
        sure = sure and lesser >= BESIDE_STORM * np.nansum(daily)
        # A rainy spell of its own also dims, cools or wets the air at the station.
        sure = sure and (unreal or not any(testimony(case, np.flatnonzero(during), size)))
    else:  # a drought thins the rain too, but does not make the bucket smaller
        # A dry place may catch a sixth of a wet one's rain, but it too has a heavy day.
        slight = share > 0.9 and np.nanmax(daily) < HEAVY_DAY
        sure = witnesses >= 2 or (extreme and slight) or (finer and (extreme or bool(changes)))
    # A blocked funnel loses whole tips, so no factor undoes it.
    detail, remedy = _described(size, scaled=bool(finer or size > 0 or not bucket))
    yield Finding(steps, bool(sure and further), detail, remedy)


def _described(size: float, scaled: bool) -> tuple[str, Remedy]:
    detail = f"about {np.exp(size):.2g} times the expected"
    known = min(KNOWN_FACTORS, key=lambda factor: abs(np.log(factor) - size))
    if not scaled or abs(np.log(known) - size) > 0.15 + 0.1 * abs(size):
        return detail, []
    return f"{detail}, as if {KNOWN_FACTORS[known]}", [{"multiply": float(f"{1 / known:.4g}")}]

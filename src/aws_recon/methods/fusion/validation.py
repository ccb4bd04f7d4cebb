"""How fusion checks itself: folds of whole days, and validation gaps."""

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.timeline import Timeline
from aws_recon.methods.fusion.windows import day_numbers
from aws_recon.methods.holdout import close_gaps

FOLDS = 4
_BLOCK_DAYS = 3  # weather persists, and a fold must not be predictable from the others
_SLOW_PARAMETERS = 7  # a level, two annual harmonics, and two more in the terms of the sun
_MOST_LEVERAGE = 0.35  # ridge penalties hold a short record's fit back
_LONGEST_GAP_DAYS, _LONGEST_DAILY_GAP = 21, 40
_VALIDATED_STEPS, _MOST_MASKS = 24_000, 3  # a record is cut several times, to get about so many
_TURN_DAYS = 100  # a longer one is cut only in some of its periods of this length


def folds_of(
    timeline: Timeline, observed: np.ndarray, learned: Learned, count: int = FOLDS
) -> np.ndarray:
    """The fold of each step. It follows the calendar, so it stays when the record grows."""
    days = day_numbers(timeline)
    ample = learned("days", lambda: len(np.unique(days[observed]))) >= 4 * count * _BLOCK_DAYS
    return days // (_BLOCK_DAYS if ample else 1) % count


def validation_gaps(timeline: Timeline, observed: np.ndarray) -> list[np.ndarray]:
    """Masks of outages from one step to three weeks, and more masks for a short record."""
    longest = _LONGEST_DAILY_GAP if timeline.daily else _LONGEST_GAP_DAYS * timeline.steps_per_day
    share = _VALIDATED_STEPS / max(observed.sum(), 1)
    cut = day_numbers(timeline) // _TURN_DAYS % max(round(1 / share), 1) == 0
    return [
        cut & close_gaps(longest, len(timeline), np.random.default_rng(one))
        for one in range(np.clip(round(share), 1, _MOST_MASKS))
    ]


def optimism(months: float) -> float:
    """The variance of the errors in a new month, over that in the months that were fitted.

    Folds of days cannot show it, as they share their month. With p parameters fitted to n months,
    residuals have 1 - p/n of the true variance and new errors 1 + p/n (Akaike's 1970 final
    prediction error).
    """
    leverage = min(_SLOW_PARAMETERS / months, _MOST_LEVERAGE)
    return (1 + leverage) / (1 - leverage)

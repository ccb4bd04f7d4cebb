"""Rain. A best estimate drizzles at every step, so the expected amount is gathered into showers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression, nnls
from scipy.special import ndtr

from aws_recon.core.variables import RAIN, WET
from aws_recon.methods.estimate import COVERAGE
from aws_recon.methods.fusion.background import Background
from aws_recon.methods.fusion.draws import persistent_noise
from aws_recon.methods.fusion.model import Model, Rehearsal
from aws_recon.methods.fusion.tune import K

_MONTH = 30  # days


@dataclass(frozen=True, eq=False)
class Outlook:
    """What fell in rehearsed gaps, in classes of the score that fusion gave them."""

    blend: np.ndarray  # of the rain's channels, into a score
    scores: np.ndarray  # the mean of each class
    amounts: list[np.ndarray]  # what fell in each class, sorted

    @classmethod
    def fit(cls, channels: np.ndarray, fallen: np.ndarray) -> "Outlook":
        """`channels` are the estimates of the amount, of its root, and of being wet."""
        terms = _terms(channels)
        weight = 1 / np.sqrt(terms.mean(0) + terms.mean() + 1e-6)  # errors grow with the amount
        blend = nnls((terms * weight).T, fallen * weight, maxiter=1000)[0]
        blend = (blend + K.get("prior", 0.3) * np.array([0.5, 0.3, 0.5])) + 1e-6
        scores = blend @ terms
        order = np.argsort(scores, kind="stable")
        # Classes narrow towards the top, where the rain is, until they hold too few to tell.
        shares = np.unique(
            np.maximum(len(order) * 0.75 ** np.arange(1, 60), K.get("top", 150)).astype(int)
        )
        classes = np.split(order, len(order) - shares[shares < len(order)][::-1])
        means = np.array([scores[members].mean() for members in classes])
        return cls(blend, means, [np.sort(fallen[members]) for members in classes])

    def score(self, channels: np.ndarray) -> np.ndarray:
        return self.blend @ _terms(channels)

    def expected(self, score: np.ndarray) -> np.ndarray:
        means = self._rising([amounts.mean() for amounts in self.amounts])
        return np.interp(score, self.scores, means) * self._beyond(score)

    def chance(self, score: np.ndarray) -> np.ndarray:
        wet = self._rising([(amounts >= WET).mean() for amounts in self.amounts])
        return np.interp(score, self.scores, wet)

    def quantile(self, score: np.ndarray, level: float | np.ndarray) -> np.ndarray:
        """An amount that really fell at such a score."""
        member = np.searchsorted((self.scores[1:] + self.scores[:-1]) / 2, score)
        sizes = np.array([len(amounts) for amounts in self.amounts])
        rank = np.minimum(level * sizes[member], sizes[member] - 1).astype(int)
        return np.concatenate(self.amounts)[(np.cumsum(sizes) - sizes)[member] + rank]

    def interval(self, score: np.ndarray) -> np.ndarray:
        ends = [self.quantile(score, (1 + side * COVERAGE) / 2) for side in (-1, 1)]
        return np.array(ends) * self._beyond(score)

    def _rising(self, values: Sequence[float]) -> np.ndarray:
        return isotonic_regression(values, weights=[len(one) for one in self.amounts]).x

    def _beyond(self, score: np.ndarray) -> np.ndarray:
        return np.maximum(score / max(self.scores[-1], WET), 1)


def rain_of(
    model: Model,
    others: Sequence[Background],
    rehearsals: Sequence[Rehearsal],
    realizations: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Rows: the amount, the ends of its interval, then the draws."""
    rows = model.row_of(RAIN.name) + np.arange(3)
    observed = model.background.observed[rows[0]]
    known = np.isfinite(observed)
    trials = [Rehearsal(known, model.unseen), *rehearsals[:2]]
    fallen = np.concatenate([observed[one.hidden & known] for one in trials])
    outlook = Outlook.fit(
        np.hstack([one.estimate[rows][:, one.hidden & known] for one in trials]), fallen
    )
    gaps = np.flatnonzero(~known)
    score = outlook.score(model.estimate[rows][:, gaps])
    days = gaps / model.station.timeline.steps_per_day
    amount = showers(outlook.expected(score), outlook.chance(score), days, fallen[fallen >= WET])
    filled = np.zeros((3 + realizations, len(observed)), np.float32)
    filled[:3, gaps] = amount, *outlook.interval(score)
    for draw in filled[3:]:
        draw[gaps] = outlook.quantile(score, ndtr(persistent_noise(len(known), 0.5, random))[gaps])
    return filled


def showers(
    expected: np.ndarray, chance: np.ndarray, days: np.ndarray, wet_amounts: np.ndarray
) -> np.ndarray:
    """Month by month, put the expected total on the expected number of likeliest steps."""
    rain = np.zeros(len(expected))
    for spell in _spells(chance, days):
        count = round(chance[spell].sum())
        wettest = spell[np.argsort(-expected[spell], kind="stable")[:count]]
        if count:
            rain[wettest] = expected[wettest] + (
                expected[spell].sum() - expected[wettest].sum()
            ) * _shares(expected[wettest])
    wet = np.flatnonzero(rain)
    if len(wet) and len(wet_amounts):
        ranks = (np.argsort(np.argsort(rain[wet])) + 0.5) / len(wet)
        mapped = np.quantile(wet_amounts, ranks)
        rain[wet] += K.get("map", 0.0) * (mapped * rain.sum() / mapped.sum() - rain[wet])
        rain[wet] = np.maximum(rain[wet], WET + 1e-6)
    return rain


def _shares(amounts: np.ndarray) -> np.ndarray:
    weights = (amounts + 1e-9) ** K.get("pow", 0.5)
    return weights / weights.sum()


def _spells(chance: np.ndarray, days: np.ndarray) -> list[np.ndarray]:
    """Runs of gap steps that span a month, or longer if it takes that to expect a few wet steps."""
    expected, spells, start = np.cumsum(chance), [], 0
    while start < len(days):
        enough = np.searchsorted(expected, expected[start] + K.get("few", 3))
        stop = max(
            int(np.searchsorted(days, days[start] + K.get("month", _MONTH))), int(enough) + 1
        )
        spells.append(np.arange(start, min(stop, len(days))))
        start = stop
    return spells


def _terms(channels: np.ndarray) -> np.ndarray:
    amount, root, wet = np.maximum(channels, 0).astype(np.float64)
    return np.array([amount, root * np.minimum(wet, 1), root**2])

"""The expected rain of each day, fitted so that ten-day and monthly totals are right too."""

import numpy as np

from aws_recon.core.series import moving_mean
from aws_recon.core.variables import WET
from aws_recon.methods.fusion.patterns import non_negative_fit
from aws_recon.methods.fusion.windows import exponential_sum

_PERIODS = (1, 10, 30)  # days; the errors of such totals count alike
# The rest were chosen on Cariri, Lima and Pernambuco (docs/benchmarks.md).
_PENALTY_WET_DAYS = 4  # the ridge penalty weighs as much as so many wet days
_DOUBTFUL = 4  # times that, for single gauges, which overfit most
_START = 0.5  # the weight of the first source towards which the fit is drawn
_DRY_DAY_VARIANCE = 0.5  # of a day that expects nothing, over that which a mean day adds
_CATCH_DAYS, _CATCH_PRIOR_DAYS = 120, 250
_CHANCE_GAIN = 30  # in wet days' worth of squared error; about what so many terms gain by chance


def expected_totals(
    sources: np.ndarray, gauges: np.ndarray, totals: np.ndarray, measured: np.ndarray
) -> np.ndarray:
    """Non-negative ridge regression of a gauge's daily totals.

    Parameters
    ----------
    sources
        (source, day): estimates of the total, the best first. Each enters with its root, as it
        may overstate storms, and with its means over three days and a month, as it may mistime
        them.
    gauges
        (gauge, day): the totals of single gauges, which enter as they are, in the order of their
        amounts, and as geometric means with the best source.
    totals, measured
        (day,): the gauge's own, and where they hold.
    """
    root = np.sqrt(sources * sources.mean(1, keepdims=True))
    usual = [sources, root, *(moving_mean(sources, days) for days in (3, 31))]
    single = [gauges, np.sort(gauges, axis=0), np.sqrt(np.maximum(gauges * sources[0], 0))]
    terms = np.maximum(np.vstack([*usual, *single]), 0)
    mean = totals[measured].mean()
    # A term that was nearly 0 whenever the gauge ran must not be blown up.
    terms *= mean / (terms[:, measured].mean(1) + 0.01 * terms.mean(1) + 1e-9)[:, None]

    variance = terms[0] + _DRY_DAY_VARIANCE * mean  # errors grow with the amount
    design, wanted = _by_period(terms, totals, variance, measured)
    penalty = np.square(design).sum(0) * _PENALTY_WET_DAYS / ((totals[measured] >= WET).sum() + 1)
    penalty[sum(map(len, usual)) :] *= _DOUBTFUL
    prior = np.diag(np.sqrt(penalty) + 1e-9)
    weights = non_negative_fit(np.vstack([design, prior]), np.append(wanted, _START * prior[0]))
    expected = weights @ terms
    expected *= mean / (expected[measured].mean() + 1e-12)
    return expected * _local_catch(expected, totals, measured)


def towards_plain(
    fitted: np.ndarray, plain: np.ndarray, totals: np.ndarray, measured: np.ndarray
) -> np.ndarray:
    """The `fitted` totals, drawn towards the mean of the `plain` rows, each scaled to the catch.

    A fit to a few rainy seasons follows their chance storms. It has the more say, the more it
    gains over the plain estimate and the more wet days show that (Copas 1983).
    """
    mean = totals[measured].mean()
    catch = mean / (plain[:, measured].mean(1) + 0.01 * plain.mean(1) + 1e-9)
    both = np.array([fitted, catch @ plain / len(plain)])
    design, wanted = _by_period(both, totals, both.mean(0) + _DRY_DAY_VARIANCE * mean, measured)
    left, before = np.square(design - wanted[:, None]).sum(0) + 1e-9
    gain = max(before / left - 1, 0) * (totals[measured] >= WET).sum()
    return both[1] + (fitted - both[1]) * gain / (gain + _CHANCE_GAIN)


def _by_period(
    terms: np.ndarray, totals: np.ndarray, variance: np.ndarray, measured: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sums over the measured days of overlapping periods, each over its standard deviation."""
    table, rows = np.vstack([terms, totals, variance]) * measured, []
    for days in _PERIODS:
        stride = max(days // 3, 1)
        sums = (moving_mean(table, days) * days)[:, ::stride]
        sums = sums[:, sums[-1] > 1e-9]
        rows.append(sums[:-1] * np.sqrt(stride / days / sums[-1]))
    stacked = np.hstack(rows)
    return stacked[:-1].T, stacked[-1]


def _local_catch(expected: np.ndarray, totals: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Caught over expected in the months around, as gauges, observers and products change."""
    caught, due = exponential_sum(np.array([totals, expected]) * measured, _CATCH_DAYS)
    prior = _CATCH_PRIOR_DAYS * expected.mean() + 1e-9
    return (caught + prior) / (due + prior)

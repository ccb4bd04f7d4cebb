"""The joint smoother: one variable at several stations, completed over stations and time at once.

The anomalies follow a vector autoregression (Lütkepohl 2005, New Introduction to Multiple Time
Series Analysis). Under it, a missing value has an expectation given all that was observed: at
other stations at that step, and at any station before and after. So no mix of outages is a
special case, and what a station knew fades when it stops, instead of vanishing.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solveh_banded

from aws_recon.core.learned import Learned
from aws_recon.core.ridge import ridge_coefficients
from aws_recon.core.series import shifted, zeroed
from aws_recon.methods.fusion.windows import distance_to_edge

ORDER = 2  # with one lag, the error on AQI-36 was 1% larger
_RIDGE_PENALTY = 3.0  # in steps of unit variance
_FIRST_GUESS_STEPS = 6  # over which a station's own departure fades in the first guess


def completed(anomalies: np.ndarray, learned: Learned) -> np.ndarray:
    """(station, time) of about unit variance, with expected values in place of NaN."""
    known = np.isfinite(anomalies)
    if anomalies.shape[1] <= 2 * ORDER:
        return zeroed(anomalies)
    whitening = learned("whitening", lambda: _whitening(_first_guess(anomalies, known), known))
    return anomalies if known.all() else _smoothed(anomalies, whitening)


def _first_guess(anomalies: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The stations' mean, plus each one's own departure from it near the edges of its gaps."""
    steps, count = np.arange(anomalies.shape[1]), known.sum(0)
    guess = zeroed(anomalies)
    common = np.interp(steps, steps[count > 0], (guess.sum(0) / np.maximum(count, 1))[count > 0])
    common = common.astype(np.float32)
    for series, seen in zip(guess, known, strict=True):
        slope = float(series @ common / (common**2 @ seen + 1e-9))
        gaps, edges = steps[~seen], steps[seen & ~(shifted(seen, 1, 0) & shifted(seen, -1, 0))]
        own = np.interp(gaps, edges, series[edges] - slope * common[edges])
        own *= np.exp(-distance_to_edge(seen)[gaps] / _FIRST_GUESS_STEPS)
        series[gaps] = slope * common[gaps] + own
    return guess


def _whitening(guess: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(station, lag and station): the matrix that turns the last steps into unit white noise.

    Each station is regressed on the past of all, and on the present of those before it, over the
    steps at which it was observed. Any such regressions make a valid model together, which
    covariances taken pair by pair from series with gaps do not.
    """
    stations, steps = guess.shape
    lagged = np.vstack([guess[:, lag : steps - ORDER + lag] for lag in range(ORDER + 1)])
    whitening = np.zeros((stations, len(lagged)))
    for station, seen in enumerate(known):
        own = ORDER * stations + station
        sample = lagged[: own + 1].compress(seen[ORDER:], axis=1)
        gram = (sample @ sample.T).astype(np.float64)
        taps = np.append(-ridge_coefficients(gram[:own, :own], gram[:own, own], _RIDGE_PENALTY), 1)
        variance = (taps @ gram @ taps + _RIDGE_PENALTY * taps @ taps) / (
            sample.shape[1] + _RIDGE_PENALTY
        )
        whitening[station, : own + 1] = taps / np.sqrt(variance)
    return whitening


def _smoothed(anomalies: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """The missing values that make the white noise least. Ordered by time and then by station,
    they have a banded precision matrix."""
    stations, steps = anomalies.shape
    width = whitening.shape[1]
    by_lag = whitening.reshape(stations, ORDER + 1, stations).swapaxes(0, 1)
    padded = np.zeros((steps + 2 * ORDER, stations))
    values = padded[ORDER:-ORDER]
    values[:] = zeroed(anomalies).T
    noise = np.sum([padded[lag:][: steps + ORDER] @ taps.T for lag, taps in enumerate(by_lag)], 0)
    pull = sum(noise[ORDER - lag :][:steps] @ taps for lag, taps in enumerate(by_lag))

    products = whitening.T @ whitening
    precision = np.zeros((stations, width + 1))  # by station, and distance in that order
    for place in range(width):
        precision[place % stations, : width - place] += products[place, place:]
    missing = np.flatnonzero(np.isnan(anomalies.T))
    band = min(int((np.isnan(anomalies).sum(0)).max()) * (ORDER + 1), width, len(missing))
    ahead = sliding_window_view(np.append(missing, np.full(band - 1, 2**40)), band)
    places = np.minimum(ahead - missing[:, None], width)
    places += (missing % stations * (width + 1))[:, None]
    values.ravel()[missing] = solveh_banded(
        precision.take(places).T, -np.ravel(pull)[missing], True, True, True, check_finite=False
    )
    return np.ascontiguousarray(values.T, np.float32)

"""The numerical parts of fusion, each against an independent answer."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import solve_discrete_lyapunov, toeplitz
from scipy.signal import lfilter

from aws_recon.core.learned import Learned
from aws_recon.core.ridge import ridge
from aws_recon.methods.fusion.autoregression import Autoregression, _covariance_shapes
from aws_recon.methods.fusion.catch import from_gauges
from aws_recon.methods.fusion.joint import completed
from aws_recon.methods.fusion.outlook import Outlook
from aws_recon.methods.fusion.patterns import non_negative_fit, patterns_of
from aws_recon.methods.fusion.perceptron import train
from aws_recon.methods.fusion.showers import showers
from aws_recon.methods.fusion.windows import depth_in_gap, exponential_sum


def test_the_autoregression_agrees_with_dense_kriging_on_the_true_covariance():
    series = lfilter([0.19**0.5], [1, -0.9], np.random.default_rng(0).standard_normal(20_000))
    part = series[:300].copy()
    gaps = np.zeros(300, bool)
    gaps[[50, 80, 82]] = gaps[150:190] = True
    part[gaps] = np.nan
    covariance = toeplitz(0.9 ** np.arange(300))
    exact = covariance[gaps][:, ~gaps] @ np.linalg.solve(covariance[~gaps][:, ~gaps], part[~gaps])
    whole = Autoregression.fit(series, 24).smoothed(part[None], gaps)[0]
    np.testing.assert_allclose(whole[gaps], exact, atol=0.15)
    np.testing.assert_array_equal(whole[~gaps], part[~gaps])


def test_the_joint_smoother_agrees_with_dense_kriging_for_any_mix_of_outages():
    random = np.random.default_rng(0)
    transition = np.array([[0.9, 0, 0], [0.4, 0.5, 0], [0, 0.3, 0.6]])  # the weather moves along
    shocks = 0.1 * np.eye(3) + 0.1
    series = random.multivariate_normal(np.zeros(3), shocks, 20_000)
    for step in range(1, len(series)):
        series[step] += transition @ series[step - 1]
    gaps = np.zeros((60, 3), bool)
    gaps[10:14] = gaps[20:40, 0] = gaps[30:45, 1] = gaps[33:36, 2] = True
    steady = solve_discrete_lyapunov(transition, shocks)
    lagged = [np.linalg.matrix_power(transition, lag) @ steady for lag in range(60)]
    covariance = np.block(
        [[lagged[t - s] if t >= s else lagged[s - t].T for s in range(60)] for t in range(60)]
    )
    lost, part = gaps.ravel(), series[100:160]
    exact = covariance[lost][:, ~lost] @ np.linalg.solve(covariance[~lost][:, ~lost], part[~gaps])
    part[gaps] = np.nan
    np.testing.assert_allclose(completed(series.T, Learned()).T[100:160][gaps], exact, atol=0.1)


def test_ridge_predicts_a_fold_without_its_own_values():
    random = np.random.default_rng(1)
    regressors = random.standard_normal((3, 400))
    targets = np.array([[1.0, -2, 0.5]]) @ regressors + 7
    targets[0, :20] = np.nan
    folds = np.arange(400) // 100
    np.testing.assert_allclose(ridge(regressors, targets, 1e-6)[0, 20:], targets[0, 20:], atol=1e-3)
    spoiled = targets + 100 * (folds == 2)
    fitted = ridge(regressors, spoiled, 1e-6, folds)
    np.testing.assert_allclose(fitted[0, folds == 2], targets[0, folds == 2], atol=1e-2)


def test_perceptron_learns_a_product():
    inputs = np.random.default_rng(2).standard_normal((4000, 2), np.float32)
    wanted = inputs[:, :1] * inputs[:, 1:]
    network = train(inputs, np.arange(3000), lambda out, rows: out - wanted[rows], [32, 1], 600, 0)
    assert np.mean((network(inputs) - wanted)[3000:] ** 2) < 0.1


def test_depth_grows_towards_the_middle_of_a_gap():
    depth = depth_in_gap(np.array([1, 0, 1, 0, 0, 0, 1, 0, 0], bool))
    np.testing.assert_allclose(depth[[1, 3, 4, 5, 7, 8]], [0.5, 0.75, 1, 0.75, 1, 2], 1e-5)


def test_the_exponential_sum_in_blocks_is_the_plain_one():
    by_day, days = np.random.default_rng(0).random((2, 100, 3)), np.arange(100)
    plain = np.exp(-np.abs(days[:, None] - days) / 12) @ by_day
    np.testing.assert_allclose(exponential_sum(by_day, 12), plain, 1e-5)


def test_walled_off_outputs_never_depend_on_the_other_inputs():
    inputs = np.random.default_rng(3).standard_normal((1000, 2), np.float32)
    wanted = np.repeat(inputs.sum(1, keepdims=True), 2, axis=1)
    network = train(
        inputs, np.arange(1000), lambda out, rows: out - wanted[rows], [16, 2], 200, 0, 0, [1, 8, 1]
    )
    outputs, blind = network(inputs), network(inputs * np.float32([1, 0]))
    np.testing.assert_array_equal(outputs[:, 0], blind[:, 0])
    assert np.mean((outputs - wanted)[:, 1] ** 2) < 0.3 < np.mean((outputs - wanted)[:, 0] ** 2)


def test_a_mixture_of_covariances_that_takes_more_iterations_than_scipy_allows_by_default():
    shapes = _covariance_shapes(24)
    design = shapes * (1.0 + np.arange(len(shapes)))[:, None] ** -0.75
    mixture = np.array([0, 1, 0, 24, 1, 2, 57, 0, 0, 5, 527, 0, 18, 67, 33, 338, 5, 8, 3, 0, 0])
    target = design @ (mixture / 1000)
    np.testing.assert_allclose(design @ non_negative_fit(design, target), target, atol=1e-6)


def test_patterns_tell_apart_more_channels_than_an_integer_has_bits():
    present = np.tile(~np.eye(100, dtype=bool), 2)
    masks, pattern = patterns_of(present)
    assert len(masks) == 100
    np.testing.assert_array_equal(masks[pattern].T, present)


@pytest.mark.parametrize("change", ["dry season", "clogged"])
def test_another_gauge_is_scaled_as_it_compared_at_that_time(change):
    random, days = np.random.default_rng(0), np.arange(1825)
    theirs, unrelated = random.exponential(10, (2, 1825)) * (random.random((2, 1825)) < 0.4)
    little = days % 365 > 180 if change == "dry season" else days > 1100
    own, hidden = theirs * np.where(little, 0.3, 1), (days >= 1330) & (days < 1420)
    mean, best = from_gauges(np.array([unrelated, theirs]), own, ~hidden)
    assert 0.8 < mean[hidden].sum() / own[hidden].sum() < 1.8  # one ratio for all time: over 2.2
    assert np.corrcoef(best[0], own)[0, 1] > 0.9


def rain_like(chance, random):
    """Hours of 2 mm on average, and the outlooks of hours and of days that they teach."""
    fallen = (random.random(len(chance)) < chance) * (0.1 + random.exponential(1.9, len(chance)))
    by_day = (one.reshape(-1, 24).sum(1) for one in (2 * chance, fallen))
    return fallen, Outlook.fit(2 * chance, fallen), Outlook.fit(*by_day)


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_showers_keep_the_total_the_rain_days_and_the_wet_hours(seed):
    random = np.random.default_rng(seed)
    chance = np.repeat(random.beta(0.3, 5, 1500), 24) * random.random(36_000)
    fallen, *outlooks = rain_like(chance, random)
    rain = showers(2 * chance, np.arange(36_000) // 24, *outlooks, Learned())
    rain_days = [(one.reshape(-1, 24).sum(1) >= 1).sum() for one in (rain, fallen)]
    assert abs(rain.sum() / (2 * chance.sum()) - 1) < 0.04
    assert abs(rain_days[0] / rain_days[1] - 1) < 0.12
    assert abs((rain >= 0.1).sum() / (fallen > 0).sum() - 1) < 0.15
    assert not ((rain > 0) & (rain < 0.1)).any()


def test_a_season_without_evidence_is_not_left_dry():
    chance = np.repeat(np.r_[np.tile([0.2, 0, 0, 0], 200), np.full(120, 0.02)], 24)
    _, *outlooks = rain_like(chance, np.random.default_rng(0))
    rain = showers(2 * chance, np.arange(len(chance)) // 24, *outlooks, Learned())
    assert 0.8 < rain[800 * 24 :].sum() / (2 * chance[800 * 24 :].sum()) < 1.2

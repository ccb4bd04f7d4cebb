import numpy as np
import pytest

from aws_recon import diagnostics
from aws_recon.demo.simulate import simulate
from aws_recon.diagnostics.gaps import holm

T = "air_temperature"


@pytest.fixture
def network():
    return simulate(2, 60, missing=(0, 0), faults=False)


def first(table, variable=T):
    return table[table.variable == variable].iloc[0]


def test_availability_and_gap_lengths_count_within_the_record(network):
    observations = network[0][[T]]
    for steps in (slice(0, 440), slice(500, 502), slice(600, 648)):
        observations[T].values[0, steps] = np.nan
    row = first(diagnostics.availability(observations))
    assert (row.observed, row.missing_share, row.gaps, row.longest_gap) == (950, 0.05, 2, 48)
    assert list(diagnostics.gap_lengths(observations).steps[:5]) == [2, 0, 0, 48, 0]


def test_missingness_tells_hot_gaps_from_random_ones(network):
    observations, predictors = network
    hot = predictors[T].values[0] > np.quantile(predictors[T].values[0], 0.9)
    observations[T].values[0, hot] = np.nan
    observations.air_pressure.values[0, np.random.default_rng(0).random(len(hot)) < 0.2] = np.nan
    table = diagnostics.missingness(observations, predictors)
    assert tuple(first(table)[["verdict", "covariate", "r"]]) == ("MCAR rejected", T, 1)
    assert first(table).solar_radiation_before_r > 0.1
    assert first(table, "air_pressure").verdict == "MCAR not rejected"
    assert first(table, "precipitation").verdict == "not tested"


def test_nights_give_radiation_no_spurious_dependence(network):
    observations, predictors = network
    gone = np.random.default_rng(0).random(observations.sizes["time"]) < 0.3
    radiation = observations.solar_radiation.values[0]
    radiation[gone & (radiation > 0)] = np.nan
    assert abs(first(diagnostics.missingness(observations, predictors), "solar_radiation").r) < 0.2


def test_holm():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03])), [0.06, 0.03, 0.06])


def test_rain_products_are_counted_where_the_gauge_has_a_value(network):
    observations, predictors = network
    observations.precipitation.values[:, ::10] = 1
    predictors["satellite_precipitation"] = observations.precipitation.copy()
    observations.precipitation.values[0, :40] = np.nan
    reanalysis, satellite = (row for _, row in diagnostics.rain_products(*network)[:2].iterrows())
    assert (satellite["product"], satellite.hss, satellite.far) == ("satellite", 1, 0)
    assert satellite.hits + satellite.correct_negatives == 1400
    assert reanalysis.hss < 1


def test_station_pairs(network):
    observations = network[0]
    observations[T].values[1] = observations[T].values[0] + 2
    row = first(diagnostics.station_pairs(observations))
    assert (row.r2, row.rmse) == pytest.approx((1, 2))


@pytest.mark.parametrize("method", ["lightgbm", "xgboost", "catboost"])
def test_importance_finds_the_feature_that_matters(network, method):
    observations, predictors = network
    target = observations[[T]].isel(station=[0])
    target[T].values[0] = predictors.air_pressure.values[0] - 980
    table = diagnostics.feature_importance(target, predictors, method=method, features=3)
    assert first(table).feature == "air_pressure" and first(table).importance > 0.8
    assert table.importance.sum() == pytest.approx(1)


def test_normality_by_hour(network):
    observations, random = network[0][[T]], np.random.default_rng(0)
    observations[T].values[0] = random.normal(size=1440)
    observations[T].values[1] = random.lognormal(size=1440)
    table = diagnostics.normality(observations)
    assert list(table.hour) == 2 * list(range(24))
    assert table.p[:24].median() > 0.1 and table.p[24:].max() < 0.01

"""Each step of fusion, on simulated weather that only this step can explain.

The signal has a standard deviation of about 1, which is the error of a fill that misses it.
"""

import numpy as np
import pytest
from fusion.made_up import coverage, error, network, persistent, without

from aws_recon import fill
from aws_recon.core.flags import Source
from aws_recon.core.solar import sun_over
from aws_recon.core.timeline import Timeline

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
T = "air_temperature"
HOURS = np.arange(4000)
LONG = HOURS % 500 // 100 == 2
SHORT = HOURS % 40 // 3 == 5
EVERY = slice(None)


def test_the_background_finds_the_daily_cycle():
    truth = network(air_temperature=1.4 * np.sin(HOURS * np.pi / 4) + 0.1 * persistent(0, 4000, 1))
    assert error(fill(without(truth, LONG)), truth, LONG) < 0.12


def test_the_neighbours_tell_the_anomaly():
    truth = network(air_temperature=persistent(0, 4000, 5) + 0.05 * persistent(1, (2, 4000), 1))
    assert error(fill(without(truth, LONG)), truth, LONG) < 0.085


def test_the_networks_learn_what_is_not_linear():
    pressure, humidity = persistent(0, (2, 4000), 3)
    predictors = network(air_pressure=1000 + pressure, relative_humidity=50 + humidity)
    truth = network(air_temperature=pressure * humidity)
    assert error(fill(without(truth, LONG), predictors), truth, LONG) < 0.7


def test_the_weeks_around_tell_how_the_station_now_follows_its_neighbour():
    weather, hours = persistent(0, 17520, 2), np.arange(17520)
    truth = network(air_temperature=[weather * np.where(hours < 8760, 0.5, 1.5), weather])
    hidden = (hours % 240 < 48) & (np.abs(hours - 8760) > 1500)
    assert error(fill(without(truth, hidden), extend=True), truth, hidden) < 0.3  # one slope: 0.5


def test_the_other_sensors_tell_the_anomaly():
    signal, noise = persistent(0, (2, 4000), 5)
    truth = network(air_temperature=signal, relative_humidity=50 - 5 * signal + noise)
    assert error(fill(without(truth, LONG, names=[T])), truth, LONG) < 0.3


def test_a_maximum_comes_from_its_mean_and_how_fast_that_changes():
    mean = 3 * persistent(0, 4000, 5)
    truth = network(air_temperature=mean, air_temperature_max=mean + abs(np.diff(mean, prepend=0)))
    filled = fill(without(truth, LONG, names=[f"{T}_max"]))
    assert error(filled, truth, LONG, f"{T}_max") < 0.1


def test_an_edge_counts_by_how_large_errors_are_in_its_weather():
    modelled = 2 * persistent(0, 4000, 3)
    truth = network(air_temperature=modelled + np.exp(0.4 * modelled) * persistent(1, 4000, 20))
    filled = fill(without(truth, SHORT), network(air_temperature=modelled))
    assert error(filled, truth, SHORT) < 1.2  # with one size of error: 1.4


def test_the_edges_tell_a_short_gap():
    truth = network(air_temperature=persistent(0, 4000, 50))
    assert error(fill(without(truth, SHORT)), truth, SHORT) < 0.25


@pytest.fixture(scope="module")
def region():
    return network(air_temperature=persistent(0, 4000, 40) + 0.1 * persistent(1, (4, 4000), 3))


@pytest.mark.parametrize("gaps", [SHORT, LONG], ids=["short", "long"])
def test_neighbours_that_are_down_too_do_no_harm(region, gaps):
    cut = without(region, gaps, EVERY)
    together, alone = fill(cut), fill(cut.isel(station=[0]))
    assert error(together, region, gaps) < 1.03 * error(alone, region, gaps)
    assert 0.8 < coverage(together, region, gaps) < 0.97


def test_the_last_neighbour_running_still_tells(region):
    filled = fill(without(region, LONG, slice(3)))
    assert error(filled, region, LONG) < 0.2
    assert 0.8 < coverage(filled, region, LONG) < 0.97


@pytest.mark.parametrize("every", [3, 6])
def test_between_coarse_reports_the_fill_is_smooth_and_its_interval_holds(every):
    day = 5 * np.sin(HOURS * np.pi / 12) + np.sin(HOURS * np.pi / 6 + 1)
    truth = network(air_temperature=day + persistent(0, 4000, 12))
    between = (HOURS % every > 0) & (HOURS < 3990)
    cut = without(truth, between)
    filled = fill(cut)
    assert error(filled, truth, between) < error(fill(cut, method="linear"), truth, between)
    assert coverage(filled, truth, between) > 0.85


def test_one_more_month_hardly_moves_earlier_fills():
    hours = np.arange(12_000 + 720)
    pressure, humidity, noise = persistent(0, (3, len(hours)), 3)
    predictors = network(air_pressure=1000 + pressure, relative_humidity=50 + humidity)
    truth = network(air_temperature=pressure * humidity + 0.3 * noise)
    gaps = (hours % 500 // 100 == 2) & (hours < 11_000)
    cut = without(truth, gaps)
    before, after = fill(cut.isel(time=slice(12_000)), predictors), fill(cut, predictors)
    assert error(before, after, gaps[:12_000]) < 0.2 * error(after, truth, gaps)


def test_a_concentration_keeps_its_mean_in_long_gaps():
    truth = network(pm25=(4 + 2 * persistent(0, 4000, 3)) ** 2)
    filled = fill(without(truth, LONG), variables={"pm25": {"units": "ug m-3", "min": 0}})
    assert 0.9 < filled.pm25[0, LONG].mean() / truth.pm25[0, ~LONG].mean() < 1.1


@pytest.mark.parametrize("step", ["h", "D"])
def test_radiation_alone_in_the_polar_night(step):
    truth = network(step, 78.0, "2021-12-01", solar_radiation=np.zeros((2, 40)))
    filled = fill(without(truth, slice(10, 14)), realizations=1)
    assert (filled.solar_radiation == 0).all()
    assert (filled.solar_radiation_source[0, 10:14] == Source.NIGHT).all()


def test_a_sensor_that_never_ran_beside_a_neighbour_still_gets_an_interval():
    truth = network(
        air_temperature=persistent(0, (2, 2000), 5), wind_speed=5 + persistent(1, (2, 2000), 5)
    )
    cut = without(without(truth, slice(1000), 1), slice(1000, None), names=["wind_speed"])
    assert coverage(fill(cut, extend=True), truth, slice(1000, None), "wind_speed") > 0.8


def test_between_reports_a_slow_swing_leaves_no_sawtooth():
    truth = network(air_temperature=10 * persistent(0, 4000, 400))
    between = (HOURS % 6 > 0) & (HOURS < 3990)
    cut = without(truth, between)
    line = error(fill(cut, method="linear"), truth, between)
    assert error(fill(cut), truth, between) < 1.1 * line


def test_a_pyranometer_that_ran_only_in_winter_follows_its_neighbour_in_summer():
    sun = sun_over(Timeline.of(network(air_pressure=0.0 * HOURS)), 46.0, 0.0).top_of_atmosphere
    clearness = np.clip(0.5 + 0.15 * persistent(0, 4000, 12), 0.1, 0.8)
    truth = network(latitude=46.0, solar_radiation=sun * clearness * [[1], [1.02]])
    later = HOURS >= 720
    assert error(fill(without(truth, later), extend=True), truth, later, "solar_radiation") < 15


def test_six_hourly_reports_get_the_tide_of_pressure_and_the_course_of_the_sun():
    blank = network(air_pressure=0.0 * HOURS, start="2021-01-01T01")
    sun = sun_over(Timeline.of(blank), 10.0, 0.0).top_of_atmosphere
    tide = 1.1 * np.cos((HOURS + 0.5 - 10) * np.pi / 6)
    truth = network(
        start="2021-01-01T01",
        air_pressure=1000 + tide + persistent(0, 4000, 100),
        solar_radiation=sun**1.15 * (0.2 + 0.01 * persistent(1, 4000, 3)),
    )
    between = (HOURS % 6 > 0) & (HOURS < 3990)
    filled = fill(without(truth, between))
    assert error(filled, truth, between, "air_pressure") < 0.3
    assert error(filled, truth, between & (sun > 0), "solar_radiation") < 40
    assert coverage(filled, truth, between, "air_pressure") > 0.85

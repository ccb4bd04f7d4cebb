"""Close calls between a fault and the weather. The records are simulated."""

import numpy as np
import pytest
import xarray as xr
from qc.cases import DIRECTION, RAIN, RH, SPEED, SUN, P, T, days, failed, lone, network, rejected
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter

from aws_recon import episodes, quality_control
from aws_recon.core.flags import Check
from aws_recon.qc.jumps import Jumps
from aws_recon.qc.robust import spread, spreads, weighted_median

HALF_YEAR = {"time": slice(2400, 6720)}


def half_year(*columns, stations=3):
    observations, predictors = network(*columns, stations=stations)
    return observations.isel(HALF_YEAR), predictors


def verdicts(checked, column, station=0):
    return checked[f"{column}_verdict"].values[station]


def test_a_jump_that_the_humidity_echoes_is_no_sign_of_a_fault():
    observations, _ = half_year(T, RH)
    observations[T][0, 2000:2150] += 6 * np.minimum(np.arange(150, 0, -1) / 40, 1)
    observations[RH][0, 2000:2012] -= np.linspace(30, 0, 12)
    checked = quality_control(observations)
    assert (verdicts(checked, T)[2010:2100] == 2).all()


@pytest.mark.parametrize(("length", "capped"), [(9, False), (25, True)])
def test_a_ceiling_takes_fifteen_days_to_show(length, capped):
    humidity = days(60, mean=60, swing=-25, noise=2)
    spell = slice(480, 480 + 24 * length)
    humidity[:480] -= np.linspace(0, 30, 480)  # so that the days around it stay below its level
    humidity[spell.stop :] -= np.linspace(30, 0, 1440 - spell.stop)
    humidity[spell] = np.minimum(humidity[spell], 72)
    assert (
        failed(quality_control(lone(relative_humidity=humidity)), RH, Check.CAPPED).any() == capped
    )


@pytest.mark.parametrize("end", [6000, 7900])
def test_the_sound_months_after_a_drift_are_kept(end):
    observations, _ = network(RH, stations=2)
    seasons = 9 * np.sin(2 * np.pi * (np.arange(8760) - end + 1500) / 8760)
    observations[RH][0] = (observations[RH][0] + seasons).clip(max=100)
    observations[RH][0, end - 5400 : end] -= np.linspace(0, 22, 5400)
    observations[RH][0] = observations[RH][0].clip(min=2)
    assert not rejected(quality_control(observations), RH)[end + 24 :].any()


def test_a_jump_is_the_less_telling_the_more_often_storms_make_it():
    quiet = np.random.default_rng(0).normal(0, 1, 8760)
    quiet[4000:4400] += 20
    stormy = quiet + lfilter([20], [1, -0.9], np.arange(8760) % 190 == 100)
    rare, common = (Jumps(one, 24).rarity(6)[4000] for one in (quiet, stormy))
    assert rare > 6
    assert common == pytest.approx(np.log(365 / 46), abs=0.3)


def test_of_two_stations_the_one_that_did_not_jump_is_innocent():
    observations, _ = half_year(T, stations=2)
    observations[T][1] = observations[T][0] + np.random.default_rng(0).normal(0, 0.2, 4320)
    observations[T][:, 1900:2500] += 4 * np.sin(np.linspace(0, np.pi, 600)) ** 0.3  # a heat wave
    observations[T][1, 2000:2400] -= 4
    checked = quality_control(observations)
    assert not rejected(checked, T).any()
    assert rejected(checked, T, 1)[2000:2400].all()


@pytest.mark.parametrize(
    ("column", "fault", "verdict"),
    [
        (T, lambda x: x + 9, 3),
        (T, lambda x: x + 6.5, 2),
        (T, lambda x: x + 1.5, 1),
        (SUN, lambda x: x * 0.55, 3),
        (P, lambda x: x + 12, 2),
        (SPEED, lambda x: x * 5, 2),
    ],
)
def test_an_error_that_lasts_the_whole_record(column, fault, verdict):
    observations, predictors = half_year(column)
    observations[column][0] = fault(observations[column][0])
    checked = quality_control(observations, predictors)
    assert (verdicts(checked, column) == verdict).mean() > 0.98
    assert (verdicts(checked, column, 1) == 1).mean() > 0.98


def test_neighbours_alone_cannot_reject_a_whole_record():
    observations, _ = half_year(T)
    observations[T][0] += 9  # they may be on a coast, and this one in a desert
    assert (verdicts(quality_control(observations), T) == 2).all()


@pytest.mark.parametrize("column", [P, RH])
def test_a_wrong_clock_without_thermometer_and_pyranometer(column):
    observations, predictors = half_year(column)
    observations[column][0] = np.roll(observations[column].values[0], 5)
    checked = quality_control(observations, predictors)
    assert rejected(checked, column).all()
    assert not failed(checked, column, Check.CLOCK, 1).any()
    assert "h ahead" in episodes(checked).detail[0]


def test_a_summit_that_is_dampest_in_the_afternoon_has_no_wrong_clock():
    checked = quality_control(lone(relative_humidity=days(60, mean=70, swing=20)))
    assert not failed(checked, RH, Check.CLOCK).any()


def test_a_loose_contact_and_a_dropout_of_hours():
    air = days(30, mean=22)
    air[100:105] = air[200:208] = 0
    air[400:409] -= 16
    gone = np.flatnonzero(rejected(quality_control(lone(air_temperature=air)), T))
    assert gone.tolist() == np.r_[100:105, 200:208, 400:409].tolist()


def test_a_clogged_filter_flattens_the_daily_cycle():
    observations, predictors = half_year(RH)
    slow = lfilter([1 / 12], [1, 1 / 12 - 1], observations[RH].values[0])
    observations[RH][0, 1440:2880] = slow[1440:2880]
    gone = rejected(quality_control(observations, predictors), RH)
    assert gone[1440:2880].mean() > 0.95
    assert gone.sum() < 1500


def test_a_sprinkler_is_suspect():
    observations, _ = half_year(RAIN, stations=1)
    watered = 24 * np.arange(60, 100) + 5
    observations[RAIN][0, watered] += np.random.default_rng(0).uniform(2, 4, 40)
    assert (verdicts(quality_control(observations), RAIN)[watered] == 2).all()


def test_a_gauge_that_died_in_dry_weeks_keeps_the_month_before():
    rain = np.round(np.random.default_rng(0).gamma(0.5, 12, 730) * (np.arange(730) % 3 < 2), 1)
    rain[300:320] = 0
    gauges = xr.concat(
        [
            lone("D", 0.05 * n, precipitation=rain * (1 + n / 10)).assign_coords(station=[f"G{n}"])
            for n in range(3)
        ],
        "station",
    )
    gauges[RAIN][0, 300:360] = 0
    gone = rejected(quality_control(gauges), RAIN)
    assert gone[321:358].all()
    assert not gone[:304].any()  # the first of the month, which goes whole


def test_a_turned_vane_whose_end_lies_in_shifting_winds():
    observations, _ = network(DIRECTION, stations=3)
    random = np.random.default_rng(0)
    wind = 120 + random.normal(0, 10, 365).repeat(24) + random.normal(0, 20, (3, 8760))
    wind[0, 2400:4320] += 90
    wind[0, 4320:4560] += np.repeat([0, 70, 80, 0, 60, 0, 70, 0, 50, 0], 24)
    wind[0, 4080:4320] -= np.repeat([0, 50, 0, 40, 0, 45, 0, 40, 35, 0], 24)
    observations[DIRECTION][:] = wind % 360
    assert rejected(quality_control(observations), DIRECTION)[2400:4320].mean() > 0.95


def test_the_weighted_median_and_the_spreads_against_their_definitions():
    random = np.random.default_rng(0)
    errors, noises = random.normal(size=(5, 200)), random.uniform(0.5, 2, (5, 1))
    errors[random.random(errors.shape) < 0.5] = np.nan
    for column, middle in zip(errors.T, weighted_median(errors, noises)[0], strict=True):
        known = np.isfinite(column)
        if known.any():
            weights = noises[known, 0] ** -4
            assert middle == np.quantile(column[known], 0.5, weights=weights, method="inverted_cdf")
        else:
            assert np.isnan(middle)
    assert spreads(errors) == pytest.approx([spread(row) for row in errors])


def test_a_storm_at_the_start_of_a_neighbours_fault_does_not_shift_the_blame():
    noise = np.random.default_rng(1).normal(0, 1, (2, 8760))
    humidity = days(365, mean=55, swing=-12, noise=1) + lfilter([1.5], [1, -0.98], noise[0])
    humidity[4000:4024] += np.linspace(24, 0, 24)
    pair = xr.concat(
        [lone(latitude=46 + n / 100, relative_humidity=humidity + n * noise[1]) for n in (0, 1)],
        "station",
    ).assign_coords(station=["shore", "lake"])
    pair[RH][1, 4000:4500] -= 24
    checked = quality_control(pair)
    assert not rejected(checked, RH)[4000:4500].any()
    assert (verdicts(checked, RH, 1)[4030:4500] >= 2).all()


def test_a_barometer_with_a_blocked_port_follows_the_temperature():
    observations, predictors = half_year(T, P)
    air = observations[T].values[0, 1440:2880]
    observations[P][0, 1440:2880] += 1.2 * (air - uniform_filter1d(air, 24))
    gone = rejected(quality_control(observations, predictors), P)
    assert gone[1440:2880].mean() > 0.9
    assert gone.sum() < 1600


def test_shade_in_the_afternoons_is_suspect():
    observations, predictors = half_year(SUN)
    shaded = (24 * np.arange(60, 140)[:, None] + np.arange(13, 16)).ravel()
    observations[SUN][0, shaded] *= 0.2
    checked = quality_control(observations, predictors)
    assert (verdicts(checked, SUN)[shaded] == 2).mean() > 0.9
    assert episodes(checked).detail.str.startswith("afternoons get").any()


def test_iced_cups_are_suspect():
    observations, predictors = half_year(SPEED)
    observations[SPEED][0, 2400:2496] *= 0.08
    assert (verdicts(quality_control(observations, predictors), SPEED)[2400:2496] >= 2).all()


@pytest.mark.parametrize(("change", "gone"), [(lambda x: x + 12, False), (lambda x: x * 5, True)])
def test_a_gale_without_lulls_is_no_wrong_unit(change, gone):
    observations, predictors = half_year(SPEED)
    observations[SPEED][0, 2400:2640] = change(observations[SPEED][0, 2400:2640])
    assert rejected(quality_control(observations, predictors), SPEED)[2400:2640].any() == gone

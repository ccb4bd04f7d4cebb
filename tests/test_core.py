import datetime as dt
import time

import astral.sun
import dask
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

import aws_recon
from aws_recon.core import physics
from aws_recon.core.flags import Source
from aws_recon.core.series import moving_mean, run_lengths, shifted
from aws_recon.core.solar import sun_height, sun_over
from aws_recon.core.station import Place, distance_km, nearest
from aws_recon.core.tasks import task
from aws_recon.core.timeline import DAY, HOUR, Timeline

MOMENTS = st.datetimes(dt.datetime(1960, 1, 1), dt.datetime(2050, 1, 1))


@given(MOMENTS, st.floats(-80, 80), st.floats(-180, 180))
def test_the_sun_stands_where_astral_says(moment, latitude, longitude):
    height = sun_height(np.array([moment], "datetime64[ns]"), latitude, longitude)[0]
    observer = astral.Observer(latitude, longitude)
    expected = astral.sun.elevation(observer, moment.replace(tzinfo=dt.UTC), with_refraction=False)
    assert np.rad2deg(np.arcsin(height)) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("latitude", [-16, 6, 56, 75])
def test_a_days_sunshine_is_the_mean_of_its_hours(latitude):
    day = np.array(["2022-06-15"], "datetime64[ns]")
    hours = sun_over(Timeline.hourly(day + HOUR * np.arange(1, 25)), latitude, 10)
    daily = sun_over(Timeline(day, day, day + DAY), latitude, 10)
    assert hours.top_of_atmosphere.mean() == pytest.approx(daily.top_of_atmosphere[0], rel=0.003)
    assert not hours.top_of_atmosphere[hours.dark].any()
    assert hours.dark.any() == (latitude < 66)


def test_physics_by_hand():
    assert physics.relative_humidity(np.array(30.0), np.array(20.0)) == pytest.approx(55.1, abs=0.1)
    assert physics.dew_point(np.array(30.0), np.array(55.1)) == pytest.approx(20, abs=0.05)
    assert physics.standard_pressure(3820) == pytest.approx(631, abs=1)
    directions = physics.wind_direction(np.array([0.0, 3, 0]), np.array([-2.0, 0, 0]))
    np.testing.assert_allclose(directions, [0, 270, np.nan])
    assert physics.turn(np.array(10), np.array(350)) == 20


def test_series_with_gaps():
    series = np.array([1, np.nan, np.nan, np.nan, 5, 7])
    np.testing.assert_allclose(moving_mean(series, 3), [1, 1, np.nan, 5, 6, 6])
    np.testing.assert_array_equal(shifted(series, -4)[:3], [5, 7, np.nan])
    np.testing.assert_array_equal(run_lengths(np.isnan(series)), [0, 3, 3, 3, 0, 0])


def test_neighbours_are_found_across_the_date_line():
    places = [Place("a", 0, 179.5), Place("b", 0, -179.5), Place("c", 0, 177)]
    assert nearest(places, 1) == {"a": ["b"], "b": ["a"], "c": ["a"]}
    assert distance_km(*places[:2]) == pytest.approx(111.2, abs=0.1)


def test_every_task_keeps_to_one_core_and_the_limit_is_lifted_after():
    def cores(pause=0):
        time.sleep(pause)
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    task(cores).compute()  # loads the libraries
    before = cores()
    for _ in range(5):  # the first task in is never the last out
        seen = dask.compute(*(task(cores, pause) for pause in (0.01, 0.03, 0.02)), num_workers=3)
        assert seen == ({1}, {1}, {1})
        assert cores() == before


def cube(**values):
    steps = len(next(iter(values.values())))
    return xr.Dataset(
        {name: (("station", "time"), [series]) for name, series in values.items()},
        {
            "station": ["a"],
            "latitude": ("station", [6.0]),
            "longitude": ("station", [1.0]),
            "time": np.datetime64("2022-01-01T01") + HOUR * np.arange(steps),
        },
    )


def test_an_irregular_axis_is_refused_with_its_place():
    with pytest.raises(aws_recon.InputError, match="after 2022-01-01T02:00"):
        aws_recon.fill(cube(air_temperature=[20.0, 21, 22, 23]).isel(time=[0, 1, 3]))


def test_an_observed_calm_keeps_no_direction():
    winds = cube(wind_speed=[2, 0, np.nan, 3], wind_direction=[350, np.nan, np.nan, 10])
    filled = aws_recon.fill(winds).isel(station=0)
    assert list(filled.wind_direction_source) == [1, Source.CALM, Source.FUSION, 1]
    assert np.isnan(filled.wind_direction[1])
    assert abs(physics.turn(filled.wind_direction.values[2], 0)) < 30


def test_humidity_just_over_saturation_becomes_saturation():
    checked = aws_recon.quality_control(cube(relative_humidity=[97, 99, 101.5, 98]))
    filled = aws_recon.fill(checked).isel(station=0, time=2)
    assert (filled.relative_humidity, filled.relative_humidity_observed) == (100, 101.5)
    assert filled.relative_humidity_source == Source.AT_LIMIT

"""Datasets that users build themselves."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from aws_recon import InputError, fill, quality_control


@pytest.fixture
def cube():
    values = 20 + np.sin(np.arange(48.0))[None]
    values[0, 5] = np.nan
    place = {"station": [7], "latitude": ("station", [6.0]), "longitude": ("station", [1.0])}
    time = pd.date_range("2024-03-01", periods=48, freq="h")
    return xr.Dataset({"air_temperature": (("station", "time"), values)}, place | {"time": time})


def test_values_in_kelvin_are_not_filled_and_do_not_pass_the_checks(cube):
    with pytest.raises(InputError, match=r"observations need air_temperature in degC.* say K"):
        fill(cube + 273.15)
    assert quality_control(cube + 273.15).air_temperature.isnull().all()


@pytest.mark.parametrize("function", [fill, quality_control])
def test_another_unit_in_the_attributes_is_refused(cube, function):
    kelvin = cube + 273.15
    kelvin.air_temperature.attrs["units"] = "K"
    with pytest.raises(InputError, match=r"predictors need air_temperature in degC.* say K"):
        function(cube, kelvin.chunk())


def test_a_rate_of_rain_passes_only_if_it_is_per_step(cube):
    rain = cube.rename(air_temperature="precipitation")
    rain.precipitation.attrs["units"] = "mm/h"
    assert fill(rain, method="linear").precipitation.notnull().all()
    rain.precipitation.attrs["units"] = "mm/day"
    with pytest.raises(InputError, match="say mm/day"):
        fill(rain, method="linear")


@pytest.mark.filterwarnings("ignore:DatetimeIndex.values")
def test_predictors_may_have_a_time_zone(cube):
    local = cube.indexes["time"].tz_localize("UTC").tz_convert("Africa/Nairobi")
    filled = fill(cube, cube.fillna(23).assign_coords(time=local), method="reanalysis")
    assert filled.air_temperature[0, 5] == 23


def test_breaks_take_an_integer_id_and_a_single_date(cube):
    given = fill(cube, method="mean", breaks={7: "2024-03-02"})
    xr.testing.assert_identical(given, fill(cube, method="mean", breaks={"7": ["2024-03-02"]}))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cube: fill(cube.air_temperature), "not a DataArray"),
        (lambda cube: fill(cube, cube.to_dataframe()), "not a DataFrame"),
        (lambda cube: fill(cube.isel(station=[])), "no station"),
        (lambda cube: fill(cube.drop_isel(time=[1])), "after 2024-03-01T00:00"),
        (lambda cube: fill(cube, breaks=[{"station": 7}]), "Write breaks as in"),
        (lambda cube: fill(cube, breaks={7: ["June"]}), "Write breaks as in"),
    ],
)
def test_a_wrong_argument_is_explained(cube, call, message):
    with pytest.raises(InputError, match=message):
        call(cube)

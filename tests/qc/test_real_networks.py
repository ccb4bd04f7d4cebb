"""The faults that are known in real records, and planted ones."""

import numpy as np
import pytest
import xarray as xr
from qc.cases import DIRECTION, RAIN, RH, SPEED, SUN, P, T, rejected

from aws_recon import quality_control, read_observations


def share_rejected(checked, column, station, start, end):
    verdicts = checked[f"{column}_verdict"].sel(station=station, time=slice(start, end))
    return float((verdicts == 3).sum() / (verdicts > 0).sum())


def opened(shared, network, name="observations"):
    return xr.load_dataset(shared / "networks" / network / f"{name}.nc", engine="netcdf4")


def test_cariri_months_written_as_zero(shared):
    checked = quality_control(opened(shared, "cariri"))
    months = [("F1", "2022-11"), ("F76", "2017-04"), ("F76", "2021-12"), ("F529", "2017-04")]
    for station, month in months:
        assert share_rejected(checked, RAIN, station, month, month) > 0.85
    assert (checked[f"{RAIN}_verdict"] == 3).mean() < 0.012


@pytest.mark.usefixtures("shared")
def test_pernambuco_original_files(pytestconfig):
    read = read_observations(pytestconfig.rootpath / "catalogs" / "pernambuco.yaml")
    checked = quality_control(read[[RAIN, SUN, SPEED, DIRECTION]].load())
    assert share_rejected(checked, DIRECTION, "A328", "2022-10-16", "2022-11-20") == 1
    assert share_rejected(checked, RAIN, "A357", "2022-06", "2022-09") > 0.75
    assert share_rejected(checked, RAIN, "A366", "2021-02", "2021-04") > 0.8
    assert share_rejected(checked, RAIN, "A366", "2020-08", "2020-10") == 0  # the dry season
    assert share_rejected(checked, SUN, "A357", "2020", "2022") > 0.99
    assert checked[SUN].sel(station="A349").max() < 1500
    assert share_rejected(checked, SPEED, "A309", "2021-09", "2022-07") > 0.5  # a worn bearing
    a329 = checked.sel(station="A329")
    assert (a329[f"{SPEED}_qc"] > 0).where(a329[f"{SPEED}_observed"] == 0).mean() > 0.7

    coast = read[[RAIN]].sel(station=["A357", "A350"], time=slice("2022-10", "2023-09")).load()
    assert share_rejected(quality_control(coast), RAIN, "A357", "2023-06", "2023-09") == 0

    never_tips = quality_control(read[[RAIN]].sel(time="2022").load())
    assert share_rejected(never_tips, RAIN, "A357", "2022", "2022") == 1
    for neighbours in (["A329", "A366"], ["A322", "A341"], ["A357", "A370"]):
        few = quality_control(read[[RAIN]].sel(station=["A307", *neighbours]).load())
        assert share_rejected(few, RAIN, "A307", "2020", "2023") == 0


def test_the_harmattan_and_the_monsoon_at_lone_towers(shared):
    checked = quality_control(opened(shared, "africa"))
    assert (
        share_rejected(checked, RH, "SD-Dem", "2008-04", "2008-05") == 0
    )  # the surges of its monsoon
    for first, last in (("2012-01-14", "2012-02-10"), ("2014-12-25", "2014-12-31")):
        assert share_rejected(checked, RH, "GH-Ank", first, last) == 0


@pytest.mark.parametrize("network", ["geneva", "edinburgh"])
def test_sound_records_are_kept_with_or_without_witnesses(shared, network):
    read, predictors = opened(shared, network), opened(shared, network, "predictors")
    for stations, modelled in (([0, 1], predictors), ([0, 1], None), ([0], None)):
        given = read.isel(station=stations)
        checked = quality_control(given, modelled)
        for column in given:
            assert np.sum(checked[f"{column}_verdict"] == 3) <= 0.002 * given[column].count()


def a_year(shared, network, column, stations, start):
    return (
        opened(shared, network)[[column]]
        .sel(station=stations, time=slice(start, None))
        .isel(time=slice(8760))
    )


def test_a_drift_that_follows_the_seasons_of_a_lake(shared):
    read = a_year(shared, "geneva", RH, ["lexplore", "pully"], "2020-07-27")
    read[RH][0, 600:6060] -= np.linspace(0, 22, 5460)
    checked = quality_control(read, opened(shared, "geneva", "predictors"))
    assert (checked[f"{RH}_verdict"][0, 3330:6060] == 3).mean() > 0.85


def test_the_onset_of_the_rains_is_no_offset(shared):
    read = a_year(shared, "pernambuco", RH, ["A307", "A366", "A350", "A349"], "2020-12-28")
    assert share_rejected(quality_control(read), RH, "A307", "2021", "2021") < 0.001


def test_a_vane_beside_a_faulty_one_is_not_taken_for_mirrored(shared):
    read = a_year(shared, "pernambuco", DIRECTION, ["A322", "A328", "A341", "A351"], "2021-10-25")
    assert share_rejected(quality_control(read), DIRECTION, "A322", "2022", "2022") == 0


def at_the_lake(shared, *columns, start):
    read = opened(shared, "geneva")[list(columns)].sel(station=["pully", "lexplore"])
    return read.sel(time=slice(start, None)).isel(time=slice(8760))


def test_a_drift_through_nearly_a_whole_record_spares_the_weeks_after_it(shared):
    read = at_the_lake(shared, T, start="2021-07-05")
    read[T][0, 2700:8380] -= np.linspace(0, 5, 5680)
    gone = rejected(quality_control(read, opened(shared, "geneva", "predictors")), T)
    assert gone[5540:8370].mean() > 0.9
    assert not gone[8400:].any()


def test_a_clock_that_is_reset_in_dull_weather(shared):
    read = at_the_lake(shared, T, start="2021-11-12")
    read[T][0, 4292:5876] = np.roll(read[T].values[0, 4292:5876], 3)
    gone = rejected(quality_control(read, opened(shared, "geneva", "predictors")), T)
    assert gone[4292:5876].mean() > 0.9


def test_another_sensors_odd_month_does_not_excuse_a_barometer(shared):
    read = opened(shared, "geneva")[[T, RH, P]]
    read[P].loc["pully", "2021-01-03T07":"2021-01-29T12"] -= 7.5
    read[T].loc["pully", "2021-01-05":"2021-01-31"] -= 4
    checked = quality_control(read, opened(shared, "geneva", "predictors"))
    assert share_rejected(checked, P, "pully", "2021-01-04", "2021-01-28") > 0.99


@pytest.mark.parametrize(
    ("column", "stations", "start", "end", "first", "last"),
    [
        (DIRECTION, "A357 A351", "2022-10-08T10", "2023-10-08T09", "2023-03-15", "2023-08-15"),
        (
            SPEED,
            "A307 A309 A349 A351",
            "2021-08-14T18",
            "2023-02-07T09",
            "2022-01-24",
            "2022-03-20",
        ),
        (RH, "A366 A341", "2021-11-30T17", "2023-05-26T08", "2022-08-29", "2022-11-01"),
        (RAIN, "A349 A357 A366 A322", "2021-07-29T19", "2022-07-29T18", "2021-08", "2022-06"),
    ],
)
def test_distant_witnesses_do_not_condemn_a_season(
    shared, column, stations, start, end, first, last
):
    read = opened(shared, "pernambuco")[[T, column]].sel(
        station=stations.split(), time=slice(start, end)
    )
    assert share_rejected(quality_control(read), column, stations[:4], first, last) < 0.01


def test_dull_days_testify_to_wet_air_where_the_gauge_is_out(shared):
    read = opened(shared, "pernambuco")[[RH, SUN]].sel(station=["A309", "A350", "A351"])
    read = read.sel(time=slice("2020-04-15", "2021-04-15"))
    deluge = "A309", slice("2020-10-20T09", "2020-10-22T08")
    read[RH].loc[deluge] += 0.9 * (99 - read[RH].loc[deluge])
    read[SUN].loc[deluge] *= 0.2
    assert share_rejected(quality_control(read), RH, "A309", "2020-10-20", "2020-10-22") == 0


def test_a_cyclone_that_the_reanalysis_lacks_is_no_wrong_catch(shared):
    read = opened(shared, "geneva")[[RAIN, RH, P, SPEED]].sel(time=slice("2020-09", "2021-08"))
    storm = {"time": slice("2021-06-18T22", "2021-06-22T21")}
    shape = 1 / (1 + ((np.arange(96) - 48) / 6) ** 2)
    gusts = np.random.default_rng(0).uniform(0.5, 1.5, 96)
    read[RAIN].loc[{"station": "pully"} | storm] = (20 * shape * gusts).round(1)
    read[P].loc[storm] -= 30 * shape
    read[SPEED].loc[storm] += 30 * np.sqrt(shape)
    read[RH].loc[storm] = 45 + 15 * shape + np.arange(96) % 7
    checked = quality_control(read, opened(shared, "geneva", "predictors"))
    assert share_rejected(checked, RAIN, "pully", "2021-06", "2021-06") == 0


@pytest.mark.parametrize(
    ("stations", "start", "first", "last"),
    [
        ("A350 A351 A349 A370", "2020-01-01T17", "2020-07-10T18", "2020-11-11T17"),
        ("A349 A309 A350 A351", "2022-07-04T06", "2023-03-03T21", "2023-04-13T20"),
    ],
)
def test_a_turned_vane_that_three_neighbours_contradict(shared, stations, start, first, last):
    read = a_year(shared, "pernambuco", DIRECTION, stations.split(), start)
    spell = stations[:4], slice(first, last)
    read[DIRECTION].loc[spell] = (read[DIRECTION].loc[spell] - 90) % 360
    assert share_rejected(quality_control(read), DIRECTION, stations[:4], first, last) > 0.9


@pytest.mark.parametrize(
    ("column", "stations", "start", "first", "last", "size"),
    [
        pytest.param(T, "A349 A309 A350 A351", "2021-02-10", 1546, 5890, 4.4, id="neighbours fail"),
        pytest.param(T, "A322 A341 A309 A357", "2020-06-16", 3020, 8060, 3.4, id="early onset"),
        pytest.param(RH, "A307 A329 A366 A370", "2020-01-31", 2646, 6892, 30, id="dry season"),
    ],
)
def test_a_drift_of_half_a_year_among_distant_neighbours(
    shared, column, stations, start, first, last, size
):
    read = a_year(shared, "pernambuco", column, stations.split(), start)
    read[column][0, first:last] -= np.linspace(0, size, last - first)
    read[column] = read[column].clip(1)
    gone = rejected(quality_control(read), column)
    assert gone[(first + last) // 2 : last].mean() > 0.9
    assert gone[:first].sum() + gone[last:].sum() < 100

"""A short window and what an earlier fit learned give the fill of that fit."""

import io
from dataclasses import replace

import dask
import numpy as np
import pytest

from aws_recon.catalog.fill import FillSettings
from aws_recon.core.datasets import inputs_of
from aws_recon.core.tasks import during, opaque, part_of, task
from aws_recon.demo.simulate import simulate
from aws_recon.methods.fusion.plan import _as_neighbour, _fuse
from aws_recon.methods.graph import fill_inputs, fill_tasks
from aws_recon.methods.reuse import context_days, still_holds

DAY, SETTINGS = 24, FillSettings(extend=True)
MONTH, WINDOW = slice(-30 * DAY, None), slice(-120 * DAY - 7, None)
T, RAIN = "air_temperature", "precipitation"


def awkward(station, first):
    """With what only the whole record shows: breaks, a further predictor, dead instruments."""
    stamps, own = station.timeline.stamps, station.place.id == first
    values = {name: one.copy() for name, one in station.values.items()}
    predictors = {name: one.copy() for name, one in station.predictors.items()}
    if own:
        predictors["skin"] = values[T] + np.random.default_rng(0).normal(0, 1, len(stamps))
        predictors["skin"][np.isnan(values[T])] = predictors[T][np.isnan(values[T])]
        values["air_pressure"][WINDOW] = np.nan
        for name, series in values.items():
            series[-20 * DAY : -15 * DAY] = series[-200:-190] = np.nan
            series[-100 : -50 if name == T else -100] = np.nan
    predictors[T][2000:] += 3
    return replace(
        station,
        values=values,
        predictors=predictors,
        breaks=(stamps[1000],),
        predictor_breaks={T: stamps[2000]},
    )


@pytest.fixture(scope="module")
def fitted():
    observations, predictors = simulate(stations=4, days=300, faults=False, missing=(0.1, 0.2))
    for name in observations.data_vars:
        if "time" in observations[name].dims:
            observations[name].values[1, WINDOW] = np.nan
            observations[name].values[2, np.arange(observations.time.size) % 3 > 0] = np.nan
            observations[name].values[:, -195:-185] = np.nan
    network = inputs_of(observations, predictors).network
    first = network.places[0].id
    loads = {one.id: task(awkward, network.load(one.id), first) for one in network.places}
    loads = dict(zip(loads, map(opaque, dask.compute(*loads.values())), strict=True))
    network = replace(network, load=loads.get)
    filled = fill_tasks(network, SETTINGS, [first])[first].compute()
    np.savez(stored := io.BytesIO(), **filled.learned)
    stored.seek(0)
    return network, first, filled, dict(np.load(stored, allow_pickle=False))


def test_a_window_is_filled_as_the_whole_record_was(fitted):
    network, first, whole, learned = fitted
    tasks = fill_tasks(during(network, WINDOW), SETTINGS, [first], learned={first: opaque(learned)})
    again = tasks[first].compute()
    assert not again.learned
    for name in (T, "relative_humidity", "solar_radiation", "wind_speed"):
        width = np.nanmean((whole.arrays[f"{name}_upper"] - whole.arrays[f"{name}_lower"])[MONTH])
        for array in (name, f"{name}_lower", f"{name}_upper"):
            np.testing.assert_allclose(
                again.arrays[array][MONTH], whole.arrays[array][MONTH], atol=0.02 * width
            )
    rain, before = (one.arrays[f"{RAIN}_upper"][MONTH] for one in (again, whole))
    assert np.nansum(rain) == pytest.approx(np.nansum(before), rel=0.05)


def test_a_window_gets_draws(fitted):
    network, first, _, learned = fitted
    settings = FillSettings(extend=True, realizations=2)
    tasks = fill_tasks(during(network, WINDOW), settings, [first], learned={first: opaque(learned)})
    arrays = tasks[first].compute().arrays
    assert np.isfinite(arrays[f"{RAIN}_realizations"]).all()
    assert np.ptp(arrays[f"{T}_realizations"][:, -20 * DAY : -15 * DAY], axis=0).mean() > 0.1
    assert context_days(network, settings) > 730 > context_days(network, SETTINGS)
    assert context_days(network, FillSettings(method="linear")) is None


def test_a_fit_holds_until_the_evidence_changes_in_kind(fitted):
    network, first, _, learned = fitted
    others, station = fill_inputs(network, SETTINGS)[first], network.load(first).compute()

    def later(days):
        """The record's last so many days, moved to follow it."""
        part, shift = part_of(station, slice(-days * DAY, None)), np.timedelta64(days, "D")
        times = {
            name: getattr(part.timeline, name) + shift for name in ("stamps", "starts", "ends")
        }
        return replace(part, timeline=replace(part.timeline, **times))

    month = later(14)
    assert still_holds(learned, station, others)
    assert still_holds(learned, month, others)
    assert not still_holds({}, month, others)
    assert not still_holds(learned, month, [*others, "new"])
    assert not still_holds(learned, later(30), others)  # in a season that it never saw
    assert not still_holds(learned, replace(later(130), values={}), others)
    for change in (
        {"values": month.values | {f"{T}_max": month.values[T]}},
        {"predictors": month.predictors | {"cloud": month.values[T]}},
        {"predictors": {name: one for name, one in month.predictors.items() if name != RAIN}},
        {"breaks": (month.timeline.stamps[5],)},
    ):
        assert not still_holds(learned, replace(month, **change), others)


def test_what_a_fit_learned_keeps_no_neighbour_in_memory(fitted):
    network = fitted[0]
    own, other = dask.compute(*(network.load(one.id) for one in network.places[:2]))
    neighbour = _as_neighbour(other)
    learned = _fuse(own, [neighbour], [T], 0, [other.place.id])[T].learned
    assert len(learned) > len(neighbour.learned) > 0
    assert not any(
        np.shares_memory(mine, theirs)
        for mine in learned.values()
        for theirs in neighbour.learned.values()
    )

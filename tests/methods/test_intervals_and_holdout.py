import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aws_recon import evaluate, fill
from aws_recon.core.series import runs
from aws_recon.demo.simulate import simulate
from aws_recon.methods.holdout import scatter

T = "air_temperature"


@pytest.fixture(scope="module")
def network():
    return simulate(3, 365, missing=(0.05, 0.1), faults=False)


@given(st.lists(st.integers(1, 30), max_size=12), st.integers(0, 20), st.integers(0, 200))
def test_blocks_keep_their_lengths_stay_inside_and_never_touch(lengths, first, room):
    lengths, span = np.array(lengths, int), range(first, first + room)
    blocks = scatter(lengths, span, 220, np.random.default_rng(room))
    starts, stops = runs(blocks >= 0)
    assert list(stops - starts) == list(lengths[blocks[starts]])
    assert (starts > span.start).all() and (stops < span.stop).all()
    assert len(starts) == len(lengths) or (lengths + 1).sum() >= room - 1


def test_intervals_cover_about_nine_in_ten(network):
    scores = evaluate(*network, methods="linear,reanalysis-debiased,neighbour-regression")
    coverage = scores.pooled_coverage.sel(group="all")
    assert 0.86 < coverage.drop_sel(variable="precipitation").mean() < 0.94
    assert coverage.min() > 0.75


def test_the_interval_of_a_line_widens_with_the_gap(network):
    scores = evaluate(*network, methods="linear", variables=[T]).squeeze()
    short, long = scores.pooled_width.sel(group=["1-3 h", "1-7 days"]).values
    assert 2 * short < long
    assert 0.8 < scores.pooled_coverage.sel(group="1-3 h") < 0.97


def test_too_few_errors_give_the_physical_limits(network):
    short = network[0][[T]].isel(station=[0], time=slice(0, 5)).copy(deep=True)
    short[T].values[0] = 20, 21, np.nan, 23, 24
    middle = fill(short, method="linear").isel(station=0, time=2)
    assert [middle[T + end] for end in ("_lower", "", "_upper")] == [-90, 22, 60]

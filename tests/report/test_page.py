import numpy as np
import pandas as pd
import pytest
from evaluation.sketches import METHODS, evaluated, simulated
from export.records import HOSTILE, SPIKE, daily, hourly, reconstructed

import aws_recon
from aws_recon import diagnostics
from aws_recon.demo.simulate import simulate
from aws_recon.evaluation.results import score_table


def tip_at_the_middle(page):
    page.locator("#series").scroll_into_view_if_needed()
    box = page.locator("#series").bounding_box()
    page.mouse.move(box["x"] + 44 + (box["width"] - 50) / 2, box["y"] + 100)
    return page.inner_text("#tip")


def test_users_text_stays_text_and_fits_a_phone(opened):
    page = opened(hourly())
    assert page.title() == "test network: reconstruction report"
    assert page.locator("img").count() == 0
    for place in ("#network table", "#episode-list", "#station-id", "footer"):
        assert HOSTILE in page.locator(place).text_content()
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_selector("#map svg[width='325']")
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_map_has_manual_stations_and_no_label_on_a_ring(opened):
    manual = daily().assign_coords(station=[f"WWW_MANUAL_{n}" for n in range(daily().station.size)])
    page = opened(hourly(), daily=manual)
    rings, labels = (
        page.locator(f"#map {one}").evaluate_all("all => all.map(e => e.getBoundingClientRect())")
        for one in (".ring circle:first-child", ".name")
    )
    assert len(rings) == hourly().station.size + manual.station.size
    assert "WWW_MANUAL_0" in page.text_content("#map")
    assert not any(
        min(one["right"], other["right"]) > max(one["left"], other["left"])
        and min(one["bottom"], other["bottom"]) > max(one["top"], other["top"]) + 2
        for one in rings
        for other in labels
    )


@pytest.mark.parametrize("allowed", [None, 8_000])
def test_an_episode_opens_at_full_resolution_with_the_stored_values(opened, allowed):
    page = opened(hourly(), allowed)
    assert ("Coarser than the record" in page.inner_text("#series-resolution")) == bool(allowed)
    page.select_option("#episode-column", "air_temperature")
    page.select_option("#episode-station", "0")
    page.click(".episode a")
    page.wait_for_selector("#series-span:has-text('19 Jan 2023 to 23 Jan 2023')")
    stored = hourly().isel(station=0, time=SPIKE)
    tip = tip_at_the_middle(page)
    assert f"{pd.Timestamp(stored.time.values):%d %b %Y %H:%M} UTC" in tip
    assert "Rejected 99.0 °C" in tip
    assert f"Filled {stored.air_temperature.item():.1f} °C" in tip
    assert "Interval" in tip and not page.inner_text("#series-resolution")


def test_every_variable_draws_and_zooms(opened):
    page = opened(hourly())
    whole = page.inner_text("#series-span")
    for label in page.locator("#station-columns button").all_inner_texts():
        page.click(f"#station-columns button:text-is('{label}')")
        page.wait_for_selector(f"#series-title:has-text('{label}')")
        page.click("text=Next gap")
        assert page.inner_text("#series-span") != whole
    page.dblclick("#series")
    assert page.inner_text("#series-span") == whole
    box = page.locator("#series").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 50)
    page.mouse.up()
    assert page.inner_text("#series-span") != whole


def test_a_daily_network_with_its_evaluation_and_an_empty_station(opened):
    cube = daily().copy(deep=True)
    tables = evaluated(cube)
    scores = tables["scores"]
    for name, array in cube.data_vars.items():
        cube[name][1] = np.nan if array.dtype.kind == "f" else 0
    accuracy = scores.assign(first="2020-01-01", last="2020-12-31")
    tables = {f"evaluation/{name}": table for name, table in tables.items()}
    page = opened(cube, tables={"accuracy": accuracy, **tables})
    assert "by month" in page.inner_text("#hidden") and page.locator("#hidden .box").count()
    pooled = scores[scores.station == ""].set_index(["method", "group"])["error"]
    assert float(page.inner_text("#variables .error >> nth=0")) == pytest.approx(
        pooled["linear", "1-3 days"], abs=0.05
    )
    assert page.inner_text("#comparison tbody td") == pooled.xs("all", level=1).idxmin()
    assert "F2: no values" in page.inner_text("#attention")
    page.select_option("#station-id", "1")
    assert "no values" in page.inner_text("#station-facts")


def test_every_diagnostic_is_drawn(opened):
    observations, predictors = simulate(stations=2, days=60, faults=False)
    observations = observations[["air_temperature", "precipitation"]]
    scores = aws_recon.evaluate(observations, methods=["linear", "mean"])
    tables = {
        "scores": score_table(scores),
        "gap_lengths": diagnostics.gap_lengths(observations),
        "station_pairs": diagnostics.station_pairs(observations),
        "normality": diagnostics.normality(observations),
        "missingness": diagnostics.missingness(observations, predictors),
        "rain_products": diagnostics.rain_products(observations, predictors),
        "feature_importance": diagnostics.feature_importance(observations, predictors),
    }
    page = opened(
        reconstructed(observations),
        tables={f"evaluation/{name}": table for name, table in tables.items()},
    )
    for name in list(tables)[1:]:
        assert page.locator(f"#{name} :is(table, .bars, svg)").count() == 1, name
    assert "–" not in page.inner_text("#missingness tbody")
    page.select_option("#evaluation-column", "precipitation")
    assert "RMSE in mm" in page.inner_text("#comparison")
    page.select_option("#language", "es")
    page.wait_for_selector("#comparison:has-text('RMSE en mm')")


def test_each_method_is_drawn_against_the_hidden_values(opened):
    observations, predictors = simulated()
    tables = evaluated(observations, predictors)
    page = opened(
        reconstructed(observations),
        tables={f"evaluation/{name}": table for name, table in tables.items()},
    )
    assert page.locator("#hidden .method b").all_inner_texts() == METHODS
    first, boxes = page.locator("#hidden .method").first, tables["hidden_boxes"]
    boxes = boxes.query("station == 'SIM001' and variable == 'air_temperature'")
    for kind, name in {
        "observed": "observed",
        "filled": "linear",
        "baseline": "reanalysis",
    }.items():
        assert first.locator(f".box.{kind}").count() == (boxes.series == name).sum() > 12
        assert "L" in first.locator(f".trace.{kind}").get_attribute("d")
    page.select_option("#evaluation-column", "wind_direction")
    rows = tables["hidden_series"].query("station == 'SIM001' and variable == 'wind_direction'")
    dots = first.locator(".trace.filled").get_attribute("d")
    assert "L" not in dots and dots.count("M") == rows.linear[rows.hidden].count()
    assert f"{pd.Timestamp(rows.time.iloc[0]):%-d %b %Y} to" in page.inner_text("#hidden")
    assert not page.locator("#hidden .box").count()
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_selector("#hidden svg[width='325']")
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_one_station_with_a_few_hours(opened):
    page = opened(hourly().isel(station=[0], time=slice(SPIKE, SPIKE + 3)))
    assert "was not measured" in page.inner_text("#variables")
    assert "1 station" in page.inner_text("#summary")

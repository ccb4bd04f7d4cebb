import shutil

import pytest
from export.records import HOSTILE, stations_of

from aws_recon.qc.api import episodes
from aws_recon.report.build import report_html
from aws_recon.report.digest import budget, station_digest


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report, and fails the test if the page errs or asks for anything but itself."""
    page, faults = browser.new_page(offline=True, has_touch=True, locale="en"), []
    path = tmp_path / "report.html"
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: faults.append(message.text))
    page.on(
        "request",
        lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url),
    )
    page.set_default_timeout(20_000)

    def open_report(cube, allowed=None, tables=None, detail=HOSTILE, **beside):
        def digests(network):
            return [
                station_digest(one, episodes(one).assign(detail=detail), allowed or budget(3))
                for one in stations_of(network)
            ]

        below = {name: (one, digests(one)) for name, one in beside.items()}
        path.write_text(report_html(cube, digests(cube), tables or {}, below), "utf-8")
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready] #series-title:not(:empty)")
        return page

    yield open_report
    page.close()
    assert not faults

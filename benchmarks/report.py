"""Size and opening time of a report: python benchmarks/report.py DIR/report.html

Needs Playwright and a chromium on PATH. Each opening is in a new browser, offline.
"""

import argparse
import shutil
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Playwright, sync_playwright
from printing import print_header, print_row

OPENINGS = 3


def opening(playwright: Playwright, report: Path) -> tuple[float, float, float, str]:
    """Seconds to draw every chart, as CPU time too; seconds to change series; the resolution."""
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
    )
    page = browser.new_page(viewport={"width": 1440, "height": 900}, offline=True)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")
    started = time.perf_counter()
    page.goto(report.resolve().as_uri())
    page.wait_for_selector("body[data-ready] #series-title:not(:empty)")
    opened = time.perf_counter() - started
    metrics = devtools.send("Performance.getMetrics")["metrics"]
    cpu = next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")
    resolution = page.inner_text("#series-resolution") or "That of the record."
    tab = page.locator("#station-columns button").last
    label = tab.inner_text()
    started = time.perf_counter()
    tab.dispatch_event("click")
    page.wait_for_selector(f"#series-title:has-text('{label}')")
    changed = time.perf_counter() - started
    browser.close()
    return opened, cpu, changed, resolution


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    print_header("Report", "Size", "Opens in", "CPU", "Another series", "Resolution")
    with sync_playwright() as playwright:
        for report in parser.parse_args().reports:
            runs = [opening(playwright, report) for _ in range(OPENINGS)]
            opened, cpu, changed, resolutions = zip(*runs, strict=True)
            size = f"{report.stat().st_size / 1e6:.1f} MB"
            times = (f"{median(seconds):.2f} s" for seconds in (opened, cpu, changed))
            print_row(report.resolve().parent.name, size, *times, resolutions[0])


if __name__ == "__main__":
    main()

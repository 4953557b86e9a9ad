"""Redraw docs/report.png from the simulated example. It needs chromium on the PATH.

python scripts/report_picture.py
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import primarysite

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        (report,) = primarysite.classify(ROOT / "examples", panel="IMPACT341", report=folder)["report"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        page = browser.new_page(device_scale_factor=1.5)
        page.goto(Path(report).as_uri())
        page.locator("main").screenshot(path=ROOT / "docs/report.png")

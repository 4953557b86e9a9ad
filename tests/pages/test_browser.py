"""The pages in headless Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support import ROOT, command, run

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 120_000

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser, address):
    """Signed in by `primarysite open`. No script may fail, and nothing may load from another host."""
    faults = []
    with browser.new_context(base_url=address) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on(
            "console",
            lambda message: "Content Security Policy" in message.text and faults.append(message.text),
        )
        page.on(
            "request",
            lambda request: request.url.startswith((address, "blob:")) or faults.append(request.url),
        )
        page.goto(run("open")["url"])
        page.wait_for_url("/")
        yield page
    assert not faults


def test_every_page_fits_a_narrow_screen_and_labels_its_controls(page, paths):
    page.set_viewport_size({"width": 360, "height": 700})
    unlabelled = "[...document.querySelectorAll('input, select')].filter(own => !own.labels.length).length"
    for path in paths:
        assert page.goto(path).ok
        assert (page.evaluate("document.documentElement.scrollWidth"), page.evaluate(unlabelled)) == (
            360,
            0,
        ), path


def test_dropped_files_give_a_report_that_prints_on_two_pages_at_most(page, tmp_path):
    page.get_by_role("button", name="Classify").click()
    expect(page.get_by_role("alert")).to_have_text("Choose at least one file.")
    files = {path.name: path.read_text() for path in (ROOT / "examples").iterdir()} | {"bad.maf": ""}
    dropped = page.evaluate_handle(
        """files => { const data = new DataTransfer();
                      for (const name in files) data.items.add(new File([files[name]], name)); return data; }""",
        files,
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    page.get_by_label("Gene panel").select_option("IMPACT341")
    page.get_by_role("button", name="Classify").click()
    expect(page.get_by_role("alert")).to_have_text("bad.maf, line 1: is empty.")
    page.get_by_role("button", name="bad.maf").click()
    page.get_by_role("button", name="Classify").click()
    expect(page.frame_locator("iframe").locator(".verdict")).to_contain_text("Confident Lower-grade glioma")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "SIMULATED-1.html"
    page.set_content(download.value.path().read_text())
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) in (1, 2)


def test_the_keyboard_leads_from_a_search_to_a_sample(page, paths, hostile):
    page.goto("/samples")
    for key in ("Tab", "Enter", "Tab"):  # The link that skips the menu, and then the search box.
        page.keyboard.press(key)
    page.keyboard.type("<img")
    page.keyboard.press("Enter")
    page.get_by_role("link", name=hostile).press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(hostile)
    expect(page.get_by_role("cell", name="p.R132H")).to_be_visible()


def test_a_bar_filters_a_cohort_and_a_models_figures_load(page):
    page.goto("/cohorts/sim")
    page.get_by_role("link", name="SIM-SKIN").click()
    expect(page.locator(".lead")).to_contain_text("60 samples of 1 type")
    page.goto("/models/sim@1")
    figure = page.locator(".figures img").first
    figure.scroll_into_view_if_needed()
    assert figure.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0


def test_the_jobs_page_keeps_itself_up_to_date(page, folder_of, name):
    page.goto("/jobs")
    assert command("ingest", folder_of({f"{name}.maf": ""}), "--dataset", name).code == 1
    expect(page.get_by_role("row").filter(has_text=f"{name}.maf, line 1: is empty.")).to_contain_text(
        "Failed"
    )


def test_a_pasted_token_signs_in_and_leads_on(page, name):
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("/sign-in")
    page.goto("/models")
    page.get_by_label("Token").fill(run("token", "create", name)["token"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Models")

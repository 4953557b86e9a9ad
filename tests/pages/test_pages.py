import csv
import html
import io
import re
from datetime import datetime, timedelta, timezone

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from primarysite_api.pages.spreadsheet import safe_cells
from support import ROOT, run, sql


@pytest.fixture
def visitor(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
        client.post("/sign-in", content=run("open")["url"].partition("#")[2]).raise_for_status()
        yield client


def downloaded(visitor, path, **query):
    answer = visitor.get(path, params=query).raise_for_status()
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def test_every_page_needs_a_sign_in_and_every_table_downloads(visitor, address, paths):
    downloads = 0
    for path in paths:
        assert httpx.get(address + path, trust_env=False).headers["location"].startswith("/sign-in?next=")
        page = visitor.get(path).raise_for_status()
        assert "default-src 'self'" in page.headers["content-security-policy"]
        assert not re.search(r"<img/|<i>x|<script>|(src|href)=\"(https?:)?//", page.text)
        for query in re.findall(r'class="download" href="([^"]*)"', page.text):
            assert visitor.get(path.partition("?")[0] + html.unescape(query)).text.count("\r\n") > 1
            downloads += 1
    assert downloads > 15


def test_a_link_works_once_and_signing_out_ends_the_visit(address):
    code = run("open")["url"].partition("#")[2]
    with httpx.Client(base_url=address, trust_env=False) as client:
        assert (
            client.post("/sign-in", content=code, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
        )
        assert "HttpOnly" in client.post("/sign-in", content=code).headers["set-cookie"]
        cookies = dict(client.cookies)
        assert client.post("/sign-in", content=code).status_code == 401
        assert client.post("/sign-in", content="x" * 5000).status_code == 413
        client.post("/sign-out")
    assert httpx.get(f"{address}/jobs", cookies=cookies, trust_env=False).status_code == 303


@pytest.mark.parametrize("wanted", ["//example.org", "/\\example.org", "/\t/example.org", "javascript:1"])
def test_signing_in_leads_only_to_our_pages(visitor, wanted):
    assert 'data-next="/"' in visitor.get("/sign-in", params={"next": wanted}).text


def test_disagreements_search_sorting_and_paging(visitor, paths):
    (only,) = downloaded(visitor, "/disagreements", dataset="shown", model="sim@1", csv="predictions")
    assert (only["sample_id"], only["recorded_type"], only["cancer_type"]) == (
        "SWAPPED",
        "SIM-SKIN",
        "SIM-BRAIN",
    )
    assert (
        len(downloaded(visitor, "/predictions", q="im-000", dataset="sim", model="sim@1", csv="predictions"))
        == 9
    )
    assert downloaded(visitor, "/samples", q="%", dataset="sim", csv="samples") == []
    query = {"dataset": "sim", "table": "samples", "sort": "-sample_id", "page": 2}
    assert re.findall(r">(SIM-\d+)</a>", visitor.get("/samples", params=query).text) == [
        f"SIM-{n:04}" for n in range(190, 140, -1)
    ]


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("/predictions", {}),
        ("/predictions", {"page": 3, "sort": "-probability", "q": "sim-0"}),
        ("/predictions", {"sort": "recorded_type", "dataset": "sim", "status": "confident"}),
        ("/predictions", {"sort": "model", "cancer_type": "SIM-SKIN"}),
        ("/disagreements", {"model": "sim@1"}),
    ],
)
def test_a_page_of_predictions_is_that_part_of_the_download(visitor, paths, path, query):
    query = query | {"table": "predictions"}
    shown = re.findall(r'href="/predictions/(\d+)"', visitor.get(path, params=query).text)
    every = [row["id"] for row in downloaded(visitor, path, **query, csv="predictions")]
    assert shown
    assert shown == every[50 * (query.get("page", 1) - 1) :][:50]


def test_a_cohorts_filters_agree_with_sql(visitor):
    ((women,),) = sql(
        "SELECT count(*) FROM cohort_member WHERE cohort = 'sim' AND is_latest AND sex = 'female' AND cancer_type = 'SIM-SKIN'"
    )
    filters = {"sex": "female", "cancer_type": "SIM-SKIN"}
    assert f"<b>{women} samples</b> of 1 type" in visitor.get("/cohorts/sim", params=filters).text
    assert len(downloaded(visitor, "/cohorts/sim", **filters, csv="members")) == women


def test_a_download_runs_no_formula_and_is_audited(visitor, paths, hostile):
    rows = downloaded(visitor, "/samples", dataset="shown", csv="samples")
    assert {row["sample_id"] for row in rows} == {"SWAPPED", f"'{hostile}"}
    assert {"action": "export", "subject": "samples.csv"}.items() <= run("audit")[-1].items()


@given(st.text('=+-@;\t\r\n "a1,'), st.sampled_from(",;\t"))
def test_no_cell_starts_a_formula_whatever_the_separator(text, separator):
    file = io.StringIO(newline="")
    csv.writer(file).writerow(safe_cells(["x", text, -1.5]))
    cells = [
        cell
        for row in csv.reader(io.StringIO(file.getvalue(), newline=""), delimiter=separator)
        for cell in row
    ]
    assert [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))] in ([], ["-1.5"])
    assert safe_cells([text])[0].replace("'", "") == text


def test_a_restricted_dataset_is_on_no_page_until_it_is_granted(visitor, paths, ingest, simulated, name):
    dataset = f"private-{name}"
    ingest(
        {path.name: path.read_text().replace("SIM-0", "PRIVATE-0") for path in simulated.iterdir()},
        dataset=dataset,
    )
    run("cohort", "create", dataset, "--dataset", dataset)
    run("predict", "sim", "--dataset", dataset)
    ((prediction,),) = sql(f"SELECT min(id) FROM prediction WHERE dataset = '{dataset}'")
    own = [
        f"/datasets/{dataset}",
        f"/datasets/{dataset}/1",
        f"/cohorts/{dataset}",
        f"/predictions/{prediction}",
    ]
    own.append(f"/sample?dataset={dataset}&id=PRIVATE-0001")
    run("train", "arm-counts", "--cohort", dataset, "--name", name, "--set", "rounds=3")
    run("predict", name, "--dataset", "shown")
    ((open_call,),) = sql(f"SELECT id FROM prediction WHERE model = '{name}' AND sample_id = 'SWAPPED'")

    def shows_scores():
        example = [("files", (path.name, path.read_bytes())) for path in (ROOT / "examples").iterdir()]
        (fresh,) = visitor.post("/classify", params={"model": name}, files=example).json()["reports"]
        stored = visitor.get(f"/predictions/{open_call}").raise_for_status().text
        return {
            words in page for page in (fresh["html"], stored) for words in ("that it found", "Trained on")
        }

    run("dataset", "restrict", dataset)
    assert shows_scores() == {False}
    assert {visitor.get(path).status_code for path in own} == {404}
    for path in (
        "/predictions",
        "/predictions?csv=predictions",
        "/samples?csv=samples",
        "/datasets",
        "/cohorts",
    ):
        assert not re.search(f"PRIVATE|{dataset}", visitor.get(path).raise_for_status().text)
    run("dataset", "grant", dataset, "console")
    assert {visitor.get(path).status_code for path in own} == {200}
    assert shows_scores() == {True}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/cohorts/none", 404),
        ("/cohorts/sim@99", 404),
        ("/models/sim@99", 404),
        ("/models/sim/figures/none.svg", 404),
        ("/comparisons/2147483647", 404),
        ("/jobs?csv=none", 404),
        ("/predictions/99999999999", 400),
        ("/samples?dataset=%00", 400),
        ("/samples?q=%00", 400),
        ("/samples?page=0", 400),
        ("/samples?path=x", 200),
        ("/samples?table=samples&sort=1;--", 200),
    ],
)
def test_bad_addresses_get_a_page(visitor, path, status):
    answer = visitor.get(path)
    assert (answer.status_code, answer.headers["content-type"]) == (status, "text/html; charset=utf-8")


def test_an_unknown_address_is_a_page_to_a_browser_and_json_to_a_program(visitor):
    assert "There is no such page" in visitor.get("/none", headers={"Accept": "text/html"}).text
    assert visitor.get("/v1/none").json() == {"detail": "Not Found"}
    assert "Sign out" in visitor.get("/cohorts/none").text


def test_lists_objects_and_times_are_written_as_safe_text():
    noon = datetime(2026, 1, 2, 13, tzinfo=timezone(timedelta(hours=1)))
    assert safe_cells([["=a", "b"], {"é": "x;-1"}, noon, None]) == [
        "'=a, b",
        """{"é":"x;'-1"}""",
        "2026-01-02T12:00:00+00:00",
        None,
    ]


def test_uploads_have_limits(visitor, simulated, address):
    files = [("files", (path.name, path.read_bytes())) for path in simulated.iterdir()]
    assert "240 samples, and this page takes 100" in visitor.post("/classify", files=files).json()["detail"]
    example = {"files": ("t.maf", (ROOT / "examples/tumour.maf").read_bytes())}
    assert httpx.post(f"{address}/classify", files=example, trust_env=False).status_code == 401

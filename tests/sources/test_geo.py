import gzip
from pathlib import Path

import pytest

from primarysite.sources.geo import _rows
from support import DATA, command, needs_data, refusal, run, sql, tsv
from upstream import ERROR_PAGE, gz, series_matrix


def betas(value):
    return {"cg00000029": value, "cg00000108": 0.9}


SAMPLES = {
    "GSM1": (["tissue: Ovarian carcinoma", "sex: F"], betas(0.1)),
    "GSM2": (["age: 61", "tissue: ovarian  carcinoma"], betas(0.2)),
    "GSM3": (["tissue: fallopian tube"], betas(0.3)),
    "GSM4": (["cancer type: BRCA"], betas(0.4)),
}


def labels(name):
    return dict(sql(f"SELECT sample_id, cancer_type FROM sample WHERE dataset = '{name}'"))


@pytest.fixture
def sync(server, source):
    server.put_series("GSE1", series_matrix("GSE1", SAMPLES))
    return source("--type", "geo", "--series", "gse1")


def test_a_series_is_fetched_only_when_it_may_have_changed_and_read_only_when_it_has(server, sync, name):
    plan = sync("--dry-run")
    assert (plan["files_to_fetch"], plan["bytes_to_fetch"]) == (1, len(*server.files.values()))
    assert not server.downloads()
    assert (sync()["release"], len(server.downloads())) == (1, 1)
    assert (sync()["outcome"], server.downloads()) == ("unchanged", [])

    server.put_series("GSE1", series_matrix("GSE1", SAMPLES), when=5)  # Only compressed anew.
    again = sync()
    assert (again["outcome"], again["files_read"], len(server.downloads())) == ("unchanged", 0, 1)

    changed = SAMPLES | {"GSM2": (SAMPLES["GSM2"][0], betas(0.25)), "GSM5": ([], betas(0.5))}
    del changed["GSM3"]
    server.put_series("GSE1", series_matrix("GSE1", changed, "SeSAMe"))
    assert sync()["difference"] == {"added": 1, "pipeline": 1, "remeasured": 1, "withdrawn": 1}
    diff = run("release", "diff", name)
    assert (diff["added"], diff["withdrawn"], diff["remeasured"]) == (["GSM5"], ["GSM3"], ["GSM2"])
    assert diff["methods"] == [
        {"change": "pipeline", "kind": "GSE1", "before": "minfi", "after": "SeSAMe", "samples": None}
    ]


def test_only_rules_and_corrections_label_and_both_survive_syncs(server, sync, name, ingest):
    sync()
    assert set(labels(name).values()) == {None}
    assert run("source", "unlabelled", name)["characteristics"]["reported_cancer_type"] == {"BRCA": 1}
    run(
        "source",
        "rule",
        "add",
        name,
        "--when",
        "Tissue=ovarian carc*",
        "--when",
        "series=GSE1",
        "--label",
        "OV",
    )
    run("source", "rule", "add", name, "--when", "tissue=fallopian tube", "--sample-type", "normal")
    assert [own["sample_id"] for own in run("source", "unlabelled", name)["samples"]] == ["GSM4"]
    run("source", "correct", name, "gsm2", "--label", "UCEC", "--reason", "pathology")
    run("source", "exclude", name, "GSM4")
    ingest({"labels.csv": "sample_id,cancer_type\nGSM3,OV\n"})

    server.put_series(
        "GSE1", series_matrix("GSE1", SAMPLES | {"GSM5": (["tissue: ovarian carcinoma"], betas(0.5))})
    )
    sync()
    assert labels(name) == {"GSM1": "OV", "GSM2": "UCEC", "GSM3": "OV", "GSM5": "OV"}
    assert [own["reason"] for own in run("source", "corrections", name)] == [
        "pathology",
        None,
        "From labels.csv",
    ]

    run("source", "rule", "add", name, "--when", "sex=female", "--label", "BRCA")
    assert labels(name)["GSM1"] is None  # Two rules disagree.
    run("source", "rule", "remove", name, run("source", "rule", "list", name)[-1]["rule"])
    run("source", "reset", name, "GSM2", "GSM4")
    server.downloads()
    sync()
    assert labels(name) == {"GSM1": "OV", "GSM2": "OV", "GSM3": "OV", "GSM4": None, "GSM5": "OV"}
    assert not server.downloads()
    assert "no sample GSM9" in refusal("source", "exclude", name, "GSM9")


def test_values_come_from_a_supplementary_table_and_platforms_are_chosen(server, source, name):
    bare = {sample: (said, {}) for sample, (said, _) in SAMPLES.items()}
    folder = server.put_series("GSE41169", series_matrix("GSE41169", bare), "GPL13534")
    server.put_series("GSE41169", "not wanted", "GPL570")
    table = tsv(
        "ID_REF title~of~GSM1 title~of~GSM2 spare", "cg00000029 0.1 0.2 0.3", "cg00000108 0.4 0.5 0.6"
    )
    server.files |= {
        f"{folder}/suppl/GSE41169_betas.txt.gz": gz(table),
        f"{folder}/suppl/GSE41169_RAW.tar": b"x",
    }
    source("--type", "geo", "--series", "GSE41169", "--platform", "450k")()
    assert [Path(own.path).name for own in server.downloads()] == [
        "GSE41169-GPL13534_series_matrix.txt.gz",
        "GSE41169_betas.txt.gz",
    ]
    assert sql(f"SELECT sample_id FROM assay WHERE dataset = '{name}' ORDER BY 1") == [("GSM1",), ("GSM2",)]
    assert labels(name).keys() == SAMPLES.keys()


def test_a_standing_search_pages_and_passes_over_what_cannot_be_read(server, source, name):
    sync = source("--preset", "methylation-carcinoma", "--since", "2026-01-31")
    assert sync()["release"] is None
    assert server.log[0].query["term"].startswith("(carcinoma) AND (GPL13534[ACCN] OR ")
    assert server.log[0].query["term"].endswith(" AND gse[ETYP] AND 2026/01/31:3000/12/31[PDAT]")

    server.largest_page, server.found = 2, ["GSE1", "GSE2", "GSE3", "GSE4"]
    server.put_series("GSE1", series_matrix("GSE1", SAMPLES))
    server.put_series("GSE2", series_matrix("GSE2", {"GSM8": ([], {})}))
    server.put_series("GSE3", series_matrix("GSE3", {"GSM1": SAMPLES["GSM1"], "GSM9": ([], betas(0.7))}))
    result = sync()
    assert labels(name).keys() == {*SAMPLES, "GSM9"}
    assert "GSE2: holds no values" in result["warnings"][0]
    assert list(result["not_read"]) == ["UID 200000004"]

    server.downloads()
    server.found = ["GSE3"]  # The index has lost some for a day.
    assert (sync()["outcome"], server.downloads()) == ("unchanged", [])
    run("source", "set", name, "--skip", "GSE3")
    assert sync()["difference"] == {"updated": 1, "withdrawn": 1}
    server.found = []
    assert "empty listing" in refusal("source", "sync", name)


@pytest.mark.parametrize(
    ("pattern", "body", "cause"),
    [
        ("GET .*/matrix/$", ERROR_PAGE, "empty listing or an error page"),
        ("GET .*gz$", ERROR_PAGE, "error page: 'Down for maintenance'"),
        ("GET .*gz$", gz(series_matrix("GSE1", SAMPLES))[:-30], "truncated"),
        ("GET .*gz$", gz(series_matrix("GSE1", SAMPLES)[:-30]), "GSE1_series_matrix"),
        ("GET .*gz$", gz("probe\tGSM1\ncg00000029\t0.5\n"), "no series matrix"),
        (
            "GET .*gz$",
            gz(series_matrix("GSE1", {own: ([], {}) for own in SAMPLES})),
            "layout may have changed",
        ),
    ],
    ids=["listing", "page", "cut gzip", "cut table", "layout", "no values"],
)
def test_a_bad_answer_fails_with_its_cause_and_loses_nothing(server, sync, name, pattern, body, cause):
    sync()
    server.put_series("GSE1", series_matrix("GSE1", SAMPLES | {"GSM5": ([], betas(0.5))}))
    server.fail(pattern, times=99, body=body)
    assert cause in refusal("source", "sync", name)
    assert labels(name).keys() == SAMPLES.keys()
    server.faults.clear()
    assert sync()["release"] == 2


@needs_data
def test_real_series_and_the_recorded_listing(server, source, name):
    recorded = (DATA.parent / "upstream/responses/geo_listing.html").read_text()
    assert _rows(recorded) == {"GSE185553_series_matrix.txt.gz": "2026-07-12 00:35 3.1K"}
    folder = DATA / "formats/methylation"
    server.put_series("GSE41169", (folder / "GSE41169_series_matrix.edited.txt").read_bytes())
    server.put_series("GSE90496", gzip.decompress((folder / "GSE90496_series_matrix.txt.gz").read_bytes()))
    result = source("--type", "geo", "--series", "GSE41169,GSE90496")()
    assert (result["samples"], result["assays_read"]) == (2806, 5)
    assert command("source", "unlabelled", name).out.count("methylation_class") == 1

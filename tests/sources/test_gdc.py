import gzip
import json
import threading

import pytest

from primarysite.jobs import sweep
from primarysite.local.processes import Service
from primarysite.sources.gdc_hits import Hit
from support import DATA, command, eventually, needs_data, refusal, run, sql, tsv
from upstream import ERROR_PAGE

SEGMENTS = "Masked Copy Number Segment"


def add(server, number, mean=0.5, project="TCGA-LUAD", plate="0001"):
    text = tsv(
        "GDC_Aliquot Chromosome Start End Num_Probes Segment_Mean",
        f"uuid-{number} 1 3301765 6194400 1989 {mean}",
    )
    return server.add_gdc(
        f"TCGA-AA-{number:04}-01A-01D-{plate}-01", SEGMENTS, "x.nocnv_grch38.seg.v2.txt", text, project
    )


def segments(name):
    return dict(sql(f"SELECT sample_id, log2_ratio FROM segment WHERE dataset = '{name}'"))


@pytest.fixture
def sync(server, source):
    for number in range(8):
        add(server, number)
    return source("--type", "gdc", "--project", "tcga-luad", "--kind", "segments")


def test_it_pages_and_fetches_only_what_changed(server, sync, name):
    server.largest_page = 3
    assert sync()["samples"] == 8
    assert [own.method for own in server.downloads()] == ["POST"]
    facts = f"SELECT DISTINCT cancer_type, sex, age, attributes ->> 'histology' FROM sample WHERE dataset = '{name}'"
    assert sql(facts) == [("LUAD", "female", 60, "Adenocarcinoma, NOS")]

    first, second, third, *_ = server.hits
    server.hits["moved"] = server.hits.pop(first) | {"file_id": "moved"}
    assert (sync()["outcome"], server.downloads()) == ("unchanged", [])

    del server.hits[second]
    new = add(server, 1, mean=0.7)
    server.hits[third]["cases"][0]["demographic"]["sex_at_birth"] = "male"
    server.hits[new]["analysis"]["workflow_version"] = "v2"
    server.data_release = "Data Release 47.0"
    assert sync("--dry-run")["files"] == [
        {"name": f"{new}/x.nocnv_grch38.seg.v2.txt", "bytes": server.hits[new]["file_size"]}
    ]
    result = sync()
    assert [own.path for own in server.downloads()] == [f"/data/{new}"]
    assert (result["files_read"], result["upstream_version"]) == (1, "Data Release 47.0")
    assert sql(
        f"SELECT change, sample_id, after FROM release_diff WHERE dataset = '{name}' AND release = 2 ORDER BY 1"
    ) == [
        ("pipeline", None, "DNAcopy v1, v2"),
        ("remeasured", "TCGA-AA-0001-01", f"{new}/x.nocnv_grch38.seg.v2.txt"),
        ("updated", "TCGA-AA-0002-01", '{"sex": "male"}'),
    ]


def test_replicates_are_chosen_by_their_aliquots(server, sync, name):
    add(server, 0, mean=0.9, plate="0002")
    assert sync()["replicates_not_chosen"] == 1
    assert segments(name)["TCGA-AA-0000-01"] == 0.9


def test_removing_much_waits_for_approval_of_just_that(server, sync, name):
    sync()
    for file_id in list(server.hits)[:3]:
        del server.hits[file_id]
    assert sync()["losses"][0] == "3 of 8 samples"
    assert (sync()["outcome"], len(segments(name))) == ("held", 8)
    assert sql(f"SELECT kind FROM event WHERE subject = '{name}' ORDER BY id") == [
        ("release_published",),
        ("sync_held",),
    ]
    assert f"{name} awaits `source approve`" in command("status").out
    server.hits.popitem()
    assert run("source", "approve", name)["outcome"] == "held"
    assert run("source", "approve", name)["release"] == 2
    assert len(segments(name)) == 4
    assert "awaits approval" in refusal("source", "approve", name)


@pytest.mark.parametrize(
    ("pattern", "how", "cause"),
    [
        ("/files", {"body": ERROR_PAGE}, "error page"),
        (
            "/files",
            {"status": 500, "body": b'{"message": "internal server error"}'},
            "500: 'internal server error'",
        ),
        (
            "/files",
            {"body": b'{"data": {"hits": [], "pagination": {"total": 0}}}'},
            "empty listing for TCGA-LUAD",
        ),
        (
            "/files",
            {"body": b'{"data": {"hits": [], "pagination": {"total": 9}}, "x": 1}', "after": 1},
            "broke off after 4 of 9",
        ),
        ("/files", {"body": b'{"results": []}'}, "layout"),
        (
            "/files",
            {"body": b'{"data": {"hits": [{"file_id": "a"}]}}'},
            "layout of the GDC's listing has changed: file_name",
        ),
        ("/data", {"body": b"x" * 91}, "MD5 checksum"),
        ("/data", {"status": 404}, "answered 404"),
    ],
)
def test_a_bad_answer_fails_with_its_cause_and_loses_nothing(server, sync, name, pattern, how, cause):
    sync()
    add(server, 9)
    server.largest_page = 4
    server.fail(pattern, times=99, **how)
    assert cause in refusal("source", "sync", name)
    assert len(segments(name)) == 8
    assert any(own["subject"] == name and cause in own["message"] for own in run("status")["events"])
    server.faults.clear()
    assert sync()["samples"] == 9


def test_a_file_in_another_layout_fails_the_sync(server, sync, name):
    bad = server.add_gdc("TCGA-AA-0009-01A-01D-0001-01", SEGMENTS, "x.txt", tsv("a b", "c d"))
    assert "x.txt: cannot be read" in refusal("source", "sync", name)
    assert not run("release", "list", "--dataset", name)
    run("source", "set", name, "--skip", bad)
    assert sync()["samples"] == 8


def test_whole_files_of_a_broken_bundle_are_kept(server, sync):
    server.fail("POST /data", cut_after=560)
    assert sync()["samples"] == 8
    first, second = (len(own.query.get("ids", [own.path])) for own in server.downloads())
    assert 8 == first > second


def test_a_killed_sync_goes_on_from_what_it_had_stored(platform, server, sync, name, engine):
    for number in range(8, 252):
        add(server, number)
    hang = threading.Event()
    small_bundle = lambda: [own for own in server.log if len(own.query.get("ids", ())) == 2]  # noqa: E731
    server.hold = lambda request: len(request.query.get("ids", ())) == 2 and hang.wait(60)
    job_id = sync("--no-wait")["job_id"]
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        query = f"SELECT count(*) FROM store.source_item JOIN store.dataset d ON d.id = dataset_id WHERE name = '{name}'"
        eventually(lambda: small_bundle() and connection.exec_driver_sql(query).scalar() == 250)
    assert not segments(name)
    server.downloads()
    for child in Service(platform.home, "worker").process().children():
        child.kill()
    hang.set()
    sweep.tidy(platform)
    eventually(lambda: run("job", "show", job_id)["state"] == "succeeded")
    assert [len(own.query["ids"]) for own in server.downloads()] == [2]
    assert len(segments(name)) == 252


@needs_data
def test_real_files_of_every_kind_and_the_check(server, source, name):
    formats, recorded = DATA / "formats", DATA.parent / "upstream/responses"
    for path in formats.glob("dna/gdc/*/*.maf.gz"):
        rows = [
            line.split("\t")
            for line in gzip.decompress(path.read_bytes()).decode().splitlines()
            if line[0] != "#"
        ]
        aliquot = (
            rows[-1][rows[0].index("Tumor_Sample_Barcode")] if rows[1:] else "TCGA-AA-0001-01A-01D-0001-01"
        )
        server.add_gdc(aliquot, "Masked Somatic Mutation", path.name, path.read_bytes())
    for data_type, path in {
        SEGMENTS: recorded / "gdc_head_segment.tsv",
        "Gene Level Copy Number": recorded / "gdc_head_gene_cn.tsv",
        "Gene Expression Quantification": recorded / "gdc_head_star.tsv",
        "miRNA Expression Quantification": next(formats.glob("expression/*.mirnas.*")),
    }.items():
        server.add_gdc("TCGA-AA-0001-01A-01R-0001-01", data_type, path.name, path.read_bytes())
    sync = source("--preset", "tcga", "--project", "TCGA-LUAD")
    outcome = command("source", "check", name, "--json")
    assert outcome.code == 1
    assert json.loads(outcome.out)["differences"] == [
        "No open file has the data_type 'Methylation Beta Value' and the workflow_type 'SeSAMe Methylation Beta Estimation'."
    ]
    betas = tsv("cg00000029 0.25", "cg00000108 NA")
    server.add_gdc(
        "TCGA-AA-0001-11A-01D-0001-01",
        "Methylation Beta Value",
        "x.level3betas.txt",
        betas,
        platform="illumina human methylation 450",
    )
    assert len(run("source", "check", name)["checked"]) == 7
    sync()
    kinds = sql(
        f"SELECT kind, count(*), min(size) > 0, min(platform) FROM assay WHERE dataset = '{name}' GROUP BY 1 ORDER BY 1"
    )
    assert kinds == [
        ("gene_copy_number", 1, True, None),
        ("methylation", 1, True, "450K"),
        ("mirna", 1, True, None),
        ("mrna", 1, True, None),
        ("mutations", 3, False, None),
        ("segments", 1, True, None),
    ]
    hit = Hit.model_validate_json((recorded / "gdc_hit_paired_maf.json").read_text())
    assert (hit.sample_id, hit.facts()) == (
        "TCGA-50-5072-01",
        {"project": "TCGA-LUAD", "study": "LUAD", "cancer_type": "LUAD"},
    )

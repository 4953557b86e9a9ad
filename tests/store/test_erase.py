import io
import sys

import pytest
from sqlalchemy import text

from primarysite.models.bundle import Bundle
from primarysite.simulate import write_cohort
from primarysite.store import blobs, cohorts, jobs, models, names, samples
from primarysite.store.database import transaction
from primarysite.store.tables import Base
from primarysite.store.tables.blobs import cache
from primarysite.store.tables.data import Dataset
from support import IDH1, KRAS, command, maf, refusal, run, sql, train_on_all_of, tsv


def tables_naming(engine, word):
    query = "SELECT EXISTS (SELECT FROM {} t WHERE t::text LIKE :word)"
    small = [
        table
        for table in Base.metadata.sorted_tables
        if table.name not in ("gene", "tile") and "chunk" not in table.name
    ]
    with engine.connect() as connection:
        return {
            table.name
            for table in small
            if connection.scalar(text(query.format(table)), {"word": f"%{word}%"})
        }


def test_it_leaves_no_trace_in_any_table_and_keeps_everyone_else(trained, bundle, engine, name, tmp_path):
    folder, patient, copy = tmp_path / "input", "GONE-0001", f"{name}-copy"
    write_cohort(folder, per_type=4, seed=7, prefix="GONE")
    (folder / f"{patient}.tsv").write_text(tsv(f"id {patient}", "cg01 0.5", "cg02 0.123"))
    for dataset in (name, copy):
        run("ingest", folder, "--dataset", dataset)
    train_on_all_of(name)
    run("predict", name, "--dataset", name)
    manifest = Bundle.read(bundle).manifest.model_copy(update={"holds_sample_values": True})
    with transaction(engine) as connection:
        snapshot = cohorts.snapshot_named(connection, name)
        parts = {"train": samples.of_snapshot(connection, snapshot.id)}
        models.add_version(connection, name, manifest, b"their values", snapshot.id, parts)
        assays = connection.scalars(
            text("SELECT id FROM store.assay WHERE sample_id = :id"), {"id": patient}
        ).all()
    others = f"SELECT count(*) FROM mutation WHERE sample_id <> '{patient}'"
    before = sql(others)
    assert {"sample_fact", "prediction", "model_sample", "job"} <= tables_naming(engine, patient)

    result = run("erase", patient, "--yes")

    assert [sample["dataset"] for sample in result["samples"]] == [name, copy]
    assert (result["assays"], result["predictions"], result["cohorts"]) == (6, 1, [name])
    assert (result["models"], result["withdrawn"]) == ([f"{name}@1", f"{name}@2"], [f"{name}@2"])
    assert tables_naming(engine, patient) == set()
    with engine.connect() as connection:
        left = [f"{table} WHERE assay_id = ANY(:ids)" for table in ("mutation", "segment", "tile")]
        for rows in (*left, "cache_chunk WHERE key !~ '/'", "bundle_chunk WHERE data = 'their values'"):
            assert connection.scalar(text(f"SELECT count(*) FROM store.{rows}"), {"ids": assays}) == 0, rows
    assert sql(others) == before
    assert sql(f"SELECT samples FROM cohort WHERE cohort = '{name}'") == [(15,)]
    assert "withdrawn" in refusal("model", "export", f"{name}@2", tmp_path / "bundle")
    assert "withdrawn" in refusal("model", "promote", f"{name}@2")
    run("evaluate", "sim", "--cohort", name)

    for dataset in (name, f"{name}-new"):
        assert run("ingest", folder, "--dataset", dataset)["erased_left_out"] == 1
    assert tables_naming(engine, patient) <= {"job"}


def test_it_shows_the_match_and_asks(ingest, name, monkeypatch):
    ingest({"a.maf": maf(f"TCGA-ZZ-E001-01A {IDH1}", f"TCGA-ZZ-E001-06A {KRAS}", f"TCGA-ZZ-E002-01A {KRAS}")})
    ingest({"a.maf": maf(f"TCGA-ZZ-E001-02A {KRAS}")}, dataset=f"{name}b")
    for answer, left in (("", 4), ("n\n", 4), ("y\n", 1)):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        outcome = command("erase", "tcga.zz.e001")
        assert "TCGA-ZZ-E001-06" in outcome.out
        assert (outcome.code == 0) == (left == 1)
        assert sql("SELECT count(*) FROM sample WHERE sample_id LIKE 'TCGA-ZZ-E%'") == [(left,)]
    assert "No dataset has" in refusal("erase", "TCGA-ZZ-E001", "--yes")


def test_strangers_who_share_an_id_are_not_erased_together(ingest, name):
    for dataset, call in ((name, IDH1), (f"{name}b", KRAS)):
        ingest({"a.maf": maf(f"{name}p {call}")}, dataset=dataset)
    assert "--dataset" in refusal("erase", f"{name}p", "--yes")
    run("erase", f"{name}p", "--dataset", name, "--yes")
    assert sql(f"SELECT dataset FROM sample WHERE sample_id = '{name}p'") == [(f"{name}b",)]


def test_a_new_sample_of_the_patient_is_kept_out_but_a_sheet_erases_nobody(ingest, name):
    header = "sample_id patient_id"
    ingest({"a.maf": maf(f"A {IDH1}", f"B {KRAS}"), "samples.tsv": tsv(header, "A P1", "B P2")})
    run("erase", "P1", "--dataset", name, "--yes")
    ingest({"a.maf": maf(f"C {KRAS}"), "samples.tsv": tsv(header, "C P1")})
    with pytest.raises(AssertionError, match="to a patient who was erased"):
        ingest({"samples.tsv": tsv(header, "B P1")})
    assert sql(f"SELECT sample_id FROM mutation WHERE dataset = '{name}'") == [("B",)]


def test_a_job_that_may_have_read_them_is_cancelled(ingest, engine, name):
    ingest({"a.maf": maf(f"A {IDH1}")})
    with transaction(engine) as connection:
        job_id = jobs.create(connection, "train", {}, [names.id_of(connection, Dataset, name)])
        connection.execute(
            text(f"UPDATE store.job SET state = 'running', lease_until = now() + '1h' WHERE id = {job_id}")
        )
    assert run("erase", "A", "--dataset", name, "--yes")["cancelled_jobs"] == [job_id]
    assert run("job", "show", job_id)["state"] == "cancelled"


def test_a_patient_whom_a_held_sync_has_loaded_is_erased_and_never_published(
    platform, engine, name, tmp_path
):
    def drop(*samples):
        (tmp_path / "a.maf").write_text(maf(*(f"{sample} {IDH1}" for sample in samples)))
        (tmp_path / "samples.tsv").write_text(
            tsv("sample_id patient_id", *(f"{own} of-{own}" for own in samples))
        )
        command("source", "sync", name)

    run("source", "add", name, "--type", "folder", "--path", tmp_path, "--schedule", "off", "--settle", 0)
    drop("A", "B", "C")
    drop("A", "HELD-1")  # It loses too many to be published unasked.
    assert "source_item" in tables_naming(engine, "HELD-1") - {"sample_fact"}
    assert sql("SELECT 1 FROM sample WHERE sample_id = 'HELD-1'") == []
    assert run("erase", "of-HELD-1", "--yes")["assays"] == 1
    assert tables_naming(engine, "HELD-1") == set()
    command("source", "approve", name)
    assert sql("SELECT 1 FROM sample WHERE sample_id = 'HELD-1'") == []


def test_what_jobs_on_other_datasets_hand_on_is_spared(ingest, engine, name):
    own, other = (
        ingest({"a.maf": maf(f"A {IDH1}")}, dataset=dataset)["job_id"] for dataset in (name, f"{name}b")
    )
    with transaction(engine) as connection:
        for job_id in (own, other):
            blobs.write(connection, cache, f"fold/{job_id}/0", io.BytesIO(b"x"))
    run("erase", "A", "--dataset", name, "--yes")
    with transaction(engine) as connection:
        assert [blobs.has(connection, cache, f"fold/{job_id}/0") for job_id in (own, other)] == [False, True]


@pytest.mark.parametrize("patient", ["Zoë 7", 'a"b\\c', "患者"])
def test_an_id_that_json_escapes_goes_from_the_jobs_too(ingest, engine, name, patient):
    job_id = ingest({f"{patient}.maf": maf(f"X {IDH1}")}, "--sample", patient)["job_id"]
    run("erase", patient, "--dataset", name, "--yes")
    with engine.connect() as connection:
        parameters = connection.scalar(
            text("SELECT parameters FROM store.job WHERE id = :id"), {"id": job_id}
        )
    assert parameters["options"]["sample"] == "[erased]"
    assert parameters["files"][0]["name"].endswith("/[erased].maf")


def test_a_barcode_goes_from_what_is_said_in_any_dataset(ingest, engine, folder_of, name):
    patient = "TCGA-ZX-7777"
    ingest({"a.maf": maf(f"{patient}-01 {IDH1}", f"OTHER {KRAS}")})
    run("source", "correct", name, "OTHER", "--label", "LGG", "--reason", f"Swapped with {patient}-01.")
    refusal(
        "ingest",
        folder_of({f"{patient}.maf": maf(f"X {IDH1}".replace("209113112", "x"))}),
        "--dataset",
        f"{name}b",
    )
    run("erase", patient, "--yes")
    assert tables_naming(engine, patient) == set()
    assert run("source", "corrections", name)[0]["reason"] == "Swapped with [erased]."
    again = command("ingest", folder_of({"a.maf": maf(f"{patient}-01 {IDH1}")}), "--dataset", f"{name}c").out
    assert "Left out 1 sample of patients who were erased.\nNothing was published." in again

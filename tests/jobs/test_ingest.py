import gzip
import json
import random

import pandas as pd
from sqlalchemy import text

from primarysite.genome.label_rules import Rule
from primarysite.jobs import sweep
from primarysite.store import corrections, names
from primarysite.store.database import transaction
from primarysite.store.tables.data import Dataset
from support import DATA, IDH1, KRAS, TP53, command, maf, needs_data, refusal, run, seg, sql, tsv

SAMPLE = "TCGA-AA-0001-01"


def genes(name):
    return sql(f"SELECT sample_id, gene FROM mutation WHERE dataset = '{name}' ORDER BY 1, 2")


def test_aliquots_join_to_samples_and_one_replicate_is_shown(ingest, name):
    result = ingest(
        {
            "a.maf": maf(f"{SAMPLE}A-01D-0100-01 {IDH1}", f"{SAMPLE}A-01W-0100-01 {KRAS}"),
            "a.hg19.seg": seg(f"{SAMPLE}A-01D-0200-01 1 1 500 3 0.3"),
        }
    )
    assert (result["samples"], result["replicates_not_chosen"]) == (1, 1)
    assert genes(name) == [(SAMPLE, "IDH1")]
    assert sql(f"SELECT chrom, log2_ratio FROM segment WHERE dataset = '{name}' AND log2_ratio <= 0.3") == [
        ("1", 0.3)
    ]
    assert sql(f"SELECT patient_key, sample_type FROM sample WHERE dataset = '{name}'") == [
        (SAMPLE[:12], "primary")
    ]
    assert sql(f"SELECT count(*) FROM replicate WHERE dataset = '{name}'") == [(3,)]


def test_a_later_replicate_can_take_over(ingest, name):
    ingest({"a.maf": maf(f"{SAMPLE}A-01W-0100-01 {KRAS}")})
    ingest({"a.maf": maf(f"{SAMPLE}A-01D-0100-01 {IDH1}")})
    assert genes(name) == [(SAMPLE, "IDH1")]


def test_nothing_found_differs_from_not_assayed(ingest, name):
    ingest({"a.maf": "#sequenced_samples: 007\n" + maf(), "s.tsv": tsv("sample_id sex", "007 F", "7 M")})
    query = f"SELECT sample_id, size FROM sample LEFT JOIN assay USING (dataset, sample_id) WHERE dataset = '{name}' ORDER BY 1"
    assert sql(query) == [("007", 0), ("7", None)]


def test_the_same_values_make_no_release_whatever_the_file(ingest):
    assert ingest({"a.maf": maf(f"A {IDH1}", f"A {TP53}", f"B {KRAS}")})["is_new_release"]
    other = maf(f"B {KRAS}", f"A {TP53}", f"A {IDH1}").replace("\t", ",").replace("GRCh37,", "hg19,chr")
    again = ingest({"other.csv.gz": gzip.compress(other.encode())}, "--replace")
    assert (again["release"], again["is_new_release"]) == (1, False)


def test_any_changed_value_makes_a_release(ingest):
    rows = [f"A {IDH1}", f"A {IDH1}".replace("p.R132H", "p.R132C"), f"A {IDH1}".replace("p.R132H", "_")]
    assert [ingest({"a.maf": maf(row)})["release"] for row in [*rows, rows[0]]] == [1, 2, 3, 4]


def test_ingest_adds_and_replace_replaces(ingest, name):
    ingest({"a.maf": maf(f"A {IDH1}", f"B {KRAS}"), "s.tsv": tsv("sample_id cancer_type sex", "A LGG F")})
    added = ingest(
        {"a.maf": maf(f"B {TP53}", f"C {KRAS}"), "s.tsv": tsv("sample_id cancer_type sex", "A GBM _")}
    )
    assert genes(name) == [("A", "IDH1"), ("B", "TP53"), ("C", "KRAS")]
    assert sql(f"SELECT cancer_type, sex FROM sample WHERE dataset = '{name}' AND sample_id = 'A'") == [
        ("GBM", "female")
    ]
    assert (added["changes"]["samples_added"], added["changes"]["samples_changed"]) == (1, 1)
    ingest({"a.maf": maf(f"C {KRAS}")}, "--replace")
    assert sql(f"SELECT sample_id FROM sample WHERE dataset = '{name}'") == [("C",)]


def test_a_bad_file_fails_the_job_and_changes_nothing(ingest, folder_of, name):
    ingest({"a.maf": maf(f"A {IDH1}")})
    folder = folder_of({"good.maf": maf(f"B {KRAS}"), "bad.hg19.seg": seg("B 1 1 9 1 0.1", "B 1 x 9 1 0.1")})
    outcome = command("ingest", folder, "--dataset", name, "--replace", "--json")
    assert outcome.code == 1
    assert "bad.hg19.seg, line 3: Start 'x' is not a whole number.\nNothing was stored." in outcome.err
    job_id = json.loads(outcome.out)["job_id"]
    assert sql(f"SELECT state, attempts, error LIKE '%line 3%' FROM job WHERE id = {job_id}") == [
        ("failed", 1, True)
    ]
    assert genes(name) == [("A", "IDH1")]

    (folder / "bad.hg19.seg").write_text(seg("B 1 1 9 1 0.1"))
    assert run("job", "retry", job_id)["release"] == 2


def test_what_a_failed_ingest_stored_is_invisible_and_swept(platform, engine, ingest, folder_of, name):
    ingest({"a.maf": maf(f"A {IDH1}")})
    clash = {"a.hg19.seg": seg("B 1 1 500 3 0.3"), "b.hg19.seg": seg("B 1 1 400 3 0.2")}
    assert "same region" in refusal(
        "ingest", folder_of({"b.maf": maf(f"B {KRAS}")} | clash), "--dataset", name
    )
    count = text(
        "SELECT count(*) FROM store.mutation m JOIN store.dataset d ON d.id = dataset_id WHERE name = :name"
    )
    assert genes(name) == [("A", "IDH1")]
    sweep.tidy(platform)
    with engine.connect() as connection:
        assert connection.scalar(count, {"name": name}) == 1
    ingest({"b.maf": maf(f"B {KRAS}")})
    assert genes(name) == [("A", "IDH1"), ("B", "KRAS")]


def test_a_namespace_shares_patients_between_datasets(ingest, name):
    options = ("--namespace", name, "--patient-pattern", r"^(P-\d+)")
    ingest({"a.maf": maf(f"P-1-T01 {IDH1}")}, *options, dataset=f"{name}a")
    ingest({"a.maf": maf(f"P-1-T02 {IDH1}")}, *options, dataset=f"{name}b")
    ingest({"a.maf": maf(f"P-1-T02 {IDH1}")}, dataset=f"{name}c")
    keys = sql(f"SELECT patient_key FROM sample WHERE dataset ~ '^{name}[abc]' ORDER BY dataset")
    assert keys == [(f"@{name}:P-1",), (f"@{name}:P-1",), (f"{name}c:P-1-T02",)]


def test_a_panel_may_come_as_a_file_or_in_a_later_sheet(ingest, folder_of, name):
    def panel():
        return sql(
            f"SELECT panel, count(gene) FROM assay LEFT JOIN panel_gene USING (panel) WHERE dataset = '{name}' GROUP BY 1"
        )

    own = folder_of({"impact341.txt": "TP53\nIDH1\n"}) / "impact341.txt"
    ingest({"a.maf": maf(f"A {IDH1}")}, "--panel", own)
    ((renamed, size),) = panel()
    assert (renamed[:10], size) == ("IMPACT341-", 2)
    ingest({"s.tsv": tsv("sample_id panel", "A Impact341")})
    assert panel() == [("IMPACT341", 341)]


def test_names_and_paths_are_checked_before_queueing(platform, folder_of, tmp_path):
    assert "does not exist" in refusal("ingest", tmp_path / "absent.maf", "--dataset", "x")
    assert "cannot name a dataset" in refusal("ingest", folder_of({"a.maf": maf()}), "--dataset", "a'; --")


@needs_data
def test_a_real_study_folder(platform, name):
    study = DATA / "formats/dna/cbioportal/odg_msk_2017"
    run("ingest", study, "--dataset", name)
    patients = pd.read_csv(study / "data_clinical_sample.txt", sep="\t", comment="#", index_col=0).PATIENT_ID
    calls = pd.read_csv(study / "data_mutations_extended.txt", sep="\t").query("Hugo_Symbol == 'IDH1'")
    query = f"SELECT cancer_type, mutated, profiled FROM mutation_frequency WHERE dataset = '{name}' AND gene = 'IDH1'"
    assert sql(query) == [("LGG", patients[calls.Tumor_Sample_Barcode].nunique(), patients.nunique())]


def test_a_quick_correction_is_not_undone_by_the_slow_ingest_before_it(platform, folder_of, name):
    slow = maf(f"A {IDH1}", *(f"S{n} GRCh37 1 {n} {n} C T Silent _ _" for n in range(1, 3000)))
    jobs = [
        run("ingest", folder_of({"a.maf": text}), "--dataset", name, "--no-wait")
        for text in (slow, maf(f"A {KRAS}"))
    ]
    results = [run("job", "show", job["job_id"], "--wait")["result"] for job in jobs]
    assert [result["release"] for result in results] == [1, 2]
    assert list(results[1]["replaced"].values()) == [1]
    assert genes(name)[0] == ("A", "KRAS")


def test_of_two_units_the_plainer_is_shown(ingest, name):
    result = ingest({"a.rsem.tsv": tsv("gene A", "TP53 273"), "a.zscores.tsv": tsv("gene A", "TP53 -1.1")})
    assert sql(f"SELECT value, unit FROM expression WHERE dataset = '{name}'") == [(273, "rsem")]
    assert "Views and cohorts use rsem" in result["warnings"][0]


def test_publishing_only_the_touched_samples_gives_the_whole_release(ingest, engine, name):
    """A rule that fits no sample makes the second dataset work every release out in full."""
    rng = random.Random(0)

    def files():
        chosen = rng.sample([f"TCGA-ZY-000{n}-01" for n in range(6)], 3)
        calls = [f"{own}A-01D-000{rng.randrange(3)}-08 {rng.choice([IDH1, KRAS])}" for own in chosen[:2]]
        cells = [
            f"{own} {rng.choice(['LGG', 'GBM', '_'])} {rng.choice(['WES', 'IMPACT341', '_'])}"
            for own in chosen[1:]
        ]
        return {"a.maf": maf(*calls), "s.tsv": tsv("sample_id cancer_type panel", *cells)}

    with transaction(engine) as connection:
        corrections.add_rule(
            connection, names.ensure(connection, Dataset, f"{name}-whole"), Rule({"x": "y"}, "LGG")
        )
    for given in (files() for _ in range(8)):
        shown = []
        for dataset in (name, f"{name}-whole"):
            result = ingest(given, dataset=dataset)
            rows = f"""SELECT sample_id, cancer_type, aliquot, panel, is_chosen
                       FROM sample LEFT JOIN replicate USING (dataset, sample_id) WHERE dataset = '{dataset}' ORDER BY 1, 3"""
            shown.append(
                [sql(rows), *map(result.get, ("release", "samples", "replicates_not_chosen", "changes"))]
            )
        assert shown[0] == shown[1]
    assert result["replicates_not_chosen"]

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from primarysite.simulate import write_cohort
from support import IDH1, command, maf, refusal, run, sql, train_on_all_of, tsv

QUICK = ("--set", "rounds=40")


def train(name, *options, cohort="sim"):
    return run("train", "arm-counts", "--cohort", cohort, "--name", name, *QUICK, *options)


@pytest.fixture
def new_tumours(tmp_path):
    """SIM-0001 of these has no segments, SIM-0002 no mutation, and SIM-0003 is on a panel."""
    folder = tmp_path / "new"
    write_cohort(folder, per_type=3, seed=1)
    for file, sample in (("segments.hg19.seg", "SIM-0001"), ("mutations.maf", "SIM-0002")):
        lines = (folder / file).read_text().splitlines(keepends=True)
        (folder / file).write_text(
            "#sequenced_samples: SIM-0002\n" + "".join(x for x in lines if sample not in x)
        )
    (folder / "panels.tsv").write_text(tsv("sample_id panel", "SIM-0003 IMPACT341"))
    return folder


def test_a_version_keeps_its_split_and_scores(trained):
    assert trained["samples"] == {"train": 168, "test": 72}
    where = "WHERE model = 'sim' AND split = 'test'"
    metrics = dict(sql(f"SELECT metric, value FROM model_metric {where}"))
    assert {"accuracy", "balanced_accuracy", "auc", "sensitivity", "specificity", "f1", "mcc"} <= set(metrics)
    assert metrics["accuracy"] > 0.75
    ((from_confusion,),) = sql(
        f"SELECT sum(samples) / 72.0 FROM model_confusion {where} AND true_type = called_type"
    )
    ((from_predictions,),) = sql(
        "SELECT avg((p.cancer_type = s.cancer_type)::int) FROM prediction p JOIN sample s USING (dataset, sample_id) "
        "WHERE dataset = 'sim' AND model = 'sim' AND NOT trained_on_patient"
    )
    assert from_confusion == pytest.approx(metrics["accuracy"]) == from_predictions
    assert len(sql(f"SELECT 1 FROM model_type_metric {where} AND metric = 'f1'")) == 4
    assert "SIM-BRAIN" in command("model", "show", "sim").out


def test_the_same_seed_gives_the_same_model_and_only_promotion_changes_what_serves(trained, name):
    versions = [train(name), train(name), train(name, "--set", "seed=1")]
    assert [version["is_promoted"] for version in versions] == [True, False, False]
    first, second, third = sql(
        f"SELECT bundle_sha256 FROM model_version WHERE model = '{name}' ORDER BY version"
    )
    assert first == second != third
    run("model", "promote", f"{name}@3")
    assert run("model", "show", name)["version"] == 3
    assert sql(f"SELECT version FROM model_promotion WHERE model = '{name}' ORDER BY created_at") == [
        (1,),
        (3,),
    ]


def test_features_are_cached(trained):
    assert run("featurize", "arm-counts", "--cohort", "sim")["was_cached"]


def test_shuffled_labels_score_at_chance_though_patients_have_twin_samples(simulated, ingest, name):
    """A split that parted twins would score far above chance."""
    sheet = pd.read_csv(simulated / "samples.tsv", sep="\t")
    sheet = sheet.assign(
        patient_id=sheet.sample_id, cancer_type=np.random.default_rng(0).permutation(sheet.cancer_type)
    )
    files = {
        "s.csv": pd.concat(
            [sheet, sheet.assign(sample_id=sheet.sample_id.str.replace("SIM", "TWIN"))]
        ).to_csv(index=False)
    }
    for file in ("mutations.maf", "segments.hg19.seg"):
        text = (simulated / file).read_text()
        files |= {file: text, f"twin.{file}": text.replace("SIM-", "TWIN-")}
    ingest(files)
    run("cohort", "create", name, "--dataset", name)
    assert train(name, "--set", "max_depth=6", cohort=name)["metrics"]["test"]["accuracy"] < 0.42


def test_classify_gives_what_predict_stores(bundle, new_tumours, name):
    run("ingest", new_tumours, "--dataset", name)
    assert run("predict", "sim", "--dataset", name)["new_predictions"] == 12
    stored = {row["sample_id"]: row for row in run("prediction", "list", "--dataset", name)}
    calls = {call["sample_id"]: call for call in run("classify", new_tumours, "--model", bundle)}
    for field in ("cancer_type", "status", "reason", "probabilities", "prediction_set"):
        assert {own: call[field] for own, call in calls.items()} == {
            own: row[field] for own, row in stored.items()
        }
    assert "has no segments" in calls["SIM-0001"]["reason"]
    assert (calls["SIM-0001"]["status"], calls["SIM-0001"]["probabilities"]) == ("unclassifiable", {})
    assert sum(calls["SIM-0002"]["probabilities"].values()) == pytest.approx(1)
    assert "not in IMPACT341" in calls["SIM-0003"]["reason"]
    assert not any(row["trained_on_patient"] for row in stored.values())
    inputs = sql(
        f"SELECT kind FROM prediction_input WHERE prediction_id = {stored['SIM-0004']['id']} ORDER BY 1"
    )
    assert inputs == [("mutations",), ("segments",)]


def test_only_changed_input_makes_a_new_prediction(trained, simulated, new_tumours, name):
    run("ingest", new_tumours, "--dataset", name)
    first, again = (run("predict", "sim", "--dataset", name) for _ in range(2))
    assert again == first | {"job_id": again["job_id"], "new_predictions": 0}
    (new_tumours / "panels.tsv").write_text(tsv("sample_id panel", "SIM-0003 WES"))
    run("ingest", new_tumours, "--dataset", name)
    assert run("predict", "sim", "--dataset", name)["new_predictions"] == 1
    query = f"SELECT reason IS NULL FROM prediction WHERE dataset = '{name}' AND sample_id = 'SIM-0003'"
    assert sql(query) == [(True,)]
    assert sql(f"SET primarysite.release = '{name}@1'; {query}") == [(False,)]


@pytest.mark.parametrize(
    ("cells", "new"), [("sample_type normal", 1), ("biopsy_site liver", 1), ("grade II", 0)]
)
def test_only_facts_that_a_call_rests_on_make_a_new_one(trained, new_tumours, ingest, name, cells, new):
    run("ingest", new_tumours, "--dataset", name)
    run("predict", "sim", "--dataset", name)
    column, value = cells.split()
    assert ingest({"s.tsv": tsv(f"sample_id {column}", f"SIM-0004 {value}")})["is_new_release"]
    assert run("predict", "sim", "--dataset", name)["new_predictions"] == new


def test_a_prior_reweights_the_probabilities(bundle, new_tumours):
    plain, limited = (
        run("classify", new_tumours, "--model", bundle, *options)[-1]["probabilities"]
        for options in ([], ["--types", "sim-brain,SIM-COLON", "--prior", "SIM-COLON=2"])
    )
    assert limited["SIM-SKIN"] == 0
    assert limited["SIM-COLON"] / limited["SIM-BRAIN"] == pytest.approx(
        2 * plain["SIM-COLON"] / plain["SIM-BRAIN"]
    )


def test_evaluate_leaves_out_the_training_patients(trained):
    metrics = run("evaluate", "sim", "--cohort", "sim")["metrics"]
    assert (metrics["samples"], metrics["trained_on_samples"]) == (72, 168)
    assert metrics["accuracy"] == trained["metrics"]["test"]["accuracy"]
    assert sql(
        "SELECT value FROM model_metric WHERE model = 'sim' AND split = 'sim' AND metric = 'samples'"
    ) == [(72,)]


def test_an_imported_bundle_predicts_the_same(bundle, name):
    assert run("model", "import", bundle, "--name", name) == run("model", "import", bundle, "--name", name)
    run("predict", name, "--cohort", "sim")
    query = "SELECT sample_id, probability, trained_on_patient FROM prediction WHERE dataset = 'sim' AND model = '{}' ORDER BY 1"
    assert sql(query.format(name)) == sql(query.format("sim"))


def test_export_does_not_overwrite_other_files(trained, tmp_path):
    (data := tmp_path / "calls.maf").write_text("precious")
    assert "--force" in refusal("model", "export", "sim", data)
    assert data.read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train arm --cohort sim --name m", "The recipes are"),
        ("train arm-counts --cohort sim --name m --set depth=3", "max_depth="),
        (
            "train arm-counts --cohort sim --name m --set rounds=many",
            "rounds: input should be a valid integer",
        ),
        ("train arm-counts --cohort none --name m", "There is no cohort 'none'"),
        ("predict sim@9 --dataset sim", "has no version 9"),
        ("predict sim", "either --dataset or --cohort"),
        ("model promote sim", "Say which version"),
    ],
)
def test_mistakes_are_explained(trained, arguments, cause):
    assert cause in refusal(*arguments.split())


def test_the_same_files_under_another_name_are_the_same_patients(trained, simulated, name):
    run("ingest", simulated, "--dataset", name)
    run("cohort", "create", name, "--dataset", name)
    assert run("evaluate", "sim", "--cohort", name)["metrics"]["trained_on_samples"] == 168
    assert run("cohort", "create", f"{name}both", "--dataset", f"{name},sim")["samples"] == 240


def test_the_shown_call_follows_the_current_release(trained, new_tumours, ingest, name):
    def shown():
        return sql(f"SELECT probability FROM prediction WHERE dataset = '{name}' AND sample_id = 'SIM-0004'")

    run("ingest", new_tumours, "--dataset", name)
    run("cohort", "create", name, "--dataset", name)
    run("predict", "sim", "--cohort", name)
    right = shown()
    ingest({"a.maf": maf(f"SIM-0004 {IDH1}")})
    run("predict", "sim", "--dataset", name)
    assert run("predict", "sim", "--cohort", name)["new_predictions"] == 0
    assert shown() != right
    run("ingest", new_tumours, "--dataset", name)
    run("predict", "sim", "--cohort", name)
    assert shown() == right
    ingest({"a.maf": maf(f"other {IDH1}")}, "--replace")
    assert shown() == []


def test_a_patient_whom_only_another_dataset_links_counts_as_trained_on(platform, ingest, name, tmp_path):
    write_cohort(tmp_path / "own", per_type=4, prefix="LINKED")
    run("ingest", tmp_path / "own", "--dataset", name, "--namespace", name)
    train_on_all_of(name)
    sheet = tsv("sample_id patient_id", "LINKED-0001 P", "RELAPSE P", "STRANGER Q")
    ingest({"s.tsv": sheet}, "--namespace", name, dataset=f"{name}-later")
    run("predict", name, "--dataset", f"{name}-later")
    seen = sql(
        f"SELECT sample_id FROM prediction WHERE dataset = '{name}-later' AND trained_on_patient ORDER BY 1"
    )
    assert seen == [("LINKED-0001",), ("RELAPSE",)]


def test_a_call_says_what_has_changed_since(trained, new_tumours, ingest, name, tmp_path):
    def shown():
        (written,) = run("report", tmp_path / "reports", "--dataset", name, "--sample", "SIM-0004")
        text = Path(written["report"]).read_text()
        outdated = sql(f"SELECT sample_id FROM prediction WHERE dataset = '{name}' AND is_outdated")
        return outdated, "out of date" in text, "has been changed to Glioblastoma" in text

    run("ingest", new_tumours, "--dataset", name)
    run("predict", "sim", "--dataset", name)
    assert shown() == ([], False, False)
    ingest({"s.tsv": tsv("sample_id cancer_type", "SIM-0004 GBM")})
    assert shown() == ([], False, True)
    ingest({"a.maf": maf(f"SIM-0004 {IDH1}")})
    assert shown() == ([("SIM-0004",)], True, True)
    run("predict", "sim", "--dataset", name)
    assert shown() == ([], False, False)

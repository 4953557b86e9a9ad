"""`hierarchy` and `marker-panel` on simulated profiles."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from primarysite.formats.intake import read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.samples import samples_of
from primarysite.measurements import Kind, no_progress
from primarysite.recipes import hierarchy, marker_panel, outline_of, recipe_named
from primarysite.recipes.study import Part, Study
from primarysite.simulate import PROFILE_KINDS, feature_names, write_profiles
from support import refusal, run

QUICK = {
    "hierarchy": {"boruta_rounds": 0, "trees": 30, "fewest_markers": 5},
    "marker-panel": {"markers": 60},
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    train, test = tmp_path_factory.mktemp("train"), tmp_path_factory.mktemp("test")
    write_profiles(train, per_type=40)
    write_profiles(test, per_type=15, seed=1, prefix="NEW")
    return train, test


def reading(folder):
    return read_files(files_under([folder]), ReadOptions())


@pytest.fixture(scope="module")
def intakes(folders):
    with reading(folders[0]) as train, reading(folders[1]) as test:
        yield train, test


def part(intake, kind):
    samples = samples_of(intake)
    return Part(samples, hierarchy.features(samples, intake, no_progress, kind=kind), hierarchy.METHOD.frame)


def fitted(name, intakes, kind="methylation", **settings):
    recipe = recipe_named(name)
    settings = recipe.Settings(kind=kind, **QUICK[name] | settings)
    train, test = (part(intake, kind) for intake in intakes)
    model = recipe.fit(train.samples, train.features, settings, no_progress)
    return model, Study(settings, model.pipeline, train, test)


def accuracy(calls, truth):
    return np.mean([call.cancer_type for call in calls] == truth)


@pytest.mark.parametrize("kind", PROFILE_KINDS)
@pytest.mark.parametrize("name", QUICK)
def test_each_kind_is_learnt_from_its_planted_markers(name, kind, intakes):
    model, study = fitted(name, intakes, kind.value)
    calls = model.calls(study.test.samples, study.test.features)
    assert accuracy(calls, study.test.y) > 0.95
    assert {call.status for call in calls} >= {"confident"}
    assert {tuple(call.inputs) for call in calls} == {(kind,)}
    markers = model.method.markers(study)["feature"]
    assert markers.isin(feature_names(kind, 300)[:60]).mean() > 0.9
    again = model.method.load(model.files(), model.classes)
    assert again.calls(study.test.samples, study.test.features) == calls


@pytest.mark.parametrize(
    ("name", "classifier"),
    [("hierarchy", "flat"), *(("marker-panel", own) for own in outline_of("marker-panel").COMPARATORS)],
)
def test_the_comparators_learn_too(name, classifier, intakes):
    model, study = fitted(name, intakes, classifier=classifier, calibration_fraction=0)
    assert accuracy(model.calls(study.test.samples, study.test.features), study.test.y) > 0.9


def test_whole_profiles_go_to_pca_with_no_ranking(intakes):
    model, study = fitted("marker-panel", intakes, markers="all")
    explained = model.pipeline["principalcomponents"].explained_variance_ratio_
    assert explained[:-1].sum() < 0.95 < explained.sum()
    assert len(model.columns) == 300
    assert marker_panel.markers(study) is marker_panel.panel_size(study) is None


@pytest.mark.parametrize("name", QUICK)
def test_shuffled_labels_score_at_chance(name, intakes):
    recipe, (train, test) = recipe_named(name), (part(intake, "methylation") for intake in intakes)
    rng = np.random.default_rng(0)
    samples = [replace(s, label=y) for s, y in zip(train.samples, rng.permutation(train.y), strict=True)]
    model = recipe.fit(samples, train.features, recipe.Settings(**QUICK[name]), no_progress)
    calls = model.calls(test.samples, test.features)
    assert accuracy(calls, rng.permutation(test.y)) < 0.42
    assert {call.status for call in calls} == {"uncertain"}


def test_the_hierarchys_tables_and_evidence(intakes):
    model, study = fitted("hierarchy", intakes)
    tables = {name: own(study) for name, own in (model.method.analyses | model.method.slow_analyses).items()}
    pairs = ["SIM-BRAIN, SIM-COLON", "SIM-KIDNEY, SIM-SKIN"]
    assert tables["nodes"]["types"].tolist() == ["all", *pairs]
    assert tables["groups"].groupby("group")["cancer_type"].agg(", ".join).tolist() == pairs
    assert tables["paths"]["mean_candidates"].tolist() == [1, 4, 4]
    assert tables["unseen_types"]["most_often_with"].tolist() == [
        "SIM-COLON",
        "SIM-BRAIN",
        "SIM-SKIN",
        "SIM-KIDNEY",
    ]
    assert tables["lacking_features"]["accuracy"].iloc[3] > 0.9
    group, paths = model.calls(study.test.samples, study.test.features)[0].evidence
    assert (group.finding, paths.finding[:32]) == (f"Group: {pairs[0]}", f"Best paths: {pairs[0]}")


def test_accuracy_grows_with_the_panel(intakes):
    _, study = fitted("marker-panel", intakes, markers=3)
    table = marker_panel.panel_size(study).set_index("markers")["accuracy"]
    assert table[3] == study.pipeline.score(study.test.X, study.test.y) < 0.9 < table[50]


def test_chosen_cpgs_are_counted_by_region_and_island():
    # In the manifest: TSS1500 on a north shore; a gene but no region, and a gene's body, in the open sea.
    X = pd.DataFrame(np.random.default_rng(0).normal(0, 0.01, (20, 4)))
    X.columns, y = ["cg00000029", "cg00000108", "cg00000109", "cg90000000"], np.arange(20) % 2
    X += np.outer(y, [0.5, 0, 0.5, 0])
    settings = marker_panel.Settings()
    table = marker_panel.regions(Study(settings, marker_panel.estimator(settings).fit(X, y), None, None))
    assert table.query("markers == 0")["place"].tolist() == ["not on 450K", "not stated", "not on 450K"]
    assert table.query("markers > 0").values.tolist() == [
        ["region", "Body", 1, 0.5, 0.25],
        ["region", "promoter", 1, 0.5, 0.25],
        ["island", "N_Shore", 1, 0.5, 0.25],
        ["island", "OpenSea", 1, 0.5, 0.5],
    ]


@pytest.mark.parametrize("name", QUICK)
def test_samples_unlike_the_training_samples_are_doubted_or_refused(name, intakes, folders, tmp_path):
    model, _ = fitted(name, intakes, "mrna")
    whole = pd.read_csv(folders[1] / "mrna.counts.tsv", sep="\t", index_col=0)["NEW-0001"]
    place = np.arange(len(whole))
    columns = {
        "markers only": whole.where(place < 100),
        "some": whole.where(place % 4 > 0),
        "few": whole.where(place > 50),
    }
    pd.DataFrame(columns | {"flat": 7}).to_csv(tmp_path / "mrna.counts.tsv", sep="\t")
    whole.rename("fpkm").to_csv(tmp_path / "mrna.fpkm.tsv", sep="\t")
    with reading(tmp_path) as intake:
        new = part(intake, "mrna")
        calls = dict(
            zip([s.sample_id for s in new.samples], model.calls(new.samples, new.features), strict=True)
        )
    assert {name: (call.status, call.cancer_type) for name, call in calls.items()} == {
        "markers only": ("confident", "SIM-BRAIN"),
        "some": ("uncertain", "SIM-BRAIN"),
        "fpkm": ("uncertain", "SIM-BRAIN"),
        "few": ("unclassifiable", None),
        "flat": ("unclassifiable", None),
    }
    assert "gene length" in calls["fpkm"].warnings[0]


def test_both_run_through_the_queue_and_under_classify(platform, folders, name, tmp_path):
    run("ingest", folders[0] / "mirna.counts.tsv", folders[0] / "samples.tsv", "--dataset", name)
    run("cohort", "create", name, "--dataset", name)
    assert "It has mirna" in refusal("train", "hierarchy", "--cohort", name, "--name", name)
    for recipe in QUICK:
        model = f"{name}-{recipe}"
        settings = ["--set", "kind=mirna", *(["--set", "boruta_rounds=1"] * (recipe == "hierarchy"))]
        trained = run("train", recipe, "--cohort", name, "--name", model, *settings)
        assert trained["metrics"]["test"]["accuracy"] > 0.9
        run("model", "export", model, tmp_path / model)
        calls = run("classify", folders[1], "--model", tmp_path / model)
        assert [call["cancer_type"] for call in calls[:2]] == ["SIM-BRAIN", "SIM-COLON"]
        assert calls[0]["inputs"] == [Kind.MIRNA]

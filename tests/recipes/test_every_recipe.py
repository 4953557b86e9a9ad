"""What holds for each recipe, and for the one that the manual shows a user how to add."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from primarysite.formats.intake import read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.samples import samples_of
from primarysite.measurements import Kind, no_progress
from primarysite.models.classify import calls_for
from primarysite.models.train import train
from primarysite.recipes import RECIPES, outline_of, recipe_named
from primarysite.reports.model_figures import figures_of
from primarysite.simulate import write_cohort, write_profiles
from support import ROOT, run

QUICK = {
    "ensemble": {"members": 2, "units": 16, "epochs": 10},
    "arm-counts": {"rounds": 15, "colsample_bytree": 1},
    "gene-copy-number": {"genes": 40, "trees": 20, "rounds": 15},
    "multitask": {"genes_per_type": 20, "lambda1": 0.01, "lambda2": 0.001},
    "hierarchy": {"kind": "mrna", "trees": 15, "boruta_rounds": 0},
    "marker-panel": {"kind": "mrna", "markers": 30},
    "logistic": {"kind": "mrna", "keep": 30},
}
every_recipe = pytest.mark.parametrize("recipe", [*RECIPES, "logistic"])


@pytest.fixture(scope="module", autouse=True)
def installed_example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/evaluation.md").read_text(), re.DOTALL)
    (folder / "my_lab_logistic.py").write_text(example)
    (about := folder / "my_lab-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: my-lab\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[primarysite.recipes]\nlogistic = my_lab_logistic\n")
    sys.path.append(str(folder))
    yield
    sys.path.remove(str(folder))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Simulated DNA and counts of 160 tumours, and counts of 40 normal samples."""
    folder = tmp_path_factory.mktemp("every-kind")
    write_cohort(folder, per_type=40)
    write_profiles(folder, [Kind.MRNA, Kind.GENE_COPY_NUMBER], per_type=40, normals_per_type=10, features=150)
    return folder


@pytest.fixture(scope="module")
def fit(folder):
    with read_files(files_under([folder]), ReadOptions()) as intake:
        intake.require_valid()
        types = pd.read_csv(folder / "samples.tsv", sep="\t", index_col="sample_id")["cancer_type"]

        def fit(name, shuffled=False):
            recipe = recipe_named(name)
            samples = [own for own in samples_of(intake) if own.is_tumour or name == "multitask"]
            facts = [(types[own.sample_id], own.is_tumour) for own in samples]
            order = np.random.default_rng(0).permutation(len(facts)) if shuffled else range(len(facts))
            samples = [
                replace(own, label=tissue if is_tumour else "NORMAL", tissue=tissue, is_tumour=is_tumour)
                for own, (tissue, is_tumour) in zip(samples, (facts[row] for row in order), strict=True)
            ]
            settings = recipe.Settings.parse(QUICK[name] | {"test_fraction": 0.4})
            features = recipe.features(samples, intake, no_progress, **settings.for_features(QUICK[name]))
            bundle = train("m", name, settings, samples, features).bundle
            return bundle, dict(
                zip((own.sample_id for own in samples), calls_for(bundle, samples, features), strict=True)
            )

        yield fit


@every_recipe
def test_with_shuffled_labels_it_scores_at_chance_and_is_never_confident(fit, recipe):
    scores = fit(recipe, shuffled=True)[0].manifest.scores["test"]
    assert scores.overall["balanced_accuracy"] < 1 / len(scores.per_type) + 0.15
    assert scores.overall["auc"] == pytest.approx(0.5, abs=0.13)
    assert scores.overall["confident_fraction"] == 0


@every_recipe
def test_it_learns_exports_and_runs_under_classify(fit, folder, recipe, tmp_path):
    bundle, calls = fit(recipe)
    assert bundle.manifest.scores["test"].overall["accuracy"] > 0.7
    (tmp_path / "m").write_bytes(bundle.to_bytes())
    from_files = {call["sample_id"]: call for call in run("classify", folder, "--model", tmp_path / "m")}
    for sample_id, call in calls.items():
        assert from_files[sample_id]["probabilities"] == pytest.approx(call.probabilities, abs=1e-5)
        assert sum(call.probabilities.values()) == pytest.approx(1)
        assert from_files[sample_id]["status"] == call.status != "unclassifiable"
    manifest = bundle.manifest.model_dump()
    assert {"markers", "marker-profiles", "dendrogram"} <= set(
        figures_of(manifest["scores"], manifest["analyses"])
    )


def test_a_request_is_checked_without_a_numerical_library():
    script = """
import sys
from primarysite.models.trials import Lineup, Search, shared_inputs
from primarysite.recipes import RECIPES
shared_inputs(Lineup(list(RECIPES), {"seed": 1}, Search(with_own_grid=True), True).entrants(None), None)
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "primarysite.recipes.outlines.multitask" in loaded
    assert {"numpy", "pyarrow"}.isdisjoint(loaded)


def test_a_users_recipe_is_its_own_outline():
    outline = outline_of("logistic")
    assert (outline.CACHED, outline.GRID, outline.TUNED_BY) == (
        False,
        {"keep": [20, 100]},
        "balanced_accuracy",
    )
    assert outline.Settings.parse({"keep": "7"}).keep == 7

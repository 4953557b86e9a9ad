"""`gene-copy-number` and `multitask`, on simulated files."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from primarysite.errors import PrimarysiteError
from primarysite.formats.intake import read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.samples import samples_of
from primarysite.measurements import NORMAL_LABEL, Kind, no_progress
from primarysite.models.classify import classify_files
from primarysite.models.train import train
from primarysite.recipes import gene_copy_number, multitask, outline_of, recipe_named
from primarysite.recipes.study import Part, Study
from primarysite.simulate import feature_names, write_profiles
from support import run

QUICK = {
    "gene-copy-number": {"genes": 40, "trees": 20, "rounds": 15, "calibration_fraction": 0},
    "multitask": {"genes_per_type": 20, "lambda1": "0.01", "lambda2": 0.001, "calibration_fraction": 0},
}
FILES = {"gene-copy-number": "gene_copy_number.gistic.tsv", "multitask": "mrna.counts.tsv"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles")
    write_profiles(folder, [Kind.MRNA, Kind.MIRNA, Kind.GENE_COPY_NUMBER], per_type=30, normals_per_type=8)
    return folder


@pytest.fixture(scope="module")
def cohort_for(folder):
    with read_files(files_under([folder]), ReadOptions()) as intake:
        everyone = [
            s if s.is_tumour else replace(s, label=NORMAL_LABEL, tissue=s.label) for s in samples_of(intake)
        ]

        def cohort_for(name, **given):
            recipe = recipe_named(name)
            settings = recipe.Settings.parse(QUICK[name] | given)
            samples = [sample for sample in everyone if sample.is_tumour or name == "multitask"]
            wanted = settings.for_features(settings.model_dump())
            return settings, samples, recipe.features(samples, intake, no_progress, **wanted)

        yield cohort_for


@pytest.fixture(scope="module")
def bundles(cohort_for):
    return {name: train(name, name, *cohort_for(name)).bundle for name in QUICK}


def study_of(name, cohort_for, **given):
    method, (settings, samples, features) = recipe_named(name).METHOD, cohort_for(name, **given)
    whole = Part(samples, features, method.frame)
    aside = np.array([int(sample.sample_id[4:8]) % 5 == 0 for sample in samples])
    return Study(
        settings, method.fit_pipeline(whole.where(~aside), settings), whole.where(~aside), whole.where(aside)
    )


@pytest.mark.parametrize(
    ("name", "given"),
    [
        *(("gene-copy-number", own) for own in ({}, {"pca": False}, {"oversample": True})),
        *(
            ("gene-copy-number", {"classifier": name, "pca": False})
            for name in outline_of("gene-copy-number").COMPARATORS
        ),
        *(("multitask", own) for own in ({}, {"kind": "mirna"}, {"panel": "mrmr", "panel_genes": 20})),
        ("multitask", {"panel": "linear-svm", "panel_genes": 20, "classifier": "knn"}),
        *(("multitask", {"classifier": name}) for name in ("linear-svm", "forest", "tree")),
    ],
    ids=str,
)
def test_simulated_types_are_learnt_and_the_model_is_stored(name, given, cohort_for):
    bundle = train(name, name, *cohort_for(name, **given)).bundle
    assert bundle.manifest.scores["test"].overall["accuracy"] > 0.7
    assert (NORMAL_LABEL in bundle.classifier.classes) == (name == "multitask")


def test_gene_copy_numbers_markers_and_curve(cohort_for):
    study, method = study_of("gene-copy-number", cohort_for), gene_copy_number.METHOD
    assert set(method.markers(study).feature[:20]) <= set(feature_names(Kind.GENE_COPY_NUMBER, 300)[:60])
    assert method.analyses["elimination"](study).genes.tolist() == [300, 110, 40]
    curve = method.slow_analyses["accuracy_by_genes"](study).pivot(
        index="genes", columns="classifier", values="accuracy"
    )
    assert curve.shape == (3, 5)
    assert curve.loc[100, "linear-svm"] > 0.9


def test_multitasks_genes_penalties_and_panels(cohort_for):
    study, method = study_of("multitask", cohort_for, lambda1="5,0.01", penalty_folds=3), multitask.METHOD
    planted = set(feature_names(Kind.MRNA, 300)[:60])
    genes = method.analyses["differential_genes"](study)
    assert set(genes.against) == {"own normals"}
    assert genes.gene.isin(planted).mean() > 0.9
    assert set(method.markers(study).feature[:20]) <= planted
    assert method.analyses["penalties"](study).query("chosen").lambda1.tolist() == [0.01]
    for analysis in method.slow_analyses.values():
        curve = analysis(study).set_index("classifier")
        assert set(curve.index) == {"multitask", *outline_of("multitask").COMPARATORS}
        assert curve.mcc["multitask"] > 0.9


@pytest.mark.parametrize("name", QUICK)
def test_a_sample_that_lacks_genes_is_doubted_or_refused(name, bundles, folder, tmp_path):
    table = pd.read_csv(folder / FILES[name], sep="\t", index_col=0).iloc[:, :3].astype(float)
    table.iloc[::4, 1] = table.iloc[np.arange(300) % 4 > 0, 2] = np.nan
    table.to_csv(tmp_path / FILES[name], sep="\t")
    (whole, most, few), _ = classify_files(bundles[name], files_under([tmp_path]), ReadOptions())
    assert (whole["cancer_type"], whole["warnings"]) == ("SIM-BRAIN", [])
    assert most["status"] == "uncertain"
    assert "It lacks" in most["warnings"][0]
    assert few["status"] == "unclassifiable"


def test_an_empty_library_is_refused(bundles, folder, tmp_path):
    table = pd.read_csv(folder / FILES["multitask"], sep="\t", index_col=0).iloc[:, :2]
    table.iloc[5:, 1] = 0
    table.to_csv(tmp_path / FILES["multitask"], sep="\t")
    (_, empty), _ = classify_files(bundles["multitask"], files_under([tmp_path]), ReadOptions())
    assert "counted in every training sample" in empty["reason"]


@pytest.mark.parametrize(("name", "unit"), [("multitask", "tpm"), ("gene-copy-number", "copy_change")])
def test_another_unit_is_refused(name, unit, bundles, folder):
    calls, _ = classify_files(bundles[name], files_under([folder / FILES[name]]), ReadOptions(unit=unit))
    assert f"unit is {unit}" in calls[0]["reason"]


@pytest.mark.parametrize(
    "given", [{"lambda1": "0"}, {"lambda1": "0.1,x"}, {"lambda2": "nan"}, {"kind": "methylation"}]
)
def test_bad_settings_are_named(given):
    with pytest.raises(PrimarysiteError, match=f"Bad setting. {next(iter(given))}"):
        multitask.Settings.parse(given)


def test_a_cohorts_normals_reach_deseq2_with_their_tissue(platform, folder, name):
    run("ingest", folder, "--dataset", name)
    run("cohort", "create", name, "--dataset", name, "--normals")
    run("train", "multitask", "--cohort", name, "--name", name, "--set", "penalty_folds=2")
    genes = run("model", "analysis", name, "differential_genes")
    assert {row["against"] for row in genes} == {"own normals"}

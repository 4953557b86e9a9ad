import json
from pathlib import Path

import numpy as np
import pytest

from primarysite.formats.intake import read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.samples import samples_of
from primarysite.measurements import no_progress
from primarysite.models.bundle import Bundle
from primarysite.models.classify import classify_files
from primarysite.recipes import arm_counts, outline_of

RELEASED = Path(__file__).parent / "data/arm-counts-0.1.0"


@pytest.fixture(scope="module")
def cohort(simulated):
    with read_files(files_under([simulated]), ReadOptions()) as intake:
        samples = samples_of(intake)
        yield (
            samples,
            lambda resolution: arm_counts.features(samples, intake, no_progress, resolution=resolution),
        )


def trained_on(cohort, **given):
    """The model, its accuracy once stored, and its analyses."""
    settings = arm_counts.Settings(rounds=15, colsample_bytree=1, calibration_fraction=0, **given)
    samples, features = cohort[0], cohort[1](settings.resolution)
    train, test = (samples[:160], features[:160]), (samples[160:], features[160:])
    model = arm_counts.fit(*train, settings, no_progress)
    calls = arm_counts.load(model.files(), model.classes).calls(*test)
    assert calls == model.calls(*test)
    accuracy = np.mean(
        [call.cancer_type == sample.label for call, sample in zip(calls, test[0], strict=True)]
    )
    return model, accuracy, model.analyses(settings, *train, *test)


def test_a_bundle_of_the_first_release_gives_the_calls_that_it_gave():
    files = files_under([RELEASED / "mutations.maf", RELEASED / "segments.hg19.seg"])
    calls, _ = classify_files(Bundle.read(RELEASED / "simulated.bundle"), files, ReadOptions())
    for call, then in zip(calls, json.loads((RELEASED / "calls.json").read_text()), strict=True):
        assert call["probabilities"] == pytest.approx(then.pop("probabilities"))
        assert {key: call[key] for key in then} == then


def test_the_analyses_show_what_was_simulated(cohort):
    _, accuracy, tables = trained_on(cohort)
    assert accuracy > 0.8
    planted = {
        "7p",
        "7q",
        "10p",
        "10q",
        "13q",
        "20q",
        "18q",
        "17p",
        "5q",
        "3p",
        "14q",
        "6p",
        "1q",
        "9p",
        "6q",
    }
    assert len(set(tables["markers"].feature[:10].str.split("_").str[0]) & planted) >= 5
    profiles = tables["mean_profiles"].set_index(["cancer_type", "region"])
    assert profiles.loc[("all types", "1p"), "SNP"] == pytest.approx(
        cohort[1]("arm")["1p_SNP"].to_numpy()[:160].mean(), abs=1e-4
    )
    assert profiles.loc["SIM-KIDNEY", "deletion"].idxmax() in ("3p", "14q")
    sizes = tables["accuracy_by_class_size"]
    assert sizes.training_samples.tolist() == [40] * 4
    assert sizes.accuracy.mean() == pytest.approx(accuracy)


@pytest.mark.parametrize("groups", ["biological", "random"])
def test_each_phase_is_scored_alone(cohort, groups, monkeypatch):
    monkeypatch.setattr(arm_counts, "GROUP_OF", {"SIM-COLON": "carcinomas", "SIM-KIDNEY": "carcinomas"})
    _, accuracy, tables = trained_on(cohort, groups=groups)
    phases = tables["phases"].set_index("task")
    assert (phases.classes["type, within carcinomas"] == "SIM-COLON, SIM-KIDNEY") == (groups == "biological")
    assert phases.samples.tolist() == [80, 40, 40, 80, 80]
    assert phases.accuracy["group, then type"] <= phases.accuracy["type, with the group known"]
    assert phases.accuracy["group, then type"] == pytest.approx(accuracy, abs=0.05)
    assert accuracy > 0.75


def test_cytobands(cohort):
    model, accuracy, tables = trained_on(cohort, resolution="cytoband")
    assert len(model.columns) == 317 * 8
    assert "1p36" in set(tables["mean_profiles"].region)
    assert accuracy > 0.75


@pytest.mark.parametrize("classifier", outline_of("arm-counts").COMPARATORS)
def test_comparators(cohort, classifier):
    assert trained_on(cohort, classifier=classifier, groups="biological")[1] > 0.5

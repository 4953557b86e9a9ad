"""The recipe on small simulated cohorts, which show behaviour and say nothing of accuracy."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from primarysite import simulate
from primarysite.errors import InputError, PrimarysiteError
from primarysite.formats.intake import read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.samples import samples_of
from primarysite.genome.panels import packaged_panels
from primarysite.measurements import Kind, no_progress
from primarysite.models.bundle import Bundle
from primarysite.models.classify import calls_for
from primarysite.models.train import train
from primarysite.recipes import ensemble

QUICK = ensemble.Settings(members=3, units=32, epochs=25, test_fraction=0)
DNA = (Kind.MUTATIONS, Kind.SEGMENTS)


def write_expression(folder, seed):
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t")
    means = dict(zip(simulate.TYPES, np.random.default_rng(0).normal(5, 1, (4, 80)), strict=True))
    rng = np.random.default_rng(seed)
    counts = {
        row.sample_id: rng.poisson(np.exp(rng.normal(means[row.cancer_type], 0.5)))
        for row in sheet.itertuples()
    }
    names = pd.Index([f"hsa-mir-{number}" for number in range(100, 180)], name="mirna")
    pd.DataFrame(counts, names).to_csv(folder / "mirna.counts.tsv", sep="\t")


def opened(folder, per_type, seed):
    simulate.write_cohort(folder, per_type, seed)
    write_expression(folder, seed)
    with read_files(files_under([folder]), ReadOptions()) as intake:
        intake.require_valid()
        yield samples_of(intake), intake


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    yield from opened(tmp_path_factory.mktemp("cohort"), 50, seed=1)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    yield from opened(tmp_path_factory.mktemp("fresh"), 15, seed=2)


@pytest.fixture(scope="module")
def model(cohort):
    return fitted(*cohort)


def fitted(samples, source, settings=QUICK):
    bundle = train("m", "ensemble", settings, samples, ensemble.features(samples, source, no_progress)).bundle
    return Bundle.from_bytes(bundle.to_bytes(), "m")


def called(model, samples, source, prior=None):
    return calls_for(model, samples, ensemble.features(samples, source, no_progress), prior)


def accuracy(model, samples, source):
    return np.mean(
        [c.cancer_type == s.label for s, c in zip(samples, called(model, samples, source), strict=True)]
    )


def only(sample, *kinds):
    return replace(sample, assays={kind: sample.assays[kind] for kind in kinds})


def on_panel(sample):
    assay = replace(
        sample.assays[Kind.MUTATIONS], panel="IMPACT341", panel_genes=packaged_panels()["IMPACT341"]
    )
    return replace(sample, assays={**sample.assays, Kind.MUTATIONS: assay})


@pytest.mark.parametrize(
    ("kinds", "least"),
    [(DNA, 0.85), (DNA[:1], 0.6), (DNA[1:], 0.75), ((Kind.MIRNA,), 0.95), ((*DNA, Kind.MIRNA), 0.95)],
)
def test_it_classifies_from_any_mix_and_says_which(model, fresh, kinds, least):
    samples = [only(sample, *kinds) for sample in fresh[0]]
    assert accuracy(model, samples, fresh[1]) >= least
    [call] = called(model, samples[:1], fresh[1])
    assert list(call.inputs) == list(call.votes) == list(kinds)
    assert {evidence.kind for evidence in call.evidence} <= {*kinds, "sex"}
    assert sum(call.probabilities.values()) == pytest.approx(1)


def test_a_call_does_not_depend_on_the_other_samples(model, fresh):
    samples, source = fresh
    mixed = [samples[0], only(samples[1], Kind.MIRNA), on_panel(samples[2]), only(samples[3], Kind.SEGMENTS)]
    assert called(model, mixed, source) == [called(model, [sample], source)[0] for sample in mixed]


def test_the_same_seed_gives_the_same_bundle(cohort):
    settings = QUICK.model_copy(update={"epochs": 2})
    first, second, other = (
        fitted(*cohort, settings.model_copy(update={"seed": seed})).files for seed in (0, 0, 1)
    )
    assert first == second != other


def test_a_kind_without_examples_of_a_type_is_no_evidence_against_it(cohort, fresh):
    def lacking(sample):
        kinds = {"SIM-SKIN": DNA, "SIM-BRAIN": (Kind.MUTATIONS, Kind.MIRNA)}.get(sample.label)
        return only(sample, *kinds) if kinds else sample

    model = fitted(list(map(lacking, cohort[0])), cohort[1])
    for name in ("SIM-SKIN", "SIM-BRAIN"):
        own = [sample for sample in fresh[0] if sample.label == name]
        assert (
            accuracy(model, own, fresh[1]) >= accuracy(model, list(map(lacking, own)), fresh[1]) - 0.14 > 0.6
        )


def test_nothing_is_learnt_from_which_kinds_are_missing(cohort, fresh):
    # The labels are meaningless, and nine in ten of the first lack segments.
    samples = [
        replace(only(sample, *DNA[: 1 if number % 8 < 4 and number % 10 else 2]), label="AB"[number % 8 >= 4])
        for number, sample in enumerate(cohort[0])
    ]
    calls = called(
        fitted(samples, cohort[1]), [only(sample, Kind.MUTATIONS) for sample in fresh[0]], fresh[1]
    )
    assert np.mean([call.probabilities["A"] for call in calls]) == pytest.approx(0.5, abs=0.15)


def test_kinds_of_dna_that_training_never_saw_together_are_joined(cohort, fresh):
    apart = [only(sample, DNA[number // 4 % 2]) for number, sample in enumerate(cohort[0])]
    model, whole = fitted(apart, cohort[1]), [only(sample, *DNA) for sample in fresh[0]]
    assert accuracy(model, whole, fresh[1]) >= 0.75
    [call] = called(model, whole[:1], fresh[1])
    assert list(call.inputs) == list(DNA)
    assert {evidence.kind for evidence in call.evidence} >= set(DNA)


def test_a_cohort_of_panels_reads_an_exome_as_a_panel(cohort, fresh):
    model = fitted([on_panel(only(sample, *DNA)) for sample in cohort[0]], cohort[1])
    exomes = [only(sample, *DNA) for sample in fresh[0]]
    assert accuracy(model, exomes, fresh[1]) >= 0.85
    [call] = called(model, [only(fresh[0][0], Kind.MIRNA)], fresh[1])
    assert call.status == "unclassifiable"
    assert "segments" in call.reason


def test_expression_alone_learns_normal_tissue_and_warns_of_the_biopsy_site(cohort, fresh):
    def renamed(sample):
        label = {"SIM-BRAIN": "NORMAL", "SIM-COLON": "LIHC"}.get(sample.label, sample.label)
        return replace(only(sample, Kind.MIRNA), label=label, biopsy_site="Liver, segment IV")

    model = fitted(list(map(renamed, cohort[0])), cohort[1])
    normal, liver = called(model, list(map(renamed, fresh[0][:2])), fresh[1])
    assert (normal.cancer_type, liver.cancer_type) == ("NORMAL", "LIHC")
    assert ["biopsy site" in " ".join(call.warnings) for call in (normal, liver)] == [False, True]


def test_a_prior_rules_types_out_and_says_when_it_overrules_the_data(model, fresh):
    [call] = called(model, fresh[0][:1], fresh[1], {"SIM-BRAIN": 0})
    assert (call.probabilities["SIM-BRAIN"], call.status) == (0, "uncertain")
    assert "SIM-BRAIN" in call.warnings[0]


def test_a_handful_of_samples_trains_but_is_never_confident(cohort, fresh):
    assert {call.status for call in called(fitted(cohort[0][:5], cohort[1]), *fresh)} == {"uncertain"}


def test_types_that_share_no_kind_cannot_be_told_apart(cohort):
    with pytest.raises(PrimarysiteError, match="No kind of data"):
        fitted([only(cohort[0][0], Kind.MIRNA), only(cohort[0][1], *DNA)], cohort[1])


def test_a_matrix_of_one_feature_gives_a_call(cohort):
    samples = [only(sample, Kind.MIRNA) for sample in cohort[0][:20]]
    source = SimpleNamespace(features=lambda _: ["hsa-mir-100"], matrix=cohort[1].matrix)
    assert {call.status for call in called(fitted(samples, source), samples, source)} == {"uncertain"}


def test_a_damaged_bundle_is_refused(model):
    name = next(name for name in model.files if name.endswith(".npy"))
    with pytest.raises(InputError, match="damaged"):
        Bundle.from_bytes(Bundle(model.manifest, model.files | {name: b"\x80\x04."}).to_bytes(), "m")

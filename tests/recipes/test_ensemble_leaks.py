"""What a member's held-out answers teach the jury must hold for new patients. The data are simulated."""

from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from primarysite.features.calls import CALL
from primarysite.features.copy_number import CopyNumber
from primarysite.features.landscape import sound_genes
from primarysite.features.vocabulary import Vocabulary
from primarysite.measurements import Assay, Kind, Sample, no_progress
from primarysite.recipes import ensemble
from primarysite.recipes.ensemble_parts import dna_training, selection
from primarysite.recipes.ensemble_parts.plan import Plan

PROBES, TRAINED = 5000, 120


@pytest.fixture
def calls_on_betas(monkeypatch):
    monkeypatch.setattr(selection, "MOST_FEATURES", 300)

    def calls(signal):
        codes = np.arange(2 * TRAINED) % 3
        levels = np.random.default_rng(0).normal(0, 0.7, (len(codes), PROBES))
        levels[:, :45] += signal * (codes[:, None] == np.arange(45) % 3)
        betas = (1 / (1 + np.exp(-levels))).astype(np.float32)
        source = SimpleNamespace(
            features=lambda _: [f"cg{n:08}" for n in range(PROBES)],
            matrix=lambda assays, _: betas[[assay.id for assay in assays]],
        )
        assays = [Assay(f"s{n}", Kind.METHYLATION, "", PROBES, unit="beta", id=n) for n in range(len(codes))]
        samples = [Sample(a.sample_id, a.sample_id, {a.kind: a}, label="ABC"[codes[a.id]]) for a in assays]
        features, settings = (
            ensemble.features(samples, source, no_progress),
            ensemble.Settings(units=16, epochs=15),
        )
        model = ensemble.fit(samples[:TRAINED], features.slice(0, TRAINED), settings, no_progress)
        return list(
            zip(samples[TRAINED:], model.calls(samples[TRAINED:], features.slice(TRAINED)), strict=True)
        )

    return calls


def test_probes_chosen_from_noise_give_no_certainty(calls_on_betas):
    pairs = calls_on_betas(0)
    record = pairs[0][1].track_record.called
    assert record.get(pairs[0][1].cancer_type, 0) < 0.6 * sum(record.values())
    assert np.mean([sample.label in call.prediction_set for sample, call in pairs]) > 0.8


def test_new_tumours_are_not_unusual_for_lacking_the_noise_of_the_training_set(calls_on_betas):
    pairs = calls_on_betas(2)
    assert np.mean([(c.cancer_type, c.status) == (s.label, "confident") for s, c in pairs]) > 0.8


def test_a_small_cohorts_genes_do_not_depend_on_its_labels():
    rng, genes = np.random.default_rng(0), sound_genes()[:500]
    calls = [[{"gene": gene, "effect": 1} for gene in rng.choice(genes, 30)] for _ in range(90)]
    profiles = CopyNumber.unmeasured(len(calls))
    profiles.bins[:], profiles.genes[:] = 0, rng.normal(0, 0.1, profiles.genes.shape)
    first, second = (
        Vocabulary.learn(pa.array(calls, pa.list_(CALL)), profiles, rng.integers(3, size=len(calls)), [])
        for _ in "12"
    )
    assert first == second
    assert first.genes and first.focal_genes


def test_a_large_cohorts_genes_are_chosen_by_the_patients_who_do_not_calibrate(monkeypatch):
    class Chosen(Exception):
        pass

    def stop(lists, profiles, labels, panels):
        raise Chosen(learn(lists, profiles, labels, panels))

    learn, rng, genes = Vocabulary.learn, np.random.default_rng(0), sound_genes()[:200]
    monkeypatch.setattr(Vocabulary, "learn", stop)
    plan = Plan.of([Sample(str(n), str(n), label="AB"[n % 2]) for n in range(2000)], members=5, seed=0)
    # One gene tells the types apart among those who calibrate, and another among the rest.
    markers = np.where(plan.folds < plan.members, genes[0], genes[1])
    calls = [
        [{"gene": gene, "effect": 1} for gene in [*rng.choice(genes[2:], 10), *[marker] * label]]
        for marker, label in zip(markers, plan.labels, strict=True)
    ]
    monkeypatch.setattr(dna_training, "profiles_of", lambda _: CopyNumber.unmeasured(len(calls)))
    with pytest.raises(Chosen) as chosen:
        dna_training.fit_dna([], pa.table({"calls": pa.array(calls, pa.list_(CALL))}), plan, None, rng, None)
    assert chosen.value.args[0].genes[0] == genes[1]
    assert genes[0] not in chosen.value.args[0].genes[:20]

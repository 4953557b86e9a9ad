from typing import Literal
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from primarysite.learning.comparators import COMPARATORS, Comparator
from primarysite.learning.sharing import sharing_steps
from primarysite.measurements import Kind, Sample, no_progress
from primarysite.recipes.paper import Method, PaperSettings, classifier_or


class Settings(PaperSettings):
    classifier: Literal["logistic"] | Comparator = "logistic"


def estimator(settings):
    return make_pipeline(
        SelectKBest(k=10),
        StandardScaler(),
        RandomOverSampler(random_state=0),
        classifier_or(LogisticRegression(), settings),
    )


METHOD = Method(estimator, [Kind.MRNA])


def simulated(size, seed, signal=2.5, width=30, types="ABC"):
    rng = np.random.default_rng(seed)
    codes = np.arange(size) % len(types)
    values = rng.normal(size=(size, width)) + signal * (codes[:, None] == np.arange(width))
    samples = [Sample(f"s{n}", f"p{n}", label=types[code]) for n, code in enumerate(codes)]
    return samples, pa.table({f"g{n}": column for n, column in enumerate(values.T)})


@pytest.mark.parametrize(
    ("classifier", "types"),
    [*((name, "ABC") for name in ["logistic", *COMPARATORS]), ("linear-svm", "AB"), ("lda", "AB")],
)
def test_every_classifier_is_calibrated_and_the_same_once_stored(classifier, types):
    model = METHOD.fit(*simulated(600, 0, types=types), Settings(classifier=classifier), no_progress)
    samples, features = simulated(300, 1, types=types)
    calls = METHOD.load(model.files(), model.classes).calls(samples, features.select(model.columns))
    assert calls == model.calls(samples, features)
    accuracy = np.mean(
        [call.cancer_type == sample.label for call, sample in zip(calls, samples, strict=True)]
    )
    assert accuracy > 0.8
    assert np.mean([max(call.probabilities.values()) for call in calls]) == pytest.approx(accuracy, abs=0.1)
    assert model.holds_sample_values == (classifier in ("knn", "linear-svm", "rbf-svm"))


def test_features_selected_from_noise_give_no_confidence():
    model = METHOD.fit(*simulated(200, 0, signal=0, width=1500), Settings(), no_progress)
    calls = model.calls(*simulated(100, 1, signal=0, width=1500))
    assert {call.status for call in calls} == {"uncertain"}
    assert np.mean([max(call.probabilities.values()) for call in calls]) < 0.45


def test_comparators_share_the_selection_and_give_the_same_calls():
    data, variants = simulated(120, 0), [Settings(classifier=name) for name in ("logistic", "knn", "tree")]
    alone = [METHOD.fit(*data, settings, no_progress).calls(*data) for settings in variants]
    with (
        mock.patch.object(SelectKBest, "fit", autospec=True, side_effect=SelectKBest.fit) as fit,
        sharing_steps(),
    ):
        assert [METHOD.fit(*data, settings, no_progress).calls(*data) for settings in variants] == alone
    assert [len(call.args[1]) for call in fit.call_args_list] == [120, 90]


@pytest.mark.parametrize("classifier", ["forest", "mlp", "rbf-svm"])
def test_the_same_model_gives_the_same_bytes(classifier):
    first, second = (
        METHOD.fit(*simulated(45, 0), Settings(classifier=classifier), no_progress) for _ in "12"
    )
    assert first.files() == second.files()

"""Every score with its bootstrap interval, beside a loop over scikit-learn's metrics. The calls are simulated."""

import time

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from primarysite.learning.bootstrap import RESAMPLES, Resamples
from primarysite.learning.calibration import softmax
from primarysite.learning.metrics import scores

SAMPLES, TYPES = 8000, 32
LOOPED = 10  # The loop's time is scaled up from these resamples.


def with_scikit_learn(truth: NDArray[np.intp], probabilities: NDArray[np.float64]) -> dict[str, float]:
    called = probabilities.argmax(axis=1)
    return {
        "accuracy": metrics.accuracy_score(truth, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
        "f1": metrics.f1_score(truth, called, average="macro"),
        "mcc": metrics.matthews_corrcoef(truth, called),
        "log_loss": metrics.log_loss(truth, probabilities),
        "top_3_accuracy": metrics.top_k_accuracy_score(truth, probabilities, k=3),
        "auc": metrics.roc_auc_score(truth, probabilities, multi_class="ovr"),
        "average_precision": metrics.average_precision_score(truth, probabilities),
    }


def main() -> None:
    rng, patients = np.random.default_rng(0), np.arange(SAMPLES)
    truth = patients % TYPES
    probabilities = softmax(rng.normal(size=(SAMPLES, TYPES)) + 3 * np.eye(TYPES)[truth])
    began = time.process_time()
    found = scores(truth, probabilities, list(map(str, range(TYPES))), patients)["overall"]
    ours = time.process_time() - began
    gap = max(abs(found[name] - value) for name, value in with_scikit_learn(truth, probabilities).items())

    draws = Resamples.bootstrap(patients, LOOPED).weights[:, 1:].astype(int)
    began = time.process_time()
    for rows in (np.repeat(patients, times) for times in draws.T):
        with_scikit_learn(truth[rows], probabilities[rows])
    theirs = (time.process_time() - began) * RESAMPLES / LOOPED
    print(
        f"primarysite {ours:.2f} s, scikit-learn {theirs:.0f} s: {theirs / ours:.0f} times. Largest gap {gap:.0e}."
    )


if __name__ == "__main__":
    main()

"""The classifiers that the papers set against their own. None scales its input: that is a recipe's choice."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from primarysite.learning.calibration import Probabilities, softmax
from primarysite.learning.choices import Comparator as Comparator

COMPARATORS: dict[str, Callable[[int], BaseEstimator]] = {
    "knn": lambda seed: KNeighborsClassifier(5, algorithm="brute"),
    "naive-bayes": lambda seed: GaussianNB(),
    "linear-svm": lambda seed: SVC(kernel="linear", max_iter=200_000, random_state=seed),
    "rbf-svm": lambda seed: SVC(random_state=seed),
    "adaboost": lambda seed: AdaBoostClassifier(random_state=seed),
    "forest": lambda seed: RandomForestClassifier(200, random_state=seed),
    "tree": lambda seed: DecisionTreeClassifier(random_state=seed),
    "mlp": lambda seed: MLPClassifier(random_state=seed),
    "lasso": lambda seed: OneVsRestClassifier(
        LogisticRegression(l1_ratio=1, solver="liblinear", random_state=seed)
    ),
    "lda": lambda seed: OneVsRestClassifier(LinearDiscriminantAnalysis()),
}
"""Each takes the seed."""


def probabilities_of(classifier: BaseEstimator, values: ArrayLike) -> Probabilities:
    """Uncalibrated. An SVM has only margins."""
    if hasattr(classifier, "predict_proba"):
        return np.asarray(classifier.predict_proba(values), dtype=np.float64)
    margins = classifier.decision_function(values)
    return softmax(margins if margins.ndim == 2 else np.column_stack([-margins, margins]))

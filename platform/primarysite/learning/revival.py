"""scikit-learn's estimators from their stored state, which an earlier release of it may have written.

It promises nothing of its private modules and attributes. So a class is found by its public name and made by
its constructor, which gives new parameters their defaults. One whose fit only remembers is fitted again.
"""

from collections.abc import Callable
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np

State = dict[str, Any]

_CLASSES = {
    "decomposition": "PCA",
    "discriminant_analysis": "LinearDiscriminantAnalysis",
    "dummy": "DummyClassifier",
    "ensemble": "AdaBoostClassifier ExtraTreesClassifier RandomForestClassifier",
    "feature_selection": "VarianceThreshold",
    "impute": "KNNImputer SimpleImputer",
    "linear_model": "LogisticRegression RidgeClassifier",
    "multiclass": "OneVsRestClassifier",
    "naive_bayes": "GaussianNB",
    "neighbors": "KNeighborsClassifier",
    "neural_network": "AdamOptimizer MLPClassifier",
    "pipeline": "Pipeline",
    "preprocessing": "LabelBinarizer LabelEncoder MinMaxScaler StandardScaler",
    "svm": "LinearSVC SVC",
    "tree": "DecisionTreeClassifier ExtraTreeClassifier",
}
PACKAGES = {name: f"sklearn.{package}" for package, names in _CLASSES.items() for name in names.split()}
HOLD_SAMPLES = ("KNeighborsClassifier", "KNNImputer", "SVC")

_EXAMPLES: dict[str, Callable[[State], tuple[Any, ...]]] = {
    "DummyClassifier": lambda state: (np.zeros((len(state["classes_"]), 1)), state["classes_"]),
    "KNNImputer": lambda state: (state["_fit_X"],),
    "KNeighborsClassifier": lambda state: (state["_fit_X"], state["classes_"][state["_y"]]),
    "SimpleImputer": lambda state: (np.ones_like(state["statistics_"])[None],),
}
_METRICS = ("minkowski", "euclidean", "manhattan", "cosine")
_NOT_FROM_EXAMPLES = ("class_prior_", "feature_names_in_", "statistics_")


def estimator(name: str, state: State) -> Any:
    if name == "AdamOptimizer":  # It serves only to go on training.
        return None
    kind = getattr(import_module(PACKAGES[name]), name)
    model = kind(**{key: state[key] for key in signature(kind).parameters if key in state})
    if name == "KNeighborsClassifier" and (model.metric_params or model.metric not in _METRICS):
        raise ValueError("its neighbours have a metric of their own")
    if name in _EXAMPLES and any(key.endswith("_") for key in state):
        model.fit(*_EXAMPLES[name](state))
        state = {key: state[key] for key in _NOT_FROM_EXAMPLES if key in state}
    vars(model).update(state)
    return model


def tree(arguments: tuple[Any, ...], state: State) -> Any:
    """Nodes are copied field by field, since their layout changes between releases."""
    from sklearn.tree._tree import NODE_DTYPE, Tree

    nodes = np.zeros(len(state["nodes"]), NODE_DTYPE)
    for field in state["nodes"].dtype.names:
        nodes[field] = state["nodes"][field]
    (rebuilt := Tree(*arguments)).__setstate__(state | {"nodes": nodes})
    return rebuilt


def check_indices(part: Any) -> None:
    """Compiled code follows these without checking them."""
    if hasattr(part, "tree_"):
        _check_tree(part.tree_, part.n_features_in_)
    if hasattr(part, "support_vectors_"):
        _check_support_vectors(part)


def _check_tree(tree: Any, features: int) -> None:
    state = tree.__getstate__()
    if not 0 < tree.node_count == tree.capacity == len(state["nodes"]):
        raise ValueError("a tree miscounts its nodes")
    node = np.flatnonzero(tree.children_left != -1)
    children = np.stack([tree.children_left[node], tree.children_right[node]])
    # A child that follows its parent also rules out cycles.
    if not ((children > node) & (children < tree.node_count)).all():
        raise ValueError("a tree points outside its nodes")
    if not ((tree.feature[node] >= 0) & (tree.feature[node] < features)).all():
        raise ValueError("a tree reads a feature that there is not")


def _check_support_vectors(svm: Any) -> None:
    vectors, classes = len(svm.support_), len(svm._n_support)
    if not (
        svm.kernel in ("linear", "rbf")
        and not (svm._sparse or hasattr(svm, "predict_proba") or svm._impl != type(svm)._impl)
        and svm.support_vectors_.shape == (vectors, svm.n_features_in_)
        and svm._dual_coef_.shape == (classes - 1, vectors)
        and svm._intercept_.shape == (classes * (classes - 1) // 2,)
        and svm._n_support.min() >= 0
        and svm._n_support.sum(dtype=np.int64) == vectors
    ):
        raise ValueError("its support vectors and their weights disagree")

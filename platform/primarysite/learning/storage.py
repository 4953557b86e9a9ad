"""Fitted estimators as bytes, through skops. A stranger's bytes can name only the classes listed here."""

import hashlib
import io
import json
import pkgutil
import sys
import zipfile
from collections.abc import Collection, Iterator
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from primarysite import learning

LARGEST = 2 * 2**30

_LOADERS = {
    *("DictNode", "ListNode", "TupleNode", "SetNode", "JsonNode", "TypeNode", "BytesNode", "BytearrayNode"),
    *("NdArrayNode", "DTypeNode", "RandomStateNode", "ObjectNode", "TreeNode", "SparseMatrixNode"),
}
_PLAIN = {
    "builtins": {"dict", "list", "tuple", "set", "str", "int", "float", "bool", "bytes", "bytearray"},
    "numpy": {"ndarray", "dtype", "str_", "bool", "int32", "int64", "float32", "float64", "RandomState"},
    "scipy": {"csr_array", "csr_matrix"},
}
_SCIKIT_LEARN = {
    *(
        "Pipeline",
        "PCA",
        "StandardScaler",
        "MinMaxScaler",
        "SimpleImputer",
        "KNNImputer",
        "VarianceThreshold",
    ),
    *("KNeighborsClassifier", "GaussianNB", "SVC", "LinearSVC", "LogisticRegression", "RidgeClassifier"),
    *("AdaBoostClassifier", "RandomForestClassifier", "ExtraTreesClassifier", "DummyClassifier"),
    *("DecisionTreeClassifier", "ExtraTreeClassifier", "Tree", "MLPClassifier", "AdamOptimizer"),
    *("LinearDiscriminantAnalysis", "OneVsRestClassifier", "LabelBinarizer", "LabelEncoder"),
}
_HOLD_SAMPLES = ("KNeighborsClassifier", "KNNImputer", "SVC")
_SCHEMA = "schema.json"


def to_bytes(model: object, also: Collection[type] = ()) -> bytes:
    """Refuses now what could not be loaded later."""
    import skops.io  # Slow to import.

    data = _reproducible(skops.io.dumps(model))
    _listed_types(data, also)
    return data


def from_bytes(data: bytes, also: Collection[type] = ()) -> Any:
    """`also` are classes that the calling code trusts besides those listed."""
    import skops.io

    model = skops.io.loads(data, trusted=_listed_types(data, also))
    for part in parts_of(model):
        if isinstance(part, type) and not issubclass(part, np.generic):  # It could stand in for a method.
            raise ValueError(f"it holds the class {part.__name__}, which a model may not")
        _check_native_arrays(part)
    return model


def holds_sample_values(model: object) -> bool:
    return any(
        type(part).__name__ in _HOLD_SAMPLES or getattr(part, "holds_sample_values", False)
        for part in parts_of(model)
    )


def parts_of(model: object) -> Iterator[Any]:
    """The object and all that it holds, each once."""
    waiting, seen = [model], set()
    while waiting:
        if isinstance(part := waiting.pop(), str | int | float) or id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, list | tuple | set):
            waiting += part
        elif isinstance(part, np.ndarray):
            waiting += part.ravel().tolist() if part.dtype == object else []
        elif not isinstance(part, type):
            waiting += (part if isinstance(part, dict) else getattr(part, "__dict__", {})).values()


def _reproducible(data: bytes) -> bytes:
    """The same model must give the same bytes, and skops writes the time and each object's address."""
    members: dict[str, bytes] = {}

    def renamed(node: dict[str, Any]) -> dict[str, Any]:
        if "__loader__" in node:
            node.pop("__id__", None)
            if "file" in node:
                content = _without_padding(archive.read(node["file"]))
                node["file"] = hashlib.sha256(content).hexdigest()[:32]
                members[node["file"]] = content
        return node

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members[_SCHEMA] = json.dumps(json.loads(archive.read(_SCHEMA), object_hook=renamed)).encode()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def _without_padding(content: bytes) -> bytes:
    """Between a tree's nodes lies whatever was in memory."""
    if not content.startswith(b"\x93NUMPY") or b"'left_child'" not in content[:128]:
        return content
    nodes = np.load(io.BytesIO(content))
    clean = np.zeros(nodes.shape, nodes.dtype)
    for name in nodes.dtype.names:
        clean[name] = nodes[name]
    return content[: -clean.nbytes] + clean.tobytes()


def _listed_types(data: bytes, also: Collection[type]) -> list[str]:
    """The types in the data. skops alone would trust every estimator and many functions."""
    found: set[tuple[str, str]] = set()

    def note(node: dict[str, Any]) -> None:
        if "__loader__" in node:
            if node["__loader__"] not in _LOADERS:
                raise ValueError(f"it holds {node.get('__class__')}, which a model may not")
            found.add((str(node["__module__"]), str(node["__class__"])))

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST:
            raise ValueError("its estimator unpacks to more than any does")
        json.loads(archive.read(_SCHEMA), object_hook=note)
    for module, name in found - {(own.__module__, own.__name__) for own in also}:
        if not _is_listed(module, name):
            raise ValueError(f"it holds {module}.{name}, which a model may not")
    return [f"{module}.{name}" for module, name in found]


def _is_listed(module: str, name: str) -> bool:
    """Importing a module runs it, so it must be one of this package's, or loaded already."""
    if module in {f"{learning.__name__}.{own.name}" for own in pkgutil.iter_modules(learning.__path__)}:
        own = getattr(import_module(module), name, None)
        return isinstance(own, type) and issubclass(own, BaseEstimator) and own.__module__ == module
    package = module.partition(".")[0]
    return module in sys.modules and name in (
        _SCIKIT_LEARN if package == "sklearn" else _PLAIN.get(package, ())
    )


def _check_native_arrays(part: Any) -> None:
    """Compiled code indexes these arrays without checking them."""
    if isinstance(part, SVC) and hasattr(part, "support_vectors_"):
        _check_support_vectors(part)
    elif isinstance(part, KNeighborsClassifier) and hasattr(part, "_fit_X"):
        _check_neighbours(part)
    elif hasattr(part, "tree_"):
        _check_tree(part.tree_, part.n_features_in_)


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


def _check_neighbours(knn: Any) -> None:
    if not (
        knn._fit_method == "brute"
        and knn.effective_metric_ in ("euclidean", "manhattan", "cosine")
        and not (knn.effective_metric_params_ or knn.metric_params)
        and knn._fit_X.shape == (knn.n_samples_fit_, knn.n_features_in_)
        and knn._y.shape == (knn.n_samples_fit_,)
        and 0 <= knn._y.min() <= knn._y.max() < len(knn.classes_)
    ):
        raise ValueError("its neighbours, their labels and their metric disagree")


def _check_support_vectors(svm: Any) -> None:
    vectors, classes = len(svm.support_), len(svm._n_support)
    if not (
        svm.kernel in ("linear", "rbf")
        and not (svm._sparse or hasattr(svm, "predict_proba") or svm._impl != SVC._impl)
        and svm.support_vectors_.shape == (vectors, svm.n_features_in_)
        and svm._dual_coef_.shape == (classes - 1, vectors)
        and svm._intercept_.shape == (classes * (classes - 1) // 2,)
        and svm._n_support.min() >= 0
        and svm._n_support.sum(dtype=np.int64) == vectors
    ):
        raise ValueError("its support vectors and their weights disagree")

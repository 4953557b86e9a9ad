import io
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import sklearn
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from primarysite.learning import storage
from primarysite.learning.splits import Split

X, Y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 3


@pytest.mark.parametrize(
    "unlisted",
    [FunctionTransformer(), np.exp, Split(0), KNeighborsClassifier(algorithm="kd_tree").fit(X, Y)],
    ids=lambda own: type(own).__name__,
)
def test_what_is_not_listed_is_neither_stored_nor_loaded(unlisted):
    with pytest.raises(ValueError, match="which a model may not"):
        storage.to_bytes([unlisted])
    with pytest.raises(ValueError, match="which a model may not"):
        storage.from_bytes(skops.io.dumps([unlisted]))


LEAVES = st.sampled_from(
    [
        None,
        True,
        3,
        0.5,
        "a",
        b"b",
        np.float32(2),
        np.int64(1),
        np.str_("c"),
        np.dtype("f4"),
        np.float64,
        {1, 2},
        X[:2],
        np.array(["a", "bc"]),
        np.array(["a", None]),
        np.array([["a"], [None]]),
    ]
)


def containers(inner):
    keys = st.sampled_from(["__loader__", "content", 7, 0.5, np.int64(3)])
    return st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(keys, inner, max_size=3)


@given(st.recursive(LEAVES, containers, max_leaves=8))
def test_it_reads_what_skops_reads(value):
    data = storage.to_bytes([value])
    theirs = skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))
    assert repr(storage.from_bytes(data)) == repr(theirs) == repr([value])


@pytest.mark.parametrize(
    ("model", "lacks", "method"),
    [
        (SimpleImputer(), ["_fill_dtype", "_fit_dtype", "keep_empty_features"], "transform"),
        (KNNImputer(), ["_valid_mask", "_mask_fit_X"], "transform"),
        (DummyClassifier(), ["_strategy", "sparse_output_"], "predict_proba"),
        (KNeighborsClassifier(algorithm="brute"), ["_fit_method", "outputs_2d_"], "predict_proba"),
        (DecisionTreeClassifier(), ["monotonic_cst"], "predict_proba"),
    ],
    ids=lambda own: type(own).__name__,
)
def test_what_another_scikit_learn_wrote_gives_the_same_answers(model, lacks, method):
    given = np.where(X > 1, np.nan, X) if method == "transform" else X
    expected = getattr(model.fit(given, Y), method)(given)
    for name in lacks:
        delattr(model, name)
    with (
        zipfile.ZipFile(io.BytesIO(skops.io.dumps(model))) as old,
        zipfile.ZipFile(data := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            moved = old.read(name).replace(type(model).__module__.encode(), b"sklearn._moved")
            new.writestr(name, moved.replace(sklearn.__version__.encode(), b"0.1"))
    assert np.array_equal(getattr(storage.from_bytes(data.getvalue()), method)(given), expected)


def test_reading_does_not_import_skops():
    script = "import sys; from primarysite.learning import storage; storage.from_bytes(sys.stdin.buffer.read()); print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script], input=storage.to_bytes(SVC().fit(X, Y))
    ).split()
    assert b"sklearn.svm" in loaded and b"skops" not in loaded


def test_a_recipe_can_list_more():
    also = [FunctionTransformer]
    assert isinstance(
        storage.from_bytes(storage.to_bytes(FunctionTransformer(), also), also), FunctionTransformer
    )


@pytest.mark.parametrize(
    ("array", "value"),
    [("children_left", 10**6), ("children_right", -5), ("children_left", 0), ("feature", 3)],
)
def test_a_tree_that_points_outside_itself_is_refused(array, value):
    model = DecisionTreeClassifier().fit(X, Y)
    getattr(model.tree_, array)[0] = value
    with pytest.raises(ValueError, match="a tree"):
        storage.from_bytes(skops.io.dumps({"nested": [model]}))


@pytest.mark.parametrize("array", ["support_vectors_", "_dual_coef_", "_intercept_", "_n_support"])
def test_support_vectors_of_the_wrong_shape_are_refused(array):
    model = SVC().fit(X, Y)
    setattr(model, array, getattr(model, array)[:-1])
    with pytest.raises(ValueError, match="support vectors"):
        storage.from_bytes(skops.io.dumps(model))


def test_neighbours_of_a_type_that_there_is_not_are_refused():
    model = KNeighborsClassifier(algorithm="brute").fit(X, Y)
    model._y[0] = 3
    with pytest.raises(IndexError):
        storage.from_bytes(skops.io.dumps(model))


def test_a_metric_with_arrays_of_its_own_is_refused():
    model = KNeighborsClassifier(algorithm="brute", metric="seuclidean", metric_params={"V": np.ones(3)})
    with pytest.raises(ValueError, match="metric"):
        storage.from_bytes(skops.io.dumps(model.fit(X, Y)))


def test_a_class_cannot_stand_in_for_a_method():
    model = DecisionTreeClassifier()
    model.predict = SVC
    with pytest.raises(ValueError, match="SVC, which a model may not"):
        storage.from_bytes(skops.io.dumps(model))


@pytest.mark.parametrize("module", ["sklearn.svm.tests.test_svm", "primarysite.learning.absent", "this"])
def test_a_bundle_cannot_have_a_module_imported(module):
    with pytest.raises(ValueError, match="which a model may not"):
        storage.from_bytes(skops.io.dumps(type("Model", (), {"__module__": module})()))
    assert module not in sys.modules

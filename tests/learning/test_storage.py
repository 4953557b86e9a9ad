import sys

import numpy as np
import pytest
import skops.io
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
    with pytest.raises(ValueError, match="neighbours"):
        storage.from_bytes(skops.io.dumps(model))


def test_a_metric_with_arrays_of_its_own_is_refused():
    model = KNeighborsClassifier(algorithm="brute", metric="seuclidean", metric_params={"V": np.ones(3)})
    with pytest.raises(ValueError, match="metric"):
        storage.from_bytes(skops.io.dumps(model.fit(X, Y)))


def test_a_class_cannot_stand_in_for_a_method():
    model = DecisionTreeClassifier()
    model.predict = SVC
    with pytest.raises(ValueError, match="the class SVC"):
        storage.from_bytes(skops.io.dumps(model))


@pytest.mark.parametrize("module", ["sklearn.svm.tests.test_svm", "primarysite.learning.absent"])
def test_a_bundle_cannot_have_a_module_imported(module):
    with pytest.raises(ValueError, match="which a model may not"):
        storage.from_bytes(skops.io.dumps(type("SVC", (), {"__module__": module})()))
    assert module not in sys.modules

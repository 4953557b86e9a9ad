"""From labelled samples and their features to a scored bundle."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib.metadata import version

import xgboost

from primarysite.errors import PrimarysiteError
from primarysite.learning.splits import Split
from primarysite.measurements import Progress, Sample, no_progress
from primarysite.models.analyses import as_table, markers_in_evidence
from primarysite.models.bundle import Bundle, Manifest
from primarysite.models.crossval import Labelled, usable
from primarysite.models.evaluate import score_calls
from primarysite.recipes import recipe_named
from primarysite.recipes.contract import Features
from primarysite.recipes.outlines import RecipeSettings

_LIBRARIES = ("primarysite", "numpy", "pyarrow", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Trained:
    bundle: Bundle
    parts: dict[str, list[Sample]]
    """The samples of `train` and of `test`."""
    left_out: Counter[str]
    """How many samples could not be used, by reason."""


def train(
    name: str,
    recipe_name: str,
    settings: RecipeSettings,
    samples: Sequence[Sample],
    features: Features,
    progress: Progress = no_progress,
    test_patients: Collection[str] | None = None,
) -> Trained:
    """The model that is scored is the model that is kept: it never sees the test patients.

    They are `test_fraction` of each type's, unless their keys are given.
    """
    recipe = recipe_named(recipe_name)
    cohort, left_out = usable(recipe, Labelled(samples, features))
    learn, test = _parts(cohort, settings, test_patients)
    classifier = recipe.fit(learn.samples, learn.features, settings, progress)
    calls = classifier.calls(test.samples, test.features) if test.samples else []
    progress("analysing", 0)
    if hasattr(classifier, "analyses"):
        tables = classifier.analyses(settings, learn.samples, learn.features, test.samples, test.features)
    else:
        tables = markers_in_evidence(calls)
    manifest = Manifest(
        name=name,
        recipe=recipe_name,
        features_version=recipe.FEATURES_VERSION,
        parameters=settings.model_dump(mode="json"),
        seed=settings.seed,
        classes=classifier.classes,
        training_samples=dict(sorted(Counter(str(sample.label) for sample in learn.samples).items())),
        libraries={library: version(library) for library in _LIBRARIES} | {"xgboost": xgboost.__version__},
        scores={"test": score_calls(test.samples, calls, classifier.classes)} if calls else {},
        holds_sample_values=getattr(classifier, "holds_sample_values", False),
        analyses={title: as_table(table) for title, table in tables.items()},
    )
    parts = {"train": list(learn.samples), "test": list(test.samples)}
    return Trained(Bundle(manifest, classifier.files()), parts, left_out)


def _parts(
    cohort: Labelled, settings: RecipeSettings, test_patients: Collection[str] | None
) -> tuple[Labelled, Labelled]:
    if test_patients is None:
        return cohort.split(Split(settings.seed, hold_out=settings.test_fraction))
    is_test = [sample.patient_key in test_patients for sample in cohort.samples]
    learn = cohort.where([not own for own in is_test])
    if len(learn.classes) < 2:
        raise PrimarysiteError("Without the held-out patients, fewer than two types are left to learn from.")
    return learn, cohort.where(is_test)

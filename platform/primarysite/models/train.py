"""From labelled samples and their features to a scored bundle."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import xgboost

from primarysite.errors import PrimarysiteError
from primarysite.learning.splits import held_out
from primarysite.measurements import Progress, Sample, no_progress
from primarysite.models.bundle import Bundle, Manifest
from primarysite.models.evaluate import score_calls
from primarysite.recipes import recipe_named
from primarysite.recipes.contract import Features, RecipeSettings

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
) -> Trained:
    """The model that is scored is the model that is kept: it never sees the test patients."""
    recipe = recipe_named(recipe_name)
    reasons = recipe.lacks(samples, features)
    left_out = Counter(filter(None, reasons))
    usable = np.flatnonzero([reason is None for reason in reasons])
    labels = [samples[row].label for row in usable.tolist()]
    if len(set(labels)) < 2:
        why = "".join(f" {number:,} left out: {reason}" for reason, number in left_out.most_common(3))
        raise PrimarysiteError(
            f"Training needs samples of at least two types, and has {len(set(labels))}.{why}"
        )
    patients = [samples[row].patient_key for row in usable.tolist()]
    is_test = held_out(np.array(labels), patients, settings.test_fraction, settings.seed)
    rows = {"train": usable[~is_test], "test": usable[is_test]}
    parts = {part: [samples[row] for row in own.tolist()] for part, own in rows.items()}

    classifier = recipe.fit(parts["train"], features.take(rows["train"]), settings, progress)
    scores = {}
    if parts["test"]:
        calls = classifier.calls(parts["test"], features.take(rows["test"]))
        scores["test"] = score_calls(parts["test"], calls, classifier.classes)
    manifest = Manifest(
        name=name,
        recipe=recipe_name,
        features_version=recipe.FEATURES_VERSION,
        parameters=settings.model_dump(mode="json"),
        seed=settings.seed,
        classes=classifier.classes,
        training_samples=dict(sorted(Counter(str(sample.label) for sample in parts["train"]).items())),
        libraries={library: version(library) for library in _LIBRARIES} | {"xgboost": xgboost.__version__},
        scores=scores,
        holds_sample_values=getattr(classifier, "holds_sample_values", False),
    )
    return Trained(Bundle(manifest, classifier.files()), parts, left_out)

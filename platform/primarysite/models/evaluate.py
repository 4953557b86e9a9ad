"""Scores of a model's calls against the samples' labels."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from primarysite.errors import PrimarysiteError
from primarysite.learning.metrics import scores
from primarysite.measurements import Sample
from primarysite.models.bundle import Scores
from primarysite.recipes.contract import CONFIDENT, Call
from primarysite.wording import some


def score_calls(samples: Sequence[Sample], calls: Sequence[Call], classes: list[str]) -> Scores:
    """Samples that are unclassifiable, or of a type that the model lacks, are counted but not scored."""
    codes = {name: code for code, name in enumerate(classes)}
    known = [
        (sample.label, call) for sample, call in zip(samples, calls, strict=True) if sample.label in codes
    ]
    if not known:
        labels = some(sorted({str(sample.label) for sample in samples}))
        raise PrimarysiteError(f"The model knows none of the samples' types ({labels}).")
    called = [(label, call) for label, call in known if call.cancer_type]
    if not called:
        reason, _ = Counter(call.reason for _, call in known).most_common(1)[0]
        raise PrimarysiteError(f"The model can classify none of the samples. {reason}")
    truth = np.array([codes[label] for label, _ in called])
    result = scores(
        truth, np.array([[call.probabilities[name] for name in classes] for _, call in called]), classes
    )
    confident = [label == call.cancer_type for label, call in called if call.status == CONFIDENT]
    result["overall"] |= {
        "confident_fraction": len(confident) / len(called),
        "confident_accuracy": float(np.mean(confident)) if confident else None,
        "set_coverage": float(np.mean([label in call.prediction_set for label, call in called])),
        "unclassifiable_samples": len(known) - len(called),
        "other_type_samples": len(samples) - len(known),
    }
    return Scores(**result)

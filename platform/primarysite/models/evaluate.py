"""Scores of a model's calls against the samples' labels."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

from numpy.typing import ArrayLike

from primarysite.errors import PrimarysiteError
from primarysite.learning import metrics
from primarysite.learning.curves import curves
from primarysite.measurements import Sample
from primarysite.models.bundle import Scores
from primarysite.models.outcomes import Outcomes
from primarysite.recipes.contract import Call
from primarysite.wording import some


def score_calls(samples: Sequence[Sample], calls: Sequence[Call], classes: list[str]) -> Scores:
    """Samples that are unclassifiable, or of a type that the model lacks, are counted but not scored."""
    is_known = [sample.label in classes for sample in samples]
    if not any(is_known):
        labels = some(sorted({str(sample.label) for sample in samples}))
        raise PrimarysiteError(f"The model knows none of the samples' types ({labels}).")
    known = list(compress(calls, is_known))
    require_a_call(known)
    scores = score(Outcomes.of(list(compress(samples, is_known)), known, classes))
    scores.overall["other_type_samples"] = is_known.count(False)
    return scores


def require_a_call(calls: Sequence[Call]) -> None:
    if calls and not any(call.cancer_type for call in calls):
        reason, _ = Counter(call.reason for call in calls).most_common(1)[0]
        raise PrimarysiteError(f"The model can classify none of the samples. {reason}")


def score(outcomes: Outcomes, in_full: bool = True) -> Scores:
    """In full, with intervals and curves."""
    own = outcomes.where(outcomes.is_called)
    is_right = own.probabilities.argmax(axis=1) == own.truth
    rates: dict[str, tuple[ArrayLike, ArrayLike]] = {
        "confident_fraction": (own.is_confident, 1),
        "confident_accuracy": (own.is_confident & is_right, own.is_confident),
        "set_coverage": (own.is_in_set, 1),
    }
    answers = own.truth, own.probabilities, own.classes.tolist()
    found = metrics.scores(*answers, own.patients if in_full else None, rates)
    found["overall"]["unclassifiable_samples"] = len(outcomes.truth) - len(own.truth)
    return Scores.model_validate(found | {"curves": curves(*answers) if in_full else {}})

"""Whether a challenger should replace a champion: who is held out, and what their calls say."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence, Set
from hashlib import sha256
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

from primarysite.wording import count, some

FEWEST_PATIENTS = 10
_SIGNIFICANCE = 0.05
# A small type can never reach significance, so a fall this large counts too, unless it is one patient.
_LARGE_FALL = 0.25


def topped_up(
    kept: Set[str], trained: Set[str], labels: Mapping[str, str], fraction: float, seed: int
) -> set[str]:
    """The hold-out, with the newcomers that bring each type to its share of all that type's patients.

    A share of the newcomers alone would round to none, for ever, where they come one or two at a time.
    """
    held = set(kept)
    for name, total in Counter(labels.values()).items():
        own = {patient for patient, label in labels.items() if label == name}
        new = sorted(own - kept - trained, key=lambda patient: sha256(f"{seed} {patient}".encode()).digest())
        lacking = min(int(fraction * total + 0.5), total - 1) - len(own & kept)
        # However many are lacking, the challenger has something new to learn from.
        held.update(new[: max(0, min(lacking, ceil(len(new) * max(fraction, 0.5))))])
    return held


def contest(
    labels: Sequence[str],
    champion: Sequence[str | None],
    challenger: Sequence[str | None],
    lost_classes: Collection[str] = (),
) -> tuple[list[str], dict[str, Any]]:
    """The reasons to refuse the challenger, and the comparison. No call, as for an unknown type, is wrong."""
    truth = np.array(labels, object)
    right = np.array([np.array(calls, object) == truth for calls in (champion, challenger)], bool)
    per_type = {name: _paired(right[:, truth == name]) for name in sorted(set(labels))}
    comparison: dict[str, Any] = _paired(right) | {"per_type": per_type}
    for role in ("champion", "challenger"):
        scores = [own[role] for own in per_type.values()]
        comparison[role] = {
            "accuracy": comparison[role],
            "balanced_accuracy": float(np.mean(scores)) if scores else None,
        }
    reasons = [f"It cannot call {some(sorted(lost_classes))}, as the champion can."] if lost_classes else []
    if len(labels) < FEWEST_PATIENTS:
        return [
            *reasons,
            f"Only {count(len(labels), 'held-out patient')} could test it, of the {FEWEST_PATIENTS} needed.",
        ], comparison
    old, new = (comparison[role]["balanced_accuracy"] for role in ("champion", "challenger"))
    if new <= old + 1e-9:
        reasons.append(f"Its balanced accuracy is {new:.3f}, and no better than the champion's {old:.3f}.")
    elif comparison["lost"] > comparison["gained"]:
        reasons.append(
            f"It gains {count(comparison['gained'], 'patient')}, but loses {comparison['lost']:,}."
        )
    reasons += [
        f"It is clearly worse for {name}: right for {own['challenger']:.0%} of {own['patients']:,}, "
        f"against {own['champion']:.0%}."
        for name, own in per_type.items()
        if _is_clearly_worse(own)
    ]
    return reasons, comparison


def unopposed(comparison: dict[str, Any]) -> dict[str, Any]:
    """Without the figures of a champion that could not be run."""
    blank = dict.fromkeys(["champion", "gained", "lost", "p_worse", "p_better"])
    per_type = {name: own | blank for name, own in comparison["per_type"].items()}
    return comparison | blank | {"champion": dict.fromkeys(comparison["champion"]), "per_type": per_type}


def _paired(right: NDArray[np.bool_]) -> dict[str, Any]:
    old, new = right
    lost, gained = int((old & ~new).sum()), int((new & ~old).sum())
    return {
        "patients": len(old),
        "champion": float(old.mean()) if len(old) else None,
        "challenger": float(new.mean()) if len(new) else None,
        "gained": gained,
        "lost": lost,
        # The exact, one-sided form of McNemar's test.
        "p_worse": float(binom.sf(lost - 1, lost + gained, 0.5)),
        "p_better": float(binom.sf(gained - 1, lost + gained, 0.5)),
    }


def _is_clearly_worse(own: dict[str, Any]) -> bool:
    fall = own["lost"] - own["gained"]
    is_wiped_out = own["champion"] > 0 and own["challenger"] == 0
    return bool(
        own["p_worse"] < _SIGNIFICANCE or is_wiped_out or fall >= max(2, _LARGE_FALL * own["patients"])
    )

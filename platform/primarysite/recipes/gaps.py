"""What becomes of a call on a sample that the model can only partly read."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from primarysite.recipes.contract import UNCERTAIN, UNCLASSIFIABLE, Call

_DOUBT_ABOVE = 0.1
_REFUSE_ABOVE = 0.5


def doubted(call: Call, doubt: str) -> Call:
    if call.status == UNCLASSIFIABLE:
        return call
    return replace(call, status=UNCERTAIN, warnings=[*call.warnings, doubt])


def with_gaps_noted(calls: Sequence[Call], lacking: Iterable[float], what: str) -> list[Call]:
    """`lacking` is each sample's share of `what`, such as "the model's 300 genes"."""

    def noted(call: Call, share: float) -> Call:
        if share <= _DOUBT_ABOVE or call.status == UNCLASSIFIABLE:
            return call
        gap = f"It lacks {share:.0%} of {what}."
        return Call.unclassifiable(gap) if share > _REFUSE_ABOVE else doubted(call, gap)

    return list(map(noted, calls, lacking))

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import recall_score

from primarysite.learning.contest import contest, topped_up


def reasons(labels, champion, challenger, **more):
    return " ".join(contest(list(labels), list(champion), list(challenger), **more)[0])


@pytest.mark.parametrize(
    ("champion", "challenger", "reason"),
    [
        ("A" * 40 + "B" * 4 + "x" * 4, "A" * 40 + "B" * 6 + "x" * 2, ""),
        ("A" * 40 + "B" * 4 + "x" * 4, "A" * 39 + "x" + "B" * 8, ""),
        ("A" * 40 + "B" * 4 + "x" * 4, "A" * 40 + "x" * 4 + "B" * 4, "no better"),
        ("A" * 40 + "B" * 4 + "x" * 4, "A" * 38 + "xx" + "B" * 5 + "xxx", "gains 1 patient, but loses 2"),
        ("A" * 40 + "x" * 8, "A" * 35 + "x" * 5 + "B" * 8, "clearly worse for A"),
        ("x" * 40 + "B" * 8, "A" * 40 + "B" * 6 + "xx", "clearly worse for B"),
        ("x" * 40 + "B" + "x" * 7, "A" * 40 + "x" * 8, "clearly worse for B"),
    ],
)
def test_a_challenger_must_be_better_overall_and_clearly_worse_for_no_type(champion, challenger, reason):
    said = reasons("A" * 40 + "B" * 8, champion, challenger)
    assert reason in said
    assert bool(said) == bool(reason)


def test_a_lost_type_or_too_few_patients_refuse_it():
    assert (
        reasons("AB" * 5, "A" * 10, "AB" * 5, lost_classes={"C"}) == "It cannot call C, as the champion can."
    )
    assert "Only 4 held-out patients" in reasons("ABAB", "AAAA", "ABAB")
    assert "Only 0" in reasons("", "", "")


@given(st.lists(st.tuples(*[st.sampled_from("ABC")] * 3), min_size=10, max_size=40))
def test_it_agrees_with_other_libraries_and_never_favours_both(rows):
    labels, one, other = map(list, zip(*rows, strict=True))
    against, comparison = contest(labels, one, other)
    assert against or contest(labels, other, one)[0]
    expected = recall_score(labels, other, labels=sorted(set(labels)), average="macro")
    assert comparison["challenger"]["balanced_accuracy"] == pytest.approx(expected)
    if changed := comparison["lost"] + comparison["gained"]:
        assert comparison["p_worse"] == pytest.approx(
            binomtest(comparison["lost"], changed, alternative="greater").pvalue
        )


@pytest.mark.parametrize("step", [1, 2, 20])
def test_the_hold_out_reaches_its_share_however_few_come_at_a_time(step):
    kept, trained = set(), set()
    for total in range(step, 21, step):
        labels = {f"P{number}": "A" for number in range(total)}
        kept, before = topped_up(kept, trained, labels, 0.2, seed=0), kept
        assert before <= kept
        assert not kept & trained
        trained = labels.keys() - kept
    assert len(kept) == 4

"""Markdown tables from the calls that `accuracy.py` recorded. Intervals are 95%, by resampling patients."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from primarysite.learning.metrics import calibration_error

RESAMPLES = 1000


def _interval(calls: pd.DataFrame, score: Callable[[np.ndarray], float]) -> str:
    """`score` is given how many times each call was drawn."""
    patients, names = pd.factorize(calls["patient"])
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    low, high = np.quantile([score(drawn[patients]) for drawn in draws], [0.025, 0.975])
    return f"{100 * score(np.ones(len(calls))):.1f} ({100 * low:.1f} to {100 * high:.1f})"


def _share(calls: pd.DataFrame, hits: pd.Series) -> str:
    values = hits.to_numpy(dtype=float)
    return _interval(calls, lambda drawn: drawn @ values / drawn.sum()) if len(calls) else ""


def _mean_recall(calls: pd.DataFrame) -> str:
    types, right = pd.factorize(calls["label"])[0], calls["right"].to_numpy()

    def score(drawn: np.ndarray) -> float:
        sizes = np.bincount(types, drawn)
        return float(np.mean(np.bincount(types, drawn * right)[sizes > 0] / sizes[sizes > 0]))

    return _interval(calls, score)


def _percent(hits: pd.Series) -> str:
    return f"{100 * hits.mean():.1f}" if len(hits) else ""


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def report(calls: pd.DataFrame, per_type: Sequence[str]) -> str:
    calls = calls.assign(right=(calls["label"] == calls["called"]).fillna(False).astype(bool))

    def tests(topic: str) -> Iterator[tuple[str, pd.DataFrame]]:
        for name, own in calls[calls["topic"] == topic].groupby("test", sort=False):
            yield str(name), own

    def trust(own: pd.DataFrame) -> list[str]:
        sure = own[own["confident"]]
        error = calibration_error(own["probability"].to_numpy(), own["right"].to_numpy())
        sets = [_percent(own["in_set"]), f"{own['set_size'].mean():.1f}"]
        return [f"{error:.3f}", _percent(own["confident"]), _share(sure, sure["right"]), *sets]

    def by_type(name: str, test: str) -> str:
        own = calls[calls["test"] == test]
        true, called = own[own["label"] == name], own[own["called"] == name]
        precision = f"{called['right'].mean():.0%}" if len(called) else "never called"
        if true["topic"].eq("left out").any():
            return _percent(~true["confident"])
        return f"{true['right'].mean():.0%} / {precision} ({len(true)})" if len(true) else ""

    scored = [*tests("headline"), *tests("mixes")]
    tables = [
        _table(
            "Accuracy",
            ["Input", "Tumours", "Accuracy, %", "Mean recall, %"],
            [[name, f"{len(own):,}", _share(own, own["right"]), _mean_recall(own)] for name, own in scored],
        ),
        _table(
            "Calibration",
            [
                "Input",
                "Calibration error",
                "Confident, %",
                "Right when confident, %",
                "Set holds the type, %",
                "Set size",
            ],
            [[name, *trust(own)] for name, own in scored],
        ),
        _table(
            "Adding a kind, on the same tumours",
            ["Input", "Added", "Tumours", "Accuracy before, %", "Change, points"],
            list(_additions(calls)),
        ),
        _table(
            "Simulated faults",
            ["Input", "Tumours", "Accuracy, %", "Confident, %", "Confident and wrong, %"],
            [
                [
                    name,
                    f"{len(own):,}",
                    _percent(own["right"]),
                    _percent(own["confident"]),
                    _share(own, own["confident"] & ~own["right"]),
                ]
                for name, own in tests("faults")
            ],
        ),
        _table(
            "Input that should get no confident cancer call",
            ["Input", "Samples", "Not confidently a cancer, %"],
            [
                [name, f"{len(own):,}", _share(own, ~own["confident"] | (own["called"] == "NORMAL"))]
                for name, own in [*tests("left out"), *tests("no cancer")]
            ],
        ),
        _table(
            "Other checks",
            ["Check", "Samples", "Holds, %"],
            [[name, f"{len(own):,}", _share(own, own["holds"])] for name, own in tests("checks")],
        ),
        _table(
            "Recall / precision (tumours) by type",
            ["Type", *per_type],
            [
                [name, *(by_type(name, test) for test in per_type)]
                for name in sorted(calls.loc[calls["test"].isin(per_type), "label"].unique())
            ],
        ),
    ]
    return "\n".join(tables)


def _additions(calls: pd.DataFrame) -> Iterator[list[str]]:
    for name, own in calls[calls["topic"] == "additions"].groupby("test", sort=False):
        change = own["right"].astype(int) - own["holds"].astype(int)
        yield [*str(name).split(" + "), f"{len(own):,}", _percent(own["holds"]), _share(own, change)]

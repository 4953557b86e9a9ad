"""The results of jobs, in words."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from primarysite.cli.output import counts, say, table
from primarysite.wording import count, some

Result = Mapping[str, Any]

_VALUES = {"mutations": "call", "segments": "segment"}
_HEADLINE = ("accuracy", "balanced_accuracy", "auc", "sensitivity", "specificity", "f1", "mcc")
_MOST_FILES_SHOWN = 10


def _wrapped(text: str) -> None:
    say(textwrap.fill(text, 110, subsequent_indent="    ", break_on_hyphens=False, break_long_words=False))


def reading(result: Result, write: Callable[[str], None] = say, most_notes: int | None = 3) -> None:
    """What was passed over, merged or left unmapped."""
    shown = list(result["notes"].items())[:most_notes]
    for name, notes in shown:
        write(f"{name}: {' '.join(notes)}")
    if rest := len(result["notes"]) - len(shown):
        write(f"{count(rest, 'more file')} with such notes; `primarysite validate` lists them.")
    by_reason: dict[str, list[str]] = {}
    for name, reason in result["not_read"].items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        write(f"{count(len(names), 'file')} not read, as {reason}: {some(names, _MOST_FILES_SHOWN)}")
    for warning in result["warnings"]:
        write(f"Warning: {warning}")


def validation(result: Result) -> None:
    if result["files"]:
        table(
            result["files"],
            ["file", "format", "kind", "samples", "features", "rows", "build", "unit", "platform"],
        )
    reading(result, most_notes=None)
    if result["is_valid"]:
        say(f"No problems. {count(result['samples'], 'sample')} in all.")


def ingest(result: Result) -> None:
    for kind, read in result["read"].items():
        values = count(read["values"], _VALUES.get(kind, "value"))
        say(f"Read {values} in {count(read['assays'], 'assay')} of {kind}.")
    if result["derived"]:
        say(f"Derived gene copy number from {count(result['derived'], 'assay')} of segments.")
    reading(result)
    erased(result)
    if result["replicates_not_chosen"]:
        say(f"Stored but not chosen: {count(result['replicates_not_chosen'], 'replicate')}.")
    if result["replaced"]:
        say(f"Replaced the earlier values of assays from: {counts(result['replaced'])}.")
        say("Files that make one assay, such as SNVs and indels, must be ingested together.")
    release = f"{result['dataset']}@{result['release']}"
    if result["is_new_release"]:
        changes = ", ".join(f"{n:,} {what.replace('_', ' ')}" for what, n in result["changes"].items() if n)
        say(
            f"Published {release}, with {count(result['samples'], 'sample')}: {changes or 'new patient ids'}."
        )
    else:
        say(
            f"Nothing changed, so {release} stays current." if result["release"] else "Nothing was published."
        )


def erased(result: Result) -> None:
    if result.get("erased_left_out"):
        say(f"Left out {count(result['erased_left_out'], 'sample')} of patients who were erased.")


def cohort(result: Result) -> None:
    size = f"{count(result['samples'], 'sample')} in {count(len(result['cancer_type']), 'type')}"
    unchanged = "" if result.get("is_new_snapshot", True) else " (unchanged)"
    say(f"Cohort {result['cohort']}@{result['snapshot']}{unchanged}: {size}.")
    for facet in ("cancer_type", "sample_type", "sex", "kinds", "dataset"):
        _wrapped(f"  {facet}: {counts(result[facet])}")
    for reason, number in result.get("left_out", {}).items():
        say(f"Left out {number:,} {reason}.")


def featurize(result: Result) -> None:
    verb = "Already had" if result["was_cached"] else "Computed"
    say(f"{verb} the {result['recipe']} features of {result['samples']:,} samples in {result['cohort']}.")


def scores(by_split: Mapping[str, Result], intervals: Mapping[str, Result]) -> None:
    table([{"split": split, **own} for split, own in by_split.items()], ["split", "samples", *_HEADLINE])
    for split, own in by_split.items():
        right = own["confident_accuracy"]
        trust = f", of which {right:.1%} were right" if right is not None else ""
        say(f"In {split}, {own['confident_fraction']:.1%} of calls were confident{trust}.")
        if edges := intervals.get(split):
            spans = (f"{name} {_span(edges[name])}" for name in _HEADLINE[:2] if name in edges)
            say(f"  95% intervals: {', '.join(spans)}.")


def _span(edges: Sequence[float]) -> str:
    return f"{edges[0]:.3f} to {edges[1]:.3f}"


def train(result: Result) -> None:
    name = f"{result['model']}@{result['version']}"
    parts = result["samples"]
    say(f"Trained {name} on {parts['train']:,} samples; {parts['test']:,} were held out.")
    for reason, number in result["left_out"].items():
        say(f"Left out {number:,}: {reason}")
    if chosen := result.get("chosen"):
        say(f"The search chose {', '.join(f'{key}={value}' for key, value in chosen.items())}.")
    if result["metrics"]:
        scores(result["metrics"], result.get("intervals", {}))
    if not result["is_promoted"]:
        say(f"`primarysite model promote {name}` makes it the version that serves.")


def per_type(by_type: Mapping[str, Result]) -> None:
    columns = ["cancer_type", "samples", "sensitivity", "specificity", "precision", "f1", "auc"]
    table([{"cancer_type": name, **own} for name, own in sorted(by_type.items())], columns)


def evaluate(result: Result) -> None:
    metrics = result["metrics"]
    per_type(result["per_type"])
    say()
    scores({result["cohort"]: metrics}, {result["cohort"]: result.get("intervals", {})})
    for key, why in (
        ("trained_on_samples", "of patients that the model trained on"),
        ("other_type_samples", "of types that the model does not know"),
        ("unclassifiable_samples", "unclassifiable"),
    ):
        if metrics[key]:
            say(f"Not scored: {metrics[key]:,} {why}.")
    if metrics["trained_on_samples"] is None:
        say("The model was trained elsewhere, so it may have seen some of these patients.")


def predict(result: Result) -> None:
    name = f"{result['model']}@{result['version']}"
    say(f"{name} classified {count(result['samples'], 'sample')}: {counts(result['status'])}.")
    if result["cancer_type"]:
        _wrapped(f"  {counts(result['cancer_type'])}")
    for reason, number in result["reasons"].items():
        say(f"  {number:,} unclassifiable: {reason}")
    say(f"Stored {count(result['new_predictions'], 'new prediction')}; see `primarysite prediction list`.")


def fold(result: Result) -> None:
    say("One split was fitted and scored, for the job that waits for it.")


def fit(result: Result) -> None:
    say("The model was fitted, for the training that waits for it.")


def compare(result: Result) -> None:
    splits = f"{result['folds']} folds" if result["folds"] else f"{result['hold_out']:.0%} held out"
    repeats = f", {result['repeats']} times" if result["repeats"] > 1 else ""
    say(f"Comparison {result['comparison']} on {result['cohort']}@{result['snapshot']}: {splits}{repeats}.")
    say(f"Inputs: {', '.join(result['inputs'])}.")
    for reason, number in result["left_out"].items():
        say(f"Left out {number:,} for all: {reason}")
    rows = [
        {"entrant": own["name"], "95% interval": _span(own["intervals"]["accuracy"]), **own["metrics"]}
        for own in result["entrants"]
    ]
    say()
    shown = [
        "accuracy",
        "95% interval",
        "balanced_accuracy",
        "f1",
        "mcc",
        "auc",
        "log_loss",
        "top_3_accuracy",
    ]
    table(rows, ["entrant", "samples", *shown])
    first = rows[0]["entrant"]
    say(f"\n{first} less each of the others, paired by patient:")
    tests = [
        own
        | {"95% interval": _span((own["low"], own["high"])), "other": own["second"]}
        | {name: max(own[name], 0.001) for name in ("p_value", "adjusted_p_value")}
        for own in result["tests"]
        if own["first"] == first
    ]
    table(tests, ["metric", "other", "difference", "95% interval", "p_value", "adjusted_p_value"])
    say("0.001 stands for any smaller p-value. analytics.comparison_test has every pair.")


def analyse(result: Result) -> None:
    name = f"{result['model']}@{result['version']}"
    for title, rows in result["analyses"].items():
        say(f"Stored {title}: {count(rows, 'row')}.")
    for title, reason in result["skipped"].items():
        say(f"No {title}. {reason}")
    say(f"`primarysite model analysis {name} NAME` shows a table, and `model figures {name} DIR` draws.")


BY_KIND: dict[str, Callable[[Result], None]] = {
    function.__name__: function
    for function in (ingest, cohort, featurize, train, fit, fold, compare, analyse, evaluate, predict)
}

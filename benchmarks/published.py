"""The five papers on real data, each beside its comparators and `ensemble`, through the queue.

    primarysite up
    python benchmarks/published.py DATA RESULTS [PAPER or RUN...]

DATA has tcga/, tcga-counts/ and reference/gene-sets/. Each run's JSON is kept in RESULTS, and a run that is
there is not made again. It ends by printing the tables of docs/published.md.
"""

import argparse
import json
import shlex
import sys
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from harness import command
from published_runs import COHORTS, RUNS

SHOWN = ("accuracy", "balanced_accuracy", "mcc", "log_loss")


def ingest(data: Path) -> None:
    known = {row["dataset"] for row in command("sql", "SELECT dataset FROM release")}
    for dataset in sorted({"tcga", "tcga-counts"} - known):
        command("ingest", data / dataset, "--dataset", dataset)
    if not command("sql", "SELECT FROM gene_set LIMIT 1"):
        command("reference", "add", data / "reference/gene-sets")


def run(line: str) -> dict[str, Any]:
    words = shlex.split(line)
    if "--cohort" in words:
        cohort = words[words.index("--cohort") + 1]
        command("cohort", "create", cohort, *shlex.split(COHORTS[cohort]), "--redefine")
    result = command(*words)
    if "model" in result:
        version = f"{result['model']}@{result['version']}"
        command("model", "promote", version)
        names = [row["analysis"] for row in command("model", "analysis", version)]
        result["tables"] = {name: command("model", "analysis", version, name) for name in names}
    return {"command": f"primarysite {line}", **result}


def comparison_table(result: dict[str, Any]) -> str:
    """Means over the splits, and each entrant against `ensemble`."""
    ours = next((own["name"] for own in result["entrants"] if own["recipe"] == "ensemble"), None)
    header = ["Entrant", "Accuracy, %", "Balanced, %", "MCC", "Log loss"]
    header += ["`ensemble` less it: accuracy", "Balanced"] if ours else []
    rows = [header, ["---"] * len(header)]
    for entrant in result["entrants"]:
        accuracy, balanced, *rest = ([fold["overall"][name] for fold in entrant["folds"]] for name in SHOWN)
        row = [
            f"`{entrant['name']}`",
            *(f"{100 * mean(own):.1f} ± {100 * stdev(own):.1f}" for own in (accuracy, balanced)),
        ]
        row += [f"{mean(own):.3f}" for own in rest]
        rows.append(row + [lead(result["tests"], ours, entrant["name"], name) for name in SHOWN[:2] if ours])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def lead(tests: list[dict[str, Any]], ours: str, other: str, metric: str) -> str:
    for test in tests:
        if test["metric"] == metric and {test["first"], test["second"]} == {ours, other}:
            points = round(100 * test["difference"], 1) * (1 if test["first"] == ours else -1)
            p_value = "< 0.001" if test["p_value"] < 0.001 else f"= {test['p_value']:.3f}"
            return f"{points:+z.1f} (p {p_value})"
    return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("only", nargs="*", metavar="PAPER or RUN")
    given = parser.parse_args()
    if unknown := set(given.only) - {*RUNS, *(name.partition(".")[0] for name in RUNS)}:
        parser.error(f"No paper or run {', '.join(unknown)}. The runs are: {', '.join(RUNS)}.")
    files = {
        name: given.results / f"{name}.json"
        for name in RUNS
        if not given.only or {name, name.partition(".")[0]} & set(given.only)
    }
    given.results.mkdir(parents=True, exist_ok=True)
    if waiting := [name for name, file in files.items() if not file.exists()]:
        ingest(given.data)
    for name in waiting:
        print(f"primarysite {RUNS[name]}", file=sys.stderr, flush=True)
        files[name].write_text(json.dumps(run(RUNS[name])))
    for name, file in files.items():
        result = json.loads(file.read_text())
        if "entrants" in result:
            samples = result["entrants"][0]["metrics"]["samples"]
            print(f"\n{name}, {samples:,} calls: {result['command']}\n\n{comparison_table(result)}")
        elif "metrics" in result:
            print(f"\n{name}: {result['command']}\n{result['metrics']}")


if __name__ == "__main__":
    main()

"""Every command, route, page, view and Python call, timed once warm.

python benchmarks/interfaces.py small.json                  a new installation of 240 simulated tumours
python benchmarks/interfaces.py large.json --home DIR       one that scale.py has filled
python benchmarks/interfaces.py small.json large.json --table
"""

import argparse
import json
import math
import secrets
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import psycopg

import primarysite
from harness import command, installation, settle, timed
from interfaces_plan import COMMANDS, PAGES, PYTHON, ROUTES, UPKEEP, VIEW_FILTERS, commands_left_out
from primarysite.settings import Settings
from primarysite.simulate import write_cohort
from scale import kept

ROOT = Path(__file__).parents[1]
STARTER = ROOT / "platform/primarysite/models/data/starter.bundle"
LONGEST_QUERY_MS = 15_000
Timings = Iterator[tuple[str, float]]


def warm(work: Callable[[], Any]) -> float:
    """What takes over a second is run once."""
    first = timed(work)
    return first if first > 1 else statistics.median(timed(work) for _ in range(3))


def simulate(folder: Path, prefix: str) -> list[str]:
    """240 tumours' DNA and a thousand betas. Returns their ids."""
    write_cohort(folder, prefix=prefix)
    ids = [line.split()[0] for line in (folder / "samples.tsv").read_text().splitlines()[1:]]
    probes = "".join(f"cg{probe:08}" + f"\t0.{probe % 89 + 10}" * len(ids) + "\n" for probe in range(1000))
    (folder / "betas.tsv").write_text("\t".join(["probe", *ids]) + "\n" + probes)
    return ids


def fill_small(folder: Path) -> None:
    """Under the names that scale.py uses."""
    simulate(folder, "SIM")
    command("model", "import", STARTER, "--name", "site")
    for name in ("tcga", "study"):
        command("ingest", folder, "--dataset", name)
        command("cohort", "create", name, "--dataset", name)
        command("predict", "site", "--dataset", name)


def names_in(folder: Path) -> dict[str, Any]:
    """What the plan's lines refer to. All that they make is named `new`, so they can run again."""
    ids = simulate(folder / "simulated", f"S{secrets.token_hex(3)}")
    write_cohort(folder / "four", per_type=1, prefix=f"F{secrets.token_hex(3)}")
    write_cohort(folder / "fewer", per_type=10, prefix="FEWER")
    # Once a type's labels arrive, a challenger wins.
    write_cohort(folder / "unlabelled", prefix=f"U{secrets.token_hex(3)}")
    labels = (folder / "unlabelled/samples.tsv").read_text()
    (folder / "labels.tsv").write_text(labels)
    (folder / "unlabelled/samples.tsv").write_text(labels.replace("SIM-SKIN", "unknown"))
    (folder / "fix.csv").write_text(f"sample_id,cancer_type\n{ids[0]},SIM-SKIN\n")
    (folder / "sets.gmt").write_text("repair\tabout\tTP53\tATM\n")
    last = "SELECT id, sample_id FROM prediction WHERE dataset = 'tcga' AND model = 'site' ORDER BY id DESC LIMIT 1"
    (call,) = command("sql", last)
    found = {"prediction": call["id"], "sample": call["sample_id"], "own": ids[0], "other": ids[1]}
    return found | {
        "new": f"bench{secrets.token_hex(3)}",
        "folder": folder,
        "example": ROOT / "examples",
        "starter": STARTER,
    }


def commands(lines: list[str], settings: Settings, names: dict[str, Any]) -> Timings:
    """From start to exit, each once: most change something."""
    for line in lines:
        words = [word.format_map(names) for word in line.split()]
        if words[0] == "-":
            command(*words[1:])
            while command("sql", "SELECT 1 FROM job WHERE state IN ('queued', 'running')"):
                time.sleep(0.5)
            continue
        began = time.perf_counter()
        answer = command(*words)
        yield line, time.perf_counter() - began
        if line.startswith("source rule list"):
            names["rule"] = answer[0]["rule"]
        elif "--no-wait" in line or line.startswith("compare"):
            names |= {key: answer[key] for key in ("job_id", "comparison") if key in answer}


def requests(lines: list[str], settings: Settings, names: dict[str, Any]) -> Timings:
    token = command("token", "create", f"bench{secrets.token_hex(3)}", "--role", "admin")["token"]
    files = [("files", (path.name, path.read_bytes())) for path in names["example"].iterdir()]
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(
        base_url=settings.addresses().api_url or "", headers=headers, timeout=300, trust_env=False
    ) as client:
        for line in lines:
            method, path, *body = line.split(" ", 2)
            sent = {"json": json.loads(body[0])} if body else {"files": files} if method == "POST" else {}
            ask = partial(client.request, method, path.format_map(names), **sent)
            answer = ask().raise_for_status()
            if method == "GET" or "classify" in path:
                first = answer.elapsed.total_seconds()
                yield line, first if first > 3 else warm(ask)
            else:
                names["job_id"] = answer.json()["id"]
                yield line, answer.elapsed.total_seconds()


def views(settings: Settings, names: dict[str, Any]) -> Timings:
    """The first hundred rows, and the rows of one sample or prediction."""
    listed = """SELECT table_name, array_agg(column_name::text) FROM information_schema.columns
                WHERE table_schema = 'analytics' GROUP BY 1 ORDER BY 1"""
    with psycopg.connect(settings.database(), autocommit=True, prepare_threshold=None) as connection:
        connection.execute(f"SET statement_timeout = {LONGEST_QUERY_MS}")
        for view, columns in connection.execute(listed).fetchall():
            filters = [own for column, own in VIEW_FILTERS.items() if column in columns]
            for ending in ("LIMIT 100", *filters[:1]):
                query = f"SELECT * FROM analytics.{view} {ending.format_map(names)}"
                try:
                    yield f"{view} {ending}", warm(partial(connection.execute, query.encode()))
                except psycopg.errors.QueryCanceled:
                    yield f"{view} {ending}", math.inf


def python(settings: Settings, names: dict[str, Any]) -> Timings:
    known = names | {"primarysite": primarysite, "store": primarysite.connect()}
    for line in PYTHON:
        yield line, (timed if "force" in line or "wait" in line else warm)(partial(eval, line, known))


GROUPS: dict[str, Callable[[Settings, dict[str, Any]], Timings]] = {
    "Commands": partial(commands, COMMANDS),
    "Routes": partial(requests, ROUTES),
    "Pages": partial(requests, PAGES),
    "Views": views,
    "Python": python,
    "Upkeep": partial(commands, UPKEEP),
}


def measure(result: Path, home: Path | None, groups: list[str]) -> None:
    """Later groups use what the commands made, so the result keeps its names."""
    found = json.loads(result.read_text()) if home and result.exists() else {}
    with kept(home) if home else installation() as settings, tempfile.TemporaryDirectory() as folder:
        if not command("release", "list"):
            fill_small(Path(folder, "first"))
            settle(settings)
        names = names_in(Path(folder)) | ({} if "Commands" in groups else found["names"])
        for group in groups:
            found[group] = {}
            for line, seconds in GROUPS[group](settings, names):
                found[group][line] = seconds
                print(f"{1000 * seconds:9.1f} ms  {line}", flush=True)
            found["names"] = {key: names[key] for key in ("new", "comparison")}
            result.write_text(json.dumps(found))


def table(small: Path, large: Path) -> None:
    results = [json.loads(path.read_text()) for path in (small, large)]
    for group in GROUPS:
        print(f"\n## {group}\n\n| | Small, ms | Large, ms |\n|---|--:|--:|")
        for line in results[0][group]:
            times = (own[group][line] * 1000 for own in results)
            cells = (
                f"{float(f'{ms:.2g}'):,g}" if ms < math.inf else f"over {LONGEST_QUERY_MS:,}" for ms in times
            )
            print(f"| `{line}` | {' | '.join(cells)} |")
    print(f"\nCommands that are not timed here: {', '.join(f'`{name}`' for name in commands_left_out())}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--home", type=Path)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--table", action="store_true")
    arguments = parser.parse_args()
    if arguments.table:
        table(*arguments.results)
    else:
        measure(arguments.results[0], arguments.home, arguments.groups)

"""The API's GET routes under eight clients, and the manual's SQL, at 100,000 samples and a million predictions.

python benchmarks/scale.py ../shared/data/tcga [--home DIR] [--only WORD]

With --home the installation is kept, and filled only the first time.
"""

import argparse
import contextlib
import http.client
import json
import os
import re
import secrets
import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import psycopg

from dna import QUERIES
from harness import command, installation, report, timed
from primarysite.local import stack
from primarysite.settings import Settings
from primarysite.store import listings
from primarysite.store.database import engine_for, transaction
from scale_data import fill

CLIENTS = 8
REQUESTS_EACH = 25
DOCS = Path(__file__).parents[1] / "docs"
PLAIN = ["/healthz", "/readyz", "/metrics", "/v1/jobs/1", "/v1/cohorts/tcga/composition", "/v1/audit"]
FILTERS: dict[str, list[dict[str, Any]]] = {
    "cohorts": [{}],
    "models": [{}],
    "releases": [{}],
    "jobs": [{}, {"state": "failed"}, {"kind": "ingest"}],
    "samples": [
        {},
        {"dataset": "tcga"},
        {"cancer_type": "CHOL"},
        {"dataset": "tcga", "is_tumour": False},
        {"cancer_type": "BRCA", "sex": "male"},
        {"patient_id": "TCGA-09-0100"},
        {"sample_id": "TCGA-09-0100-01"},
    ],
    "predictions": [
        {},
        {"dataset": "study"},
        {"model": "model10"},
        {"model": "model10", "dataset": "study"},
        {"is_promoted": True, "status": "confident"},
        {"cancer_type": "CHOL"},
        {"model": "model5", "cancer_type": "LGG", "status": "uncertain"},
        {"trained_on_patient": True},
        {"sample_id": "TCGA-09-0100-01"},
    ],
}


def paths(settings: Settings) -> Iterator[tuple[str, str]]:
    """Each under the name that it is reported by."""
    yield from ((path, path) for path in PLAIN)
    for route, choices in FILTERS.items():
        for filters in choices:
            first = f"/v1/{route}?{urlencode(filters)}"
            yield first, first
            with transaction(engine_for(settings.database())) as connection:
                last = listings.page(
                    connection, getattr(listings, route.upper()), filters, 101, newest_first=True
                )
            if last.next_cursor:
                yield "    its last page", f"{first}&cursor={last.next_cursor}"


def latencies(url: str, token: str, path: str, count: int) -> list[float]:
    """Of one client, which asks again as soon as it has its answer."""
    with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc)) as server:

        def ask() -> None:
            server.request("GET", path, headers={"Authorization": f"Bearer {token}"})
            answer = server.getresponse()
            body = answer.read()
            assert answer.status == 200, (path, body)

        return [timed(ask) for _ in range(count)]


def time_routes(settings: Settings, only: str) -> None:
    url, token = (
        settings.addresses().api_url or "",
        command("token", "create", secrets.token_hex(4), "--role", "admin")["token"],
    )
    with ThreadPoolExecutor(CLIENTS) as clients:
        for name, path in paths(settings):
            if only in path:
                alone = statistics.median(latencies(url, token, path, 10))
                runs = [clients.submit(latencies, url, token, path, REQUESTS_EACH) for _ in range(CLIENTS)]
                p95 = statistics.quantiles([own for run in runs for own in run.result()], n=20)[-1]
                report(name[:61], f"p95 {1000 * p95:5.1f} ms; alone {1000 * alone:4.1f} ms")


def documented_queries() -> Iterator[tuple[str, str]]:
    for name, query in QUERIES.items():
        yield f"performance.md: {name}", query.format(sample="TCGA-09-0100-01")
    for page in ("querying.md", "cookbook.md", "tutorial.md"):
        text = (DOCS / page).read_text() if (DOCS / page).exists() else ""
        for block in re.finditer(r"```sql\n(.*?)```", text, re.DOTALL):
            heading = re.findall(r"^#+ (.*)", text[: block.start()], re.MULTILINE)[-1]
            for query in re.findall(r"^(?:SELECT|WITH)\b.*?(?:;|\Z)", block[1], re.DOTALL | re.MULTILINE):
                yield f"{page}: {heading}", query.replace("TCGA-02-0003-01", "TCGA-09-0100-01")


def time_queries(only: str) -> None:
    """As an analyst; the median of three runs after the first, with every row fetched."""
    url = command("analyst", "add", f"a{secrets.token_hex(4)}")["url"]
    with psycopg.connect(url, autocommit=True, prepare_threshold=None) as analyst:
        for name, query in documented_queries():
            if only in name:
                rows = analyst.execute(query.encode()).rowcount
                seconds = statistics.median(timed(lambda: analyst.execute(query.encode())) for _ in range(3))  # noqa: B023
                report(name[:61], f"{1000 * seconds:7.0f} ms; {rows:,} rows")


@contextlib.contextmanager
def kept(home: Path) -> Iterator[Settings]:
    os.environ["PRIMARYSITE_HOME"] = str(home)
    stack.up(Settings())
    yield Settings()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--only", default="", help="the routes and queries that have this word")
    arguments = parser.parse_args()
    with kept(arguments.home) if arguments.home else installation() as settings:
        if not command("release", "list"):
            fill(settings, arguments.data)
        sizes = "SELECT (SELECT count(*) FROM store.sample), (SELECT count(*) FROM store.prediction)"
        with psycopg.connect(settings.database()) as connection:
            report("Samples and predictions", json.dumps(connection.execute(sizes).fetchone()))
        time_routes(settings, arguments.only)
        time_queries(arguments.only)


if __name__ == "__main__":
    main()

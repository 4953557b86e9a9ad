"""A first sync against one after 1% of the files changed, from a loopback GDC and from a folder.

python benchmarks/sync.py DATA [--files 10000] [--part gdc|folder|overlap]

Each file is one of the GDC's real MAF, segment or miRNA files in DATA/formats, under another sample's barcode.
"""

import argparse
import gzip
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psycopg

from harness import command, installation, report, settle, timed
from primarysite.settings import Settings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from upstream import Upstream, serving

TEMPLATES = {
    "Masked Somatic Mutation": "dna/gdc/00a2*/*.maf.gz",
    "Masked Copy Number Segment": "dna/gdc/0013*/*.txt",
    "miRNA Expression Quantification": "expression/*.mirnas.quantification.txt",
}
BARCODE = rb"TCGA-\w\w-\w{4}-0\d[\w-]+"


class Files:
    def __init__(self, data: Path) -> None:
        self._paths = [(kind, next((data / "formats").glob(pattern))) for kind, pattern in TEMPLATES.items()]
        self._texts = [
            gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            for _, path in self._paths
        ]

    def make(self, number: int, is_changed: bool = False) -> tuple[str, str, str, bytes]:
        """Its aliquot, data type, name and content. A changed file lacks its last row."""
        (data_type, path), text = self._paths[number % 3], self._texts[number % 3]
        aliquot = f"TCGA-AA-{number // 3:04X}-01A-01D-0001-01"
        text = re.sub(BARCODE + rb"|(?<=\n)[0-9a-f-]{36}(?=\t)", aliquot.encode(), text)
        text = text[: text.rindex(b"\n", 0, -1) + 1] if is_changed else text
        name = f"{aliquot}.{path.name.partition('.')[2]}"
        return aliquot, data_type, name, gzip.compress(text, 6, mtime=0) if path.suffix == ".gz" else text


def stored_bytes(settings: Settings) -> int:
    settle(settings)
    with psycopg.connect(settings.database()) as connection:
        return int(connection.execute("SELECT pg_database_size(current_database())").fetchall()[0][0])


def measured(settings: Settings, name: str) -> dict[str, Any]:
    before, began = stored_bytes(settings), time.perf_counter()
    result = command("source", "sync", name)
    result |= {"seconds": time.perf_counter() - began, "storage": stored_bytes(settings) - before}
    job = command(
        "sql",
        f"SELECT extract(epoch FROM finished_at - started_at) AS s FROM job WHERE id = {result['job_id']}",
    )
    return result | {
        "job_seconds": job[0]["s"],
        "all_bytes": result["bytes_downloaded"] + result["bytes_of_listings"],
    }


def compare(settings: Settings, name: str, files: int, put: Callable[[int, bool], None]) -> None:
    first = measured(settings, name)
    for number in range(0, files, 100):
        put(number, True)
    time.sleep(2)  # Or a folder's sync would watch them for as long.
    second, third = measured(settings, name), measured(settings, name)
    assert (second["difference"].keys(), third["outcome"]) == ({"remeasured"}, "unchanged")
    for title, key, scale in (
        ("seconds of the job", "job_seconds", 1),
        ("seconds of the command", "seconds", 1),
        ("files read", "files_read", 1),
        ("MB of data downloaded", "bytes_downloaded", 1e6),
        ("MB downloaded, with listings", "all_bytes", 1e6),
        ("MB stored", "storage", 1e6),
    ):
        if first[key]:
            figures = ", ".join(f"{own[key] / scale:,.2f}" for own in (first, second, third))
            report(f"{name}, {title}: first, 1% changed, none", f"{figures} ({second[key] / first[key]:.1%})")


def from_gdc(settings: Settings, server: Upstream, made: Files, files: int) -> None:
    ids = [server.add_gdc(*made.make(number)) for number in range(files)]

    def put(number: int, is_changed: bool) -> None:
        del server.hits[ids[number]]
        server.add_gdc(*made.make(number, is_changed))

    add_gdc("gdc", server)
    compare(settings, "gdc", files, put)


def add_gdc(name: str, server: Upstream) -> None:
    chosen = ["--project", "TCGA-LUAD", "--kind", "mutations,segments,mirna"]
    command("source", "add", name, "--type", "gdc", *chosen, "--base-url", server.url, "--schedule", "off")


def overlap(settings: Settings, server: Upstream, made: Files, files: int) -> None:
    """Over a link that takes as long as loading does, one after the other would take twice as long."""
    for number in range(files):
        server.add_gdc(*made.make(number))
    for name in ("warm", "fast", "slow"):
        add_gdc(name, server)
    measured(settings, "warm")
    fast = measured(settings, "fast")
    alone = fast["job_seconds"]
    server.bytes_per_second = fast["all_bytes"] / alone
    slow = measured(settings, "slow")["job_seconds"]
    report("no limit on the link", f"{alone:.1f} s")
    report(f"a link that alone takes {alone:.1f} s", f"{slow:.1f} s ({slow / alone / 2:.0%} of the sum)")


def from_folder(settings: Settings, made: Files, files: int) -> None:
    with tempfile.TemporaryDirectory() as folder:

        def put(number: int, is_changed: bool) -> None:
            _, _, name, content = made.make(number, is_changed)
            Path(folder, name).write_bytes(content)

        for number in range(files):
            put(number, False)
        time.sleep(2)
        command("source", "add", "folder", "--type", "folder", "--path", folder, "--schedule", "off")
        compare(settings, "folder", files, put)
        seconds = timed(lambda: command("ingest", folder, "--dataset", "whole"))
        report("folder, seconds of `ingest` on all of it", f"{seconds:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--part", choices=["gdc", "folder", "overlap"], default="gdc")
    given = parser.parse_args()
    made = Files(given.data)
    with installation() as settings, serving() as server:
        if given.part == "folder":
            from_folder(settings, made, given.files)
        else:
            (from_gdc if given.part == "gdc" else overlap)(settings, server, made, given.files)


if __name__ == "__main__":
    main()

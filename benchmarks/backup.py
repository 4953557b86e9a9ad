"""Back up and restore, beside the disk itself and pg_dump at its fastest.

python benchmarks/backup.py --samples 1000            simulated 450K betas
python benchmarks/backup.py --dna ../shared/data/tcga  calls and segments
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np
import psycopg

from harness import command, installation, report, settle, timed
from matrices import PROBES, write_matrix
from primarysite.local.programs import postgres_programs
from primarysite.settings import Settings


def write_plainly(path: Path, size: int) -> None:
    block = os.urandom(2**22)
    with path.open("wb", buffering=0) as out:
        for _ in range(size // len(block)):
            out.write(block)
        os.fsync(out.fileno())


def new_database(settings: Settings, name: str) -> str:
    with psycopg.connect(settings.database(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}".encode())
    return f"{settings.database().rpartition('/')[0]}/{name}"


def measure(settings: Settings, folder: Path, runs: int, with_gzip: bool) -> None:
    programs, jobs = postgres_programs(settings, None), f"--jobs={os.cpu_count()}"
    file, dump = folder / "all.backup", folder / "dump"

    def median(work: Callable[[], object], output: Path, runs: int = runs) -> float:
        seconds = []
        for _ in range(runs):
            shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
            os.sync()
            seconds.append(timed(work))
        return statistics.median(seconds)

    def pg_dump(*options: str) -> None:
        subprocess.run([programs / "pg_dump", *options, f"--file={dump}", settings.database()], check=True)

    def beside(what: str, seconds: float, ours: float) -> None:
        report(what, f"{seconds:.1f} s, {seconds / ours:.2f} times ours")

    ours = median(lambda: command("backup", file), file)
    size = file.stat().st_size
    report(f"backup, of {size / 1e9:.2f} GB", f"{ours:.1f} s, {size / ours / 1e6:.0f} MB/s")
    beside(
        "Writing as many bytes, and fsync",
        median(lambda: write_plainly(folder / "plain", size), folder / "plain"),
        ours,
    )
    if with_gzip:
        beside("pg_dump -Fc, as it comes", median(lambda: pg_dump("-Fc"), dump, 1), ours)
    beside(f"pg_dump -Fd -Z0 {jobs}", median(lambda: pg_dump("-Fd", "-Z0", jobs), dump), ours)

    first, second = new_database(settings, "first"), new_database(settings, "second")
    settle(settings)
    elsewhere = {"PRIMARYSITE_DATABASE_URL": first, "PRIMARYSITE_HOME": str(folder / "home")}
    with mock.patch.dict(os.environ, elsewhere):
        ours = timed(lambda: command("restore", file))
    report("restore, with ANALYZE", f"{ours:.1f} s, {size / ours / 1e6:.0f} MB/s")
    settle(settings)
    pg_restore = [programs / "pg_restore", jobs, "--no-owner", "--no-acl", f"--dbname={second}", dump]
    beside(f"pg_restore {jobs}", timed(lambda: subprocess.run(pg_restore, check=True)), ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=0)
    parser.add_argument("--dna", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--gzip", action="store_true", help="also time pg_dump with its default compression")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, installation() as settings:
        if arguments.dna:
            inputs = [arguments.dna / name for name in ("mutations", "segments", "samples.tsv")]
            command("ingest", *inputs, "--dataset", "dna")
        if arguments.samples:
            betas, probes = (
                Path(temporary, "betas.tsv"),
                np.array([b"cg%08d" % number for number in range(PROBES)]),
            )
            write_matrix(
                betas,
                probes,
                [f"SIM-{number:05}" for number in range(arguments.samples)],
                np.random.default_rng(0),
            )
            command("ingest", betas, "--dataset", "betas")
            betas.unlink()
        settle(settings)
        measure(settings, Path(temporary), arguments.runs, arguments.gzip)


if __name__ == "__main__":
    main()

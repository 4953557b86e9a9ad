"""How long the starter model takes to classify, and what training on all of TCGA costs.

python benchmarks/accuracy_speed.py ../shared/data classify|train
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from accuracy_cohorts import Data
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.models.bundle import starter
from primarysite.models.classify import classify_files


def seconds(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def write_tumours(source: Path, folder: Path, number: int) -> None:
    tables = {
        name: pd.read_csv(source / name, sep="\t", dtype=str)
        for name in ("mutations.maf.gz", "segments.hg19.seg.gz")
    }
    ids = sorted(set.intersection(*(set(table.iloc[:, 0]) for table in tables.values())))[:number]
    assert len(ids) == number
    for name, table in tables.items():
        table[table.iloc[:, 0].isin(ids)].to_csv(folder / name.removesuffix(".gz"), sep="\t", index=False)


def classify(data: Path, folder: Path) -> None:
    command = [sys.executable, "-m", "primarysite", "classify", str(folder), "--json"]
    for number in (1000, 1):
        write_tumours(data / "unknown/tcga", folder, number)
        taken = seconds(lambda: subprocess.run(command, check=True, capture_output=True), 3)
        print(f"classify, {number:,} with exome and segments: {taken:.2f} s")
    model = starter()
    taken = seconds(lambda: classify_files(model, files_under([folder]), ReadOptions()), 21)
    print(f"one, from its files, with the model loaded: {1000 * taken:.0f} ms")


def train(data: Path, folder: Path) -> None:
    with ExitStack() as stack:
        taken = seconds(lambda: Data(data, folder, None, stack).tumours("tcga").model(), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"reading and training on all of TCGA: {taken / 60:.1f} min, {peak:.1f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        {"classify": classify, "train": train}[sys.argv[2]](Path(sys.argv[1]), Path(temporary))

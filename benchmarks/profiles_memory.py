"""Train `hierarchy` and `marker-panel` on a simulated 450K cohort, through the queue, and watch the worker.

python benchmarks/profiles_memory.py [--samples 2000]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from harness import command, installation, peak_memory, report
from primarysite.genome.probes import packaged_probes
from primarysite.local.processes import Service
from primarysite.measurements import Kind
from primarysite.settings import Settings
from primarysite.simulate import planted_markers, profiles

PROBES, TYPES, MARKERS_EACH, SAMPLES_A_FILE = 485_577, 20, 500, 100


def write_cohort(folder: Path, samples: int) -> None:
    """A tenth of the probes fail in 5% of the samples."""
    rng = np.random.default_rng(0)
    names = packaged_probes()["probe"][:PROBES]
    planted = planted_markers(TYPES, PROBES, MARKERS_EACH)[:, rng.permutation(PROBES)]
    frail = np.flatnonzero(rng.random(PROBES) < 0.1)
    sheet = pd.DataFrame({"sample_id": [f"S{n}" for n in range(samples)], "code": np.arange(samples) % TYPES})
    for number, own in sheet.groupby(sheet.index // SAMPLES_A_FILE):
        betas = profiles(Kind.METHYLATION, planted[own["code"]], rng).astype(np.float32)
        betas[:, frail] = np.where(rng.random((len(own), len(frail))) < 0.05, np.nan, betas[:, frail])
        table = pa.table([names, *betas], names=["probe", *own["sample_id"]])
        pq.write_table(table, folder / f"{number}.betas.parquet", use_dictionary=False, compression="none")
    sheet.assign(cancer_type="SIM-" + sheet.pop("code").astype(str)).to_csv(
        folder / "samples.csv", index=False
    )


def worker_seconds(settings: Settings) -> float:
    worker: psutil.Process = Service(settings.home, "worker").process()
    return sum(sum(own.cpu_times()[:4]) for own in [worker, *worker.children()])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--samples", type=int, default=2000)
    samples = parser.parse_args().samples
    with installation() as settings:
        with tempfile.TemporaryDirectory() as folder:
            write_cohort(Path(folder), samples)
            command("ingest", folder, "--dataset", "sim")
        command("cohort", "create", "sim", "--dataset", "sim")
        for recipe in ("marker-panel", "hierarchy"):
            began, used = time.perf_counter(), worker_seconds(settings)
            with peak_memory(settings) as peak:
                result = command("train", recipe, "--cohort", "sim", "--name", recipe)
            report(f"{recipe}, {PROBES:,} x {samples:,}: peak memory", f"{peak():.2f} GB")
            report("  seconds", f"{time.perf_counter() - began:.0f}")
            report("  the worker's CPU seconds", f"{worker_seconds(settings) - used:.0f}")
            report("  accuracy (simulated)", f"{result['metrics']['test']['accuracy']:.3f}")


if __name__ == "__main__":
    main()

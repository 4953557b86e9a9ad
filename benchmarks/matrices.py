"""Ingest, query and read simulated 450K betas, beside pyarrow and pandas.

python benchmarks/matrices.py --samples 200
python benchmarks/matrices.py --samples 2000 [--file-each]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import primarysite
from harness import command, installation, peak_memory, query_seconds, report, settle, timed
from primarysite.genome.genes import packaged_genes
from primarysite.settings import Settings

PROBES = 485_577
MISSING = 0.03
# Four decimals, as Xena writes them. A zero byte pads NA to the same width, and is then dropped.
CELLS = np.array([b"\t0.%04d" % n for n in range(10_000)] + [b"\tNA"] * round(10_000 * MISSING), "S7")
STATISTICS = """
import re, primarysite
primarysite.connect().feature_statistics("b", "methylation")
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def write_matrix(path: Path, names: np.ndarray, samples: list[str], rng: np.random.Generator) -> None:
    step = max(1, 4_000_000 // len(samples))
    with path.open("wb") as out:
        out.write("\t".join(["id", *samples]).encode() + b"\n")
        for start in range(0, len(names), step):
            own = names[start : start + step, None]
            cells = CELLS[rng.integers(len(CELLS), size=(len(own), len(samples)), dtype=np.int16)]
            ends = np.full((len(own), 1), ord("\n"), np.uint8)
            out.write(
                np.hstack([own.view(np.uint8), cells.view(np.uint8), ends]).tobytes().replace(b"\0", b"")
            )


def parse_only(files: list[Path], samples: list[str], block_size: int) -> None:
    """On all cores, straight to float32. The caller takes the best of several block sizes."""
    tabs = pyarrow.csv.ParseOptions(delimiter="\t")

    def parse(file: Path) -> None:
        names = samples if len(files) == 1 else [file.stem]
        types = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.float32()))
        pyarrow.csv.read_csv(
            file, pyarrow.csv.ReadOptions(block_size=block_size, use_threads=len(files) == 1), tabs, types
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(parse, files))


def database_bytes() -> int:
    return int(command("sql", "SELECT pg_database_size(current_database()) AS size")[0]["size"])


def measure_queries(settings: Settings, probes: list[str], sample: str) -> None:
    listed = ", ".join(f"('{probe}')" for probe in probes)
    by_type = "SELECT cancer_type, avg({}) FROM {} JOIN sample USING (dataset, sample_id) WHERE {} GROUP BY 1"
    queries = {
        "one probe, all samples": f"SELECT sample_id, beta FROM beta WHERE probe_id = '{probes[0]}'",
        "its mean by type": by_type.format("beta", "beta", f"probe_id = '{probes[0]}'"),
        f"a join to {len(probes)} probes": f"SELECT * FROM beta JOIN (VALUES {listed}) p (probe_id) USING (probe_id)",
        "one whole sample": f"SELECT probe_id, beta FROM beta WHERE sample_id = '{sample}'",
        "one gene, all samples": "SELECT sample_id, value FROM expression WHERE gene = 'TP53'",
        "its mean by type ": by_type.format("value", "expression", "gene = 'TP53'"),
    }
    for name, query in queries.items():
        report(f"SQL: {name}", f"{1000 * query_seconds(settings, query):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--file-each", action="store_true", help="one file a sample; ingest only")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    samples = [f"SIM-{number:05}" for number in range(arguments.samples)]
    probes = np.array([b"cg%08d" % number for number in rng.choice(28_000_000, PROBES, replace=False)])
    genes = packaged_genes().coding_positions("hg38")["symbol"].astype(bytes)

    with tempfile.TemporaryDirectory() as temporary, installation() as settings:
        folder = Path(temporary, "betas")
        folder.mkdir()
        groups = {sample: [sample] for sample in samples} if arguments.file_each else {"betas": samples}
        for name, own in groups.items():
            write_matrix(folder / f"{name}.tsv", probes, own, rng)
        files = sorted(folder.iterdir())
        report("Text", f"{sum(file.stat().st_size for file in files) / 1e9:.1f} GB")
        before = database_bytes()
        settle(settings)
        parse = min(
            timed(lambda size=size: parse_only(files, samples, size)) for size in (2**22, 2**24, 2**26)
        )
        with peak_memory(settings) as peak:
            ingest = timed(lambda: command("ingest", folder, "--dataset", "b"))
        values = PROBES * len(samples)
        report("pyarrow, parsing only", f"{parse:.1f} s")
        report(
            "Ingest",
            f"{ingest:.1f} s, {ingest / parse:.2f} times that; {values / ingest / 1e6:.0f} million values/s",
        )
        report(
            "Stored, with indexes and the list of probes",
            f"{(database_bytes() - before) / values:.2f} bytes a value",
        )
        report("Peak memory of a worker process", f"{peak():.2f} GB")
        if arguments.file_each:
            return

        sheet, expression = Path(temporary, "samples.csv"), Path(temporary, "genes.tsv")
        types = [f"SIM-TYPE-{number % 32}" for number in range(len(samples))]
        pd.DataFrame({"sample_id": samples, "cancer_type": types}).to_csv(sheet, index=False)
        write_matrix(expression, genes, samples, rng)
        command("ingest", sheet, expression, "--dataset", "b", "--unit", "log2(tpm+1)")
        command("cohort", "create", "b", "--dataset", "b")
        settle(settings)
        measure_queries(settings, probes[:50].astype(str).tolist(), samples[7])

        ours = timed(lambda: primarysite.connect().matrix("b", "methylation").to_numpy())
        floats = dict.fromkeys(samples, np.float32)
        theirs = timed(lambda: pd.read_csv(files[0], sep="\t", index_col=0, dtype=floats))
        report("The cohort's matrix in NumPy", f"{ours:.1f} s")
        report("pandas.read_csv", f"{theirs:.1f} s, {theirs / ours:.1f} times as long")
        peaks: list[int] = []
        seconds = timed(
            lambda: peaks.append(int(subprocess.check_output([sys.executable, "-c", STATISTICS])))
        )
        report("Statistics of every probe, in a new process", f"{seconds:.1f} s, {peaks[0] / 1e6:.2f} GB")


if __name__ == "__main__":
    main()

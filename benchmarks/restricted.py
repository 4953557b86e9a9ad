"""An analyst's queries on an open dataset, and on the same dataset restricted and granted.

python benchmarks/restricted.py ../shared/data/tcga
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import psycopg

from dna import QUERIES
from harness import command, installation, report, settle, timed
from matrices import write_matrix

MORE = {
    "one probe, all samples": "SELECT sample_id, beta FROM beta WHERE probe_id = 'cg00000007'",
    "calls by status": "SELECT status, count(*) FROM prediction GROUP BY 1",
}
ROUNDS, REPEATS = 3, 3


def fill(data: Path) -> None:
    sheet = (data / "samples.tsv").read_text().splitlines()[1:]
    with tempfile.TemporaryDirectory() as folder:
        betas, probes = Path(folder, "betas.tsv"), np.array([b"cg%08d" % number for number in range(5000)])
        write_matrix(betas, probes, [line.split("\t")[0] for line in sheet[:2000]], np.random.default_rng(0))
        command(
            "ingest", data / "mutations", data / "segments", data / "samples.tsv", betas, "--dataset", "tcga"
        )
    command("cohort", "create", "tcga", "--dataset", "tcga")
    command("train", "arm-counts", "--cohort", "tcga", "--name", "quick", "--set", "rounds=2")
    command("predict", "quick", "--dataset", "tcga")


def main(data: Path) -> None:
    with installation() as settings:
        fill(data)
        url = command("analyst", "add", "reader")["url"]
        command("dataset", "grant", "tcga", "reader")
        sample = command("sql", "SELECT min(sample_id) FROM assay WHERE kind = 'mutations'")[0]["min"]
        settle(settings)
        seconds = defaultdict(list)
        with psycopg.connect(url, autocommit=True, prepare_threshold=None) as analyst:
            for state in ["unrestrict", "restrict"] * ROUNDS:
                command("dataset", state, "tcga")
                for name, template in (QUERIES | MORE).items():
                    query = template.format(sample=sample).encode()
                    assert analyst.execute(query).rowcount, name
                    seconds[name, state] += [
                        timed(lambda query=query: analyst.execute(query)) for _ in range(REPEATS)
                    ]
    for name in QUERIES | MORE:
        before, after = (
            1000 * statistics.median(seconds[name, state]) for state in ("unrestrict", "restrict")
        )
        report(name, f"{before:.1f} ms open, {after:.1f} ms restricted: {after / before:.2f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

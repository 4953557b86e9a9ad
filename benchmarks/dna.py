"""Ingest, featurize and query mutations and segments, beside pandas.

python benchmarks/dna.py ../shared/data/tcga [--copies 10]
"""

import argparse
import gzip
import re
import statistics
import tempfile
from pathlib import Path

import pandas as pd

from harness import command, installation, peak_memory, query_seconds, report, settle, timed
from primarysite.settings import Settings
from primarysite.store.database import engine_for

QUERIES = {
    "one gene's calls": "SELECT * FROM mutation WHERE dataset = 'tcga' AND gene = 'IDH1'",
    "one gene's frequency by type": "SELECT * FROM mutation_frequency WHERE dataset = 'tcga' AND gene = 'TP53'",
    "every gene's frequency by type": "SELECT count(*) FROM mutation_frequency WHERE frequency > 0.2",
    "one sample's calls": "SELECT * FROM mutation WHERE sample_id = '{sample}'",
    "segments over one locus": "SELECT * FROM segment WHERE chrom = '8' AND 128750000 BETWEEN start_pos AND end_pos",
    "cohort composition": "SELECT * FROM cohort_composition WHERE cohort = 'tcga'",
}


def with_pandas(settings: Settings, inputs: list[Path]) -> None:
    """Into unindexed tables of the same server."""
    engine = engine_for(settings.database())
    for folder in inputs[:2]:
        for file in sorted(folder.iterdir()):
            frame = pd.read_csv(file, sep="\t", dtype={"Chromosome": str})
            frame.to_sql(f"pandas_{folder.name}", engine, if_exists="append", index=False)


def copied(data: Path, folder: Path, copies: range) -> Path:
    """Each kind as one file, with every patient repeated under other barcodes."""
    sheet = (data / "samples.tsv").read_bytes()
    patients = {name: number for number, name in enumerate(sorted(set(re.findall(rb"TCGA-..-....", sheet))))}

    def write(name: str, texts: list[bytes]) -> None:
        (folder / name).parent.mkdir(exist_ok=True)
        header, parts = texts[0].partition(b"\n")[0], (text.partition(b"\n")[2] for text in texts)
        rows = re.sub(rb"TCGA-..-....", lambda name: b"TCGA-##-%04X" % patients[name[0]], b"".join(parts))
        with (folder / name).open("wb") as out:
            out.write(header + b"\n")
            out.writelines(rows.replace(b"TCGA-##", b"TCGA-%02d" % copy) for copy in copies)

    write("samples.tsv", [sheet])
    for kind, name in (("mutations", "all.maf"), ("segments", "all.hg19.seg")):
        write(
            f"{kind}/{name}", [gzip.decompress(file.read_bytes()) for file in sorted((data / kind).iterdir())]
        )
    return folder


def measure(data: Path, with_baseline: bool) -> dict[str, float]:
    inputs = [data / "mutations", data / "segments", data / "samples.tsv"]
    seconds = {}
    with installation() as settings:
        settle(settings)
        with peak_memory(settings) as peak:
            seconds["ingest"] = timed(lambda: command("ingest", *inputs, "--dataset", "tcga"))
            members = command("cohort", "create", "tcga", "--dataset", "tcga")["samples"]
            seconds["featurize"] = timed(lambda: command("featurize", "arm-counts", "--cohort", "tcga"))
        seconds["peak"], seconds["members"] = peak(), members
        seconds["again"] = timed(lambda: command("ingest", *inputs, "--dataset", "tcga"))
        settle(settings)
        sample = command("sql", "SELECT sample_id FROM mutation LIMIT 1")[0]["sample_id"]
        seconds |= {
            name: query_seconds(settings, query.format(sample=sample), 3) for name, query in QUERIES.items()
        }
        if with_baseline:
            seconds["pandas"] = timed(lambda: with_pandas(settings, inputs))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--copies", type=int, default=1, help="more than 1 leaves out pandas")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = (
            copied(arguments.data, Path(folder), range(arguments.copies))
            if arguments.copies > 1
            else arguments.data
        )
        runs = [measure(data, arguments.copies == 1) for _ in range(arguments.runs)]
    median = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    report("Ingest, command to published release", f"{median['ingest']:.1f} s")
    if "pandas" in median:
        report(
            "pandas.read_csv and to_sql",
            f"{median['pandas']:.1f} s, {median['pandas'] / median['ingest']:.1f} times as long",
        )
    report("The same input again", f"{median['again']:.1f} s")
    share = median["featurize"] / median["ingest"]
    report(
        f"Featurize {median['members']:,} samples", f"{median['featurize']:.2f} s, {share:.2f} of the ingest"
    )
    report("Peak memory of a worker process", f"{max(run['peak'] for run in runs):.2f} GB")
    for name in QUERIES:
        report(f"SQL: {name}", f"{1000 * median[name]:.0f} ms")


if __name__ == "__main__":
    main()

"""Small files and calls that tests share."""

import contextlib
import io
import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest

from primarysite.cli.main import main
from primarysite.formats.intake import read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.measurements import ROW_KINDS

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real data is not in ../shared/data")

MAF_HEADER = (
    "Tumor_Sample_Barcode NCBI_Build Chromosome Start_Position End_Position Reference_Allele "
    "Tumor_Seq_Allele2 Variant_Classification Hugo_Symbol HGVSp_Short"
)
IDH1 = "GRCh37 2 209113112 209113112 C T Missense_Mutation IDH1 p.R132H"
KRAS = "GRCh37 12 25398284 25398284 C T Missense_Mutation KRAS p.G12D"
TP53 = "GRCh37 17 7578406 7578406 C T Missense_Mutation TP53 p.R175H"


def tsv(*lines):
    """Spaces become tabs, and `~` a space. `_` alone is an empty cell."""
    rows = (["" if cell == "_" else cell.replace("~", " ") for cell in line.split(" ")] for line in lines)
    return "".join("\t".join(row) + "\n" for row in rows)


def maf(*rows):
    return tsv(MAF_HEADER, *rows)


def seg(*rows):
    return tsv("Sample Chromosome Start End Num_Probes Segment_Mean", *rows)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@dataclass
class Read:
    """All that an input gave, in plain tables."""

    assays: list
    samples: dict
    tables: dict
    problems: list
    notes: str
    warnings: str
    not_read: dict

    def __getitem__(self, kind):
        assert not self.problems
        return self.tables[kind]

    @property
    def problem(self):
        (only,) = self.problems
        return only


def read(*paths, **options):
    with read_files(files_under(paths), ReadOptions(**options)) as intake:
        intake.check_assays()
        tables = {}
        for kind in {assay.kind for assay in intake.assays} if not intake.problems else ():
            assays = [assay for assay in intake.assays if assay.kind == kind]
            ids = [assay.sample_id for assay in assays]
            if kind in ROW_KINDS:
                rows = pd.DataFrame(intake.rows(assays).to_pydict(), dtype=object)
                rows.insert(0, "sample_id", [ids[position] for position in rows.pop("assay")])
                tables[kind] = rows.sort_values("sample_id", kind="stable", ignore_index=True)
            else:
                features = intake.features(assays)
                tables[kind] = pd.DataFrame(intake.matrix(assays, features).T, features, ids)
        notes = " ".join(note for contents in intake.files for note in contents.notes)
        problems = [str(problem) for problem in intake.problems]
        not_read = {Path(name).name: reason for name, reason in intake.not_read.items()}
        return Read(
            intake.assays, intake.samples, tables, problems, notes, " ".join(intake.warnings), not_read
        )


@dataclass
class Outcome:
    code: int
    out: str
    err: str


def command(*arguments):
    """The command, in this process."""
    out, err = io.StringIO(), io.StringIO()
    argv = ["primarysite", *map(str, arguments)]
    with (
        mock.patch.object(sys, "argv", argv),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as exit,
    ):
        main()
    return Outcome(exit.value.code, out.getvalue(), err.getvalue())


def run(*arguments):
    outcome = command(*arguments, "--json")
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)


def refusal(*arguments):
    outcome = command(*arguments)
    assert outcome.code != 0, outcome.out
    return outcome.err


def sql(query):
    return [tuple(row.values()) for row in run("sql", query)]


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def train_on_all_of(dataset):
    """Make a cohort and a model of the same name, with no test split."""
    run("cohort", "create", dataset, "--dataset", dataset)
    settings = ("--set", "rounds=2", "--set", "test_fraction=0")
    run("train", "arm-counts", "--cohort", dataset, "--name", dataset, *settings)

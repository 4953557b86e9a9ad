"""`arm-counts`, `gene-copy-number` and `multitask` beside plain scripts, and the multi-task solver beside cvxpy.

    python benchmarks/paper_speed.py DATA [arm-counts | gene-copy-number | multitask | solver]...

DATA has tcga/ and tcga-counts/. Both sides go from the files to calls on the same held-out patients, without
calibration. Times are CPU seconds, over all threads; set OMP_NUM_THREADS=1 to keep idle spinning out of them.
"""

import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import skops.io  # noqa: F401  Neither side is timed for its imports.
import xgboost
from sklearn.ensemble import ExtraTreesClassifier

import paper_scripts
from harness import report
from primarysite.formats.intake import Intake, read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.samples import samples_of
from primarysite.learning.gene_selection import DifferentialGenes
from primarysite.learning.multitask import MultiTaskLogistic
from primarysite.learning.ranking import SvmRanking
from primarysite.learning.splits import held_out
from primarysite.measurements import NORMAL_LABEL, Kind, no_progress
from primarysite.recipes import recipe_named

TEN = "BRCA COAD READ LGG HNSC PRAD THCA LUAD SKCM LUSC BLCA"
GISTIC = "BLCA BRCA COAD READ GBM HNSC KIRC LUAD LUSC OV UCEC"
# Few, since PyDESeq2 and cvxpy are slow.
THREE = ("BLCA", "LUAD", "LUSC")


def cpu(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    began = time.process_time()
    result = work(*arguments)
    return time.process_time() - began, result


@contextmanager
def library_fits() -> Iterator[Counter]:
    """The seconds spent growing trees in XGBoost and in scikit-learn."""
    spent: Counter = Counter()

    def clocked(owner: type, name: str) -> Any:
        method = getattr(owner, name)

        def call(*arguments: Any) -> Any:
            seconds, result = cpu(method, *arguments)
            spent[f"{owner.__name__}.{name}"] += seconds
            return result

        return mock.patch.object(owner, name, call)

    with clocked(xgboost.Booster, "update"), clocked(ExtraTreesClassifier, "fit"):
        yield spent


def ours(name: str, intake: Intake, given: dict[str, Any], types: tuple[str, ...]) -> pd.DataFrame:
    """The cohort's sheet, with the calls on its held-out samples."""
    recipe = recipe_named(name)
    settings = recipe.Settings(calibration_fraction=0, **given)
    samples = [
        replace(own, tissue=own.label) for own in samples_of(intake) if not types or own.label in types
    ]
    samples = [own if own.is_tumour else replace(own, label=NORMAL_LABEL) for own in samples]
    features = recipe.features(samples, intake, no_progress, **settings.for_features(given))
    usable = np.flatnonzero([why is None for why in recipe.lacks(samples, features)])
    facts = [(own.sample_id, own.patient_key, own.label, own.tissue) for own in samples]
    sheet = (
        pd.DataFrame(facts, columns=["sample", "patient", "label", "cancer_type"])
        .set_index("sample")
        .iloc[usable]
    )
    sheet["test"] = held_out(sheet.label, sheet.patient, settings.test_fraction, 0)
    train, test = (
        ([samples[row] for row in usable[own]], features.take(usable[own]))
        for own in (~sheet.test, sheet.test)
    )
    calls = recipe.fit(*train, settings, no_progress).calls(*test)
    return sheet.assign(call=pd.Series([call.cancer_type for call in calls], sheet.index[sheet.test]))


def side_by_side(
    name: str, files: list[Path], sheet_file: Path, types: tuple[str, ...] = (), **given: Any
) -> None:
    with ExitStack() as stack, library_fits() as spent:
        reading, intake = cpu(
            stack.enter_context, read_files(files_under([*files, sheet_file]), ReadOptions())
        )
        seconds, sheet = cpu(ours, name, intake, given, types)
    shares = "".join(f"; {own / seconds:.0%} in {what}" for what, own in spent.items())
    test = sheet[sheet.test]
    report(f"{name}, {len(sheet):,} samples: reading and checking", f"{reading:.1f} s")
    report(
        "  features, fit and calls",
        f"{seconds:.1f} s; accuracy {(test.call == test.label).mean():.1%}{shares}",
    )
    theirs, calls = cpu(getattr(paper_scripts, name.replace("-", "_")), files, sheet)
    answers = (
        f"accuracy {(calls == test.label).mean():.1%}; the same call for {(calls == test.call).mean():.1%}"
    )
    report("  the plain script", f"{theirs:.1f} s, {theirs / (reading + seconds):.1f} times both; {answers}")


def solver(folder: Path) -> None:
    """At the paper's penalties, on all twelve types and a panel of genes: cvxpy's time grows much faster with more."""
    with read_files(files_under([folder]), ReadOptions()) as intake:
        samples = samples_of(intake)
        assays = [sample.assays[Kind.MRNA] for sample in samples]
        counts = intake.matrix(assays, intake.features(assays))
    labels = np.array([sample.label if sample.is_tumour else NORMAL_LABEL for sample in samples])
    genes = DifferentialGenes().fit_transform(counts, labels, tissues=[sample.label for sample in samples])
    report(
        f"solver, {genes.shape[0]} x {genes.shape[1]}",
        f"{cpu(MultiTaskLogistic().fit, genes, labels)[0]:.2f} s",
    )
    X = SvmRanking(75).fit_transform(genes, labels)
    X -= X.mean(axis=0)  # The optimum is the same, and cvxpy finds it sooner.
    seconds, model = cpu(MultiTaskLogistic().fit, X, labels)
    problem, weights, intercepts = paper_scripts.multitask_problem(X, labels, model.lambda1, model.lambda2)
    weights.value, intercepts.value = model.coef_.T, model.intercept_[None]
    report(f"solver, {len(X)} x {X.shape[1]}", f"{seconds:.2f} s; objective {problem.objective.value:.6f}")
    theirs, _ = cpu(problem.solve, "CLARABEL")
    report(
        "  cvxpy",
        f"{theirs:.1f} s, {theirs / seconds:.0f} times ours; objective {problem.objective.value:.6f}",
    )


def main(data: Path, wanted: list[str]) -> None:
    tcga, counts = data / "tcga", data / "tcga-counts"

    def files(folders: str, studies: str) -> list[Path]:
        return [
            file
            for own in folders.split()
            for study in studies.split()
            for file in (tcga / own).glob(f"{study}.*")
        ]

    runs = {
        "arm-counts": lambda name: side_by_side(name, files("mutations segments", TEN), tcga / "samples.tsv"),
        "gene-copy-number": lambda name: side_by_side(name, files(name, GISTIC), tcga / "samples.tsv"),
        "multitask": lambda name: side_by_side(
            name, [counts / "mrna.counts.tsv.gz"], counts / "samples.tsv", THREE, lambda1=1e-4, lambda2=1e-5
        ),
        "solver": lambda name: solver(counts),
    }
    warnings.simplefilter("ignore")
    for name in wanted or runs:
        runs[name](name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

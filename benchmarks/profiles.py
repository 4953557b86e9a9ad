"""`hierarchy` and `marker-panel` beside SciPy's loop and the papers' plain scripts, in CPU seconds.

python benchmarks/profiles.py [tukey] [betas] [wide] [siblings] [mirna] [--data ../shared/data]
"""

import argparse
import cProfile
import pstats
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

import profiles_plain
from harness import report
from primarysite.genome.probes import packaged_probes
from primarysite.learning import boruta, forest
from primarysite.learning.moments import critical_range
from primarysite.learning.screens import TukeyScreen
from primarysite.learning.splits import held_out
from primarysite.measurements import Kind
from primarysite.recipes import hierarchy, marker_panel
from primarysite.simulate import feature_names, planted_markers, profiles

Cohort = tuple[pd.DataFrame, pd.Series, pd.Series]
"""Values, labels and histologies."""


def cpu_seconds(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def simulated(samples: int, probes: int, types: int, each: int, missing: float = 0) -> Cohort:
    rng, codes = np.random.default_rng(0), np.arange(samples) % types
    betas = profiles(Kind.METHYLATION, planted_markers(types, probes, each)[codes], rng).astype(np.float32)
    betas[:, ::10][rng.random(betas[:, ::10].shape) < missing] = np.nan
    labels = pd.Series(codes).astype(str)
    return pd.DataFrame(betas, columns=feature_names(Kind.METHYLATION, probes)), labels, labels


def real(path: Path) -> Cohort:
    X = pd.read_csv(path, sep="\t", index_col=0).T.astype(np.float32).groupby(lambda name: name[:15]).first()
    sheet = pd.read_csv(path.with_name("samples.tsv"), sep="\t", index_col=0)
    sheet = sheet[sheet.index.isin(X.index) & (sheet.index.str[13] == "0")]
    return X.loc[sheet.index], sheet["cancer_type"], sheet["histology"].fillna("")


def tukey() -> None:
    X, y, _ = simulated(2000, 20_000, 12, each=1)
    few = X.iloc[:, :20]
    theirs, (passes, differences) = cpu_seconds(lambda: profiles_plain.tukey_by_probe(few, y))
    critical_range.cache_clear()
    ours, screen = cpu_seconds(lambda: TukeyScreen(fewest=1).fit(X, y))
    assert np.array_equal(screen.markers_[:, :20], passes & (differences > 0.2))
    theirs, ours = theirs / few.shape[1], ours / X.shape[1]
    report("ANOVA and Tukey, 2,000 samples in 12 groups: SciPy, a probe", f"{theirs:.2f} s")
    report("  ours, with the same markers", f"{ours * 1e6:.1f} microseconds ({theirs / ours:,.0f} times)")


def fit(recipe: Any, cohort: Cohort, rows: np.ndarray, **settings: Any) -> Any:
    X, y, histology = (own[rows] for own in cohort)
    given = {"twotiers__histology": histology.to_numpy()} if recipe is hierarchy else {}
    return recipe.estimator(recipe.Settings(**settings)).fit(X, y, **given)


def training_rows(cohort: Cohort) -> np.ndarray:
    return ~held_out(cohort[1], cohort[1].index.astype(str).str[:12], 0.2, 0)


def beside_script(title: str, recipe: Any, cohort: Cohort) -> None:
    rows, name = training_rows(cohort), recipe.__name__.rpartition(".")[2]
    test, truth = cohort[0][~rows], cohort[1][~rows].to_numpy()
    theirs, (their_markers, their_calls) = cpu_seconds(
        lambda: getattr(profiles_plain, name)(*(own[rows] for own in cohort), test)
    )
    ours, (pipeline, calls) = cpu_seconds(lambda: (own := fit(recipe, cohort, rows), own.predict(test)))
    markers = pipeline[0].get_feature_names_out()
    for step in pipeline[1:]:
        markers = markers[step.support_] if hasattr(step, "support_") else markers
    report(f"{name}, {title}: script, recipe", f"{theirs:.1f} s, {ours:.1f} s ({theirs / ours:.1f} times)")
    report("  accuracy", f"{np.mean(their_calls == truth):.3f}, {np.mean(calls == truth):.3f}")
    report("  the same call", f"{np.mean(calls == their_calls):.3f}")
    report(
        "  markers, and those shared",
        f"{len(their_markers)}, {len(markers)}, {len(their_markers & {*markers})}",
    )


def siblings() -> None:
    """What MFMD keeps where each pair of types shares as many markers as each has alone."""
    types, each = 20, 500
    X, y, _ = cohort = simulated(1000, 20_000, types, each)
    rows = training_rows(cohort)
    truth = y[~rows].astype(int).to_numpy()
    for settings in ({}, {"markers": 2000}, {"f_weight": 0.1}):
        pipeline = fit(marker_panel, cohort, rows, **settings)
        panel = np.flatnonzero(pipeline[1].support_)[pipeline[2].support_]
        calls = pipeline.predict(X[~rows]).astype(int)
        report(
            f"marker-panel {settings}: own markers, right type, right pair",
            f"{np.sum(panel < types * each)}, {np.mean(calls == truth):.3f}, {np.mean(calls // 2 == truth // 2):.3f}",
        )


def share_in_library(recipe: Any, cohort: Cohort) -> None:
    """On one thread, since the profiler sees no other."""
    profile = cProfile.Profile(time.process_time)
    with mock.patch.object(boruta, "ordered_map", map), mock.patch.object(forest, "THREADS", 1):
        profile.runcall(fit, recipe, cohort, training_rows(cohort), kind="mirna")
    found = pstats.Stats(profile)
    fits = ("sklearn/tree/_classes.py", "_fit"), ("_base.py", "_fit_liblinear")
    library = sum(
        times[3]
        for (file, _, name), times in found.stats.items()
        for own in fits
        if file.endswith(own[0]) and name == own[1]
    )
    report(
        f"{recipe.__name__.rpartition('.')[2]}, TCGA miRNA",
        f"{found.total_tt:.1f} s, {library / found.total_tt:.0%} in scikit-learn's fits",
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["tukey", "betas", "wide", "siblings", "mirna"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    packaged_probes()
    if "tukey" in options.parts:
        tukey()
    if "betas" in options.parts:
        beside_script("TCGA betas", hierarchy, real(options.data / "tcga/methylation.betas.tsv.gz"))
    if "wide" in options.parts:
        beside_script("simulated 20,000 x 600", marker_panel, simulated(600, 20_000, 20, 50, missing=0.05))
    if "siblings" in options.parts:
        siblings()
    if "mirna" in options.parts:
        cohort = real(options.data / "tcga/mirna.counts.tsv.gz")
        for recipe in (marker_panel, hierarchy):
            share_in_library(recipe, cohort)


if __name__ == "__main__":
    main()

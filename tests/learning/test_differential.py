import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn.utils.estimator_checks import parametrize_with_checks

from primarysite.learning.differential import differential_expression
from primarysite.learning.dispersion import fitted_means, likeliest_dispersions
from primarysite.learning.gene_selection import DifferentialGenes
from primarysite.learning.stabilise import VarianceStabiliser
from support import DATA, needs_data

DESEQ2 = """
suppressMessages(library(DESeq2))
counts <- as.matrix(read.delim("counts.tsv", header = FALSE))
groups <- data.frame(group = factor(readLines("groups.txt"), c("control", "case")))
fitted <- DESeq(DESeqDataSetFromMatrix(counts, groups, ~group), quiet = TRUE)
found <- results(fitted, independentFiltering = FALSE)
write.csv(cbind(as.data.frame(found), dispersion = dispersions(fitted)), "results.csv", row.names = FALSE)
# Where the curve does not fit, DESeq2 says so and turns to a local regression. We take its flat trend.
stable <- tryCatch(vst(counts), message = function(note) vst(counts, fitType = "mean"))
write.csv(t(stable), "vst.csv", row.names = FALSE)
"""


def simulated_counts(samples, genes, seed=0, changes=1.0):
    rng = np.random.default_rng(seed)
    levels = np.exp(rng.normal(5, 1.5, genes))
    dispersion = (0.1 + 3 / levels) * np.exp(rng.normal(0, 0.5, genes))
    means = rng.uniform(0.5, 2, (samples, 1)) * levels * changes
    return rng.negative_binomial(1 / dispersion, 1 / (1 + means * dispersion)).astype(float)


def assert_agrees_with_deseq2(cases, controls, folder):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "find.package('DESeq2')"]).returncode:
        pytest.skip("R's DESeq2 is not installed (Debian: r-bioc-deseq2)")
    counts = np.vstack([cases, controls])
    np.savetxt(folder / "counts.tsv", counts.T, "%d", "\t")
    (folder / "groups.txt").write_text("case\n" * len(cases) + "control\n" * len(controls))
    subprocess.run(["Rscript", "-e", DESEQ2], cwd=folder, check=True)
    theirs, ours = pd.read_csv(folder / "results.csv").dropna(), differential_expression(cases, controls)
    assert ours.index.tolist() == theirs.index.tolist()
    assert np.allclose(ours.base_mean, theirs.baseMean)
    # A gene on the edge of counting as a dispersion outlier may fall on the other side.
    assert np.isclose(ours.dispersion, theirs.dispersion, rtol=0.025).mean() > 0.998
    assert np.isclose(ours.log2_fold_change, theirs.log2FoldChange, atol=0.002).mean() > 0.998
    assert np.isclose(ours.statistic, theirs.stat, atol=0.02).mean() > 0.998
    assert np.allclose(ours.adjusted_p_value, theirs.padj, atol=0.01)
    assert set(ours.statistic.abs().nlargest(75).index) == set(theirs.stat.abs().nlargest(75).index)
    assert np.allclose(
        VarianceStabiliser().fit_transform(counts), pd.read_csv(folder / "vst.csv"), atol=0.002
    )


@pytest.mark.slow
@pytest.mark.parametrize(("cases", "controls"), [(30, 12), (9, 4)])
def test_simulated_counts_with_outliers_agree_with_deseq2(cases, controls, tmp_path):
    changes = np.ones((cases + controls, 1500))
    changes[:cases, :200] = np.exp(np.linspace(-2, 2, 200))
    changes[0, 190:220] = changes[-1, 220:250] = 60
    changes[:, 300], changes[cases:, 301:305] = 1e-9, 1e-9
    counts = simulated_counts(*changes.shape, changes=changes)
    assert_agrees_with_deseq2(counts[:cases], counts[cases:], tmp_path)


@pytest.mark.slow
@needs_data
def test_real_counts_agree_with_deseq2(tmp_path):
    sheet = pd.read_csv(DATA / "tcga-counts/samples.tsv", sep="\t").query("study == 'BLCA'")
    counts = pd.read_csv(DATA / "tcga-counts/mrna.counts.tsv.gz", sep="\t", index_col=0).T
    counts = counts.set_axis(counts.index.str[:15]).loc[sheet.sample_id].to_numpy()
    is_normal = (sheet.sample_type == "normal").to_numpy()
    assert_agrees_with_deseq2(counts[~is_normal], counts[is_normal], tmp_path)


def test_dispersions_are_the_peak_that_scipy_finds():
    counts, groups = simulated_counts(20, 15), [slice(0, 8), slice(8, 20)]
    means = fitted_means(counts, np.ones(20), groups)

    def cost(log_dispersion, own, mean):
        dispersion = np.exp(log_dispersion)
        information = [(mean[group] / (1 + dispersion * mean[group])).sum() for group in groups]
        likelihood = stats.nbinom.logpmf(own, 1 / dispersion, 1 / (1 + dispersion * mean)).sum()
        return np.log(information).sum() / 2 - likelihood

    peaks = [
        optimize.minimize_scalar(cost, bounds=(-9, 3), args=gene).x
        for gene in zip(counts.T, means.T, strict=True)
    ]
    assert np.allclose(likeliest_dispersions(counts, means, groups, np.ones(15)), np.exp(peaks), rtol=0.002)


def test_without_differences_p_values_are_uniform():
    counts = simulated_counts(40, 1000)
    found = differential_expression(counts[:20], counts[20:])
    assert (found.p_value < 0.05).mean() == pytest.approx(0.05, abs=0.025)


@pytest.fixture(scope="module")
def cohort():
    """Genes 0 to 9 change in A, and 10 to 19 in B. Genes 20 to 29 mark A's tissue, healthy or not."""
    labels, tissues = np.repeat(["A", "NORMAL", "B", "NORMAL"], 10), np.repeat(["A", "B"], 20)
    changes = np.ones((40, 300))
    changes[:10, :5], changes[:10, 5:10], changes[20:30, 10:20], changes[:20, 20:30] = 12, 1 / 12, 12, 1000
    return pd.DataFrame(simulated_counts(40, 300, changes=changes)).add_prefix("g"), labels, tissues


def test_each_type_is_compared_with_its_own_normals(cohort):
    step = DifferentialGenes(per_type=10).fit(*cohort)
    assert step.get_feature_names_out().tolist() == [f"g{n}" for n in range(20)]
    assert set(step.results_["against"]) == {"own normals"}


def test_a_type_without_normals_is_compared_with_what_there_is(cohort):
    counts, labels, _ = cohort
    assert set(DifferentialGenes().fit(counts, labels).results_["against"]) == {"all normals"}
    tumours = labels != "NORMAL"
    step = DifferentialGenes().fit(counts[tumours], labels[tumours])
    assert set(step.results_["against"]) == {"other samples"}
    assert set(step.genes_) >= set(range(30))


def test_a_lacking_gene_is_passed_over_in_training_and_average_afterwards(cohort):
    counts, labels, tissues = cohort
    holed = counts.copy()
    holed.loc[3, "g0"] = np.nan
    assert 0 not in DifferentialGenes().fit(holed, labels, tissues).genes_
    step = DifferentialGenes().fit(*cohort)
    assert step.transform(holed)[3, 0] == pytest.approx(step.transform(counts)[:, 0].mean())


@pytest.fixture(scope="module")
def stabiliser():
    return VarianceStabiliser().fit(simulated_counts(30, 200))


@given(st.integers(0, 29), st.floats(0.1, 50))
def test_a_new_sample_depends_neither_on_its_depth_nor_on_others(stabiliser, row, depth):
    counts = simulated_counts(30, 200, seed=1)
    assert np.allclose(stabiliser.transform(counts[[row]] * depth), stabiliser.transform(counts)[row])


@parametrize_with_checks([VarianceStabiliser(), DifferentialGenes(per_type=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)

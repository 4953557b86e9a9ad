"""Three papers as a researcher would script them with pandas and the usual libraries: from files to calls.

Each takes the files, the labels by sample and which samples are held out, and has its recipe's settings.
"""

from pathlib import Path

import bioframe
import cvxpy
import numpy as np
import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.utils.class_weight import compute_sample_weight
from xgboost import XGBClassifier


def arm_counts(files: list[Path], sheet: pd.DataFrame) -> pd.Series:
    def read(word: str) -> pd.DataFrame:
        own = (pd.read_csv(file, sep="\t", dtype={"Chromosome": str}) for file in files if word in file.name)
        return pd.concat(own, ignore_index=True)

    calls, segments = read(".maf"), read(".seg")
    levels = ["deletion", "shallow", "neutral", "gain", "amplification"]
    calls = calls.rename(columns={"Tumor_Sample_Barcode": "Sample", "Start_Position": "Start"})
    calls = calls.assign(End=calls.Start, what=calls.Variant_Type.replace(["DNP", "TNP"], "ONP"))
    segments["what"] = pd.cut(segments.Segment_Mean, [-99, -0.3, -0.1, 0.1, 0.3, 99], labels=levels)
    events = pd.concat([calls, segments[segments.what != "neutral"]], join="inner", ignore_index=True)
    events = events.assign(Sample=events.Sample.str[:15], Chromosome=events.Chromosome.replace("23", "X"))
    bands = pd.read_csv(f"{bioframe.__path__[0]}/io/data/hg19.cytoband.tsv", sep="\t").dropna()
    bands = bands[bands.band.str.startswith("p") & (bands.chrom != "chrY")]
    centromere = events.Chromosome.map(bands.groupby(bands.chrom.str[3:]).end.max())
    arms = [
        events[events.Start <= centromere].assign(arm="p"),
        events[events.End > centromere].assign(arm="q"),
    ]
    counts = pd.concat(arms).groupby(["Sample", "Chromosome", "arm", "what"]).size()
    X = counts.unstack([1, 2, 3], fill_value=0).reindex(sheet.index, fill_value=0).to_numpy()
    trees = XGBClassifier(
        n_estimators=800, max_depth=2, learning_rate=0.1, subsample=0.8, colsample_bytree=0.2
    )
    classes, y = np.unique(sheet.label[~sheet.test], return_inverse=True)
    trees.fit(X[~sheet.test], y, sample_weight=compute_sample_weight("balanced", y))
    return pd.Series(classes[trees.predict(X[sheet.test])], sheet.index[sheet.test])


def gene_copy_number(files: list[Path], sheet: pd.DataFrame) -> pd.Series:
    table = pd.concat(
        (pd.read_csv(file, sep="\t", index_col=0).filter(like="TCGA") for file in files), axis=1
    )
    table = table.T.rename(lambda barcode: barcode[:15]).groupby(level=0).first().loc[sheet.index]
    train, test = (table[own].to_numpy(np.float32) for own in (~sheet.test, sheet.test))
    classes, y = np.unique(sheet.label[~sheet.test], return_inverse=True)
    genes, rng = np.sort(np.unique(train, axis=1, return_index=True)[1]), np.random.default_rng(0)
    for size in np.geomspace(len(genes), 300, 4).round().astype(int):
        genes = genes[:size]
        X, losses = train[:, genes], np.zeros(size)
        forest = ExtraTreesClassifier(100, bootstrap=True, random_state=0).fit(X, y)
        for tree, bag in zip(forest.estimators_, forest.estimators_samples_, strict=True):
            unseen = np.setdiff1d(np.arange(len(X)), bag)
            values, truth = X[unseen], y[unseen]
            before = (tree.predict(values, check_input=False) == truth).mean()
            for gene in np.unique(tree.tree_.feature[tree.tree_.feature >= 0]):
                kept = values[:, gene].copy()
                values[:, gene] = rng.permutation(kept)
                losses[gene] += before - (tree.predict(values, check_input=False) == truth).mean()
                values[:, gene] = kept
        genes = genes[np.argsort(-losses)]
    pca = PCA().fit(train[:, genes])
    trees = XGBClassifier(max_depth=9, learning_rate=0.1, reg_lambda=0.3, max_bin=32)
    trees.fit(pca.transform(train[:, genes]), y)
    return pd.Series(classes[trees.predict(pca.transform(test[:, genes]))], sheet.index[sheet.test])


def multitask(files: list[Path], sheet: pd.DataFrame) -> pd.Series:
    """With PyDESeq2, and with cvxpy at the paper's penalties, since scikit-learn has no such model."""
    counts = pd.read_csv(files[0], sep="\t", index_col=0).T.rename(lambda name: name[:15]).loc[sheet.index]
    train, genes = sheet[~sheet.test], set()
    quiet = {"quiet": True, "n_cpus": 1}
    for name, own in train.groupby("cancer_type"):
        data = DeseqDataSet(counts=counts.loc[own.index], metadata=own, design="~label", **quiet)
        data.deseq2()
        test = DeseqStats(data, ["label", name, "NORMAL"], **quiet)
        test.summary()
        genes |= set(
            test.results_df.query("padj <= 0.05 and abs(log2FoldChange) >= 1").stat.abs().nlargest(75).index
        )
    data = DeseqDataSet(counts=counts.loc[train.index], metadata=train, design="~1", **quiet)
    data.vst_fit()
    X = data.vst_transform(counts.to_numpy())[:, counts.columns.isin(genes)]
    classes, y = np.unique(train.label, return_inverse=True)
    problem, weights, intercepts = multitask_problem(X[~sheet.test], y, 1e-4, 1e-5)
    problem.solve()
    best = (X[sheet.test] @ weights.value + intercepts.value).argmax(axis=1)
    return pd.Series(classes[best], sheet.index[sheet.test])


def multitask_problem(
    X: np.ndarray, y: np.ndarray, lambda1: float, lambda2: float
) -> tuple[cvxpy.Problem, cvxpy.Variable, cvxpy.Variable]:
    signs = np.where(y[:, None] == np.unique(y), 1, -1)
    weights, intercepts = cvxpy.Variable((X.shape[1], signs.shape[1])), cvxpy.Variable((1, signs.shape[1]))
    margins = cvxpy.multiply(signs, X @ weights + np.ones((len(X), 1)) @ intercepts)
    penalty = lambda1 * cvxpy.sum(cvxpy.norm(weights, 2, axis=1)) + lambda2 * cvxpy.sum_squares(weights)
    objective = cvxpy.Minimize(cvxpy.sum(cvxpy.logistic(-margins)) / len(X) + penalty)
    return cvxpy.Problem(objective), weights, intercepts

"""The two methylation papers as plain pandas, SciPy and scikit-learn scripts, to time the recipes against.

Each takes training values, their labels and histologies, and test values; it gives its markers and its calls.
"""

import math

import numpy as np
import pandas as pd
from scipy import stats
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.impute import KNNImputer
from sklearn.metrics import euclidean_distances, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from primarysite.genome.probes import probe_annotation

Answers = tuple[set[str], np.ndarray]


def tukey_by_probe(X: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Classes by probes: whether a class differs from every other, and its least difference."""
    passes, differences = np.zeros((2, y.nunique(), X.shape[1]))
    itself = np.eye(y.nunique(), dtype=bool)
    for column, probe in enumerate(X):
        groups = [own.to_numpy(float) for _, own in X[probe].groupby(y)]
        if stats.f_oneway(*groups).pvalue < 0.5:
            result = stats.tukey_hsd(*groups)
            passes[:, column] = ((result.pvalue < 0.01) | itself).all(axis=1)
            differences[:, column] = np.where(itself, np.inf, abs(result.statistic)).min(axis=1)
    return passes.astype(bool), differences


def boruta(X: pd.DataFrame, y: pd.Series, rounds: int = 12) -> pd.Index:
    """With as many rounds as the recipe, and boruta_py's automatic number of trees."""
    rng = np.random.default_rng(0)
    hits, verdict = pd.Series(0, X.columns), pd.Series(0, X.columns)
    for done in range(1, rounds + 1):
        own = X.loc[:, verdict >= 0]
        trees = math.ceil(100 * math.sqrt(2 * own.shape[1]) / 7)
        forest = RandomForestClassifier(trees, max_depth=7, class_weight="balanced", random_state=done)
        importance = forest.fit(np.hstack([own, rng.permuted(own, axis=0)]), y).feature_importances_
        real, shadow = np.split(importance, 2)
        hits[own.columns] += real > shadow.max()
        for sign, p in ((1, stats.binom.sf(hits - 1, done, 0.5)), (-1, stats.binom.cdf(hits, done, 0.5))):
            verdict[(verdict == 0) & (stats.false_discovery_control(p) <= 0.05) & (p <= 0.05 / done)] = sign
        if verdict.all():
            break
    return X.columns[(verdict > 0) | ((verdict == 0) & (2 * hits >= done))]


def node(X: pd.DataFrame, y: pd.Series, test: pd.DataFrame, markers: set[str]) -> pd.DataFrame:
    if y.nunique() == 1:
        return pd.DataFrame({y.iloc[0]: 1.0}, test.index)
    screened = np.zeros(X.shape[1], dtype=bool)
    for passes, difference in zip(*tukey_by_probe(X, y), strict=True):
        relaxed = [passes & (difference > least) for least in (0.2, 0.15, 0.1)]
        screened |= next((own for own in relaxed if own.sum() >= 50), stats.rankdata(-difference) <= 50)
    chosen = boruta(X.loc[:, screened], y)
    markers.update(chosen)
    forest = RandomForestClassifier(200, random_state=0).fit(X[chosen], y)
    return pd.DataFrame(forest.predict_proba(test[chosen]), test.index, forest.classes_)


def hierarchy(X: pd.DataFrame, y: pd.Series, histology: pd.Series, test: pd.DataFrame) -> Answers:
    X = X.loc[:, ~probe_annotation(X.columns)["on_sex_chromosome"]].dropna(axis=1)
    subtype = y + ": " + histology
    sizes = subtype.map(subtype.value_counts())
    counts = (sizes >= 5) & (sizes >= 0.1 * y.map(y.value_counts())) & (histology != "")
    subtype = subtype.where(counts, y.map(subtype[counts].groupby(y).agg(lambda own: own.mode()[0]))).fillna(
        y
    )
    means = X[X.var().nlargest(max(100, X.shape[1] // 100)).index].groupby(subtype).mean()
    distances = pdist(means, "correlation")
    cuts = cut_tree(linkage(distances, "average"), range(2, y.nunique())).T
    cut = max(cuts, key=lambda own: silhouette_score(squareform(distances), own, metric="precomputed"))
    group, markers = subtype.map(pd.Series(cut, means.index)), set()
    paths = [
        node(X[group == own], y[group == own], test, markers).mul(p, axis=0)
        for own, p in node(X, group, test, markers).items()
    ]
    return markers, pd.concat(paths).groupby(level=0, sort=False).sum().idxmax(axis=1).to_numpy()


def marker_panel(X: pd.DataFrame, y: pd.Series, histology: pd.Series, test: pd.DataFrame) -> Answers:
    X = X.loc[:, X.isna().mean() <= 0.3]
    imputer = KNNImputer().set_output(transform="pandas")
    X, test = imputer.fit_transform(X), imputer.transform(test[X.columns])
    p = [stats.ttest_ind(X[y == name], X[y != name]).pvalue for name in y.unique()]
    X = X.loc[:, (stats.false_discovery_control(np.nan_to_num(p, nan=1), axis=1) < 0.01).any(axis=0)]
    f, distance = f_classif(X, y)[0], euclidean_distances(X.T).mean(axis=1)
    panel = pd.Series(f / f.max() + distance / distance.max(), X.columns).nlargest(1000).index
    model = make_pipeline(PCA(0.95), LinearSVC(random_state=0)).fit(X[panel], y)
    return set(panel), model.predict(test[panel])

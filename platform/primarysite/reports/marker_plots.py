"""Figures of a model's markers: their ranking, their profiles by type, a map of samples, and gene sets."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.cluster.hierarchy import dendrogram, leaves_list, linkage
from scipy.spatial.distance import pdist

from primarysite.reports.score_plots import COLOURS, legend

_MARKERS_SHOWN = 30
_SETS_A_COLLECTION = 10
_SIGNIFICANT = 0.05


def markers(figure: Figure, table: pd.DataFrame) -> None:
    best = table.head(_MARKERS_SHOWN)
    nodes = best["node"] if "node" in best else [None] * len(best)
    names = [
        f"{_short(own, 40)} ({node})" if pd.notna(node) else str(own)
        for own, node in zip(best["feature"], nodes, strict=True)
    ]
    figure.set_size_inches(7, 1.5 + 0.17 * len(best))
    _bars(figure.subplots(), names, pd.to_numeric(best["score"], errors="coerce"), COLOURS[0]).set_xlabel(
        "Score"
    )


def heatmap(figure: Figure, table: pd.DataFrame) -> None:
    """Types and markers are each in the order of their clustering."""
    means = _profiles(table)
    means = means.iloc[_clustered(means), _clustered(means.T)]
    figure.set_size_inches(max(5, 2.5 + 0.15 * means.shape[1]), 2.8 + 0.18 * len(means))
    axes, most = figure.subplots(), np.quantile(means.abs().to_numpy(), 0.99) or 1
    image = axes.imshow(means, cmap="RdBu_r", vmin=-most, vmax=most, aspect="auto")
    figure.colorbar(image, shrink=0.7, label="Mean in the type")
    axes.set_xticks(range(means.shape[1]), [_short(name, 28) for name in means.columns], rotation=90, size=7)
    axes.set_yticks(range(len(means)), map(str, means.index))


def tree(figure: Figure, table: pd.DataFrame) -> None:
    means = _profiles(table)
    figure.set_size_inches(6, 1.5 + 0.2 * len(means))
    axes = figure.subplots()
    labels = list(map(str, means.index))
    dendrogram(
        _upgma(means),
        labels=labels,
        orientation="right",
        ax=axes,
        leaf_font_size=9,
        link_color_func=lambda _: COLOURS[0],
    )
    axes.set_xlabel("Pearson distance between mean profiles (UPGMA)")


def umap(figure: Figure, table: pd.DataFrame) -> None:
    axes, types = figure.subplots(), table.groupby("cancer_type")
    figure.set_size_inches(8, 6)
    for (name, own), shape, colour in zip(types, cycle("o^sx+"), cycle(COLOURS)):
        axes.plot(own["x"], own["y"], shape, markersize=4, color=colour, alpha=0.8, label=name)
    axes.set(xlabel="UMAP 1", ylabel="UMAP 2", xticks=[], yticks=[])
    legend(figure, len(types))


def gene_sets(figure: Figure, table: pd.DataFrame) -> None:
    collections = table.groupby("collection").head(_SETS_A_COLLECTION).groupby("collection")
    figure.set_size_inches(8, 0.8 + 2.2 * len(collections))
    for axes, (name, own) in zip(
        figure.subplots(len(collections), squeeze=False)[:, 0], collections, strict=True
    ):
        colours = np.where(own["fdr"] < _SIGNIFICANT, COLOURS[0], "#bbbbbb").tolist()
        _bars(axes, own["gene_set"].tolist(), -np.log10(own["p_value"].clip(1e-300)), colours)
        axes.set_title(str(name), loc="left", size=9)
    figure.supxlabel(f"-log10 p. Blue: FDR below {_SIGNIFICANT}", size=9)


def _bars(axes: Axes, names: list[str], lengths: "pd.Series[float]", colour: str | list[str]) -> Axes:
    axes.barh(range(len(names)), lengths, color=colour)
    axes.set_yticks(range(len(names)), [_short(name, 60) for name in names], size=8)
    axes.invert_yaxis()
    return axes


def _short(name: object, longest: int) -> str:
    text = str(name)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _profiles(table: pd.DataFrame) -> pd.DataFrame:
    return table.pivot_table("value", "cancer_type", "feature").fillna(0)


def _upgma(rows: pd.DataFrame) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        return np.asarray(linkage(np.nan_to_num(pdist(rows, "correlation"), nan=1).clip(0), "average"))


def _clustered(rows: pd.DataFrame) -> list[int]:
    return list(leaves_list(_upgma(rows))) if len(rows) > 1 else [0]

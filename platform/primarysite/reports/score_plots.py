"""Figures of a model's scores: its confusion matrix, its curves, and a score against a setting."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777")
"""Okabe and Ito's. Thin lines of them are still hard to tell apart, so five shapes cycle beside them."""

_DASHES = ("-", "--", ":", "-.", (0, (6, 1.5, 1, 1.5, 1, 1.5)))
_AXES = {
    "roc": ("False positive rate", "True positive rate"),
    "precision_recall": ("Recall", "Precision"),
    "reliability": ("Probability of the call", "Fraction that were right"),
}
_MOST_CELLS_LABELLED = 2500


def legend(figure: Figure, entries: int) -> None:
    figure.legend(
        loc="outside right center", ncols=1 + entries // 24, fontsize=8, handlelength=3, markerscale=1.5
    )


def confusion(figure: Figure, cells: Mapping[str, Mapping[str, int]]) -> None:
    names = sorted({*cells, *(called for own in cells.values() for called in own)})
    counts = np.array([[cells.get(true, {}).get(called, 0) for called in names] for true in names])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(14, 3.5 + 0.24 * len(names))
    figure.set_size_inches(side + 1, side)
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(image, shrink=0.6, label="Share of the true type")
    axes.set_xticks(range(len(names)), names, rotation=90)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Called type", ylabel="True type")
    for true, called in np.argwhere(counts)[:_MOST_CELLS_LABELLED]:
        colour = "white" if shares[true, called] > 0.55 else "black"
        text = str(counts[true, called])
        axes.text(called, true, text, ha="center", va="center", size=7, color=colour, in_layout=False)


def curves(figure: Figure, curve: str, series: Mapping[str, Sequence[Sequence[float]]]) -> None:
    """The series with no name is of all types together."""
    axes = figure.subplots()
    axes.set(xlabel=_AXES[curve][0], ylabel=_AXES[curve][1], xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), aspect=1)
    if curve != "precision_recall":
        axes.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=1)
    together = np.array(series.get("", [[np.nan] * 3]))
    axes.plot(*together.T[:2], color="black", linewidth=2, label="All types", zorder=3)
    if curve == "reliability":  # A single type has too few samples in most bins to draw.
        for x, y, samples in together:
            axes.plot(x, y, "o", color="black")
            axes.annotate(f"{samples:,.0f}", (x, y), (6, -10), textcoords="offset points", size=7)
        return
    for name, style, colour in zip(sorted(filter(None, series)), cycle(_DASHES), cycle(COLOURS)):
        axes.plot(*np.array(series[name]).T[:2], linestyle=style, color=colour, linewidth=1.3, label=name)
    legend(figure, len(series))


def trend(figure: Figure, table: pd.DataFrame, metric: str) -> None:
    """The metric against the first column, with a line for each value of the columns of text."""
    axes, across = figure.subplots(), table.columns[0]
    names = table.select_dtypes(exclude="number").astype(str)
    groups = table.groupby([", ".join(map(str, row)) for row in names.to_numpy()], sort=False)
    if len(groups) == len(table) > 1:
        axes.scatter(table[across], table[metric], color=COLOURS[0])
        for name, own in groups:
            axes.annotate(
                str(name), tuple(own[[across, metric]].iloc[0]), (4, 3), textcoords="offset points", size=7
            )
    else:
        for (name, own), style, colour in zip(groups, cycle(_DASHES), cycle(COLOURS)):
            line = own.sort_values(across)
            axes.plot(
                line[across],
                line[metric],
                marker="o",
                markersize=3,
                linestyle=style,
                color=colour,
                label=name,
            )
        if len(groups) > 1:
            legend(figure, len(groups))
    if 0 < table[across].min() * 30 < table[across].max():
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.set(
        xlabel=across.replace("_", " ").capitalize(),
        ylabel=metric.replace("_", " ").capitalize().replace("Mcc", "MCC"),
    )

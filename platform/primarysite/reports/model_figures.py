"""Which figures a model version has. Each is drawn from its stored numbers when asked for."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from primarysite.reports import marker_plots, score_plots
from primarysite.reports.names import split_name

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}

_CURVES = {"roc": "ROC", "precision_recall": "Precision and recall", "reliability": "Reliability"}
_PLOTTED = ("accuracy", "balanced_accuracy", "mcc")
_OF_TABLES: dict[str, tuple[str, set[str], Callable[..., None]]] = {
    "markers": ("The strongest markers", {"feature", "score"}, marker_plots.markers),
    "marker_profiles": ("Markers by type", {"feature", "cancer_type", "value"}, marker_plots.heatmap),
    "umap": ("UMAP of the markers", {"x", "y", "cancer_type"}, marker_plots.umap),
    "enrichment": (
        "Gene sets rich in markers",
        {"collection", "gene_set", "p_value", "fdr"},
        marker_plots.gene_sets,
    ),
}
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # A type or marker may have $ in its name.
    "svg.fonttype": "none",
    "svg.hashsalt": "primarysite",
}
_one_at_a_time = threading.Lock()  # matplotlib's settings are global.


@dataclass(frozen=True)
class Drawing:
    title: str
    draw: Callable[..., None]
    data: tuple[Any, ...]

    def render(self, kind: str = "svg") -> bytes:
        buffer = io.BytesIO()
        with _one_at_a_time, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure((7, 5), layout="constrained")
            figure.suptitle(self.title)
            self.draw(figure, *self.data)
            figure.savefig(buffer, format=kind, dpi=150, metadata={"Date": None} if kind == "svg" else None)
        return buffer.getvalue()


def figures_of(
    scores: Mapping[str, Mapping[str, Any]], analyses: Mapping[str, Mapping[str, Any]]
) -> dict[str, Drawing]:
    """By a name that is safe in a path or an address."""
    found = [*(pair for own in scores.items() for pair in _of_scores(*own)), *_of_analyses(analyses)]
    return {re.sub(r"[^A-Za-z0-9.-]", "-", name).lstrip(".")[:100]: drawing for name, drawing in found}


def _of_scores(split: str, scores: Mapping[str, Any]) -> Iterator[tuple[str, Drawing]]:
    where = split_name(split)
    if scores["confusion"]:
        yield (
            f"{split}-confusion",
            Drawing(f"Calls by true type, {where}", score_plots.confusion, (scores["confusion"],)),
        )
    for curve, title in _CURVES.items():
        if series := scores.get("curves", {}).get(curve):
            yield f"{split}-{curve}", Drawing(f"{title}, {where}", score_plots.curves, (curve, series))


def _of_analyses(analyses: Mapping[str, Mapping[str, Any]]) -> Iterator[tuple[str, Drawing]]:
    for name, content in analyses.items():
        table = pd.DataFrame(content["rows"], columns=content["columns"])
        if table.empty or name == "grid_search":
            continue
        numeric = table.select_dtypes("number").columns
        if name in _OF_TABLES:
            title, needed, draw = _OF_TABLES[name]
            if needed <= set(table):
                yield name, Drawing(title, draw, (table,))
                if name == "marker_profiles" and table["cancer_type"].nunique() > 2:
                    yield "dendrogram", Drawing("Types by their markers", marker_plots.tree, (table,))
        elif table.columns[0] in numeric and (metrics := [own for own in _PLOTTED if own in numeric[1:]]):
            yield name, Drawing(name.replace("_", " ").capitalize(), score_plots.trend, (table, metrics[0]))

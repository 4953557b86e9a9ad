"""Tables about a model that every recipe gets: its markers, their profiles, a map and enriched gene sets."""

import json
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from primarysite.genome.probes import probe_annotation
from primarysite.learning.enrichment import enrichment
from primarysite.measurements import Kind
from primarysite.models.bundle import Table
from primarysite.recipes.contract import FEWEST_IN_A_MEAN, Call

GENE_KINDS = (Kind.GENE_COPY_NUMBER, Kind.METHYLATION, Kind.MRNA, Kind.LNCRNA)
MOST_MAPPED = 3000
_SETS_KEPT = 100
_FINDINGS_A_TYPE = 10


def as_table(frame: pd.DataFrame) -> Table:
    """Missing and infinite numbers become null. pandas's own JSON would round a small p-value to zero."""
    rows = frame.rename(columns=str).astype(object).where(frame.notna().to_numpy(), None).to_dict("records")
    text = json.dumps(rows, default=lambda value: value.tolist())
    return Table(columns=list(map(str, frame)), rows=json.loads(text, parse_constant=lambda _: None))


def markers_in_evidence(calls: Sequence[Call]) -> dict[str, pd.DataFrame]:
    """For a recipe that selects nothing: the findings that gave most weight to its calls of each type."""
    found = pd.DataFrame(
        [(call.cancer_type, own.finding, own.weight) for call in calls for own in call.evidence],
        columns=["node", "feature", "weight"],
    )
    totals = found.groupby(["node", "feature"])["weight"].agg(["sum", "size"]).reset_index()
    totals = totals[(totals["size"] >= FEWEST_IN_A_MEAN) & (totals["sum"] > 0)]
    if totals.empty:
        return {}
    totals["score"] = totals["sum"] / totals["node"].map(
        pd.Series([c.cancer_type for c in calls]).value_counts()
    )
    best = totals.sort_values("score", ascending=False, kind="stable").groupby("node").head(_FINDINGS_A_TYPE)
    shown = totals[totals["feature"].isin(best.groupby("node").head(2)["feature"])]
    profiles = (
        shown.pivot(index="node", columns="feature", values="score").fillna(0).rename_axis("cancer_type")
    )
    return {
        "markers": best[["feature", "score", "node"]],
        "marker_profiles": profiles.melt(value_name="value", ignore_index=False).reset_index(),
    }


def marker_map(values: pd.DataFrame, labels: Sequence[str | None], seed: int) -> pd.DataFrame | None:
    """A UMAP of the samples by their markers. Its rows are sorted, and name no sample."""
    if len(values) < 20:
        return None
    from umap import UMAP  # It compiles for many seconds.

    points = UMAP(random_state=seed, n_jobs=1).fit_transform(values.to_numpy(np.float32))
    table = pd.DataFrame(points.astype(float).round(3), columns=["x", "y"]).assign(
        cancer_type=np.array(labels)
    )
    return table.sort_values(["cancer_type", "x"])


def enriched_sets(
    kind: Kind,
    markers: Sequence[str],
    measured: Sequence[str],
    collections: Mapping[str, Mapping[str, Collection[str]]],
) -> pd.DataFrame | None:
    """The likeliest sets of each collection. A probe stands for its gene."""
    if kind == Kind.METHYLATION:
        markers, measured = (probe_annotation(own)["gene"].dropna().tolist() for own in (markers, measured))
    tested = {name: enrichment(markers, measured, sets) for name, sets in collections.items()}
    kept = {name: own[own["markers"] > 0].head(_SETS_KEPT) for name, own in tested.items() if len(own)}
    return pd.concat(kept, names=["collection"]).reset_index(level=0) if kept else None

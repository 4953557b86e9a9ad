"""Gene sets that hold more of a model's markers than the measured genes would give by chance."""

from collections.abc import Collection, Mapping

import pandas as pd
from scipy.stats import false_discovery_control, hypergeom

SET_SIZES = range(5, 501)
"""In measured genes. Smaller sets have no power, and larger ones say little."""


def enrichment(
    markers: Collection[str], measured: Collection[str], sets: Mapping[str, Collection[str]]
) -> pd.DataFrame:
    """The one-sided hypergeometric test, with Benjamini and Hochberg's FDR over all sets tested."""
    background = set(measured)
    chosen = background.intersection(markers)
    within = {name: own for name, genes in sets.items() if len(own := background & set(genes)) in SET_SIZES}
    found = [sorted(own & chosen) for own in within.values()]
    table = pd.DataFrame(
        {"gene_set": list(within), "markers": map(len, found), "measured": map(len, within.values())}
    )
    if table.empty:
        return table
    p_values = hypergeom.sf(table["markers"] - 1, len(background), table["measured"], len(chosen))
    return table.assign(
        expected=table["measured"] * len(chosen) / len(background),
        p_value=p_values,
        fdr=false_discovery_control(p_values.clip(0, 1)),
        genes=pd.Series(found),
    ).sort_values(["p_value", "gene_set"], ignore_index=True)

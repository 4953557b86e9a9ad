"""Genes, panels, probes and gene sets."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from sqlalchemy import Connection, delete, func, select, table, text, update

from primarysite.errors import PrimarysiteError
from primarysite.genome.panels import Panels, packaged_panels
from primarysite.store import bulk
from primarysite.store.tables.access import Installation
from primarysite.store.tables.reference import Gene, GeneSet, PanelGene, Probe

if TYPE_CHECKING:
    import pyarrow as pa


def load_packaged(connection: Connection) -> None:
    """The gene table and panels of this release of the package."""
    from primarysite.genome.genes import packaged_genes

    genes = packaged_genes()
    if connection.scalar(select(Installation.gene_reference)) != genes.version:
        connection.execute(delete(Gene))
        bulk.copy_table(connection, Gene.__table__, genes.table)
        bulk.analyze_if_grown(connection, Gene.__table__, len(genes.table))
        connection.execute(update(Installation).values(gene_reference=genes.version))
    known = panels(connection)
    add_panels(connection, {name: own for name, own in packaged_panels().items() if name not in known})


def panels(connection: Connection) -> dict[str, frozenset[str]]:
    rows = connection.execute(
        select(PanelGene.panel, func.array_agg(PanelGene.gene)).group_by(PanelGene.panel)
    )
    return {name: frozenset(genes) for name, genes in rows}


def add_panels(connection: Connection, given: Panels, replace: bool = False) -> None:
    """Changing a panel changes the denominators of past releases, so it must be asked for."""
    connection.execute(text(f"LOCK {PanelGene.__table__} IN SHARE ROW EXCLUSIVE MODE"))
    known = panels(connection)
    for name, genes in given.items():
        if known.get(name) == genes:
            continue
        if name in known and not replace:
            raise PrimarysiteError(
                f"The panel {name} is known, with other genes. Give this one another name, or correct the "
                "known one with `primarysite reference add --replace`."
            )
        connection.execute(delete(PanelGene).where(PanelGene.panel == name))
        bulk.copy_rows(
            connection, PanelGene.__table__, [{"panel": name, "gene": gene} for gene in sorted(genes)]
        )


def add_probes(connection: Connection, manifest: "pa.Table") -> None:
    """What a manifest leaves empty stays as an earlier one gave it, so hg19 and hg38 add up."""
    connection.execute(text(f"CREATE TEMPORARY TABLE manifest (LIKE {Probe.__table__})"))
    bulk.copy_table(connection, table("manifest"), manifest)
    updates = ", ".join(
        f"{name} = coalesce(excluded.{name}, probe.{name})" for name in manifest.column_names[1:]
    )
    connection.execute(
        text(f"""INSERT INTO {Probe.__table__} SELECT DISTINCT ON (probe_id) * FROM manifest ORDER BY probe_id
                 ON CONFLICT (probe_id) DO UPDATE SET {updates}; DROP TABLE manifest""")
    )
    bulk.analyze_if_grown(connection, Probe.__table__, len(manifest))


def add_gene_sets(connection: Connection, collection: str, sets: Mapping[str, tuple[str, list[str]]]) -> None:
    connection.execute(delete(GeneSet).where(GeneSet.collection == collection))
    rows = [
        {"collection": collection, "name": name, "description": description or None, "genes": genes}
        for name, (description, genes) in sets.items()
    ]
    bulk.copy_rows(connection, GeneSet.__table__, rows)

"""Analyses and comparisons. They are read through views, so a connection sees only what it may."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, insert, select, text

from primarysite.errors import NotFoundError
from primarysite.store.tables.base import Json
from primarysite.store.tables.evaluations import Analysis, Comparison
from primarysite.store.tables.reference import GeneSet


@dataclass(frozen=True)
class Findings:
    scores: dict[str, Json]
    """By split."""
    analyses: dict[str, Json]
    """By name: `columns` and `rows`."""


def add_analyses(
    connection: Connection, version_id: int, snapshot_id: int | None, tables: Mapping[str, Json]
) -> None:
    for name, content in tables.items():
        own = {"version_id": version_id, "snapshot_id": snapshot_id, "name": name, "content": content}
        connection.execute(insert(Analysis).values(own))


def findings(connection: Connection, model: str, version: int) -> Findings:
    def read(columns: str, view: str) -> dict[str, Json]:
        query = (
            f"SELECT {columns} FROM view_parts.{view} WHERE model = :model AND version = :version ORDER BY 1"
        )
        return {
            row[0]: row[1] for row in connection.execute(text(query), {"model": model, "version": version})
        }

    return Findings(read("split, scores", "last_evaluation"), read("name, content", "last_analysis"))


def gene_sets(connection: Connection) -> dict[str, dict[str, list[str]]]:
    """By collection and name."""
    collections: dict[str, dict[str, list[str]]] = {}
    for row in connection.execute(select(GeneSet).order_by(GeneSet.collection, GeneSet.name)):
        collections.setdefault(row.collection, {})[row.name] = row.genes
    return collections


def add_comparison(connection: Connection, snapshot_id: int, plan: Json, results: Json) -> int:
    statement = insert(Comparison).values(snapshot_id=snapshot_id, plan=plan, results=results)
    return connection.execute(statement.returning(Comparison.id)).scalar_one()


def comparison(connection: Connection, number: int) -> Json:
    """With each entrant's overall scores. The views have the rest."""
    query = """SELECT c.*, own.results FROM analytics.comparison c
               JOIN store.comparison own ON own.id = c.comparison WHERE own.id = CAST(:number AS numeric)"""
    row = connection.execute(text(query), {"number": number}).first()
    if row is None:
        raise NotFoundError(f"There is no comparison {number}.")
    found = row._asdict() | {"created_at": row.created_at.isoformat()}
    found |= found.pop("results")
    for entrant in found["entrants"]:
        scores = entrant.pop("scores")
        entrant |= {"metrics": scores["overall"], "intervals": scores["intervals"]["overall"]}
        entrant["folds"] = scores["folds"]
    return found

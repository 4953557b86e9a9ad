"""The tables of schema `store`. Analysts read schema `analytics`, whose views the migrations define."""

from primarysite.store.tables import (
    access,
    audit,
    automation,
    blobs,
    cohorts,
    counts,
    data,
    evaluations,
    jobs,
    models,
    reference,
    sources,
    values,
)
from primarysite.store.tables.base import SCHEMA, Base

__all__ = [
    "SCHEMA",
    "Base",
    "access",
    "audit",
    "automation",
    "blobs",
    "cohorts",
    "counts",
    "data",
    "evaluations",
    "jobs",
    "models",
    "reference",
    "sources",
    "values",
]

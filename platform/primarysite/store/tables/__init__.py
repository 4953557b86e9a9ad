"""The tables of schema `store`. Analysts read schema `analytics`, whose views the migrations define."""

from primarysite.store.tables import access, blobs, cohorts, data, jobs, models, reference, values
from primarysite.store.tables.base import SCHEMA, Base

__all__ = ["SCHEMA", "Base", "access", "blobs", "cohorts", "data", "jobs", "models", "reference", "values"]

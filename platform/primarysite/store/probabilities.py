"""A version's latest calls as a matrix of probabilities."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from primarysite.store.database import AnyRow, driver

# An array comes as PostgreSQL sends it: 20 bytes of header, then each value after its length.
_CALLS = """
    SELECT shown.dataset, shown.sample_id, substring(array_send(p.probabilities) FROM 21)
    FROM analytics.prediction shown JOIN store.prediction p USING (id)
    WHERE (shown.model, shown.version) = (%s, %s) AND shown.dataset = coalesce(%s, shown.dataset) ORDER BY id
"""
_CELL = np.dtype([("length", ">i4"), ("value", ">f8")])


def of_version(
    connection: Connection, version: AnyRow, dataset: str | None
) -> tuple[list[str], list[str], NDArray[np.float64]]:
    """Each call's dataset and sample, and its row: in the order of the classes, and NaN if it has none."""
    given = (version.name, version.number, dataset)
    rows = driver(connection).execute(_CALLS, given, binary=True, prepare=False).fetchall()
    values = np.full((len(rows), len(version.classes)), np.nan)
    cells = np.frombuffer(b"".join(row[2] for row in rows), _CELL)
    values[[bool(row[2]) for row in rows]] = cells["value"].reshape(-1, len(version.classes))
    return [row[0] for row in rows], [row[1] for row in rows], values

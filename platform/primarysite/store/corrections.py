"""What users say over a dataset's files: label rules, corrections and exclusions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, delete, exists, func, insert, or_, select, text, update

from primarysite.errors import NotFoundError
from primarysite.genome.facts import Stated
from primarysite.genome.label_rules import Rule, ruled
from primarysite.store import bulk
from primarysite.store.actor import current_actor
from primarysite.store.database import is_in
from primarysite.store.tables.base import Json
from primarysite.store.tables.data import Sample, SampleFact
from primarysite.store.tables.sources import Correction, LabelRule
from primarysite.wording import some

_MOST_VALUES = 40


def exist(connection: Connection, dataset_id: int) -> bool:
    """Any rule or correction, even a withdrawn one."""
    own = (exists().where(table.dataset_id == dataset_id) for table in (LabelRule, Correction))
    return bool(connection.scalar(select(or_(*own))))


def applied(connection: Connection, dataset_id: int, stated: Mapping[str, Stated]) -> dict[str, Stated]:
    """Rules go over the files' words, and corrections over both. Excluded samples are gone."""
    own = select(LabelRule.conditions, LabelRule.cancer_type, LabelRule.sample_type).filter_by(
        dataset_id=dataset_id
    )
    rules = [Rule(*row) for row in connection.execute(own)]
    curated = {name: ruled(cells, rules) if rules else cells for name, cells in stated.items()}
    holding = select(Correction).filter_by(dataset_id=dataset_id, withdrawn_at=None).order_by(Correction.id)
    for row in connection.execute(holding):
        if row.is_excluded:
            curated.pop(row.sample_id, None)
        elif row.sample_id in curated:
            curated[row.sample_id] = curated[row.sample_id] | row.cells
    return curated


def add(
    connection: Connection,
    dataset_id: int,
    cells: Mapping[str, Stated],
    job_id: int,
    reason: str | None,
    is_excluded: bool = False,
) -> None:
    """`cells` has an entry for each sample, which the dataset must have or have had."""
    known = select(Sample.sample_id).where(Sample.dataset_id == dataset_id, is_in(Sample.sample_id, cells))
    if unknown := sorted(cells.keys() - set(connection.scalars(known))):
        raise NotFoundError(f"The dataset has no sample {some(unknown)}.")
    shared = {"dataset_id": dataset_id, "is_excluded": is_excluded, "reason": reason, "job_id": job_id}
    rows = [{"sample_id": name, "cells": own} for name, own in cells.items()]
    bulk.copy_rows(connection, Correction.__table__, rows, **shared, made_by=current_actor())


def withdraw(connection: Connection, dataset_id: int, sample_ids: Collection[str]) -> bool:
    """Returns whether any of them was excluded."""
    rows = connection.execute(
        update(Correction)
        .filter_by(dataset_id=dataset_id, withdrawn_at=None)
        .where(is_in(Correction.sample_id, sample_ids))
        .values(withdrawn_at=func.now())
        .returning(Correction.sample_id, Correction.is_excluded)
    ).all()
    if untouched := sorted(set(sample_ids) - {row.sample_id for row in rows}):
        raise NotFoundError(f"No correction or exclusion holds for {some(untouched)}.")
    return any(row.is_excluded for row in rows)


def withdraw_made_by(connection: Connection, job_ids: Sequence[int]) -> None:
    holding = update(Correction).where(Correction.job_id.in_(job_ids), Correction.withdrawn_at.is_(None))
    connection.execute(holding.values(withdrawn_at=func.now()))


def add_rule(connection: Connection, dataset_id: int, rule: Rule) -> int:
    statement = insert(LabelRule).values(dataset_id=dataset_id, **vars(rule))
    return connection.execute(statement.returning(LabelRule.id)).scalar_one()


def unheard_of(connection: Connection, dataset_id: int, fields: Collection[str]) -> list[str]:
    """Those that no sample of the dataset has."""
    is_stated = (
        exists().where(SampleFact.dataset_id == dataset_id, SampleFact.stated.has_key(own)) for own in fields
    )
    return [
        own
        for own, found in zip(fields, connection.execute(select(*is_stated)).one(), strict=True)
        if not found
    ]


def remove_rule(connection: Connection, dataset_id: int, number: int) -> None:
    if not connection.execute(delete(LabelRule).filter_by(dataset_id=dataset_id, id=number)).rowcount:
        raise NotFoundError(f"The dataset has no rule {number}. See `primarysite source rule list`.")


def unlabelled(connection: Connection, dataset: str) -> Json:
    """The tumours without a label, and the values of their characteristics, from which to write rules."""
    query = text("""SELECT sample_id, attributes FROM analytics.sample
                    WHERE dataset = :dataset AND cancer_type IS NULL AND is_tumour
                    ORDER BY sample_id COLLATE "C" """)
    samples = [dict(row) for row in connection.execute(query, {"dataset": dataset}).mappings()]
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for sample in samples:
        for name, value in sample["attributes"].items():
            values[name][str(value)] += 1
    shared = {name: dict(own.most_common(_MOST_VALUES)) for name, own in sorted(values.items())}
    return {"dataset": dataset, "samples": samples, "characteristics": shared}

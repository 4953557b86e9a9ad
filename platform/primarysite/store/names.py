"""Names that users give to datasets, cohorts, models and tokens."""

import re
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select, true
from sqlalchemy.dialects.postgresql import insert

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.wording import quoted, some

_NAME = re.compile(r"[^\W_][\w.-]{0,62}")


def check_name(name: str, what: str) -> str:
    if not _NAME.fullmatch(name):
        raise PrimarysiteError(
            f"{quoted(name)} cannot name a {what}. Use up to 63 letters, digits, dots, hyphens and "
            "underscores, beginning with a letter or digit."
        )
    return name


def _is_visible(table: Any) -> ColumnElement[bool]:
    if table.__tablename__ not in ("dataset", "cohort", "model"):
        return true()
    visible = getattr(func.store, f"visible_{table.__tablename__}s")
    is_visible: ColumnElement[bool] = table.id.in_(select(func.unnest(visible())))
    return is_visible


def id_of(connection: Connection, table: Any, name: str) -> int:
    """What is restricted does not exist for an API caller who has no grant."""
    found: int | None = connection.scalar(select(table.id).where(table.name == name, _is_visible(table)))
    if found is None:
        what = table.__tablename__
        known = some(
            connection.scalars(select(table.name).where(_is_visible(table)).order_by(table.name)), 10
        )
        raise NotFoundError(
            f"There is no {what} {quoted(name)}." + (f" There are: {known}." if known else "")
        )
    return found


def ensure(connection: Connection, table: Any, name: str) -> int:
    """The id of the row with this name, which is made if there is none."""
    check_name(name, table.__tablename__)
    if not connection.scalar(select(table.id).where(table.name == name)):
        connection.execute(insert(table).values(name=name).on_conflict_do_nothing())
    return id_of(connection, table, name)


def lock(connection: Connection, table: Any, row_id: int) -> None:
    """Take turns at adding to a dataset, cohort or model. Rows that refer to it can still be inserted."""
    connection.execute(select(table.id).where(table.id == row_id).with_for_update(key_share=True))


def split_number(reference: str) -> tuple[str, int | None]:
    """`NAME@3` is a version or a snapshot."""
    match = re.fullmatch(r"(.*)@([0-9]{1,9})", reference)
    return (match[1], int(match[2])) if match else (reference, None)


def check_not_hidden(connection: Connection, table: Any, name: str) -> None:
    """Before an API caller adds to a cohort or model, which may be new."""
    if connection.scalar(select(table.id).where(table.name == name, ~_is_visible(table))):
        raise PrimarysiteError(f"The name {name} is taken. Choose another.")

"""Print docs/schema.md, from the database of `primarysite up`.

python scripts/schema_reference.py > docs/schema.md
"""

from collections.abc import Iterator
from itertools import groupby

from sqlalchemy import Connection

from primarysite.settings import load_settings
from primarysite.store import catalogue
from primarysite.store.database import engine_for, transaction

_HEAD = """# Schema reference

The views of schema `analytics`. [Querying](querying.md) has their conventions, and the
[cookbook](cookbook.md) their use. This page is generated from the database:
`python scripts/schema_reference.py > docs/schema.md`.
"""
_SHORT = {"timestamp with time zone": "timestamptz", "double precision": "float8"}


def lines(connection: Connection) -> Iterator[str]:
    views = {view: list(own) for view, own in groupby(catalogue.columns(connection), lambda row: row.view)}
    yield _HEAD
    yield " · ".join(f"[{view}](#{view})" for view in views)
    for view, columns in views.items():
        yield f"\n## {view}\n\n{columns[0].about}\n"
        yield ", ".join(f"`{own.name}` {_SHORT.get(own.type, own.type)}" for own in columns)
        if notes := [f"- `{own.name}`: {own.comment}" for own in columns if own.comment]:
            yield "\n" + "\n".join(notes)


if __name__ == "__main__":
    with transaction(engine_for(load_settings().database())) as opened:
        print("\n".join(lines(opened)))

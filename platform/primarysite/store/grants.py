"""Restricting datasets, and who may see them all the same."""

from typing import Any

from sqlalchemy import Connection, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.measurements import is_usable_id
from primarysite.store import names, tokens
from primarysite.store.installation import console_login
from primarysite.store.tables.access import Analyst, DatasetGrant
from primarysite.store.tables.data import Dataset, Release
from primarysite.wording import quoted, some

CONSOLE = "console"
"""What a grant calls `primarysite sql` and `primarysite open`."""


def restrict(connection: Connection, dataset_id: int) -> None:
    """A caller of the API may restrict only a dataset that is still empty, and keeps sight of it."""
    is_open = (Dataset.id == dataset_id) & ~Dataset.restricted
    if not connection.execute(update(Dataset).where(is_open).values(restricted=True)).rowcount:
        return
    if caller := connection.scalar(select(func.current_setting("primarysite.principal", True))):
        if connection.scalar(select(exists().where(Release.dataset_id == dataset_id))):
            raise PrimarysiteError(
                "The dataset is open to all. Only `primarysite dataset restrict` can change that."
            )
        _add(connection, dataset_id, caller)


def unrestrict(connection: Connection, dataset: str) -> None:
    """Its grants stay, for the next time that it is restricted."""
    dataset_id = names.id_of(connection, Dataset, dataset)
    connection.execute(update(Dataset).where(Dataset.id == dataset_id).values(restricted=False))


def grant(connection: Connection, dataset: str, who: str) -> None:
    _add(connection, names.id_of(connection, Dataset, dataset), _principal(connection, who))


def _add(connection: Connection, dataset_id: int, principal: str) -> None:
    connection.execute(
        insert(DatasetGrant).values(dataset_id=dataset_id, principal=principal).on_conflict_do_nothing()
    )


def revoke(connection: Connection, dataset: str, who: str) -> None:
    statement = delete(DatasetGrant).where(
        DatasetGrant.dataset_id == names.id_of(connection, Dataset, dataset),
        DatasetGrant.principal == _principal(connection, who),
    )
    if not connection.execute(statement).rowcount:
        raise NotFoundError(f"{quoted(who)} has no grant for {dataset}.")


def _known(connection: Connection) -> dict[str, str]:
    """Principals, by the names that users type."""
    analysts = connection.execute(select(Analyst.name, Analyst.login))
    return (
        {f"analyst:{name}": login for name, login in analysts}
        | {f"token:{name}": principal for name, principal in tokens.principals(connection).items()}
        | {CONSOLE: console_login(connection)}
    )


def _principal(connection: Connection, who: str) -> str:
    if who.startswith("oidc:") and is_usable_id(who.removeprefix("oidc:")):
        return who
    known = _known(connection)
    matches = [name for name in (who, f"analyst:{who}", f"token:{who}") if name in known]
    if not matches:
        raise NotFoundError(
            f"There is no analyst or token {quoted(who)}. There are: {some(sorted(known), 10)}."
        )
    if len(matches) > 1:
        raise PrimarysiteError(f"{quoted(who)} could be {' or '.join(matches)}. Write which.")
    return known[matches[0]]


def datasets(connection: Connection) -> list[dict[str, Any]]:
    named = {principal: name for name, principal in _known(connection).items()}
    granted = select(func.array_agg(DatasetGrant.principal)).where(DatasetGrant.dataset_id == Dataset.id)
    rows = connection.execute(
        select(Dataset.name, Dataset.restricted, granted.scalar_subquery()).order_by(Dataset.name)
    )
    return [
        {
            "dataset": name,
            "is_restricted": is_restricted,
            "granted_to": sorted(
                named.get(own, own)
                for own in principals or []
                if own in named or not own.startswith("token:")
            ),
        }
        for name, is_restricted, principals in rows
    ]

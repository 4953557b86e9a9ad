"""Steps that the commands of sources, releases and followers share."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from primarysite.cli import common

if TYPE_CHECKING:
    from primarysite.jobs.submit import Client


def woken() -> "Client":
    """After a commit that made jobs. They start while the client is being imported."""
    from primarysite.jobs import queue
    from primarysite.settings import load_settings

    queue.wake(load_settings())
    return common.client()


def job(job_id: int, wait: bool, as_json: bool, for_people: Callable[[dict[str, Any]], None]) -> None:
    common.follow(woken(), job_id, wait, as_json, for_people)


def rows(listing: str, filters: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A dataset or model among the filters must exist."""
    from primarysite.store import listings, names, source_listings
    from primarysite.store.tables.data import Dataset
    from primarysite.store.tables.models import Model

    with common.database() as connection:
        for column, table in (("dataset", Dataset), ("model", Model)):
            if filters.get(column):
                names.id_of(connection, table, filters[column])
        return listings.page(connection, getattr(source_listings, listing), filters).items

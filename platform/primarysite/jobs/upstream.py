"""A source as its jobs meet it: the service, its listing, and what of that is new."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import cached_property

from filelock import FileLock

from primarysite.jobs.context import Context
from primarysite.sources import service_of
from primarysite.sources.contract import Caller, Item, Listing, digest
from primarysite.sources.downloads import Downloads
from primarysite.sources.http import Http
from primarysite.store import sources
from primarysite.store.database import transaction
from primarysite.store.source_transfers import SharedTurns, StoredDownloads


class Upstream:
    def __init__(self, job: Context) -> None:
        self.job = job
        with transaction(job.engine) as connection:
            self.source = sources.named(connection, job.parameters["dataset"])
            self.known = sources.versions(connection, self.source.dataset_id)
        kind = service_of(self.source.type)
        self.settings = kind.Settings.parse(self.source.settings)
        self.options = self.settings.read_options()
        self.http = Http(SharedTurns(job.engine), getattr(self.settings, "rate", None) or kind.RATE)
        caller = Caller(job.settings.contact_email, job.settings.ncbi_api_key)
        self.service = kind(self.settings, self.http, caller, not job.parameters.get("is_scheduled"))
        self.trusts_memory = not job.parameters.get("refetch")
        self._options_digest = digest(asdict(self.options))

    def close(self) -> None:
        self.http.close()

    @cached_property
    def listing(self) -> Listing:
        self.job.progress("listing", 0)
        return self.service.listing(self.known)

    def version_of(self, item: Item) -> str | None:
        """Other options would read the same files another way."""
        return item.version and f"{item.version} {self._options_digest[:8]}"

    def stale(self) -> list[Item]:
        def is_fresh(item: Item) -> bool:
            known = self.known.get(item.key)
            return bool(
                self.trusts_memory and known and known.version and known.version == self.version_of(item)
            )

        return [item for item in self.listing.items if not is_fresh(item)]

    @contextmanager
    def downloads(self) -> Iterator[Downloads]:
        """The folder stays after a failure or a kill, for the next sync on this machine."""
        root = self.job.settings.home / "downloads"
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = root / f"{self.source.dataset_id}-{self.job.parameters.get('purpose', 'sync')}"
        with FileLock(folder.with_suffix(".lock")):
            folder.mkdir(exist_ok=True)
            shelf = StoredDownloads(self.job.engine, self.source.dataset_id)
            yield Downloads(self.http, folder, shelf, self.job.job_id)
            shutil.rmtree(folder)


def upstream_of(job: Context) -> closing[Upstream]:
    return closing(Upstream(job))

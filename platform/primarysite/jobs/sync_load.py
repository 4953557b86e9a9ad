"""Fetching a source's new items and storing their assays. Each batch is remembered once it is stored."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path

from sqlalchemy import Connection

from primarysite.errors import DamagedError, InputError, InvalidInputError
from primarysite.formats.intake import Intake, read_files
from primarysite.genome.facts import facts_of
from primarysite.jobs.load import load
from primarysite.jobs.upstream import Upstream
from primarysite.measurements import Assay, Progress, no_progress
from primarysite.sources.contract import Fetched, Item
from primarysite.sources.downloads import Downloads
from primarysite.sources.reading import FileRecord, Rereading, name_digest, read_alone
from primarysite.store import publishing, reference, releases, sources
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json

_BATCH_BYTES = 128 * 2**20
_BATCHES_AHEAD = 2
_MOST_NOTES = 20


class Loader:
    def __init__(self, upstream: Upstream, downloads: Downloads, scratch: Path) -> None:
        self._upstream, self._downloads, self._scratch = upstream, downloads, scratch
        self._job = replace(upstream.job, progress=no_progress)
        self._dataset_id: int = upstream.source.dataset_id
        self._progress: Progress = no_progress
        self.totals: Counter[str] = Counter()
        self.notes: dict[str, list[str]] = {}
        self.not_read: dict[str, str] = {}

    def run(self, items: Sequence[Item]) -> None:
        """The next batches are downloaded while one is being loaded."""
        service, job = self._upstream.service, self._upstream.job
        batches = list(_batches(items, service.FILES_PER_BATCH))
        self._progress = job.progress if len(batches) == 1 else no_progress
        with ThreadPoolExecutor(_BATCHES_AHEAD) as pool:
            started = (pool.submit(service.fetch, batch, self._downloads) for batch in batches)
            ahead = list(islice(started, _BATCHES_AHEAD))
            try:
                for done, batch in enumerate(batches):
                    job.progress("fetching", done / len(batches))
                    ahead += islice(started, 1)
                    try:
                        self._store(ahead.pop(0).result())
                    except (InputError, InvalidInputError) as error:
                        self._pass_over(batch, error)
                    self._downloads.discard(batch)
            except BaseException:
                self._upstream.http.stop()
                raise

    def _pass_over(self, batch: Sequence[Item], error: InputError | InvalidInputError) -> None:
        """One series that no one can read must not stop a search for good. A broken file may mend."""
        self._downloads.discard(batch)
        item, known = batch[0], self._upstream.known.get(batch[0].key)
        is_broken = any(isinstance(own, DamagedError) for own in getattr(error, "problems", [error]))
        if not item.is_optional or is_broken or (known and known.assay_ids):
            raise error
        with transaction(self._job.engine) as connection:
            sources.drop_items(connection, self._dataset_id, [item.key])
            unread = self._row(item, "", []) | {"not_read": str(error).partition("\n")[0]}
            sources.remember(connection, self._dataset_id, [unread])

    def _store(self, fetched: list[Fetched]) -> None:
        if self._upstream.service.FILES_PER_BATCH > 1:
            return self._store_files(fetched)
        try:
            return self._store_item(fetched[0])
        except (InputError, InvalidInputError):
            self._upstream.service.confirm(fetched[0])
            raise

    def _store_files(self, fetched: list[Fetched]) -> None:
        """Many items of one file each, read together."""
        files = [file for one in fetched for file in one.files.values()]
        with read_files(files, self._upstream.options, self._scratch, read=read_alone(fetched)) as intake:
            intake.require_valid()
            ids = self._load(intake)
        if empty := [file for file in files if not ids[file.name]]:
            raise empty[0].error("holds no values that we can read. Its layout may have changed.")
        rows = [
            self._row(one.item, one.item.key, ids[file.name])
            for one, file in zip(fetched, files, strict=True)
        ]
        with transaction(self._job.engine) as connection:
            sources.remember(connection, self._dataset_id, rows)
            self._keep_out_erased(connection, intake)

    def _store_item(self, fetched: Fetched) -> None:
        item, upstream = fetched.item, self._upstream
        with transaction(self._job.engine) as connection:
            panels = reference.panels(connection)
            stored = sources.files(connection, self._dataset_id, item.key)
        before = {key: FileRecord(**own) for key, own in stored.items()}
        known = upstream.known.get(item.key) if upstream.trusts_memory else None
        reading = Rereading(
            upstream.service, fetched, before if known else {}, known.checksum if known else None
        )
        with read_files(
            reading.files, upstream.options, self._scratch, self._progress, panels, reading
        ) as intake:
            if intake.problems:
                raise InvalidInputError(intake.problems)
            upstream.service.confirm(fetched)
            row = None if reading.is_unchanged else self._read_item(item, reading, intake)
        with transaction(self._job.engine) as connection:
            if row:
                reference.add_panels(
                    connection, {n: own for n, own in intake.panels.items() if n not in panels}
                )
                sources.remember(connection, self._dataset_id, [row])
            else:
                sources.remember_version(connection, self._dataset_id, item.key, upstream.version_of(item))
            records = {name_digest(name): own for name, own in reading.records.items()}
            changed = {key: vars(own) for key, own in records.items() if own != before.get(key)}
            sources.remember_files(
                connection, self._dataset_id, item.key, changed, before.keys() - records.keys()
            )
            self._keep_out_erased(connection, intake)

    def _read_item(self, item: Item, reading: Rereading, intake: Intake) -> Json:
        service, known = self._upstream.service, self._upstream.known.get(item.key)
        if strangers := sorted(name for name in intake.samples if not service.keeps(name)):
            self.notes[item.key] = [
                f"Skipped {len(strangers):,} columns that name no sample, such as {strangers[0]}."
            ]
            intake.keep_only(intake.samples.keys() - strangers)
        for name, ids in self._load(intake).items():
            reading.records[name] = replace(reading.records[name], assay_ids=ids)
        self.totals["files_read"] -= len(reading.kept)
        assay_ids = sorted({own for record in reading.records.values() for own in record.assay_ids})
        had_assays = known and known.assay_ids and self._upstream.trusts_memory
        if not assay_ids and (item.needs_assays or had_assays):
            reasons = [*intake.not_read.values(), *(note for one in intake.files for note in one.notes)]
            why = f" ({reasons[0].removesuffix('.')})" if reasons else ""
            raise InputError(item.key, f"holds no values that we can read{why}. Its layout may have changed.")
        if not (assay_ids or intake.samples or intake.patients):
            intake.require_valid()
        stated = {"samples": intake.samples, "patients": intake.patients, "pipelines": reading.pipelines}
        return self._row(item, reading.checksum, assay_ids) | stated

    def _load(self, intake: Intake) -> dict[str, list[int]]:
        """The ids of the assays that each file is part of."""
        stored = load(replace(self._job, progress=self._progress), intake)
        by_identity = {_identity(assay): assay.id or 0 for assay in stored}
        ids: dict[str, list[int]] = defaultdict(list)
        for assay in intake.assays:
            for name in intake.files_of(assay):
                ids[name].append(by_identity[_identity(assay)])
        self.totals.update(files_read=len(intake.files), assays_read=len(stored))
        self.not_read |= intake.not_read
        noted = ((one.file.name, one.notes) for one in intake.files if one.notes)
        self.notes.update(islice(noted, max(0, _MOST_NOTES - len(self.notes))))
        return ids

    def _row(self, item: Item, checksum: str, assay_ids: list[int]) -> Json:
        described = {"key": item.key, "version": self._upstream.version_of(item), "checksum": checksum}
        return described | {
            "assay_ids": assay_ids,
            "samples": {},
            "patients": {},
            "pipelines": {},
            "not_read": None,
        }

    def _keep_out_erased(self, connection: Connection, intake: Intake) -> None:
        """Now, since a sync that fails or is held may not publish for a long time."""
        upstream = self._upstream
        namespace = releases.namespace_of(
            upstream.source.name, upstream.settings.namespace, upstream.settings.patient_pattern
        )
        facts = {
            name: vars(facts_of(name, cells | upstream.listing.samples.get(name, {}), namespace))
            for name, cells in intake.samples.items()
        }
        publishing.keep_out_erased(connection, self._dataset_id, facts)


def _identity(assay: Assay) -> Assay:
    return replace(assay, size=0, id=None)


def _batches(items: Sequence[Item], most: int) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        own = sum(file.size or 0 for file in item.files)
        if batch and (len(batch) == most or size + own > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += own
    if batch:
        yield batch

"""Look at a source from a worker, and store nothing: what a sync would fetch, or what is not as expected."""

from collections.abc import Iterator, Sequence

from primarysite.errors import PrimarysiteError
from primarysite.formats.intake import read_files
from primarysite.jobs.context import Context, Publish
from primarysite.jobs.scratch import scratch_folder
from primarysite.jobs.upstream import Upstream, upstream_of
from primarysite.sources.contract import Item, Remote
from primarysite.sources.reading import name_digest, read_alone
from primarysite.store import sources
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json
from primarysite.wording import count

_MOST_SHOWN = 1000
_LARGEST_TRIED = 256 * 2**20


def run(job: Context) -> Publish:
    with upstream_of(job) as upstream:
        result = _check(upstream) if job.parameters["purpose"] == "check" else _plan(upstream)
    return lambda _: {"dataset": job.parameters["dataset"], **result}


def _size(item: Item) -> int:
    return sum(file.size or 0 for file in item.files)


def _plan(upstream: Upstream) -> Json:
    listing = upstream.listing
    files = [file for item in upstream.stale() for file in _changed_files(upstream, item)]
    return {
        "upstream_version": listing.version,
        "files_listed": sum(len(item.files) for item in listing.items),
        "files_to_fetch": len(files),
        "bytes_to_fetch": sum(file.size or 0 for file in files),
        "files_of_unknown_size": sum(file.size is None for file in files),
        "no_longer_listed": len(upstream.known.keys() - {item.key for item in listing.items}),
        "files": [{"name": file.name, "bytes": file.size} for file in files[:_MOST_SHOWN]],
        "not_read": dict(list(listing.not_read.items())[:_MOST_SHOWN]),
    }


def _changed_files(upstream: Upstream, item: Item) -> Sequence[Remote]:
    if upstream.service.FILES_PER_BATCH > 1 or not upstream.trusts_memory:
        return item.files
    with transaction(upstream.job.engine) as connection:
        stamps = {
            key: own["stamp"]
            for key, own in sources.files(connection, upstream.source.dataset_id, item.key).items()
        }
    return [
        file
        for file in item.files
        if not (file.is_busy or (file.stamp and file.stamp == stamps.get(name_digest(file.name))))
    ]


def _check(upstream: Upstream) -> Json:
    checked: list[str] = []
    differences: list[str] = []
    try:
        listing = upstream.listing
        checked.append(f"Listed {count(sum(len(item.files) for item in listing.items), 'file')}.")
        differences += upstream.service.differences(listing)
    except PrimarysiteError as error:
        differences.append(str(error))
    for item in _examples(upstream) if checked else ():
        try:
            checked.append(_try_reading(upstream, item))
        except PrimarysiteError as error:
            differences.append(str(error))
    return {"is_as_expected": not differences, "checked": checked, "differences": differences}


def _examples(upstream: Upstream) -> Iterator[Item]:
    """The smallest of each sort."""
    by_size = sorted(
        (item for item in upstream.listing.items if not item.is_optional), key=_size, reverse=True
    )
    yield from {item.sort: item for item in by_size}.values()


def _try_reading(upstream: Upstream, item: Item) -> str:
    name = item.files[-1].name if upstream.service.FILES_PER_BATCH > 1 else item.key
    if _size(item) > _LARGEST_TRIED:
        return f"Did not try {name}, which is larger than {_LARGEST_TRIED // 2**20} MB."
    with upstream.downloads() as downloads, scratch_folder(upstream.job.settings) as scratch:
        try:
            fetched = upstream.service.fetch([item], downloads)
            files = [file for remote, file in fetched[0].files.items() if not remote.is_busy]
            with read_files(files, upstream.options, scratch, read=read_alone(fetched)) as intake:
                intake.check_assays()
                intake.require_valid()
        finally:
            downloads.discard([item])
    if item.needs_assays and not intake.assays:
        raise PrimarysiteError(f"{name} holds no values that we can read.")
    kinds = ", ".join(f"{own['assays']:,} of {kind}" for kind, own in intake.report()["read"].items())
    return f"Fetched and read {name}. Its assays: {kinds or 'none'}."

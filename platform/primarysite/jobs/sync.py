"""Bring a dataset up to date with its source: list, fetch what changed, and publish all or nothing."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection

from primarysite.genome.facts import Stated, label
from primarysite.genome.genes import packaged_genes
from primarysite.genome.label_rules import without_label
from primarysite.jobs.context import Context, Publish
from primarysite.jobs.revise import publish_draft
from primarysite.jobs.scratch import scratch_folder
from primarysite.jobs.sync_load import Loader
from primarysite.jobs.upstream import Upstream, upstream_of
from primarysite.sources.contract import PostponedError, digest
from primarysite.store import events, publishing, releases, sources
from primarysite.store.database import AnyRow, transaction
from primarysite.store.tables.base import Json
from primarysite.wording import count

_MOST_NOT_READ = 200


def run(job: Context) -> Publish:
    with transaction(job.engine) as connection:
        sources.change(connection, job.parameters["dataset_id"], last_job_id=job.job_id)
    with (
        upstream_of(job) as upstream,
        upstream.downloads() as downloads,
        scratch_folder(job.settings) as scratch,
    ):
        loader = Loader(upstream, downloads, scratch)
        try:
            loader.run(upstream.stale())
        except PostponedError as reason:
            postponed = {"outcome": "postponed", "reason": str(reason)}
            return lambda connection: _report(connection, upstream, loader) | postponed

    def publish(connection: Connection) -> Json:
        return _report(connection, upstream, loader) | _conclude(connection, upstream)

    return publish


def _report(connection: Connection, upstream: Upstream, loader: Loader) -> Json:
    current = releases.current(connection, upstream.source.dataset_id)
    return {
        "dataset": upstream.source.name,
        "release": current.number if current else None,
        "is_new_release": False,
        "upstream_version": upstream.listing.version,
        "files_listed": sum(len(item.files) for item in upstream.listing.items),
        "files_read": loader.totals["files_read"],
        "assays_read": loader.totals["assays_read"],
        "bytes_downloaded": upstream.http.received["data"],
        "bytes_of_listings": upstream.http.received["listing"],
        "notes": loader.notes,
        "not_read": dict(list((upstream.listing.not_read | loader.not_read).items())[:_MOST_NOT_READ]),
        "warnings": [],
    }


def _conclude(connection: Connection, upstream: Upstream) -> Json:
    source, listing, settings, job = upstream.source, upstream.listing, upstream.settings, upstream.job
    known = sources.versions(connection, source.dataset_id)
    listed = {item.key: known[item.key] for item in listing.items}
    warnings = [f"Passed over {own.not_read}" for own in listed.values() if own.not_read][:_MOST_NOT_READ]
    contents = {
        item.key: [listed[item.key].checksum, item.facts]
        for item in listing.items
        if not listed[item.key].not_read
    }
    state = digest(contents, listing.samples, settings.namespace, settings.patient_pattern)
    # Compared with what the source last published, not with the current release, so that a revert lasts.
    if (state == source.published and upstream.trusts_memory) or not (contents or source.published):
        sources.mark_good(connection, source.dataset_id, source.published)
        return {"outcome": "unchanged", "warnings": warnings}
    draft = publishing.Draft(connection, source.name, _delivery(connection, upstream, listed.values()))
    if (losses := _large(draft.losses(), settings.max_removal)) and job.parameters.get("approved") != state:
        return _hold(connection, upstream, {"state": state, "losses": losses})
    result = publish_draft(connection, source.name, draft, job.job_id)
    sources.drop_items(connection, source.dataset_id, known.keys() - listed.keys())
    sources.mark_good(connection, source.dataset_id, state)
    if result["is_new_release"]:
        changes = ", ".join(
            f"{number:,} {what.replace('_', ' ')}" for what, number in result["difference"].items()
        )
        news = f"Release {result['release']} has {count(result['samples'], 'sample')}: {changes}."
        events.add(connection, "release_published", source.name, news, [source.dataset_id], job.job_id)
    return result | {
        "outcome": "published" if result["is_new_release"] else "unchanged",
        "warnings": warnings,
    }


def _delivery(connection: Connection, upstream: Upstream, listed: Iterable[AnyRow]) -> publishing.Delivery:
    listing, settings = upstream.listing, upstream.settings
    remembered = sources.statements(connection, upstream.source.dataset_id)
    read = [(item, remembered[item.key]) for item in listing.items if item.key in remembered]
    assays = releases.assays_with_ids(connection, {own for row in listed for own in row.assay_ids})
    statements = [(name, item.facts | cells) for item, row in read for name, cells in row.samples.items()]
    samples = {assay.sample_id: Stated() for assay in assays} | _merged(
        [*statements, *listing.samples.items()]
    )
    pipelines = listing.pipelines | {name: own for _, row in read for name, own in row.pipelines.items()}
    return publishing.Delivery(
        assays,
        samples,
        _merged(pair for _, row in read for pair in row.patients.items()),
        packaged_genes().version,
        replace=True,
        namespace=settings.namespace or "",
        patient_pattern=settings.patient_pattern or "",
        origin={"version": listing.version, "pipelines": pipelines},
    )


def _merged(statements: Iterable[tuple[str, Stated]]) -> dict[str, Stated]:
    """Of a sample in several series, studies or tables. If they differ on its type, it has none."""
    merged: dict[str, Stated] = {}
    labels: dict[str, set[str]] = {}
    for name, cells in statements:
        old = merged.get(name, {})
        merged[name] = old | cells
        if "series" in old and "series" in cells:
            merged[name]["series"] = f"{old['series']}; {cells['series']}"
        if own := label(cells.get("cancer_type")):
            labels.setdefault(name, set()).add(own)
    for name, said in labels.items():
        merged[name] = (
            without_label(merged[name], sorted(said))
            if len(said) > 1
            else merged[name] | {"cancer_type": min(said)}
        )
    return merged


def _large(losses: Mapping[str, tuple[int, int]], most: float) -> list[str]:
    """One or two are never much, unless they are most of what there is or nothing may go."""
    return [
        f"{lost:,} of {total:,} {what}"
        for what, (lost, total) in losses.items()
        if lost > most * total and (lost > 2 or 2 * lost > total or not most)
    ]


def _hold(connection: Connection, upstream: Upstream, held: Json) -> Json:
    source = upstream.source
    reason = (
        f"It would remove {', '.join(held['losses'])}. "
        f"If that is right, approve it with `primarysite source approve {source.name}`."
    )
    if source.held != held:
        sources.change(connection, source.dataset_id, held=held)
        events.add(connection, "sync_held", source.name, reason, [source.dataset_id], upstream.job.job_id)
    return {"outcome": "held", "reason": reason, "losses": held["losses"]}

"""Sources, syncs, differences and challengers, in words."""

from collections.abc import Sequence

from primarysite.cli.output import cell, counts, say, table
from primarysite.cli.results import Result, erased, reading
from primarysite.wording import count, some

_ROWS_SHOWN = 20


def _size(number: int) -> str:
    from rich.filesize import decimal

    return decimal(number)


def _first_rows(rows: Sequence[Result], columns: Sequence[str], total: int | None = None) -> None:
    if rows:
        table(rows[:_ROWS_SHOWN], columns)
    if (rest := (total or len(rows)) - _ROWS_SHOWN) > 0:
        say(f"And {rest:,} more; see --json.")


def _troubles(row: Result) -> None:
    if row["awaits_approval"]:
        say(f"{row['source']} awaits `source approve`. It would remove {', '.join(row['awaits_approval'])}.")
    if row["last_state"] == "failed":
        say(f"The last sync of {row['source']} failed: {row['last_error'].partition(chr(10))[0]}")


def sources(rows: Sequence[Result]) -> None:
    table(rows, ["source", "type", "release", "last_state", "last_good_sync_at", "next_sync_at"])
    for row in rows:
        _troubles(row)


def source(row: Result) -> None:
    release = f"at release {row['release']}" if row["release"] else "with no release yet"
    say(f"Source {row['source']} ({row['type']}), {release}.")
    for name, value in row["settings"].items():
        say(f"  {name}: {some(value, 10) if isinstance(value, list) else value}")
    if row["schedule"]:
        say(f"  schedule: {row['schedule']} ({row['timezone']}), next at {cell(row['next_sync_at'])}")
    _troubles(row)
    if not row["release"]:
        say(f"`primarysite source sync {row['source']}` syncs it now; --dry-run says how much that fetches.")


def status(summary: Result) -> None:
    if summary.get("sources"):
        say()
        sources(summary["sources"])
    for row in summary.get("waiting", ()):
        say(f"{row['model']}@{row['challenger']} awaits `model approve {row['model']}`.")
    if summary.get("events"):
        say("\nRecent events:")
    for event in summary.get("events", ()):
        unsent = f" (Not sent to the webhook: {event['webhook_error']}.)" if event["webhook_error"] else ""
        what = f"{event['subject']}: {event['kind'].replace('_', ' ')}"
        say(f"  {cell(event['created_at'])}  {what}. {event['message'].partition(chr(10))[0]}{unsent}")


def plan(result: Result) -> None:
    _first_rows(result["files"], ["name", "bytes"], result["files_to_fetch"])
    reading({"notes": {}, "warnings": [], **result})
    unknown = (
        f", and {result['files_of_unknown_size']:,} of unknown size"
        if result["files_of_unknown_size"]
        else ""
    )
    listed = count(result["files_listed"], "file")
    say(
        f"A sync would fetch {result['files_to_fetch']:,} of {listed}: "
        f"{_size(result['bytes_to_fetch'])}{unknown}."
    )
    if result["no_longer_listed"]:
        say(f"No longer listed: {result['no_longer_listed']:,}.")


def check(result: Result) -> None:
    for line in result["checked"]:
        say(line)
    say("It differs from what we expect:" if result["differences"] else "It is as we expect.")


def sync(result: Result) -> None:
    listed, read = count(result["files_listed"], "file"), result["files_read"]
    say(f"Listed {listed}, downloaded {_size(result['bytes_downloaded'])}, and read {read:,}.")
    reading(result)
    if result["outcome"] in ("held", "postponed"):
        say(f"The sync is {result['outcome']}, and nothing was published. {result['reason']}")
    else:
        revision(result)


def revision(result: Result) -> None:
    erased(result)
    release = f"{result['dataset']}@{result['release']}"
    if not result["release"]:
        say(f"{result['dataset']} has no release yet.")
    elif not result["is_new_release"]:
        holding = " Rules and corrections hold through a revert." if result.get("reverted_to") else ""
        say(f"Nothing changed, so {release} stays current.{holding}")
    else:
        again = f" as release {result['reverted_to']} was" if result.get("reverted_to") else ""
        changes = counts(result["difference"]).replace("_", " ") or "other replicates"
        say(f"Published {release}{again}, with {count(result['samples'], 'sample')}: {changes}.")
    if result.get("unlabelled"):
        say(
            f"Without a label: {count(result['unlabelled'], 'tumour')}. "
            f"See `primarysite source unlabelled {result['dataset']}`."
        )


def unlabelled(result: Result) -> None:
    say(f"Without a label: {count(len(result['samples']), 'tumour')}.")
    if result["samples"]:
        say(
            f"  {some((sample['sample_id'] for sample in result['samples']), _ROWS_SHOWN)}\n\n"
            "Their characteristics:"
        )
    for name, values in result["characteristics"].items():
        say(f"  {name}: {some((f'{value} ({number:,})' for value, number in values.items()), 8)}")


def difference(result: Result) -> None:
    from primarysite.store.history import SAMPLE_CHANGES

    changed = {change: len(result[change]) for change in SAMPLE_CHANGES if result[change]}
    against = f"{result['dataset']}@{result['from_release']}" if result["from_release"] else "nothing"
    say(
        f"{result['dataset']}@{result['release']} against {against}: "
        f"{counts(changed).replace('_', ' ') or 'no sample differs'}."
    )
    for own in result["methods"]:
        samples = f", in {count(own['samples'], 'sample')}" if own["samples"] else ""
        say(f"The {own['change']} of {own['kind']} went from {own['before']} to {own['after']}{samples}.")
    for change in changed:
        say()
        rows = [row for row in result["changes"] if row["change"] == change]
        _first_rows(
            rows,
            [
                "change",
                "sample_id",
                *(name for name in ("kind", "before", "after") if any(row[name] for row in rows)),
            ],
        )


def challenges(rows: Sequence[Result]) -> None:
    table(rows, ["challenger", "champion", "cohort", "snapshot", "outcome", "created_at"])
    for last in rows[-1:]:
        comparison = last["comparison"]
        say(
            f"\n{last['model']}@{last['challenger']} against @{last['champion']}, "
            f"on {comparison['patients']:,} held-out patients:"
        )
        means = {role: comparison[role]["balanced_accuracy"] for role in ("champion", "challenger")}
        by_type = [{"cancer_type": name, **own} for name, own in sorted(comparison["per_type"].items())]
        table(
            [*by_type, {**comparison, **means, "cancer_type": "(mean)"}],
            ["cancer_type", "patients", "champion", "challenger", "gained", "lost"],
        )
        for reason in last["reasons"]:
            say(reason)
        say(f"\nIt changes {comparison['changed_calls']:,} of {comparison['calls']:,} calls.")
        _first_rows(
            last["changed_calls"], ["dataset", "sample_id", "label", "champion_call", "challenger_call"]
        )

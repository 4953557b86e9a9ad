"""Labelling a source's samples: by rules, and one by one."""

from typing import Annotated, Any

import typer

from primarysite.cli import common, output, source_results
from primarysite.cli.output import AsJson
from primarysite.errors import PrimarysiteError
from primarysite.measurements import USABLE_ID, is_usable_id
from primarysite.wording import quoted, some

commands = typer.Typer()
rules = typer.Typer(name="rule", help="Rules that label samples by their characteristics.")
commands.add_typer(rules, no_args_is_help=True)

Samples = Annotated[list[str], typer.Argument(metavar="SAMPLE...")]
Label = Annotated[str | None, typer.Option(metavar="TYPE", help="The cancer type; `unknown` removes it.")]
SampleType = Annotated[str | None, typer.Option(metavar="S", help="Such as normal, metastatic or cell line.")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Kept with it.")]


def _cells(label: str | None, sample_type: str | None) -> dict[str, Any]:
    from primarysite.formats import sheet_values

    if label is None and sample_type is None:
        raise PrimarysiteError("Give --label, --sample-type or both.")
    if label is not None and not is_usable_id(label):
        raise PrimarysiteError(f"--label must be {USABLE_ID}.")
    try:
        known = sample_type and sheet_values.sample_type(sample_type)
    except ValueError:
        known = None
    if sample_type is not None and not sheet_values.is_known_sample_type(known or ""):
        raise PrimarysiteError(
            f"--sample-type {quoted(sample_type)} is none of primary, metastatic, recurrent, normal, "
            "control, cell line and xenograft."
        )
    return {column: cell.strip() for column, cell in (("cancer_type", label), ("sample_type", known)) if cell}


def _ids(samples: list[str]) -> list[str]:
    from primarysite.genome.barcodes import sample_and_aliquot

    return [sample_and_aliquot(name.strip())[0] for name in samples]


def _record(name: str, samples: list[str], cells: dict[str, Any], reason: str | None) -> int:
    from primarysite.jobs.manage_sources import start_revision
    from primarysite.store import audit, corrections

    with common.database() as connection:
        job_id, dataset_id = start_revision(connection, name)
        corrections.add(
            connection, dataset_id, dict.fromkeys(_ids(samples), cells), job_id, reason, not cells
        )
        audit.record(
            connection, "correct" if cells else "exclude", name, {"samples": len(samples)}, [dataset_id]
        )
    return job_id


@commands.command()
def correct(
    name: str,
    samples: Samples,
    label: Label = None,
    sample_type: SampleType = None,
    reason: Reason = None,
    wait: common.Wait = True,
    as_json: AsJson = False,
) -> None:
    """Correct samples' labels, now and in every later release."""
    job_id = _record(name, samples, _cells(label, sample_type), reason)
    common.start(job_id, wait, as_json, source_results.revision)


@commands.command()
def exclude(
    name: str, samples: Samples, reason: Reason = None, wait: common.Wait = True, as_json: AsJson = False
) -> None:
    """Leave samples out, now and in every later release."""
    common.start(_record(name, samples, {}, reason), wait, as_json, source_results.revision)


@commands.command()
def reset(name: str, samples: Samples, wait: common.Wait = True, as_json: AsJson = False) -> None:
    """Withdraw samples' corrections and exclusions. An excluded one returns with the next sync."""
    from primarysite.jobs.manage_sources import start_revision
    from primarysite.store import audit, corrections, sources

    with common.database() as connection:
        job_id, dataset_id = start_revision(connection, name)
        if corrections.withdraw(connection, dataset_id, _ids(samples)):
            sources.change(connection, dataset_id, published=None)
            output.note("Excluded samples return with the next sync.")
        audit.record(connection, "reset-corrections", name, {"samples": len(samples)}, [dataset_id])
    common.start(job_id, wait, as_json, source_results.revision)


@commands.command("corrections")
def list_corrections(name: str, as_json: AsJson = False) -> None:
    """List the corrections and exclusions, with who made them and why."""
    columns = ["sample_id", "cells", "is_excluded", "reason", "made_by", "created_at", "withdrawn_at"]
    output.show_table(common.listing_of("CORRECTIONS", dataset=name), as_json, columns)


@commands.command()
def unlabelled(name: str, as_json: AsJson = False) -> None:
    """List the tumours that have no label, and their characteristics."""
    from primarysite.store import corrections, samples

    with common.database() as connection:
        samples.current_release(connection, name)
        output.show(corrections.unlabelled(connection, name), as_json, source_results.unlabelled)


@rules.command("add")
def add_rule(
    name: str,
    when: Annotated[
        list[str], typer.Option(metavar="FIELD=PATTERN", help="All must match. * stands for any text.")
    ],
    label: Label = None,
    sample_type: SampleType = None,
    wait: common.Wait = True,
    as_json: AsJson = False,
) -> None:
    """Label the samples that match, now and in every later release."""
    from primarysite.formats.sheet_values import attribute_name
    from primarysite.genome.label_rules import Rule
    from primarysite.jobs.manage_sources import start_revision
    from primarysite.store import audit, corrections

    conditions = {
        attribute_name(field): own.strip() for field, _, own in (text.partition("=") for text in when)
    }
    if len(conditions) < len(when) or not all([*conditions, *conditions.values()]):
        raise typer.BadParameter("Write FIELD=PATTERN, once for each field.", param_hint="--when")
    rule = Rule(conditions, **_cells(label, sample_type))
    with common.database() as connection:
        job_id, dataset_id = start_revision(connection, name)
        number = corrections.add_rule(connection, dataset_id, rule)
        if unknown := corrections.unheard_of(connection, dataset_id, conditions):
            output.note(f"Warning: no sample has the characteristic {some(unknown)} yet.")
        audit.record(connection, "add-rule", name, {"rule": number}, [dataset_id])
    common.start(job_id, wait, as_json, source_results.revision)


@rules.command("remove")
def remove_rule(
    name: str,
    rule: Annotated[int, typer.Argument(min=1, max=2**31 - 1)],
    wait: common.Wait = True,
    as_json: AsJson = False,
) -> None:
    """Remove a rule, by its number in `rule list`."""
    from primarysite.jobs.manage_sources import start_revision
    from primarysite.store import audit, corrections

    with common.database() as connection:
        job_id, dataset_id = start_revision(connection, name)
        corrections.remove_rule(connection, dataset_id, rule)
        audit.record(connection, "remove-rule", name, {"rule": rule}, [dataset_id])
    common.start(job_id, wait, as_json, source_results.revision)


@rules.command("list")
def list_rules(name: str, as_json: AsJson = False) -> None:
    """List a source's rules."""
    columns = ["rule", "conditions", "cancer_type", "sample_type"]
    output.show_table(common.listing_of("RULES", dataset=name), as_json, columns)

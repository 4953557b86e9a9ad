"""What an administrator does with a source. The caller commits, and then wakes the workers."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from primarysite.errors import PrimarysiteError
from primarysite.sources import service_of
from primarysite.sources.presets import PRESETS
from primarysite.store import audit, grants, jobs, names, releases, schedules, sources
from primarysite.store.database import AnyRow
from primarysite.store.tables.data import Dataset
from primarysite.wording import quoted

NEVER = ("off", "never", "none", "")


def add(
    connection: Connection,
    name: str,
    type_name: str | None,
    preset: str | None,
    values: Mapping[str, Any],
    restricted: bool = False,
    take_over: bool = False,
) -> None:
    type_name, values = _with_preset(type_name, preset, values)
    settings = service_of(type_name).Settings.parse(values).model_dump(mode="json", exclude_unset=True)
    dataset_id = names.ensure(connection, Dataset, name)
    if not sources.add(connection, dataset_id, type_name, settings):
        raise PrimarysiteError(f"The source {name} exists. `primarysite source set {name}` changes it.")
    if releases.current(connection, dataset_id) and not take_over:
        raise PrimarysiteError(
            f"The dataset {name} has data, which the source's would replace. "
            "Choose another name, or pass --take-over."
        )
    if restricted:
        grants.restrict(connection, dataset_id)
    audit.record(connection, "add-source", name, {"type": type_name, **settings}, [dataset_id])


def _with_preset(
    type_name: str | None, preset: str | None, values: Mapping[str, Any]
) -> tuple[str, Mapping[str, Any]]:
    if preset is None:
        if type_name is None:
            raise PrimarysiteError(f"Give --type, or --preset with one of {', '.join(PRESETS)}.")
        return type_name.lower(), values
    if preset.lower() not in PRESETS:
        raise PrimarysiteError(f"{quoted(preset)} is no preset. There are: {', '.join(PRESETS)}.")
    own_type, own = PRESETS[preset.lower()]
    if type_name and type_name.lower() != own_type:
        raise PrimarysiteError(f"The preset {preset} is of the type {own_type}.")
    return own_type, {**own, **values}


def change(connection: Connection, name: str, values: Mapping[str, Any]) -> None:
    """An empty value gives a setting its default again."""
    source = sources.named(connection, name)
    merged = {key: value for key, value in {**source.settings, **values}.items() if value not in ("", [])}
    settings = service_of(source.type).Settings.parse(merged).model_dump(mode="json", exclude_unset=True)
    if settings != source.settings:
        sources.change(connection, source.dataset_id, settings=settings)
        audit.record(connection, "change-source", name, settings, [source.dataset_id])


def schedule(connection: Connection, name: str, cron: str | None, timezone: str | None) -> None:
    """What is not given stays as it is, or takes its default."""
    source, key = sources.named(connection, name), f"sync:{name}"
    old = schedules.get(connection, key)
    if cron is None:
        cron = old.cron if old else service_of(source.type).SCHEDULE
    if cron.lower() in NEVER:
        schedules.remove(connection, key)
    else:
        parameters = _parameters(source) | {"is_scheduled": True}
        zone = timezone or (old.timezone if old else "UTC")
        schedules.put(connection, key, cron, "sync", parameters, [source.dataset_id], zone)
    audit.record(connection, "schedule-source", name, {"schedule": cron}, [source.dataset_id])


def remove(connection: Connection, name: str) -> None:
    source = sources.named(connection, name)
    schedules.remove(connection, f"sync:{name}")
    for job in sources.live_syncs(connection, source.dataset_id):
        jobs.cancel_if_live(connection, job.id)
    sources.remove(connection, source.dataset_id)
    audit.record(connection, "remove-source", name, {}, [source.dataset_id])


def _parameters(source: AnyRow) -> dict[str, Any]:
    return {"dataset": source.name, "dataset_id": source.dataset_id}


def start_sync(connection: Connection, name: str, refetch: bool = False, approve: bool = False) -> int:
    """One that is still waiting to start will do."""
    source = sources.named(connection, name)
    parameters = _parameters(source) | ({"refetch": True} if refetch else {})
    if approve:
        if not source.held:
            raise PrimarysiteError(f"No sync of {name} awaits approval.")
        parameters["approved"] = source.held["state"]
        audit.record(connection, "approve-sync", name, {"losses": source.held["losses"]}, [source.dataset_id])
    live = sources.live_syncs(connection, source.dataset_id)
    waiting = (job.id for job in live if job.state == "queued" and job.parameters == parameters)
    return next(waiting, None) or jobs.create(connection, "sync", parameters, [source.dataset_id])


def start_survey(connection: Connection, name: str, purpose: str, refetch: bool = False) -> int:
    source = sources.named(connection, name)
    parameters = _parameters(source) | {"purpose": purpose, "refetch": refetch}
    return jobs.create(connection, "survey", parameters, [source.dataset_id])


def start_revision(connection: Connection, dataset: str, **parameters: Any) -> tuple[int, int]:
    """The job's id, and the dataset's."""
    dataset_id = names.id_of(connection, Dataset, dataset)
    parameters |= {"dataset": dataset, "dataset_id": dataset_id}
    return jobs.create(connection, "revise", parameters, [dataset_id]), dataset_id

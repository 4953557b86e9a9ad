"""Asking for work. Names are checked and pinned to versions now, so a job does what was meant."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from sqlalchemy import Connection, Engine

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.formats.files import InputFile
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under, why_never_read
from primarysite.jobs import queue
from primarysite.jobs.fan_out import FanOut
from primarysite.jobs.selection import Selection
from primarysite.models.prior import class_weights
from primarysite.models.trials import Entrant, Lineup, Resampling, Search, shared_inputs
from primarysite.recipes import recipe_names
from primarysite.settings import Settings
from primarysite.store import cohorts, grants, jobs, models, names, samples, sources, uploads
from primarysite.store.database import UnreachableError, engine_for, transaction
from primarysite.store.tables.base import Json
from primarysite.store.tables.data import Dataset
from primarysite.store.tables.models import Model
from primarysite.wording import quoted

_RESERVED_SPLITS = ("test", "cv")


@dataclass(frozen=True)
class Upload:
    """A file that has no path here."""

    name: str
    stream: IO[bytes]

    def raw(self) -> AbstractContextManager[IO[bytes]]:
        return nullcontext(self.stream)


class Client:
    """Each method stores a job, wakes a worker, and returns the job's id."""

    def __init__(self, settings: Settings, engine: Engine | None = None) -> None:
        self.settings = settings
        self.engine = engine or engine_for(settings.database())
        settings.redis()

    def ingest(
        self,
        paths: Sequence[Path | Upload],
        dataset: str,
        options: ReadOptions,
        replace: bool = False,
        namespace: str | None = None,
        patient_pattern: str | None = None,
        derive_genes: bool = False,
        restricted: bool = False,
    ) -> int:
        found = files_under([path for path in paths if not isinstance(path, Upload)])
        streams = _named_apart([path for path in paths if isinstance(path, Upload)])
        not_sent = {file.name: reason for file in found if (reason := why_never_read(file))}
        files = [file for file in found if file.name not in not_sent]
        # The embedded database admits only this machine's workers, which can read the files where they are.
        in_place = self.settings.database_url is None and not streams
        listed = [
            {"name": file.name, "is_named": file.is_named, "path": str(file.path) if in_place else None}
            for file in files
        ] + [{"name": stream.name, "is_named": True, "path": None} for stream in streams]
        sent: list[InputFile | Upload] = [] if in_place else [*files, *streams]
        release = {
            "replace": replace,
            "namespace": namespace and names.check_name(namespace, "namespace"),
            "patient_pattern": _checked_pattern(patient_pattern),
        }
        with transaction(self.engine) as connection:
            dataset_id = names.ensure(connection, Dataset, dataset)
            if restricted:
                grants.restrict(connection, dataset_id)
            parameters = {"dataset": dataset, "dataset_id": dataset_id, "files": listed, "not_sent": not_sent}
            parameters |= {"options": asdict(options), "release": release, "derive_genes": derive_genes}
            job_id = jobs.create(connection, "ingest", parameters, [dataset_id])
            for position, file in enumerate(sent):
                with file.raw() as stream:
                    uploads.write(connection, job_id, position, stream)
        return self._send(job_id)

    def cohort(self, name: str, selection: Selection, redefine: bool = False, follow: bool = False) -> int:
        if names.check_name(name, "cohort") in _RESERVED_SPLITS:
            raise PrimarysiteError(f"A cohort cannot be named {name!r}: model_metric names a split so.")
        chosen = selection.model_dump(mode="json")
        with transaction(self.engine) as connection:
            if last := cohorts.latest(connection, name):
                cohorts.snapshot_named(connection, name)  # Refuses one that is hidden from the caller.
            if last and not selection.means(Selection(**last.selection)) and not redefine:
                raise PrimarysiteError(
                    f"The cohort {name} exists, with another selection. Choose another name, or pass "
                    "--redefine: its earlier snapshots stay."
                )
            ids = [names.id_of(connection, Dataset, dataset) for dataset in selection.datasets]
            job_id = jobs.create(
                connection, "cohort", {"name": name, "selection": chosen, "follow": follow}, ids
            )
        return self._send(job_id)

    def featurize(self, recipe: str, cohort: str, values: Mapping[str, Any] | None = None) -> int:
        settings = Entrant.of(recipe, recipe, values or {}, Search()).settings
        with transaction(self.engine) as connection:
            pinned, ids = _pinned_cohort(connection, cohort)
            parameters = {"recipe": recipe, "cohort": pinned, "settings": settings}
            job_id = jobs.create(connection, "featurize", parameters, ids)
        return self._send(job_id)

    def train(
        self,
        recipe: str,
        cohort: str,
        name: str,
        values: Mapping[str, Any],
        resampling: Resampling | None = None,
        search: Search | None = None,
    ) -> int:
        """With `resampling`, the version also gets scores under the split `cv`."""
        entrant = Entrant.of(names.check_name(name, "model"), recipe, values, search or Search())
        with transaction(self.engine) as connection:
            names.check_not_hidden(connection, Model, name)
            job_id = FanOut(connection, *_pinned_cohort(connection, cohort), model=name).train(
                entrant, resampling
            )
        return self._send(job_id)

    def compare(self, lineup: Lineup, cohort: str, resampling: Resampling, seed: int = 0) -> int:
        with transaction(self.engine) as connection:
            entrants = lineup.entrants(partial(_recipe_of_model, connection))
            parts = FanOut(
                connection, *_pinned_cohort(connection, cohort), shared_inputs(entrants, lineup.inputs)
            )
            job_id = parts.compare(entrants, resampling, seed)
        return self._send(job_id)

    def analyse(self, model: str, only: Sequence[str] = ()) -> int:
        with transaction(self.engine) as connection:
            version = models.version_named(connection, model)
            parameters = {"model": version.reference, "only": list(only)}
            job_id = jobs.create(connection, "analyse", parameters, models.datasets_of(connection, version))
        return self._send(job_id)

    def evaluate(self, model: str, cohort: str) -> int:
        return self._apply("evaluate", model, None, cohort, {})

    def predict(
        self,
        model: str,
        dataset: str | None = None,
        cohort: str | None = None,
        prior: Mapping[str, float] | None = None,
    ) -> int:
        return self._apply("predict", model, dataset, cohort, prior or {})

    def _apply(
        self, kind: str, model: str, dataset: str | None, cohort: str | None, prior: Mapping[str, float]
    ) -> int:
        if (dataset is None) == (cohort is None):
            raise PrimarysiteError("Give either --dataset or --cohort.")
        with transaction(self.engine) as connection:
            version = models.version_named(connection, model)
            class_weights(prior, version.classes)
            parameters: Json = {"model": version.reference, "prior": prior}
            if cohort is not None:
                parameters["cohort"], ids = _pinned_cohort(connection, cohort)
            elif dataset is not None:
                parameters["dataset"], ids = dataset, [samples.current_release(connection, dataset)[0]]
            job_id = jobs.create(
                connection, kind, parameters, models.datasets_of_use(connection, version, ids)
            )
        return self._send(job_id)

    def sync(self, source: str) -> int:
        from primarysite.jobs.manage_sources import start_sync

        with transaction(self.engine) as connection:
            names.id_of(connection, Dataset, source)  # Refuses one that is hidden from the caller.
            if sources.find(connection, source) is None:
                raise NotFoundError(f"The dataset {source} has no source.")
            job_id = start_sync(connection, source)
        return self._send(job_id)

    def retry(self, job_id: int) -> int:
        with transaction(self.engine) as connection:
            jobs.retry(connection, job_id)
        return self._send(job_id)

    def _send(self, job_id: int) -> int:
        with suppress(UnreachableError):  # The job is stored, so the sweeper will send it.
            queue.wake(self.settings)
        return job_id


def _named_apart(streams: Sequence[Upload]) -> list[Upload]:
    """HTTP drops a file's folder, and the name left may be all that tells its sample."""
    if repeated := [name for name, count in Counter(own.name for own in streams).items() if count > 1]:
        raise PrimarysiteError(
            f"Several files are named {quoted(repeated[0])}. Send their folders in an archive."
        )
    return sorted(streams, key=lambda stream: stream.name)


def _checked_pattern(pattern: str | None) -> str | None:
    try:
        re.compile(pattern or "")
    except (re.error, OverflowError) as error:
        raise PrimarysiteError(f"--patient-pattern is no regular expression: {error}.") from None
    return pattern


def _pinned_cohort(connection: Connection, cohort: str) -> tuple[str, list[int]]:
    snapshot = cohorts.snapshot_named(connection, cohort)
    return snapshot.reference, list(cohorts.releases_of(connection, snapshot))


def _recipe_of_model(connection: Connection, name: str) -> tuple[str, Json]:
    try:
        version = models.version_named(connection, name)
    except NotFoundError as error:
        raise NotFoundError(f"{error} Nor is it a recipe: those are {', '.join(recipe_names())}.") from None
    return version.recipe, version.parameters

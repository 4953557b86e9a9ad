"""A cohort's snapshot, read for use elsewhere."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

import pandas as pd
from sqlalchemy import Engine

from primarysite.errors import PrimarysiteError
from primarysite.measurements import ROW_KINDS, Assay, Kind
from primarysite.store import audit, cohorts, members, samples
from primarysite.store.database import transaction
from primarysite.store.stored_assays import StoredAssays
from primarysite.wording import quoted, some

MATRIX_KINDS = [kind for kind in Kind if kind not in ROW_KINDS]


class FrozenCohort:
    def __init__(self, engine: Engine, reference: str) -> None:
        self._engine = engine
        self.source = StoredAssays(engine)
        with transaction(engine) as connection:
            self._snapshot = cohorts.snapshot_named(connection, reference)
            self.samples = _by_name(members.sample_ids(connection, self._snapshot.id))
        self.name = self._snapshot.reference

    @cached_property
    def kinds(self) -> list[Kind]:
        with transaction(self._engine) as connection:
            return members.kinds(connection, self._snapshot.id)

    def facts(self) -> pd.DataFrame:
        """A sheet's other columns follow ours, unless they have one of our names."""
        with transaction(self._engine) as connection:
            by_key = {row[0]: row for row in members.facts(connection, self._snapshot.id)}
        index = pd.Index(list(self.samples), name="sample_id")
        frame = pd.DataFrame([by_key[key] for key in self.samples.values()], index, members.FACTS)
        others = pd.DataFrame([own or {} for own in frame.pop("attributes")], index)
        frame = frame.drop(columns="sample_key")
        frame = pd.concat([frame, others.drop(columns=frame.columns, errors="ignore")], axis=1)
        numbers = dict.fromkeys(["age", "survival_days", "survival_event"], "float64")
        return frame.astype(dict.fromkeys(frame.columns, "str") | numbers | {"is_tumour": "bool"})

    def assays(self, kind: str, among: Sequence[Kind] = tuple(Kind)) -> dict[str, Assay]:
        """Samples without the kind are left out."""
        if kind not in among:
            raise PrimarysiteError(f"{quoted(kind)} is no kind for this. They are: {', '.join(among)}.")
        with transaction(self._engine) as connection:
            by_key = samples.assays_of_kind(connection, self._snapshot.id, Kind(kind))
        found = {name: by_key[key] for name, key in self.samples.items() if key in by_key}
        if not found:
            raise PrimarysiteError(f"No sample of {self.name} has {kind}.")
        if len(units := sorted({str(assay.unit) for assay in found.values()})) > 1:
            raise PrimarysiteError(
                f"The {kind} of {self.name} is in several units ({some(units)}), which do not mix."
            )
        return found

    def record_export(self, kinds: Sequence[str]) -> None:
        with transaction(self._engine) as connection:
            datasets = list(cohorts.releases_of(connection, self._snapshot))
            audit.record(connection, "export", self.name, {"kinds": list(kinds)}, datasets)


def _by_name(ids: Mapping[str, str]) -> dict[str, str]:
    """Each sample's key. Two datasets may use one id for different samples, which then go by their keys."""
    uses = Counter(ids.values())
    return {sample_id if uses[sample_id] == 1 else key: key for key, sample_id in ids.items()}

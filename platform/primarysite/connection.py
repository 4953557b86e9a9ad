"""Stored data from Python."""

from collections.abc import Sequence

import pandas as pd

from primarysite.errors import PrimarysiteError
from primarysite.features.statistics import feature_statistics
from primarysite.measurements import ROW_KINDS, Assay, Kind
from primarysite.settings import Settings
from primarysite.store import cohorts, samples
from primarysite.store.database import engine_for, transaction
from primarysite.store.source import StoredAssays
from primarysite.wording import some


class Connection:
    """`cohort` is `NAME` for the latest snapshot, or `NAME@2`. Samples without the kind are left out."""

    def __init__(self, settings: Settings) -> None:
        self._engine = engine_for(settings.database())
        self._source = StoredAssays(self._engine)

    def matrix(self, cohort: str, kind: str, features: Sequence[str] | None = None) -> pd.DataFrame:
        """Samples by features, as float32. `to_numpy()` makes no copy."""
        assays = self._assays(cohort, kind)
        names = self._source.features(assays) if features is None else list(features)
        index = pd.Index([assay.sample_id for assay in assays], name="sample_id")
        return pd.DataFrame(self._source.matrix(assays, names), index, names, copy=False)

    def feature_statistics(self, cohort: str, kind: str) -> pd.DataFrame:
        """Each feature's count, mean, standard deviation and range, in bounded memory."""
        assays = self._assays(cohort, kind)
        return feature_statistics(self._source, assays, self._source.features(assays))

    def _assays(self, cohort: str, kind: str) -> list[Assay]:
        kinds = [own for own in Kind if own not in ROW_KINDS]
        if kind not in kinds:
            raise PrimarysiteError(f"{kind!r} is no kind of matrix. They are: {', '.join(kinds)}.")
        with transaction(self._engine) as connection:
            members = samples.of_snapshot(connection, cohorts.snapshot_named(connection, cohort).id)
        assays = [member.assays[Kind(kind)] for member in members if kind in member.assays]
        if not assays:
            raise PrimarysiteError(f"No sample of {cohort} has {kind}.")
        if len(units := sorted({str(assay.unit) for assay in assays})) > 1:
            raise PrimarysiteError(
                f"The {kind} of {cohort} is in several units ({some(units)}), which do not mix."
            )
        return assays

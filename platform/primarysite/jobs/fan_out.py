"""The jobs that a training or a comparison waits for: features, then a job for each split and grid point."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Connection

from primarysite.models.trials import INNER_FOLDS, Entrant, Resampling, check_fits
from primarysite.recipes import outline_of
from primarysite.store import jobs
from primarysite.store.tables.base import Json


@dataclass(frozen=True)
class FanOut:
    connection: Connection
    cohort: str
    dataset_ids: Sequence[int]
    inputs: list[str] | None = None
    model: str | None = None
    """That gains a version. No fold sees the patients that it keeps for its challenges."""

    def train(self, entrant: Entrant, resampling: Resampling | None) -> int:
        seed = entrant.settings["seed"]
        outer = resampling.splits(seed) if resampling else []
        check_fits(len(outer) + (len(outer) + 1) * len(entrant.points) * INNER_FOLDS)
        first = [self._job("featurize", entrant, {}, [])] if outline_of(entrant.recipe).CACHED else []
        parts = [*first, *self._search(entrant, None, first)]
        if outer:
            parts = [
                self._job("fit", entrant, {}, parts),
                *(self._fold([entrant], split, first) for split in outer),
            ]
        return self._job("train", entrant, {}, parts)

    def compare(self, entrants: Sequence[Entrant], resampling: Resampling, seed: int) -> int:
        outer = resampling.splits(seed)
        groups: dict[str, list[Entrant]] = {}
        for entrant in entrants:  # Those that differ only in their last step share a job, and the others.
            alike = [entrant.recipe, entrant.settings | {"classifier": None}, entrant.points and entrant.name]
            groups.setdefault(json.dumps(alike), []).append(entrant)
        check_fits(len(outer) * sum(1 + len(own[0].points) * INNER_FOLDS for own in groups.values()))
        readers = {
            repr([own.recipe, outline_of(own.recipe).Settings.for_features(own.settings)]): own
            for own in entrants
        }
        first = [self._job("featurize", own, {"lists_lacking": True}, []) for own in readers.values()]
        folds = [self._fold(group, split, first) for group in groups.values() for split in outer]
        plan = {"cohort": self.cohort, "inputs": self.inputs, "seed": seed, **asdict(resampling)}
        parameters = plan | {"entrants": list(map(asdict, entrants))}
        return jobs.create(self.connection, "compare", parameters, self.dataset_ids, [*first, *folds])

    def _fold(self, group: Sequence[Entrant], split: Json, first: Sequence[int]) -> int:
        own = {"entrants": {entrant.name: entrant.settings for entrant in group}, "path": [split]}
        return self._job("fold", group[0], own, [*first, *self._search(group[0], split, first)])

    def _search(self, entrant: Entrant, outer: Json | None, first: Sequence[int]) -> list[int]:
        """With no outer split, within the version's own training part."""
        # Calibration costs a second fit, and changes no call.
        is_by_calls = outline_of(entrant.recipe).TUNED_BY != "log_loss"
        quick = (
            {"calibration_fraction": 0} if is_by_calls and "calibration_fraction" in entrant.settings else {}
        )
        return [
            self._job(
                "fold",
                entrant,
                {"entrants": {"": quick | point}, "point": point, "path": [outer, inner]},
                first,
            )
            for point in entrant.points
            for inner in Resampling(INNER_FOLDS).splits((outer or entrant.settings)["seed"])
        ]

    def _job(self, kind: str, entrant: Entrant, own: Json, parts: Sequence[int]) -> int:
        shared: Json = {"recipe": entrant.recipe, "cohort": self.cohort, "settings": entrant.settings}
        shared |= {"inputs": self.inputs, "name": self.model}
        return jobs.create(self.connection, kind, shared | own, self.dataset_ids, parts)

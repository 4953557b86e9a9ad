"""The tumour report: one HTML file that needs no other."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from primarysite.errors import PrimarysiteError
from primarysite.features.copy_number import BINS
from primarysite.measurements import Kind, Sample, Source
from primarysite.models.bundle import Bundle
from primarysite.recipes.contract import TrackRecord
from primarysite.reports.html import templates
from primarysite.reports.names import beyond
from primarysite.reports.profiles import SPANS, Profile, profiles

HELD_OUT_SPLITS = ("cv", "test")
TRAINED_ON = "Trained on"
_MARK = '<meta name="generator" content="primarysite">'
_INDEX = "index.html"
_FOLDERS = re.compile(r"[^, ][^,]*/|/")
"""A report is passed on, and where its files lay is nobody else's business."""


@dataclass(frozen=True)
class Model:
    name: str
    recipe: str
    sha256: str
    classes: Sequence[str]
    confusion: Mapping[str, Mapping[str, int]]
    """Of held-out tumours, by true and then called type. It serves where a call has no track record."""

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        manifest = bundle.manifest
        scores = [manifest.scores[split] for split in HELD_OUT_SPLITS if split in manifest.scores]
        confusion = scores[0].confusion if scores else {}
        return cls(manifest.name, manifest.recipe, bundle.sha256, manifest.classes, confusion)


@dataclass(frozen=True)
class Case:
    sample: Sample
    call: Mapping[str, Any]
    """As `classify --json` prints it."""
    model: Model
    prior: Mapping[str, float] | None = None
    provenance: Mapping[str, str] = field(default_factory=dict)
    trained_on_patient: bool | None = None
    prediction_id: int | None = None

    @property
    def track_record(self) -> TrackRecord | None:
        if own := self.call.get("track_record"):
            return TrackRecord(**own)
        called, confusion = self.call["cancer_type"], self.model.confusion
        if called not in confusion:
            return None
        by_truth = {truth: calls[called] for truth, calls in confusion.items() if calls.get(called)}
        return TrackRecord("", sum(confusion[called].values()), by_truth, {})

    def without_scores(self) -> Self:
        """For a reader who may not know what the model was trained on."""
        call, model = {**self.call, "track_record": None}, replace(self.model, confusion={})
        provenance = {title: text for title, text in self.provenance.items() if title != TRAINED_ON}
        return replace(self, call=call, model=model, provenance=provenance)

    @property
    def file_name(self) -> str:
        """The id where it is safe on any file system, and otherwise what is left of it with its hash."""
        name = self.sample.sample_id
        safe = re.sub(r"[^A-Za-z0-9_.-]", "_", name).lstrip(".-")[:100]
        if safe != name or name.lower() == "index":
            safe += "_" + hashlib.sha256(name.encode()).hexdigest()[:8]
        return f"{safe}.{self.prediction_id}.html" if self.prediction_id else f"{safe}.html"


@cache
def _release() -> str:
    return version("primarysite")


def rendered(cases: Sequence[Case], source: Source) -> Iterator[str]:
    return map(_render, cases, profiles([case.sample for case in cases], source))


def _render(case: Case, profile: Profile) -> str:
    record = case.track_record
    mistakes = Counter(record.called if record else {})
    del mistakes[case.call["cancer_type"]]
    return templates.get_template("report.html").render(
        case=case,
        call=case.call,
        sample=case.sample,
        model=case.model,
        profile=profile,
        record=record,
        mistakes=mistakes.most_common(3),
        beyond=beyond(case.model.classes),
        files=sorted({_FOLDERS.sub("", assay.source_file) for assay in case.sample.assays.values()}),
        kinds=list(Kind),
        spans=SPANS,
        bins=BINS,
        release=_release(),
        now=datetime.now(UTC),
    )


def write_reports(folder: Path, cases: Sequence[Case], source: Source) -> list[Path]:
    """A file for each case, and an index where there are several."""
    paths = [folder / case.file_name for case in cases]
    indexes = [folder / _INDEX] if len(cases) > 1 else []
    _check_free([*paths, *indexes])
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in zip(paths, rendered(cases, source), strict=True):
        path.write_text(text, encoding="utf-8")
    for path in indexes:
        path.write_text(templates.get_template(_INDEX).render(cases=cases), encoding="utf-8")
    return paths


def _check_free(paths: Iterable[Path]) -> None:
    for path in filter(Path.exists, paths):
        with path.open("rb") as file:
            if _MARK.encode() not in file.read(500):
                raise PrimarysiteError(f"{path} exists and is not a report. Choose another folder.")

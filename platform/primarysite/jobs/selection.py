"""Which samples a cohort takes, and under which labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

from pydantic import BaseModel

from primarysite.errors import PrimarysiteError
from primarysite.formats.sheet_values import attribute_name, sample_type
from primarysite.genome.facts import label
from primarysite.measurements import NORMAL_LABEL, Kind, Sample
from primarysite.store.cohorts import Member
from primarysite.store.database import AnyRow
from primarysite.wording import listed, quoted, some

Candidate = tuple[Sample, AnyRow]
"""A sample in one dataset, and its facts there."""


class Selection(BaseModel):
    datasets: list[str]
    require: list[Kind] = []
    types: list[str] = []
    sample_types: list[str] = []
    largest: int | None = None
    min_per_type: int | None = None
    normals: bool = False
    label: str = "cancer_type"

    @classmethod
    def parse(
        cls,
        datasets: Iterable[str],
        require: Iterable[str] | None = None,
        types: Iterable[str] | None = None,
        sample_types: Iterable[str] | None = None,
        largest: int | None = None,
        min_per_type: int | None = None,
        normals: bool = False,
        label: str = "cancer_type",
    ) -> Self:
        """From the options as typed."""
        if not listed(datasets):
            raise PrimarysiteError("--dataset must name a dataset.")
        try:
            kinds = sorted({Kind(kind.lower()) for kind in listed(require)})
        except ValueError:
            raise PrimarysiteError(f"--require: The kinds are {', '.join(Kind)}.") from None
        try:
            wanted_types = sorted(map(sample_type, listed(sample_types)))
        except ValueError as fault:
            raise PrimarysiteError(f"--sample-types: It {fault}.") from None
        return cls(
            datasets=listed(datasets),
            require=kinds,
            types=sorted(listed(types)),
            sample_types=wanted_types,
            largest=largest,
            min_per_type=min_per_type,
            normals=normals,
            label=attribute_name(label),
        )


def with_copies_joined(
    candidates: Sequence[Candidate], copies: Sequence[AnyRow], order: list[int]
) -> list[Candidate]:
    """A copy of an earlier dataset's sample takes that sample's keys, so no split can part the two."""
    later = [
        row
        for first in reversed(order)
        for row in copies
        if row.dataset_id == first and row.copy_dataset_id in order[order.index(first) + 1 :]
    ]
    sample_keys = {row.copy_sample_key: row.sample_key for row in later}
    patient_keys = {row.copy_patient_key: row.patient_key for row in later}
    return [
        (
            replace(
                sample,
                sample_key=sample_keys.get(sample.sample_key, sample.sample_key),
                patient_key=patient_keys.get(sample.patient_key, sample.patient_key),
            ),
            facts,
        )
        for sample, facts in candidates
    ]


def select(selection: Selection, candidates: Sequence[Candidate]) -> tuple[list[Member], dict[str, int]]:
    """The members, and how many samples were left out for each reason. Earlier datasets come first."""
    copies: dict[str | None, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        copies[candidate[0].sample_key].append(candidate)
    spelling = _spellings(selection, candidates)
    members: list[Member] = []
    left_out: Counter[str] = Counter()
    for same in copies.values():
        labels = {spelling[own.casefold()] for _, facts in same if (own := _label(selection, facts))}
        member = _member(same, next(iter(labels), None))
        if (
            reason := "labelled differently in two datasets"
            if len(labels) > 1
            else _excluded(selection, member)
        ):
            left_out[reason] += 1
        else:
            members.append(member)
    small = _small_types(selection, members)
    kept = [member for member in members if (member.tissue or member.sample.label) not in small]
    left_out["of a type with too few samples"] = len(members) - len(kept)
    left_out = +left_out
    if not kept:
        reasons = "; ".join(f"{number:,} {reason}" for reason, number in left_out.most_common())
        raise PrimarysiteError(f"No sample fits the selection. Left out: {reasons}.")
    return kept, dict(left_out)


def _label(selection: Selection, facts: AnyRow) -> str | None:
    is_column = selection.label in ("cancer_type", "sample_type", "sex")
    return label(getattr(facts, selection.label) if is_column else facts.attributes.get(selection.label))


def _spellings(selection: Selection, candidates: Sequence[Candidate]) -> dict[str, str]:
    """Labels that differ only in letter case are one, under its commonest spelling."""
    written = Counter(filter(None, (_label(selection, facts) for _, facts in candidates)))
    spelling = {name.casefold(): name for name, _ in reversed(written.most_common())}
    if not spelling:
        columns = some(sorted({name for _, facts in candidates for name in facts.attributes}), 20) or "none"
        raise PrimarysiteError(
            f"No sample has a {quoted(selection.label)}. Ingest a sample sheet with that column, "
            f"or pass --label. The sheets' other columns are: {columns}."
        )
    sample_types = {facts.sample_type for _, facts in candidates if facts.sample_type}
    for wanted, known, what in (
        (selection.types, {*spelling.values(), NORMAL_LABEL}, "type"),
        (selection.sample_types, sample_types, "sample type"),
    ):
        if unknown := [name for name in wanted if name.casefold() not in {own.casefold() for own in known}]:
            raise PrimarysiteError(
                f"No sample has the {what} {some(unknown)}. There are: {some(sorted(known), 40)}."
            )
    return spelling


def _member(same: list[Candidate], diagnosis: str | None) -> Member:
    first = same[0][0]
    assays = {
        kind: (own.dataset_id, assay) for own, _ in reversed(same) for kind, assay in own.assays.items()
    }
    is_tumour = all(own.is_tumour for own, _ in same)
    sample = replace(
        first,
        assays={kind: assay for kind, (_, assay) in assays.items()},
        is_tumour=is_tumour,
        sex=next((own.sex for own, _ in same if own.sex), None),
        label=diagnosis if is_tumour else NORMAL_LABEL,
    )
    sample_type = next((facts.sample_type for _, facts in same if facts.sample_type), None)
    datasets = {kind: dataset_id or 0 for kind, (dataset_id, _) in assays.items()}
    return Member(sample, sample_type, None if is_tumour else diagnosis, datasets)


def _excluded(selection: Selection, member: Member) -> str | None:
    sample = member.sample
    if not sample.is_tumour and not (selection.normals and member.sample_type == "normal"):
        return "not tumours"
    if sample.label is None:
        return "without a label"
    if sample.is_tumour and selection.sample_types and member.sample_type not in selection.sample_types:
        return "of another sample type"
    if sample.is_tumour and not selection.sample_types and member.sample_type in ("cell line", "xenograft"):
        return "cell lines or xenografts"
    if selection.types and (member.tissue or sample.label).casefold() not in map(
        str.casefold, selection.types
    ):
        return "of another type"
    if missing := [kind for kind in selection.require if kind not in sample.assays]:
        return f"without {' or '.join(missing)}"
    return None if sample.assays else "without any assay"


def _small_types(selection: Selection, members: list[Member]) -> set[str | None]:
    sizes = Counter(member.sample.label for member in members if member.sample.is_tumour)
    ranked = sorted(sizes, key=lambda name: (-sizes[name], name))
    large = [name for name in ranked if sizes[name] >= (selection.min_per_type or 0)][: selection.largest]
    return set(ranked) - set(large)

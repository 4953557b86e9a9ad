"""Which samples a cohort takes, and under which labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Self

from pydantic import BaseModel

from primarysite.errors import PrimarysiteError
from primarysite.formats.sheet_values import attribute_name, sample_type
from primarysite.genome.facts import label
from primarysite.measurements import NORMAL_LABEL, Kind
from primarysite.store.candidates import Candidate
from primarysite.wording import labels_in, listed, listed_labels, some


class Selection(BaseModel):
    datasets: list[str]
    require: list[Kind] = []
    types: list[str] = []
    sample_types: list[str] = []
    largest: int | None = None
    min_per_type: int | None = None
    normals: bool = False
    label: str = "cancer_type"

    def with_types(self, types: Iterable[str]) -> Self:
        return self.model_copy(update={"types": sorted(types)})

    def means(self, other: Self) -> bool:
        """The same, however the commas between their types were typed."""
        return self.with_types(listed(self.types)) == other.with_types(listed(other.types))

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
        for option, number in (("--largest", largest), ("--min-per-type", min_per_type)):
            if number is not None and not (isinstance(number, Integral) and int(number) > 0):
                raise PrimarysiteError(f"{option} must be a whole number above 0.")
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
            types=sorted(listed_labels(types)),
            sample_types=wanted_types,
            largest=largest,
            min_per_type=min_per_type,
            normals=normals,
            label=attribute_name(label),
        )


def select(selection: Selection, candidates: Sequence[Candidate]) -> tuple[list[Candidate], dict[str, int]]:
    """The members, and how many samples were left out for each reason. Earlier datasets come first."""
    spelling = _spellings(candidates)
    known = {*spelling.values(), NORMAL_LABEL}
    selection = selection.with_types(name for text in selection.types for name in labels_in(text, known))
    _check_known(selection.types, known, "type")
    _check_known(
        selection.sample_types, {own.sample_type for own in candidates if own.sample_type}, "sample type"
    )
    copies: dict[str, list[Candidate]] = defaultdict(list)
    for own in candidates:
        own.label = spelling.get(own.label)
        copies[own.sample_key].append(own)
    members: list[Candidate] = []
    left_out: Counter[str] = Counter()
    for same in copies.values():
        if len(same) > 1 and len({own.label for own in same if own.label}) > 1:
            left_out["labelled differently in two datasets"] += 1
        elif reason := _excluded(selection, member := _merged(*same)):
            left_out[reason] += 1
        else:
            members.append(member)
    small = _small_types(selection, members)
    kept = [member for member in members if (member.tissue or member.label) not in small]
    left_out["of a type with too few samples"] = len(members) - len(kept)
    left_out = +left_out
    if not kept:
        reasons = "; ".join(f"{number:,} {reason}" for reason, number in left_out.most_common())
        raise PrimarysiteError(f"No sample fits the selection. Left out: {reasons}.")
    return kept, dict(left_out)


def _spellings(candidates: Sequence[Candidate]) -> dict[str | None, str]:
    """Each cell's label. Those that differ only in letter case are one, as most often spelled."""
    cells = Counter(own.label for own in candidates)
    labels = {cell: own for cell in cells if (own := label(cell))}
    written: Counter[str] = Counter()
    for cell, own in labels.items():
        written[own] += cells[cell]
    commonest = {name.casefold(): name for name, _ in reversed(written.most_common())}
    return {cell: commonest[own.casefold()] for cell, own in labels.items()}


def _check_known(wanted: Sequence[str], known: set[str], what: str) -> None:
    if unknown := [name for name in wanted if name.casefold() not in map(str.casefold, known)]:
        raise PrimarysiteError(
            f"No sample has the {what} {some(unknown)}. There are: {some(sorted(known), 40)}."
        )


def _merged(member: Candidate, *copies: Candidate) -> Candidate:
    for own in copies:
        member.assays = own.assays | member.assays
        member.is_tumour &= own.is_tumour
        member.sex = member.sex or own.sex
        member.sample_type = member.sample_type or own.sample_type
        member.label = member.label or own.label
    if not member.is_tumour:
        member.tissue, member.label = member.label, NORMAL_LABEL
    return member


def _excluded(selection: Selection, member: Candidate) -> str | None:
    if not member.is_tumour and not (selection.normals and member.sample_type == "normal"):
        return "not tumours"
    if member.label is None:
        return "without a label"
    if member.is_tumour and selection.sample_types and member.sample_type not in selection.sample_types:
        return "of another sample type"
    if member.is_tumour and not selection.sample_types and member.sample_type in ("cell line", "xenograft"):
        return "cell lines or xenografts"
    if selection.types and (member.tissue or member.label).casefold() not in map(
        str.casefold, selection.types
    ):
        return "of another type"
    if missing := [kind for kind in selection.require if kind not in member.assays]:
        return f"without {' or '.join(missing)}"
    return None if member.assays else "without any assay"


def _small_types(selection: Selection, members: list[Candidate]) -> set[str | None]:
    sizes = Counter(member.label for member in members if member.is_tumour)
    ranked = sorted(sizes, key=lambda name: (-sizes[name], name))
    large = [name for name in ranked if sizes[name] >= (selection.min_per_type or 0)][: selection.largest]
    return set(ranked) - set(large)

"""Reading a matrix, once its format has said which column is what."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from primarysite.formats.axis import axes_of
from primarysite.formats.contents import Contents, Part
from primarysite.formats.feature_names import TRANSCRIPTS
from primarysite.formats.matrix_values import Plan, ValueReader
from primarysite.formats.platforms import platform_in, platform_of_size
from primarysite.formats.scale import Scale, extremes, scale_of
from primarysite.measurements import USABLE_ID, Kind, is_usable_id
from primarysite.units import ABUNDANCES
from primarysite.wording import quoted


def read_matrix(contents: Contents, plan: Plan) -> None:
    scale = scale_of(contents, plan.family, plan.kind, plan.unit)
    if plan.family == TRANSCRIPTS and not contents.hint.transcripts and "|ENSG" not in plan.header.rows[0][0]:
        raise contents.file.error(
            "is by transcript. Give a table of transcripts and their genes (tx2gene) with it."
        )
    if plan.unmethylated:
        contents.precedence = -1
    reader = ValueReader(contents, plan, scale)
    is_by_column = contents.file.is_parquet and not (
        plan.is_transposed or plan.unmethylated or plan.detection
    )
    if plan.is_transposed:
        pieces = reader.by_sample()
    else:
        pieces = reader.by_column() if is_by_column else reader.by_feature()
    if contents.problems:
        return
    if not sum(len(piece.ids) for piece in pieces):
        raise contents.file.error("has a header but no values.", plan.header.line)
    smallest, largest = extremes(np.array([p.extremes for p in pieces if p.has_values.any()]))
    is_whole = all(piece.is_whole for piece in pieces)
    if plan.is_transposed or is_by_column:
        ids, samples = pieces[0].ids, plan.samples
        if plan.is_transposed:
            ids = pa.table({"name": [plan.header.names[column] for column in plan.values]})
            samples = [piece.ids["name"][0].as_py() for piece in pieces]
        has_values = np.concatenate([piece.has_values for piece in pieces])
        contents.matrix.set_rows([piece.offset for piece in pieces], len(ids))
    else:
        ids, samples = pa.concat_tables(piece.ids for piece in pieces), plan.samples
        has_values = np.any([piece.has_values for piece in pieces], axis=0)
        contents.matrix.set_blocks([(piece.offset, len(piece.ids)) for piece in pieces])
    negatives = sum(piece.negatives for piece in pieces)
    if scale.unit.name in ABUNDANCES:
        contents.tally("Values below 0, as batch correction leaves them", negatives)
    share = negatives / (len(ids) * len(samples))
    if (
        has_values.any()
        and not plan.unit
        and (doubt := scale.doubt(smallest, largest, len(ids), is_whole, share))
    ):
        raise contents.file.error(f"{doubt}.")
    add_parts(contents, scale, ids, samples, has_values, plan.family == TRANSCRIPTS)


def add_parts(
    contents: Contents,
    scale: Scale,
    ids: pa.Table,
    samples: Sequence[str | None],
    has_values: NDArray[np.bool_],
    is_by_transcript: bool = False,
) -> None:
    """For each sample in the file's spool, whose rows `ids` names."""
    if unfit := [name for name in samples if name is not None and not is_usable_id(name)]:
        raise contents.file.error(f"has the sample id {quoted(unfit[0])}, which is not {USABLE_ID}.")
    if not has_values.any():
        raise contents.file.error("has no values: every cell is missing.")
    transcripts = contents.hint.transcripts if is_by_transcript else {}
    make = partial(axes_of, ids, scale.kind, contents.genes, transcripts, contents.spool)
    axes = contents.recent_axes.get((scale.kind, len(transcripts)), ids, make)
    if not axes.by_kind:
        raise contents.file.error("has no row with a name that we can use.")
    repeats = sum(len(axis.extra_rows) for axis in axes.by_kind.values())
    may_repeat = is_by_transcript or axes.has_replicate_suffixes or contents.format == "RSEM table"
    if 2 * repeats >= len(ids) and not may_repeat:
        raise contents.file.error("names most features more than once. It needs one row for each.")
    if scale.kind == Kind.SBS96 and axes.by_kind[scale.kind].size != 96:
        raise contents.file.error(f"has {axes.by_kind[scale.kind].size} mutation types, not 96.")
    for what, names in axes.named.items():
        contents.name(what, names)
    contents.tally("Skipped rows that name no feature", axes.skipped)
    contents.tally("Merged rows that repeat a feature", repeats)
    if scale.is_converted:
        contents.name("Converted", [f"{scale.unit} to {scale.unit.stored}"])
    contents.name(
        "Skipped samples without any value", [str(samples[n]) for n in np.flatnonzero(~has_values).tolist()]
    )
    for kind, axis in axes.by_kind.items():
        platform = contents.hint.platform
        if kind == Kind.METHYLATION:
            own = (
                "EPICv2" if axes.has_replicate_suffixes else platform_in(platform or contents.file.plain_name)
            )
            platform = own or platform_of_size(len(ids)) or platform
        contents.parts += [
            Part(samples[number], kind, axis.size, None, scale.unit.stored, platform, number, axis)
            for number in np.flatnonzero(has_values).tolist()
        ]

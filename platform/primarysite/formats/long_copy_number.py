"""cBioPortal's DISCRETE_LONG: a row for each gene and sample. As there, a pair without a row is missing."""

import numpy as np
import pyarrow as pa

from primarysite.errors import InputError
from primarysite.formats.cells import Cells, map_distinct, read_cells
from primarysite.formats.contents import Contents, NotReadError
from primarysite.formats.feature_names import GENES
from primarysite.formats.files import FREE_EXPANSION, MOST_EXPANSION
from primarysite.formats.header import Header
from primarysite.formats.loci import sample_ids
from primarysite.formats.matrix import add_parts
from primarysite.formats.matrix_columns import LONG_TABLE
from primarysite.formats.scale import Scale, extremes, scale_of

COLUMNS = {"sample": "sampleid", "gene": "hugosymbol", "entrez": "entrezgeneid", "value": "value"}


def _is_header(header: Header) -> bool:
    return header.has("sampleid") and header.has("value") and header.has("hugosymbol entrezgeneid")


def recognise(contents: Contents) -> bool:
    return contents.head.header(_is_header) is not None


def read(contents: Contents) -> None:
    header = contents.head.header(_is_header)
    assert header
    try:
        scale = scale_of(contents, GENES, None, None)
    except InputError:
        scale = None
    if not scale or scale.unit.name != "gistic":
        raise NotReadError(f"{LONG_TABLE}, or pass --unit gistic if it holds cBioPortal's copy-number calls")
    blocks: dict[int, pa.Table] = {}
    read_cells(contents, header, COLUMNS, lambda cells: blocks.update(_checked(cells, scale)))
    if contents.problems:
        return
    if not blocks:
        raise contents.file.error("has a header but no values.", header.line)
    _pivot(contents, scale, pa.concat_tables(blocks[line] for line in sorted(blocks)))


def _checked(cells: Cells, scale: Scale) -> dict[int, pa.Table]:
    """A block's calls, if it has any, under its first line."""
    genes = cells.contents.genes

    def one_spelling(name: str, entrez: str) -> str | None:
        is_sure = not name or genes.is_current(name)
        return (genes.resolve(name, entrez) if is_sure else name) or entrez or None

    samples, names = sample_ids(cells), map_distinct(one_spelling, cells["gene"], cells["entrez"])
    values = cells.decimals("value").to_numpy(zero_copy_only=False)
    wrong, fault = scale.faults(values, extremes(values))
    assert wrong is not None
    cells.reject_cells("value", wrong, fault)
    cells.skip(names.is_null(), "rows that name no feature")
    named = {"sample": samples, "name": names, "entrez": cells["entrez"].fill_null("")}
    columns = {title: column.filter(cells.kept).dictionary_encode() for title, column in named.items()}
    calls = pa.table(columns | {"value": scale.stored(values[cells.kept])})
    return {int(cells.lines[0]): calls} if len(calls) else {}


def _pivot(contents: Contents, scale: Scale, calls: pa.Table) -> None:
    samples, names = calls["sample"].combine_chunks(), calls["name"].combine_chunks()
    columns, rows, values = np.asarray(samples.indices), np.asarray(names.indices), np.asarray(calls["value"])
    width, height = len(samples.dictionary), len(names.dictionary)
    if width * height > max(FREE_EXPANSION, MOST_EXPANSION * len(calls)):
        raise contents.file.error(f"has a row for fewer than one in {MOST_EXPANSION:,} of its pairs.")
    offsets, has_values = [], []
    for own in np.split(np.argsort(columns, kind="stable"), np.cumsum(np.bincount(columns))[:-1]):
        genes, firsts = np.unique(rows[own], return_index=True)
        contents.tally("Merged rows that repeat a feature", len(own) - len(genes))
        profile = np.full(height, np.nan, np.float32)
        profile[genes] = values[own[firsts]]
        offsets.append(contents.spool.append(profile.data))
        has_values.append(not np.isnan(profile).all())
    contents.matrix.set_rows(offsets, height)
    entrez = calls["entrez"].take(np.unique(rows, return_index=True)[1]).cast(pa.string())
    ids = pa.table({"name": names.dictionary, "entrez": entrez})
    add_parts(contents, scale, ids, samples.dictionary.to_pylist(), np.array(has_values))

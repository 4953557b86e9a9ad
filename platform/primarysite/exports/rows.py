"""Calls and segments: as a table, or as the MAF and SEG that maftools and IGV read."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from primarysite.genome.arms import positions_in
from primarysite.genome.builds import CHROMOSOMES
from primarysite.genome.feature_lists import packed
from primarysite.measurements import Assay, Kind, Source, in_batches
from primarysite.parallel import ordered_map

Named = Mapping[str, Assay]
"""Assays of one kind, each under the name of its sample."""
Converted = TypeVar("Converted")

_LOCUS = ("chrom", "start_pos", "end_pos")
_COLUMNS = {
    Kind.MUTATIONS: (
        *_LOCUS,
        *("ref", "alt", "gene", "protein_change", "variant_class", "variant_type", "vaf", "depth", "context"),
    ),
    Kind.SEGMENTS: (*_LOCUS, "log2_ratio", "probes"),
}
# The specification's first columns, in its order: older readers go by position. None is left empty.
_MAF = {
    "Hugo_Symbol": "gene",
    "Entrez_Gene_Id": None,
    "Center": None,
    "NCBI_Build": "build",
    "Chromosome": "chrom",
    "Start_Position": "start_pos",
    "End_Position": "end_pos",
    "Strand": "strand",
    "Variant_Classification": "variant_class",
    "Variant_Type": "variant_type",
    "Reference_Allele": "ref",
    "Tumor_Seq_Allele1": "ref",
    "Tumor_Seq_Allele2": "alt",
    "dbSNP_RS": None,
    "dbSNP_Val_Status": None,
    "Tumor_Sample_Barcode": "sample_id",
    "HGVSp_Short": "protein_change",
    "t_depth": "depth",
    "t_vaf": "vaf",
    "CONTEXT": "context",
}
# IGV takes the first four columns and the last.
_SEG = {
    "Sample": "sample_id",
    "Chromosome": "chrom",
    "Start": "start_pos",
    "End": "end_pos",
    "Num_Probes": "probes",
    "Segment_Mean": "log2_ratio",
}


def tables(assays: Named, source: Source) -> Iterator[pa.Table]:
    """A batch of samples at a time, each in the order of the genome."""
    return _converted(assays, source, lambda table: table)


def _converted(
    assays: Named, source: Source, convert: Callable[[pa.Table], Converted]
) -> Iterator[Converted]:
    names = {assay.id: name for name, assay in assays.items()}

    def read(batch: list[Assay]) -> Converted:
        rows = _in_order(source.rows(batch, _COLUMNS[batch[0].kind]))
        own = pa.table({"sample_id": [names[a.id] for a in batch], "build": [a.build for a in batch]})
        columns = (*own.take(rows["assay"]).columns, *rows.columns[1:])
        return convert(pa.table(columns, names=[*own.column_names, *rows.column_names[1:]]))

    return ordered_map(read, in_batches(assays.values()))


def _in_order(rows: pa.Table) -> pa.Table:
    """By one key, whose sort is quick where the rows are nearly in order already."""
    place = np.asarray(rows["assay"], np.int64) * 32 + positions_in(CHROMOSOMES, rows["chrom"])
    return rows.take(np.argsort((place << 32) + np.asarray(rows["start_pos"]), kind="stable"))


def write_parquet(path: Path, assays: Named, source: Source) -> None:
    batches = tables(assays, source)
    first = next(batches)
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in batches:
            writer.write_table(table)


def write_maf(path: Path, assays: Named, source: Source) -> None:
    """Samples without a call are named in a comment, as cBioPortal names them."""
    quiet = [name for name, assay in assays.items() if not assay.size and name.split() == [name]]
    comment = f"#sequenced_samples: {' '.join(quiet)}\n" if quiet else ""
    _write_text(path, comment + "\t".join(_MAF), _converted(assays, source, _maf_lines))


def write_seg(path: Path, assays: Named, source: Source) -> None:
    lines = _converted(assays, source, lambda table: _lines([table[own] for own in _SEG.values()]))
    _write_text(path, "\t".join(_SEG), lines)


def _write_text(path: Path, head: str, blocks: Iterator[pa.Buffer]) -> None:
    with pa.output_stream(str(path)) as file:
        file.write(head.encode() + b"\n")
        for block in filter(len, blocks):
            file.write(block)
            file.write(b"\n")


def _maf_lines(table: pa.Table) -> pa.Buffer:
    columns = dict(zip(table.column_names, table.columns, strict=True)) | {
        "gene": table["gene"].fill_null("Unknown"),
        "build": pc.if_else(pc.equal(table["build"], "hg19"), "GRCh37", "GRCh38"),
        "strand": "+",
    }
    return _lines([columns[own] if own else "" for own in _MAF.values()])


def _lines(columns: list[pa.ChunkedArray | str]) -> pa.Buffer:
    """Unquoted, as these formats are: Arrow's own writer would refuse an id with a quotation mark."""
    cells = [own if isinstance(own, str) else own.cast(pa.string()) for own in columns]
    return packed(pc.binary_join_element_wise(*cells, "\t", null_handling="replace").combine_chunks())

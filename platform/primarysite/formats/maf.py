"""Mutation Annotation Format, as the GDC, cBioPortal and MC3 write it, and Xena's mutation tables."""

import re

import pyarrow.compute as pc

from primarysite.formats.calls import add_calls
from primarysite.formats.cells import Cells, read_cells
from primarysite.formats.contents import Contents, Part
from primarysite.formats.header import Header
from primarysite.measurements import Kind

COLUMNS = {
    "sample": "tumorsamplebarcode tumoursamplebarcode sampleid sample samplename",
    "xena_sample": "sample",
    "build": "ncbibuild build genomebuild assembly",
    "chrom": "chromosome chrom chr",
    "start": "startposition startpos start position pos",
    "end": "endposition endpos end",
    "ref": "referenceallele reference ref refallele",
    "alt": "tumorseqallele2 tumourseqallele2 alt altallele variantallele",
    "first_allele": "tumorseqallele1 tumourseqallele1",
    "variant_type": "varianttype",
    "variant_class": "variantclassification variantclass effect",
    "consequence": "consequence",
    "gene": "hugosymbol genesymbol gene symbol",
    "entrez": "entrezgeneid",
    "protein_change": "hgvspshort proteinchange aminoacidchange aachange hgvsp",
    "context": "context",
    "vaf": "dnavaf vaf tumorvaf tvaf",
    "depth": "tdepth",
    "ref_count": "trefcount",
    "alt_count": "taltcount",
    "filter": "filter",
    "status": "mutationstatus",
}


def _is_header(header: Header) -> bool:
    marks = ("ref", "alt", "variant_class", "variant_type", "protein_change")
    has_locus = header.has(COLUMNS["chrom"]) or header.has(COLUMNS["start"])
    return has_locus and any(header.has(COLUMNS[name]) for name in marks)


def recognise(contents: Contents) -> bool:
    return contents.head.header(_is_header) is not None


def read(contents: Contents) -> None:
    header = contents.head.header(_is_header)
    assert header
    header.require(COLUMNS, {"chrom": "Chromosome", "start": "Start_Position"})
    if not (contents.options.sample or contents.hint.samples):
        header.require(COLUMNS, {"sample": "Tumor_Sample_Barcode"})
    gdc_aliquot = contents.head.comment("tumor.aliquot")
    build = "hg38" if gdc_aliquot else None

    def add(cells: Cells) -> None:
        if "xena_sample" in cells:  # Its rows for samples without mutations have no barcode.
            cells.columns["sample"] = pc.coalesce(cells["sample"], cells["xena_sample"])
        add_calls(cells, build)

    read_cells(contents, header, COLUMNS, add)
    contents.add_spooled_rows(Kind.MUTATIONS)

    listed = contents.head.comment("sequenced_samples") or ""
    contents.hint.profiled.extend(re.findall(r"[^\s,;]+", listed))
    if not contents.parts and gdc_aliquot:
        contents.parts.append(Part(gdc_aliquot, Kind.MUTATIONS, 0, build))

"""What `reference add` reads: probe manifests, gene panels and gene sets."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from primarysite.errors import InvalidInputError, PrimarysiteError
from primarysite.formats import panels, registry
from primarysite.formats.axis import RecentAxes
from primarysite.formats.cells import Cells, map_distinct, read_cells
from primarysite.formats.contents import Contents, NotReadError
from primarysite.formats.files import InputFile
from primarysite.formats.header import Header, is_blank
from primarysite.formats.options import ReadOptions
from primarysite.formats.platforms import PROBE, REPLICATE_SUFFIX
from primarysite.formats.registry import Format
from primarysite.formats.spool import Spool
from primarysite.genome.builds import BUILDS, build_named, build_word_in, chromosome_named
from primarysite.genome.genes import packaged_genes

_PROBE_COLUMNS = {
    "probe": "probeid ilmnid id name",
    "build": "genomebuild",
    "chrom": "chrhg19 chr chromosome chrom cpgchrm chrhg38",
    "position": "poshg19 mapinfo pos position cpgbeg poshg38",
    "gene": "gene ucscrefgenename genesymbol genesuniq",
    "region": "generegion ucscrefgenegroup",
    "island": "islandrelation relationtoucsccpgisland relationtoisland",
}


@dataclass
class References:
    panels: dict[str, frozenset[str]] = field(default_factory=dict)
    manifests: list[pa.Table] = field(default_factory=list)
    """Columns probe_id, chrom, hg19_pos, hg38_pos, gene, region and island_relation."""
    gene_sets: dict[str, dict[str, tuple[str, list[str]]]] = field(default_factory=dict)
    """By collection and name: a description and genes."""
    report: dict[str, Any] = field(default_factory=dict)


def _is_manifest(header: Header) -> bool:
    return all(header.has(_PROBE_COLUMNS[name]) for name in ("probe", "chrom", "position"))


def _read_manifest(contents: Contents, found: References) -> None:
    header = contents.head.header(_is_manifest)
    assert header
    position_title = header.keys[header.positions(_PROBE_COLUMNS)["position"]]
    stated = build_word_in(position_title.removeprefix("pos"))
    blocks: list[pa.Table] = []

    def add(cells: Cells) -> None:
        cells.skip(
            pc.invert(pc.match_substring_regex(cells["probe"], PROBE).fill_null(False)),
            "rows that are no probes",
        )
        own = next(filter(None, map(build_named, cells["build"].unique().drop_null().to_pylist())), None)
        build = contents.build(stated or own)
        # SeSAMe's manifests count from 0.
        position = pc.add(cells.integers("position"), int(position_title == "cpgbeg")).cast(pa.int32())
        # Illumina lists a gene and a region for each transcript.
        gene, region = (pc.list_element(pc.split_pattern(cells[name], ";"), 0) for name in ("gene", "region"))
        columns = {
            "probe_id": pc.replace_substring_regex(cells["probe"], REPLICATE_SUFFIX, ""),
            "chrom": map_distinct(chromosome_named, cells["chrom"]),
            **{
                f"{name}_pos": position if name == build else pa.nulls(len(position), pa.int32())
                for name in BUILDS
            },
            "gene": map_distinct(lambda name: contents.genes.resolve(name) or name, gene),
            "region": region,
            "island_relation": cells["island"],
        }
        blocks.append(pa.table(columns).filter(cells.kept))

    read_cells(contents, header, _PROBE_COLUMNS, add, end_mark=b"\n[Controls]")
    if not sum(map(len, blocks)):
        raise contents.file.error("has no probes.")
    found.manifests.append(pa.concat_tables(blocks))


def _read_gene_sets(contents: Contents, found: References) -> None:
    sets = found.gene_sets[contents.file.plain_name.rpartition(".")[0]] = {}
    resolve = cache(contents.genes.resolve)
    for line, text in contents.file.lines():
        if is_blank(text):
            continue
        name, description, *genes = [*(cell.strip() for cell in text.split("\t")), "", ""]
        if not name or not any(genes):
            contents.problem(line, "is not a name, a description and genes, separated by tabs.")
            continue
        name = f"{name} ({description or line})" if name in sets else name
        sets[name] = (description, sorted({resolve(gene) or gene for gene in genes if gene}))
        contents.name(
            "Genes kept as written, since no one gene fits", [g for g in genes if g and not resolve(g)]
        )


def _refuse_gene_table(contents: Contents) -> None:
    raise NotReadError("it is a gene table, and ours ships with the package")


def read_references(files: Sequence[InputFile], options: ReadOptions) -> References:
    found = References()
    formats = (
        Format("gene sets", lambda one: one.file.suffix == ".gmt", lambda one: _read_gene_sets(one, found)),
        Format("gene panel", panels.recognise, panels.read),
        Format(
            "probe manifest",
            lambda one: bool(one.head.header(_is_manifest)),
            lambda one: _read_manifest(one, found),
        ),
        Format(
            "gene table",
            lambda one: bool(one.head.header(lambda h: h.has("hgncid ensemblid"))),
            _refuse_gene_table,
        ),
        Format("BED file", panels.recognise_bed, panels.read_bed),
        Format("gene list", panels.recognise_list, panels.read_list),
    )
    with closing(Spool(None)) as spool:
        read = [Contents(file, options, packaged_genes(), spool, RecentAxes()) for file in files]
        for contents in read:
            registry.read(contents, registry.recognise(contents, formats), formats)
            found.panels |= contents.panels
    if problems := [problem for contents in read for problem in contents.problems]:
        raise InvalidInputError(problems)
    if not (found.panels or found.manifests or found.gene_sets):
        raise PrimarysiteError("The input holds no probe manifest, gene panel or gene sets.")
    found.report = {
        "notes": {contents.file.name: contents.notes for contents in read if contents.notes},
        "not_read": {contents.file.name: contents.not_read for contents in read if contents.not_read},
        "warnings": [],
    }
    return found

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
    "start_hg38": "starthg38",
    "gene": "gene ucscrefgenename genesymbol genesuniq",
    "region": "generegion ucscrefgenegroup",
    "island": "islandrelation relationtoucsccpgisland relationtoisland",
}


@dataclass
class References:
    panels: dict[str, frozenset[str]] = field(default_factory=dict)
    manifests: list[pa.Table] = field(default_factory=list)
    """With the columns of `analytics.probe`."""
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

    def current_symbols(listed: str) -> str:
        return ";".join(dict.fromkeys(contents.genes.resolve(name) or name for name in listed.split(";")))

    def add(cells: Cells) -> None:
        cells.skip(
            pc.invert(pc.match_substring_regex(cells["probe"], PROBE).fill_null(False)),
            "rows that are no probes",
        )
        # Illumina's manifests keep a few probes on build 36, which get no position.
        builds = map_distinct(build_named, cells["build"]) if "build" in cells and not stated else None
        builds = pa.repeat(contents.build(stated), len(cells.lines)) if builds is None else builds
        chrom = map_distinct(chromosome_named, cells["chrom"])

        def positions(name: str, is_zero_based: bool) -> pa.Array:
            return pc.if_else(
                chrom.is_valid(), pc.add(cells.integers(name), int(is_zero_based)).cast("int32"), None
            )

        own = positions("position", position_title == "cpgbeg")
        by_build = {build: pc.if_else(pc.equal(builds, build), own, None) for build in BUILDS}
        # Illumina lists a gene and a region for each transcript.
        genes = map_distinct(current_symbols, cells["gene"])
        columns = {
            "probe_id": pc.replace_substring_regex(cells["probe"], REPLICATE_SUFFIX, ""),
            "chrom": chrom,
            "hg19_pos": by_build["hg19"],
            "hg38_pos": pc.coalesce(by_build["hg38"], positions("start_hg38", True)),
            "gene": pc.list_element(pc.split_pattern(genes, ";"), 0),
            "genes": pc.split_pattern(genes, ";"),
            "region": pc.list_element(pc.split_pattern(cells["region"], ";"), 0),
            "island_relation": cells["island"],
        }
        blocks.append(pa.table(columns).filter(cells.kept))

    read_cells(contents, header, _PROBE_COLUMNS, add, end_mark=b"\n[Controls]")
    if not sum(map(len, blocks)):
        raise contents.file.error("has no probes.")
    found.manifests.append(pa.concat_tables(blocks))


def _unquoted(cell: str) -> str:
    """The format has no quoting, so a stray quote opens nothing. Spreadsheets quote cells all the same."""
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if cell.startswith('"') and cell.endswith('"') else cell


def _read_gene_sets(contents: Contents, found: References) -> None:
    sets = found.gene_sets[contents.file.plain_name.rpartition(".")[0]] = {}
    resolve = cache(contents.genes.resolve)
    for line, text in contents.file.lines():
        if is_blank(text):
            continue
        name, description, *genes = [*map(_unquoted, text.split("\t")), "", ""]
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

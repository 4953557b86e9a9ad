"""Rebuild the tables in `primarysite/genome/data`. Their README gives the sources.

python scripts/build_reference.py ../shared/data/reference
"""

import sys
from pathlib import Path

import bioframe
import pandas as pd

OUTPUT = Path(__file__).parents[1] / "platform/primarysite/genome/data"
BUILDS = ("hg19", "hg38")
# Ensembl 75 splits into several biotypes what later releases call lncRNA.
LNCRNA = {
    "lncRNA",
    "lincRNA",
    "antisense",
    "sense_intronic",
    "sense_overlapping",
    "processed_transcript",
    "3prime_overlapping_ncRNA",
}


def chromosomes(build: str) -> pd.DataFrame:
    bands = pd.read_csv(Path(bioframe.__file__).parent / f"io/data/{build}.cytoband.tsv", sep="\t")
    lengths = bioframe.assembly_info(build).chromsizes
    p_ends = bands[bands.band.str.startswith("p", na=False)].groupby("chrom").end.max()
    names = {f"chr{name}": str(name) for name in [*range(1, 23), "X", "Y"]} | {"chrM": "MT"}
    rows = [(build, name, lengths[ucsc], p_ends.get(ucsc, 0)) for ucsc, name in names.items()]
    return pd.DataFrame(rows, columns=["build", "chrom", "length", "p_end"])


def cytobands() -> pd.DataFrame:
    """The first base of each major band."""
    starts = {}
    for build in BUILDS:
        bands = pd.read_csv(
            Path(bioframe.__file__).parent / f"io/data/{build}.cytoband.tsv", sep="\t"
        ).dropna()
        major = [bands.chrom.str.removeprefix("chr"), bands.band.str.split(".").str[0]]
        starts[f"{build}_start"] = bands.groupby(major).start.min() + 1
    table = pd.DataFrame(starts).sort_values("hg38_start")
    return table.loc[[*map(str, range(1, 23)), "X", "Y"]].reset_index()


def genes(folder: Path) -> pd.DataFrame:
    """HGNC's genes with Ensembl's positions, and Ensembl's other genes under their ids."""
    hgnc = pd.read_csv(folder / "hgnc.tsv.gz", sep="\t", dtype=str, keep_default_na=False)
    table = {
        row.symbol: {
            "entrez_id": row.entrez_id,
            "ensembl_ids": [row.ensembl_gene_id] if row.ensembl_gene_id else [],
            "biotype": {"gene with protein product": "protein_coding", "RNA, long non-coding": "lncRNA"}.get(
                row.locus_type, "pseudogene" if row.locus_group == "pseudogene" else "other"
            ),
            "previous_symbols": row.prev_symbol.split("|") if row.prev_symbol else [],
            "aliases": row.alias_symbol.split("|") if row.alias_symbol else [],
        }
        for row in hgnc.itertuples()
    }
    by_ensembl = {gene["ensembl_ids"][0]: symbol for symbol, gene in table.items() if gene["ensembl_ids"]}
    approved = set(table)
    for build in reversed(BUILDS):
        ensembl = pd.read_csv(folder / f"genes.{build}.tsv.gz", sep="\t", dtype=str, keep_default_na=False)
        ensembl = ensembl.drop_duplicates("ensembl_id")
        # Ids that HGNC names come first, so that theirs is the position kept.
        ensembl = ensembl.sort_values("ensembl_id", key=lambda ids: ~ids.isin(by_ensembl), kind="stable")
        for row in ensembl.itertuples():
            symbol = by_ensembl.get(row.ensembl_id)
            # Ensembl gave some genes a new id between the builds.
            if symbol is None and row.symbol in approved and f"{build}_start" not in table[row.symbol]:
                symbol = row.symbol
            symbol = by_ensembl[row.ensembl_id] = symbol or row.ensembl_id
            gene = table.setdefault(
                symbol,
                {"ensembl_ids": [], "biotype": biotype(row.biotype), "previous_symbols": [], "aliases": []},
            )
            if row.ensembl_id not in gene["ensembl_ids"]:
                gene["ensembl_ids"].append(row.ensembl_id)
            if row.symbol and row.symbol not in [symbol, *gene["previous_symbols"], *gene["aliases"]]:
                gene["aliases"].append(row.symbol)
            if gene.setdefault("chrom", row.chrom) == row.chrom and f"{build}_start" not in gene:
                gene |= {f"{build}_start": int(row.start), f"{build}_end": int(row.end)}
    frame = pd.DataFrame.from_dict(table, orient="index").rename_axis("symbol").sort_index().reset_index()
    numbers = ["entrez_id", *(f"{build}_{edge}" for build in BUILDS for edge in ("start", "end"))]
    frame[numbers] = frame[numbers].replace("", None).apply(pd.to_numeric).astype("Int32")
    return frame


def panels(folder: Path) -> pd.DataFrame:
    """MSK-IMPACT's gene lists, under current symbols."""
    from primarysite.genome.genes import packaged_genes

    rows = []
    for path in sorted(folder.glob("panels/*.txt")):
        fields = dict(line.split(":", 1) for line in path.read_text().splitlines() if ":" in line)
        symbols = set(packaged_genes().resolve_panel(fields["gene_list"].split()))
        rows.append((fields["stable_id"].strip(), " ".join(sorted(symbols))))
    return pd.DataFrame(rows, columns=["panel", "genes"])


def probes(folder: Path) -> pd.DataFrame:
    """The 450K manifest under current symbols, and EPIC's other probes on X and Y."""
    from primarysite.genome.genes import packaged_genes

    manifest = pd.read_csv(folder / "hm450.hg19.tsv.gz", sep="\t", dtype=str, index_col="probe_id")
    on_sex = {*manifest.index[manifest.chr_hg19.isin(["chrX", "chrY"])]}
    on_sex |= {*(folder / "epic-sex-probes.txt").read_text().split()}
    symbols = {name: packaged_genes().resolve(name) or name for name in manifest.gene.dropna().unique()}
    columns = {
        "gene": manifest.gene.map(symbols),
        "region": manifest.gene_region,
        "island": manifest.island_relation,
    }
    table = pd.DataFrame(columns).reindex(sorted({*manifest.index, *on_sex}))
    return table.assign(on_sex_chromosome=table.index.isin(on_sex)).rename_axis("probe").reset_index()


def biotype(ensembl: str) -> str:
    if ensembl in LNCRNA:
        return "lncRNA"
    if "pseudogene" in ensembl:
        return "pseudogene"
    return ensembl if ensembl == "protein_coding" else "other"


if __name__ == "__main__":
    pd.concat(map(chromosomes, BUILDS)).to_csv(OUTPUT / "chromosomes.tsv", sep="\t", index=False)
    cytobands().to_csv(OUTPUT / "cytobands.tsv", sep="\t", index=False)
    genes(Path(sys.argv[1])).to_parquet(
        OUTPUT / "genes.parquet", index=False, compression="zstd", compression_level=19, use_dictionary=False
    )
    panels(Path(sys.argv[1])).to_csv(OUTPUT / "panels.tsv", sep="\t", index=False)
    probes(Path(sys.argv[1])).to_parquet(
        OUTPUT / "probes.parquet",
        index=False,
        compression="zstd",
        compression_level=19,
        use_dictionary=["gene", "region", "island"],
        column_encoding={"probe": "DELTA_BYTE_ARRAY"},
    )

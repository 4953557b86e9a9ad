"""Files as their producers write them, against pandas."""

import numpy as np
import pandas as pd
import pytest

from primarysite.genome.genes import packaged_genes
from support import DATA, needs_data, read, run

pytestmark = needs_data
FORMATS = DATA / "formats"


def table(name, **options):
    return pd.read_csv(FORMATS / name, **{"sep": "\t", "index_col": 0} | options)


def matrix(found):
    assert not found.problems
    return pd.concat(found.tables.values())


def assert_same(found, expected, by_position=False):
    """For genes, on those whose current symbol the file has once."""
    expected = expected[~expected.index.duplicated(keep=False)]
    shared = expected.index.intersection(found.index)
    assert len(shared) > 0.8 * len(expected)
    assert by_position or [name[:15] for name in found.columns] == [name[:15] for name in expected.columns]
    np.testing.assert_allclose(found.loc[shared], expected.loc[shared].to_numpy(float), rtol=2e-7, atol=1e-30)


@pytest.mark.parametrize(
    "name",
    [
        "dna/cbioportal/acbc_mskcc_2015/data_mutations_extended.txt",
        "dna/cbioportal/odg_msk_2017/data_mutations_extended.txt",
        *(str(path.relative_to(FORMATS)) for path in sorted(FORMATS.glob("dna/gdc/0*/*.maf.gz"))),
    ],
)
def test_mafs(name):
    rows = table(name, comment="#", index_col=None, dtype={"Chromosome": str})
    vaf = rows.t_alt_count / rows.get("t_depth", rows.t_ref_count + rows.t_alt_count)
    expected = zip(
        rows.Chromosome.str.removeprefix("chr"),
        rows.Start_Position,
        rows.Tumor_Seq_Allele2,
        vaf.fillna(-1),
        strict=True,
    )
    found = read(FORMATS / name)["mutations"][["chrom", "start_pos", "alt", "vaf"]].fillna(-1)
    assert sorted(map(tuple, found.values)) == sorted(expected)


@pytest.mark.parametrize(
    ("pattern", "columns", "shift"),
    [
        ("dna/gdc/*/*.seg.v2.txt", ["Start", "End", "Segment_Mean"], 0),
        ("dna/cbioportal/*/*.seg", ["loc.start", "loc.end", "seg.mean"], 0),
        ("dna/cnvkit/*.cns", ["start", "end", "log2"], 1),
    ],
)
def test_segments(pattern, columns, shift):
    for path in FORMATS.glob(pattern):
        expected = table(path, index_col=None).drop_duplicates()[columns] + [
            shift,
            0,
            0,
        ]
        found = read(path, build="hg19" if shift else None)["segments"][
            ["start_pos", "end_pos", "log2_ratio"]
        ]
        assert sorted(map(tuple, found.values)) == sorted(map(tuple, expected.values))


def test_icgc_has_one_call_a_mutation():
    name = "dna/icgc/simple_somatic_mutation.open.ESCA-CN.sample.tsv.gz"
    rows, found = table(name, index_col=None), read(FORMATS / name)
    assert len(found["mutations"]) == len(rows.groupby(["icgc_sample_id", "icgc_mutation_id"]))
    missense = rows[rows.consequence_type == "missense_variant"].chromosome_start
    assert set(found["mutations"].query("variant_class == 'Missense_Mutation'").start_pos) <= set(missense)
    assert found.samples["SA514619"]["patient_id"] == "DO48316"


@pytest.mark.parametrize(
    ("name", "annotations", "unit"),
    [
        ("dna/firehose/CHOL.all_thresholded.by_genes.head.txt", 2, None),
        ("dna/cbioportal/acbc_mskcc_2015/data_CNA.txt", 1, "gistic"),
        ("dna/cbioportal/odg_msk_2017/data_CNA.txt", 0, "gistic"),
        ("expression/cbioportal_data_expression_median.txt", 1, "zscore"),
        ("methylation/GSE50660_matrix_processed_test.csv", 0, None),
        ("methylation/kirp-27k.betas.tsv.gz", 0, None),
    ],
)
def test_plain_matrices(name, annotations, unit):
    assert_same(matrix(read(FORMATS / name, unit=unit)), table(name).iloc[:, annotations:])


def test_xena():
    name = "expression/xena_KIRC_miRNA_HiSeq_gene.head.tsv"
    assert "--unit" in read(FORMATS / name).problem
    assert_same(
        read(FORMATS / name, unit="log2(RPM+1)")["mirna"], (2 ** table(name) - 1).dropna(axis=1, how="all")
    )


@pytest.mark.parametrize(
    ("pattern", "options", "columns", "unit"),
    [
        ("*.mirnas.quantification.txt", {}, ["read_count"], None),
        ("*star_gene_counts.tsv.gz", {"skiprows": 1}, ["unstranded"], None),
        ("*star_gene_counts.tsv.gz", {"skiprows": 1}, ["tpm_unstranded"], "tpm"),
        ("*.htseq.counts.gz", {"header": None}, [1], None),
        ("featureCounts.txt", {"skiprows": 1}, ["test-minimum.bam", "test-minimum.sam"], None),
        ("firehose*", {"skiprows": 1}, ["read_count", "read_count.1", "read_count.2", "read_count.3"], None),
        ("rsem*", {}, ["expected_count"], None),
    ],
)
def test_quantifiers(pattern, options, columns, unit):
    (path,) = FORMATS.glob(f"expression/{pattern}")
    expected = table(path, **options)[columns]
    expected.index = [packaged_genes().resolve(name) if "ENSG" in name else name for name in expected.index]
    assert_same(matrix(read(path, unit=unit)), expected, by_position=True)


def test_salmon_sums_transcripts():
    quant, genes = "expression/salmon_ERR188021_quant.sf.gz", "expression/salmon_tx2gene.csv.gz"
    expected = table(quant).join(table(genes, sep=",")).groupby("GENEID")[["NumReads"]].sum()
    assert_same(matrix(read(FORMATS / quant, FORMATS / genes)), expected, by_position=True)


@pytest.mark.parametrize(
    ("pattern", "separator", "width", "methylated", "unmethylated"),
    [
        ("GSE110554*", "\t", 3, 1, 0),
        ("GSE116924*", "\t", 3, 1, 0),
        ("GSE116992*", "\t", 3, 1, 0),
        ("GSE53045*", "\t", 3, 0, 1),
        ("GSE78874*", ",", 3, 0, 1),
        ("GSE36369*", "\t", 2, 1, 0),
    ],
)
def test_signals(pattern, separator, width, methylated, unmethylated):
    (path,) = FORMATS.glob(f"methylation/{pattern}")
    cells = table(path, sep=separator)
    m, u = (cells.to_numpy(float)[:, first::width].clip(0) for first in (methylated, unmethylated))
    betas = (
        np.where(cells.to_numpy(float)[:, 2::3] > 0.01, np.nan, m / (m + u + 100))
        if width == 3
        else m / (m + u + 100)
    )
    assert_same(read(path)["methylation"], pd.DataFrame(betas, cells.index), by_position=True)


@pytest.mark.parametrize(
    ("pattern", "separator", "beta", "detection"),
    [("beta_pval*", " ", r"^Test\d$", "_pval"), ("genomestudio*", "\t", "AVG_Beta", "Detection Pval")],
)
def test_betas_with_detection(pattern, separator, beta, detection):
    (path,) = FORMATS.glob(f"methylation/{pattern}")
    cells = table(path, sep=separator, dtype=str).replace("<1E-16", "0")
    expected = (
        cells.filter(regex=beta).astype(float).mask(cells.filter(like=detection).to_numpy(float) > 0.01)
    )
    assert_same(read(path)["methylation"], expected, by_position=True)


@pytest.mark.parametrize("name", ["GSE158089_series_matrix.cut.txt", "GSE41169_series_matrix.edited.txt"])
def test_series_matrices(name):
    found = read(FORMATS / "methylation" / name)
    assert_same(found["methylation"], table(f"methylation/{name}", comment="!"))
    assert all(facts["sex"] in ("female", "male") for facts in found.samples.values())


def test_a_series_without_values_gives_its_samples():
    found = read(FORMATS / "methylation/GSE90496_series_matrix.txt.gz")
    assert (len(found.samples), found.assays) == (2801, [])
    assert found.samples["GSM2402854"]["methylation_class"] == "GBM, G34"


def test_tcgas_level_three_betas():
    (path,) = FORMATS.glob("methylation/jhu-usc*")
    betas = read(path)["methylation"]["TCGA-AP-A051-01"]
    assert betas.fillna(-1).tolist() == pytest.approx([0.67340591, 0.224362904, -1])


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("methylation/5318317007_A_Grn.idat", "raw IDAT"),
        ("methylation/cbioportal_data_methylation_hm27.txt", "by gene"),
        ("dna/cbioportal/current_meta_only_msk_impact_2017", "which is not in the input"),
        ("expression/featureCounts.txt.summary", "none of the formats"),
    ],
)
def test_refusals(name, reason):
    assert reason in read(FORMATS / name).problems[0]


@pytest.mark.parametrize(
    "folder", sorted(str(own.relative_to(DATA)) for own in DATA.glob("[eu]*/*") if own.name != "tcga")
)
def test_other_centres_data_is_valid(folder):
    assert run("validate", DATA / folder)["is_valid"]

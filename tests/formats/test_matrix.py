import io
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from primarysite.formats import delimited, spool
from primarysite.genome.genes import packaged_genes
from support import read, tsv, write

BETAS = pd.DataFrame(
    {"007": [0.25, np.nan, 0.75], "B": [0.5, 0.125, 1]},
    ["cg00000029", "cg00000108", "cg00000109"],
    dtype="float32",
)
TEXT = BETAS.rename_axis("probe").to_csv(sep="\t", na_rep="NA")


def parquet(frame):
    frame.to_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


SAVED = {
    "plain": TEXT,
    "unsorted": BETAS[::-1].to_csv(),
    "samples in rows": BETAS.T.to_csv(),
    "samples in rows, with labels": BETAS.T.assign(group="case").rename_axis("sample").to_csv(),
    "R's write.table": TEXT.removeprefix("probe\t").replace("\t", " "),
    "row numbers": BETAS.reset_index(names="probe").to_csv(),
    "decimal commas": BETAS.to_csv(sep=";", decimal=","),
    "title and empty rows": "Betas of March\t\t\n\n" + TEXT.replace("\n", "\r\n\t\t\r\n\r\n"),
    "commented header": "#" + TEXT,
    "ids last": BETAS.assign(probe=BETAS.index).to_csv(index=False),
    "ids last, samples in rows": BETAS.T.assign(sample=["007", "B"]).to_csv(index=False),
    "a total": TEXT + "Total\t1\t1\n",
    "padded": TEXT.replace("\t", " \t "),
    "annotated": BETAS.assign(Gene="RBL2", MAPINFO=5).to_csv(),
    "parquet": parquet(BETAS),
    "parquet with a column of ids": parquet(BETAS.reset_index(names="probe")),
    "parquet, samples in rows": parquet(BETAS.T),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_matrix(read_texts, way):
    pd.testing.assert_frame_equal(read_texts({"m.dat": SAVED[way]})["methylation"], BETAS)


@given(
    arrays(np.float32, (12, 3), elements=st.floats(0, 1, width=32) | st.just(np.nan)),
    st.booleans(),
    st.randoms(),
)
def test_values_survive_any_order_and_block_size(tmp_path_factory, values, is_transposed, random):
    values[::4] = 0.5
    frame = pd.DataFrame(values, [f"cg{n:08}" for n in range(12)], ["a", "b", "c"])
    shuffled = frame.loc[random.sample(list(frame.index), 12)]
    folder = write(
        tmp_path_factory.mktemp("m"), {"m.csv": (shuffled.T if is_transposed else shuffled).to_csv()}
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_BYTES", random.randint(1, 200))
        patch.setattr(spool, "IN_MEMORY_BYTES", random.choice([0, 200, 10**6]))
        pd.testing.assert_frame_equal(read(folder)["methylation"], frame, check_exact=True)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("0.125", "high"), "line 3: 'high' in column B is not a number"),
        (("0.125", "1.5"), "line 3: '1.5' in column B is not a beta value. If these are M-values"),
        (("0.125", "inf"), "line 3: 'inf' in column B"),
        (("\t1.0\n", ""), "line 4: has 2 fields, but the header has 3"),
        (("007", "B"), "has other values for B than another of its columns"),
    ],
)
def test_bad_cells_are_named(read_texts, change, cause):
    assert cause in read_texts({"m.tsv": TEXT.replace(*change)}).problem


def genes(values, count=300):
    symbols = packaged_genes().coding_positions("hg38")["symbol"][:count]
    return pd.DataFrame({"A": np.resize(values, count), "B": np.resize(values[::-1], count)}, symbols)


COUNTS = genes([0, 1, 7, 1023, 65535])


@pytest.mark.parametrize(("unit", "offset"), [("log2(count+1)", 1), ("log2(tpm+0.001)", 0.001)])
def test_logarithms_are_undone_exactly(read_texts, unit, offset):
    files = {
        "x.tsv": np.log2(COUNTS + offset).to_csv(),
        "x.tsv.json": f'{{"type":"genomicMatrix","unit":"{unit}"}}',
    }
    assert (read_texts(files)["mrna"].loc[COUNTS.index] == COUNTS).all(axis=None)


def test_xenas_rounded_zero_is_zero(read_texts):
    found = read_texts({"x.tsv": tsv("sample A", "TP53 -9.9658", "KRAS 3")}, unit="log2(tpm+0.001)")
    assert found["mrna"].A.to_dict() == {"KRAS": np.float32(7.999), "TP53": 0}
    assert found.assays[0].unit == "tpm"


def test_m_values_become_betas(read_texts):
    files = {"x.m-values.tsv": tsv("id A", "cg01 0", f"cg02 {math.log2(3)}", "cg03 -2")}
    assert read_texts(files)["methylation"].A.tolist() == pytest.approx([0.5, 0.75, 0.2])


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("x.tsv", [0, 5, 900], "does not say its unit"),
        ("x.log2.tpm.tsv", [0, 5.5, 9], "does not say its unit"),
        ("x.counts.tsv", [0, 5.5, 14.2], "too low for counts"),
        ("x.counts.tsv", [-2, -1, 0, 1, 2], "cannot be in counts"),
        ("x.counts.tsv", [1, 2, 2, 3, 4], "too low for counts"),
        ("x.tpm.tsv", [-1.2, 0.3, 200], "cannot be in tpm"),
        ("x.gistic.tsv", [1, 2, 3, 4], "is not a GISTIC call"),
        ("x.gistic.tsv", [-0.3, 0.1, 1.2], "is not a GISTIC call"),
        ("x.absolute.tsv", [-2, -1, 0, 1], "is not a number of copies"),
        ("x.zscores.tsv", [0, 5, 900], "has no value below 0"),
        ("x.log2(tpm+1).tsv", [0, 5, 900], "cannot be log2(tpm+1)"),
    ],
)
def test_one_unit_is_not_mistaken_for_another(read_texts, name, values, cause):
    assert cause in read_texts({name: genes(values).to_csv()}).problems[0]


@pytest.mark.parametrize(
    ("name", "values", "kind", "unit"),
    [
        ("x.rsem.zscores.tsv", [-1.5, 0.2, 3], "mrna", "zscore"),
        ("x.thresholded.tsv", [-2, 0, 1], "gene_copy_number", "gistic"),
        ("x.absolute.tsv", [0, 2, 7], "gene_copy_number", "absolute"),
        ("x.FPKM-UQ.tsv", [0, 2.5, 700], "mrna", "fpkm_uq"),
    ],
)
def test_a_word_in_the_name_gives_kind_and_unit(read_texts, name, values, kind, unit):
    found = read_texts({name: genes(values).to_csv()})
    assert {(assay.kind, assay.unit) for assay in found.assays} == {(kind, unit)}


def test_a_comma_that_could_be_either_is_refused(read_texts):
    text = tsv("gene A B", "TP53 1,234 50", "KRAS 900 12,345")
    assert "decimal comma or a thousands separator" in read_texts({"x.counts.tsv": text}).problems[0]


def test_genes_resolve_and_split_by_biotype(read_texts):
    rows = (
        "ENSG00000141510.9 100",
        "MLL2 2",
        "KRAS|3845 3",
        "02-Sep 4",
        "01-Mar 5",
        "MALAT1 6",
        "__no_feature 7",
    )
    found = read_texts({"x.counts.tsv": tsv("gene A", *rows)})
    assert found["mrna"].A.to_dict() == {"01-Mar": 5, "KMT2D": 2, "KRAS": 3, "SEPTIN2": 4, "TP53": 100}
    assert found["lncrna"].A.to_dict() == {"MALAT1": 6}
    assert "no one gene fits: 01-Mar" in found.notes
    assert "name no feature: 1" in found.notes


def test_an_old_symbol_does_not_add_to_the_current_one(read_texts):
    found = read_texts({"x.counts.tsv": tsv("gene A", "MLL2 2", "KMT2D 100", "TP53 5", "TP53 6")})
    assert found["mrna"].A.to_dict() == {"KMT2D": 100, "MLL2": 2, "TP53": 11}
    assert "repeat a feature: 1" in found.notes


def test_epicv2_probes_lose_their_suffix_and_replicates_are_averaged(read_texts):
    found = read_texts({"x.tsv": tsv("id A B", "cg01_BC11 0.25 NA", "cg01_BC12 0.75 0.25", "cg02_TC21 1 NA")})
    assert found["methylation"].fillna(-1).values.tolist() == [[0.5, 0.25], [1, -1]]
    assert found.assays[0].platform == "EPICv2"


def test_betas_from_signals_without_the_undetected(read_texts):
    text = tsv("ID_REF S.Signal_A S.Signal_B S.Detection~Pval", "cg01 100 200 <1E-16", "cg02 100 200 0.2")
    assert read_texts({"x.tsv": text})["methylation"].S.fillna(-1).tolist() == [0.5, -1]


def test_a_bare_detection_column_belongs_to_the_sample_before(read_texts):
    text = tsv("ID_REF A Detection~Pval B Detection~Pval", "cg01 0.5 0 0.25 0.9", "cg02 0.5 0.9 0.25 0")
    assert read_texts({"x.tsv": text})["methylation"].fillna(-1).values.tolist() == [[0.5, -1], [-1, 0.25]]


def test_files_without_a_header_are_named_by_their_file(read_texts):
    found = read_texts(
        {
            "u1.methylation_array.sesame.level3betas.txt": tsv("cg01 NA", "cg02 0.5"),
            "u1.ReadsPerGene.out.tab": tsv("N_unmapped 9 9 9", "ENSG00000141510.1 70 30 40"),
        }
    )
    assert found["methylation"].u1.fillna(-1).tolist() == [-1, 0.5]
    assert found["mrna"].u1.to_dict() == {"TP53": 70}


def test_gdc_gene_copy_number_is_absolute(read_texts):
    header = "gene_id gene_name chromosome start end copy_number min_copy_number max_copy_number"
    text = tsv(header, "ENSG00000141510.1 TP53 chr17 1 9 1 1 2", "ENSG00000133703.1 KRAS chr12 1 9 _ _ _")
    found = read_texts({"x.tsv": text})
    assert found["gene_copy_number"].x.fillna(-1).to_dict() == {"KRAS": -1, "TP53": 1}
    assert found.assays[0].unit == "absolute"


def test_transcripts_need_their_genes_and_add_up(read_texts):
    quant = {
        "S9/quant.sf": tsv("Name Length EffectiveLength TPM NumReads", "NM_1 9 9 1 30", "NM_2.4 9 9 2 12")
    }
    assert "tx2gene" in read_texts(quant).problem
    files = quant | {"map.csv": "TXNAME,GENEID\nNM_1,TP53\nNM_2,TP53\n"}
    assert read_texts(files)["mrna"].S9.to_dict() == {"TP53": 42}
    assert read_texts(files, unit="tpm")["mrna"].S9.to_dict() == {"TP53": 3}


def test_a_spectrum_must_be_whole(read_texts):
    assert "not 96" in read_texts({"x.tsv": tsv("type A", "A[C>A]A 1", "A[C>A]C 2")}).problem


def test_files_may_split_a_samples_features(read_texts):
    found = read_texts({"a.csv": BETAS[:1].to_csv(), "b.csv": BETAS[1:].to_csv()})
    pd.testing.assert_frame_equal(found["methylation"], BETAS)


SERIES = tsv(
    '!Series_title "A\rstudy"',
    '!Sample_title "one" "two"',
    '!Sample_geo_accession "GSM1" "GSM2"',
    '!Sample_characteristics_ch1 "Sex:~M" "cancer~type:~lung:~left"',
    '!Sample_characteristics_ch1 "age:~adult" "gender:~female"',
    '!Sample_platform_id "GPL13534" "GPL13534"',
    "!series_matrix_table_begin",
    '"ID_REF" "GSM1" "GSM2"',
)


def test_a_series_matrix_gives_characteristics_but_no_labels(read_texts):
    found = read_texts(
        {"s.txt": SERIES + tsv('"cg01" 0.5 null', '"cg02" 0.5 0.25', "!series_matrix_table_end")}
    )
    assert found["methylation"].fillna(-1).values.tolist() == [[0.5, -1], [0.5, 0.25]]
    assert found.assays[0].platform == "450K"
    first, second = found.samples.values()
    assert (first["sex"], first["reported_age"]) == ("male", "adult")
    assert (second["sex"], second["reported_cancer_type"]) == ("female", "lung: left")
    assert "cancer_type" not in second


def test_a_series_matrix_without_its_end_is_truncated(read_texts):
    assert "truncated" in read_texts({"s.txt": SERIES + tsv('"cg01" 0.5 0.1', '"cg02" 0.5 0.2')}).problem


def test_a_supplementary_table_joins_its_series_by_title(read_texts):
    files = {"s.txt": SERIES + "!series_matrix_table_end\n", "b.tsv": tsv("ID_REF two one", "cg01 0.25 0.5")}
    assert read_texts(files)["methylation"].loc["cg01"].to_dict() == {"GSM1": 0.5, "GSM2": 0.25}


def test_idat_is_refused_with_what_to_run(folder_of):
    assert "openSesame" in read(folder_of({"x_Grn.idat": b"IDAT\3\0\0\0"}) / "x_Grn.idat").problem


@pytest.mark.parametrize("first", ["A1BG", "5S_rRNA", "1/2-SBSRNA4"])
def test_a_row_of_values_is_never_taken_for_the_header(read_texts, first):
    several = read_texts(
        {"x.counts.tsv": tsv(f"{first} 10 20", "TP53 70 1", "KRAS 900 2", "__no_feature 3 3")}
    )
    assert several.assays == []
    assert "no header to name its samples" in several.not_read["x.counts.tsv"]
    one = read_texts({"x.counts.tsv": tsv(f"{first} 10", "TP53 70", "KRAS 900")})
    assert sum(table.x.sum() for table in one.tables.values()) == 980


@pytest.mark.parametrize("title", ["_", "ID", "Unnamed:~0", "V1", "hg19_gene", "log2(x)"])
def test_samples_may_be_numbered(read_texts, title):
    found = read_texts({"x.counts.tsv": tsv(f"{title} 10 20", "TP53 70 1", "KRAS 900 2")})
    assert list(found["mrna"]) == ["10", "20"]


def test_rows_without_a_gene_are_left_out(read_texts):
    found = read_texts({"x.counts.tsv": tsv("gene A", "TP53 70", "_ 5", "KRAS 900", "? 6", "EGFR 1")})
    assert found["mrna"].A.to_dict() == {"EGFR": 1, "KRAS": 900, "TP53": 70}
    assert "name no feature: 2" in found.notes
    files = {"S/quant.sf": tsv("Name TPM NumReads", "NM_1 1 30", "NM_2 2 12"), "tx2gene.csv": "NM_1,TP53\n"}
    assert read_texts(files)["mrna"].S.to_dict() == {"TP53": 30}


def test_another_tools_broken_json_is_passed_over(read_texts):
    found = read_texts({"m.tsv": TEXT, "run_info.json": '{"call": "C:\\kallisto"}'})
    assert (found.problems, list(found.not_read)) == ([], ["run_info.json"])
    assert "not valid JSON" in read_texts({"m.tsv": TEXT, "m.tsv.json": '{"unit": "beta'}).problem


@pytest.mark.parametrize("mark", ",.")
def test_thousands_separators_are_not_taken_for_decimals(read_texts, mark):
    rows = [f"cg0{n} 7{mark}977 {n}00" for n in range(1, 5)]
    assert (
        "thousands separator"
        in read_texts({"x.tsv": tsv("ID S.Methylated S.Unmethylated", *rows)}).problems[0]
    )


@pytest.mark.parametrize(
    ("samples", "features"),
    [
        (["C1", "C2", "C3"], ["TP53", "KRAS", "EGFR"]),
        (["GSM1", "GSM2", "GSM3"], ["7157", "3845", "1956"]),
        (["S1", "S2", "T2"], ["TP53 (7157)", "KRAS (3845)", "EGFR (1956)"]),
        (["1", "2", "3"], ["ENSG00000141510.1_TP53", "ENSG00000133703|KRAS", "EGFR"]),
    ],
)
def test_the_orientation_is_found_whatever_the_ids(read_texts, samples, features):
    frame = pd.DataFrame(np.arange(100, 109).reshape(3, 3), features, samples)
    for saved in (frame.rename_axis("gene"), frame.T):
        found = read_texts({"x.counts.csv": saved.to_csv()})["mrna"]
        assert found.loc[["TP53", "KRAS", "EGFR"], samples].values.tolist() == frame.values.tolist()


@pytest.mark.parametrize(
    ("name", "rows", "sample"),
    [
        ("a.htseq.txt", ["ENSG00000141510.1 TP53 70", "ENSG00000133703.1 KRAS 900"], "a"),
        ("a.htseq.txt", ["TP53 70 _", "KRAS 900 _"], "a"),
        ("x.counts.tsv", ["_ _ A", "ENSG00000141510 TP53 70", "ENSG00000133703 KRAS 900"], "A"),
        ("GSM7_t1.counts.txt", ["TP53 70", "KRAS 900"], "GSM7"),
        ("pA/ReadsPerGene.out.tab", ["N_unmapped 1 1 1", "TP53 70 1 1", "KRAS 900 1 1"], "pA"),
        ("x.counts.tsv", ["_ entrez A", "2 7157.0 70", "1 3845.0 900"], "A"),
        ("x.counts.tsv", ["gene baseMean A padj", "TP53 5 70 0.1", "KRAS 5 900 0.2"], "A"),
    ],
)
def test_names_and_annotation_are_not_taken_for_values(read_texts, name, rows, sample):
    assert read_texts({name: tsv(*rows)})["mrna"].to_dict() == {sample: {"KRAS": 900, "TP53": 70}}


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("x.counts.tsv", ["gene sample value", "TP53 A 70", "TP53 B 80"], "pivot it"),
        ("x.counts.tsv", ["gene who value", "TP53 A 70", "TP53 B 80"], "more than once"),
        ("x.tpm.tsv", ["sample_id gene tpm", "A TP53 70", "A KRAS 80"], "pivot it"),
        ("x.counts.tsv", ["gene A", "class case", "TP53 70", "KRAS 9"], "line 2 has 'case' where"),
        ("GSE1_detP.tsv", ["id A", "cg01 0.5", "cg02 0"], "p-values"),
        ("x.tsv", ["id A", *(f"cg{n} 1e-10" for n in range(30))], "p-values"),
        ("focal_data_by_genes.txt", ["Gene~Symbol Cytoband A", "TP53 17p 0.2"], "only a part"),
        ("x.txt", ["miRNA_ID isoform_coords read_count", "hsa-let-7a-1 hg38:chr9 5"], "isoforms"),
    ],
)
def test_tables_that_only_look_like_matrices(folder_of, name, rows, cause):
    assert cause in read(folder_of({name: tsv(*rows)}) / name).problem


def test_batch_correction_may_leave_a_few_negative_values(read_texts):
    found = read_texts({"x.rsem.tsv": genes([-0.5, *range(100, 150)]).to_csv()})
    assert found["mrna"].min(axis=None) == -0.5
    assert "batch correction" in found.notes
    assert "below 0" in read_texts({"x.rsem.tsv": genes([-0.5, 100]).to_csv()}).problem


def test_processed_betas_go_before_signals(read_texts):
    signals = tsv("ID_REF A.Signal_A A.Signal_B", "cg01 100 200")
    found = read_texts({"signals.tsv": signals, "betas.tsv": tsv("ID_REF A", "cg01 0.25")})
    assert found["methylation"].A.tolist() == [0.25]
    assert "in another file: A" in found.notes


def test_a_first_row_without_its_value_is_no_crash(read_texts):
    assert read_texts({"x.counts.csv": '"S0\t1\t2\nT\t"'}).assays == []

import io

import openpyxl
import pytest

from primarysite.formats.intake import read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.samples import samples_of
from support import IDH1, maf, tsv

EXPECTED = {
    "007": {"cancer_type": "LUAD", "sample_type": "metastatic", "sex": "female", "age": 61.5, "ward": "3"}
}


@pytest.mark.parametrize(
    "text",
    [
        tsv("sample_id cancer_type sample_type sex age ward", "007 LUAD metastatic female 61.5 3"),
        "Our samples\n\nSample ID;Cancer Type;Sample Type;Gender;AGE;Ward;;\n\n007; LUAD ;Metastasis;F;61,5;3;;\n;;;\n",
        "#a\n#b\nSAMPLE_ID,CANCER_TYPE,SAMPLE_TYPE,SEX,AGE,WARD,NOTE\n007,LUAD,06,Female,61.5,3\n",
    ],
    ids=["clean", "typed", "short row"],
)
def test_sheets_as_people_save_them(read_texts, text):
    found = read_texts({"s.csv": text})
    assert not found.problems
    assert found.samples == EXPECTED


def test_a_workbook_keeps_ids_as_they_are_shown(read_texts):
    book = openpyxl.Workbook()
    for row in (
        ["Our samples"],
        [],
        ["sample_id", *EXPECTED["007"]],
        [7, "LUAD", "metastatic", "F", 61.5, 3],
    ):
        book.active.append(row)
    book.active["A4"].number_format = "000"
    book.save(buffer := io.BytesIO())
    assert read_texts({"s.xlsx": buffer.getvalue()}).samples == EXPECTED
    book.active["D4"] = "maybe"
    book.save(buffer := io.BytesIO())
    assert "s.xlsx, line 4: sex 'maybe'" in read_texts({"s.xlsx": buffer.getvalue()}).problem


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("B x 50 _", "sex 'x' is not female or male"),
        ("B male 18250 _", "age '18250' is not an age in years"),
        ("_ male 50 _", "sample_id is empty"),
        ("A female 50 _", "A has sex 'female' here, but 'male' before"),
        ("B male 50 _ extra", "has 5 fields"),
        ("TCGA-AA-0001-11 male 50 primary", "its barcode says normal"),
        ('B male 50 "open', "opens a quote"),
    ],
)
def test_a_bad_row_is_named_by_its_line(read_texts, row, cause):
    problem = read_texts({"s.tsv": tsv("sample_id sex age sample_type", "A male 50 _", row)}).problem
    assert "line 3: " in problem
    assert cause in problem


def test_a_sheet_that_stops_in_a_row_is_truncated(read_texts):
    assert "truncated" in read_texts({"s.tsv": "sample_id\tcancer_type\tsex\nA\tLUAD\tmale\nB\tLU"}).problem


def test_a_cell_may_hold_a_line_break(read_texts):
    found = read_texts({"s.csv": 'sample_id,sex,note\nA,male,"two\nlines"\nB,?!,\n'})
    assert found.samples["A"]["note"] == "two\nlines"
    assert "line 4" in found.problem


def test_a_models_calls_are_not_labels(read_texts):
    text = tsv("sample_id model cancer_type probability", "A m LUAD 0.9")
    assert "cancer_type" not in read_texts({"p.tsv": text}).samples["A"]


@pytest.mark.parametrize(("code", "label"), [("CCRCC", "KIRC"), ("READ", "COADREAD"), ("ACBC", "ACBC")])
def test_oncotree_codes_become_labels(read_texts, code, label):
    text = tsv("SAMPLE_ID CANCER_TYPE ONCOTREE_CODE", f"A Some~Cancer {code}")
    assert read_texts({"s.tsv": text}).samples["A"]["cancer_type"] == label


def test_oncotrees_tgct_is_not_testicular(read_texts):
    text = tsv("SAMPLE_ID PATIENT_ID ONCOTREE_CODE", "A P TGCT")
    assert read_texts({"s.tsv": text}).samples["A"]["cancer_type"] != "TGCT"


def test_a_cbioportal_study_says_who_was_sequenced_and_on_what(read_texts):
    study = "cancer_study_identifier: lgg_tcga_pan_can\n"
    found = read_texts(
        {
            "meta_study.txt": study + "type_of_cancer: difg",
            "meta_m.txt": study + "genetic_alteration_type: MUTATION_EXTENDED\ndata_filename: m.txt",
            "m.txt": maf(f"A {IDH1}"),
            "meta_z.txt": study + "datatype: Z-SCORE\ndata_filename: z.txt",
            "z.txt": tsv("Hugo_Symbol A B", "TP53 0.1 -1"),
            "case_lists/s.txt": study + "stable_id: lgg_sequenced\ncase_list_ids: A\tB",
            "clinical.txt": tsv("SAMPLE_ID PATIENT_ID ONCOTREE_CODE", "A P DIFG", "B Q DIFG", "C R DIFG"),
            "matrix.txt": tsv("SAMPLE_ID mutations gistic", "A IMPACT341 NA", "B WXS NA", "C NA NA"),
        }
    )
    assert {assay.sample_id: assay.size for assay in found.assays} == {"A": 1, "B": 0}
    assert [(own["cancer_type"], own.get("panel")) for own in found.samples.values()] == [
        ("LGG", "IMPACT341"),
        ("LGG", "WXS"),
        ("LGG", None),
    ]
    assert "z-scores" in found.not_read["z.txt"]


def test_a_gdc_manifest_verifies_its_files(read_texts):
    files = {"u1/a.maf": maf(f"A {IDH1}"), "MANIFEST.txt": tsv("id filename md5 size", "u1 u1/a.maf 00ff 9")}
    assert "MD5" in read_texts(files).problem


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Primary, non-metastatic", "primary"),
        ("Tumor (matched normal)", "tumour"),
        ("abnormal", "abnormal"),
        ("Primary cell line", "cell line"),
        ("metastatic PDX", "xenograft"),
        ("Solid Tissue Normal", "normal"),
        ("tumor-adjacent", "normal"),
        ("non-tumour", "normal"),
        ("no tumor", "normal"),
        ("tumour-free", "normal"),
    ],
)
def test_sample_types(read_texts, written, expected):
    assert read_texts({"s.tsv": f"sample_id\tsample_type\nA\t{written}\n"}).samples["A"] == {
        "sample_type": expected
    }


def test_an_unknown_patient_is_no_patient(read_texts):
    assert read_texts({"s.tsv": tsv("sample_id patient_id", "A unknown", "B -")}).samples == {
        "A": {},
        "B": {},
    }


def test_two_stray_quotes_do_not_swallow_rows(read_texts):
    text = tsv("sample_id sex note", 'A F "big', "B M x", 'C F "small', "D M y")
    assert "line 2: opens a quote" in read_texts({"s.tsv": text}).problem


def test_cbioportals_comment_rows_are_no_matrix_header(read_texts):
    text = tsv("#Patient Age Months", "#1 1 1", "PATIENT_ID AGE OS_MONTHS", "TCGA-AA-0001 50 12")
    assert read_texts({"p.txt": text, "a.maf": maf(f"TCGA-AA-0001-01 {IDH1}")})[
        "mutations"
    ].gene.tolist() == ["IDH1"]


STUDY = "cancer_study_identifier: s\n"


def panels_of(folder):
    with read_files(files_under([folder]), ReadOptions()) as intake:
        return {own.sample_id: own.assays["mutations"].panel for own in samples_of(intake)}


def test_a_meta_file_may_name_the_panel_of_all_its_samples(folder_of):
    files = {
        "meta_m.txt": STUDY
        + "genetic_alteration_type: MUTATION_EXTENDED\ndata_filename: m.txt\ngene_panel: IMPACT341",
        "m.txt": maf(f"A {IDH1}"),
        "case_lists/s.txt": STUDY + "stable_id: s_sequenced\ncase_list_ids: A\t\tB",
    }
    assert panels_of(folder_of(files)) == {"A": "IMPACT341", "B": "IMPACT341"}


@pytest.mark.parametrize(
    ("rows", "has_meta", "panel"),
    [
        (["SAMPLE_ID mutations rna_seq_mrna", "A IMPACT341 NA"], True, "IMPACT341"),
        (["SAMPLE_ID mutations cna rna_seq_mrna", "A IMPACT341 NA NA"], False, "IMPACT341"),
        (["sample_id mutations", "A 12"], False, None),
    ],
)
def test_a_panel_matrix_may_have_any_profiles_but_counts_are_no_panels(folder_of, rows, has_meta, panel):
    files = {"m.maf": maf(f"A {IDH1}"), "p.txt": tsv(*rows)}
    if has_meta:
        files["meta_p.txt"] = STUDY + "genetic_alteration_type: GENE_PANEL_MATRIX\ndata_filename: p.txt"
    assert panels_of(folder_of(files)) == {"A": panel}


def test_a_sheet_may_have_a_column_of_genes(read_texts):
    found = read_texts({"s.tsv": tsv("sample_id gene", "A TP53", "B TP53")})
    assert found.samples == {"A": {"gene": "TP53"}, "B": {"gene": "TP53"}}

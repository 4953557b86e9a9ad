import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from primarysite.formats import delimited, long_copy_number
from support import read, tsv, write

HEADER = "Hugo_Symbol Entrez_Gene_Id Sample_Id Value cbp_driver"
META = (
    "cancer_study_identifier: s\ngenetic_alteration_type: COPY_NUMBER_ALTERATION\n"
    "datatype: DISCRETE_LONG\ndata_filename: data_cna.txt\n"
)


def test_a_pair_without_a_row_is_missing_and_a_repeat_keeps_the_first(read_texts):
    rows = ("TP53 7157 A -2 _", "_ 3845 B 2 driver", "kras 3845 A 0 _", "TP53 7157 A 1 _", "MLL2 _ B -1 _")
    found = read_texts({"meta_cna.txt": META, "data_cna.txt": tsv(HEADER, *rows)})
    assert found["gene_copy_number"].fillna(9).to_dict() == {
        "A": {"KMT2D": 9, "KRAS": 0, "TP53": -2},
        "B": {"KMT2D": -1, "KRAS": 2, "TP53": 9},
    }
    assert {assay.unit for assay in found.assays} == {"gistic"}
    assert "repeat a feature: 1" in found.notes


@given(
    st.lists(
        st.tuples(st.sampled_from(["TP53", "KRAS", "EGFR"]), st.sampled_from("ABC"), st.integers(-2, 2)),
        min_size=1,
    ),
    st.integers(1, 100),
)
def test_it_agrees_with_pandas_pivot(tmp_path_factory, calls, block):
    frame = pd.DataFrame(calls, columns=["Hugo_Symbol", "Sample_Id", "Value"])
    folder = write(tmp_path_factory.mktemp("long"), {"x.gistic.csv": frame.to_csv(index=False)})
    expected = frame.pivot_table("Value", "Hugo_Symbol", "Sample_Id", "first").fillna(9)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_BYTES", block)
        assert read(folder)["gene_copy_number"].fillna(9).to_dict() == expected.to_dict()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["TP53 _ A 1 _", "KRAS _ A 5 _"], "line 3: Value '5' is not a GISTIC call"),
        (["TP53 _ _ 1 _"], "line 2: Sample_Id is empty"),
        (["TP53 _ A NA _"], "every cell is missing"),
        ([], "has a header but no values"),
    ],
)
def test_bad_files(read_texts, rows, cause):
    assert cause in read_texts({"meta_cna.txt": META, "data_cna.txt": tsv(HEADER, *rows)}).problem


def test_without_its_meta_file_it_needs_the_unit(read_texts):
    files = {"data_cna.txt": tsv(HEADER, "TP53 _ A 1 _")}
    assert "--unit gistic" in read_texts(files).not_read["data_cna.txt"]
    assert read_texts(files, unit="gistic")["gene_copy_number"].A.TP53 == 1


def test_a_small_file_cannot_ask_for_a_vast_matrix(read_texts, monkeypatch):
    monkeypatch.setattr(long_copy_number, "FREE_EXPANSION", 0)
    text = tsv(HEADER, *(f"G{n} _ S{n} 1 _" for n in range(1001)))
    assert "fewer than one in 1,000" in read_texts({"x.gistic.tsv": text}).problem

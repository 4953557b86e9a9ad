import anndata
import numpy as np
import pandas as pd
import pytest

import primarysite
from primarysite.exports import matrices
from support import IDH1, KRAS, TP53, maf, read, refusal, run, seg, tsv

FILES = {
    "m.maf": "#sequenced_samples: QUIET\n"
    + maf(f"007 {TP53}", f"007 {IDH1}", f'a"b {KRAS}', "007 GRCh37 X 5 6 - AT _ _ _"),
    "s.hg19.seg": seg("007 10 1 500 7 -0.123456789", "007 2 1 900 _ 0.3"),
    "b.tsv": tsv("id 007 QUIET", "cg01 0.25 NA", "cg02 0.5 1", "cg03 0 0.125"),
    "samples.tsv": tsv("sample_id cancer_type age grade", "007 LGG 41 II", "QUIET GBM _ _", 'a"b PAAD 60 _'),
}


@pytest.fixture(scope="module")
def exported(platform, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    run("ingest", folder, "--dataset", "exported")
    run("cohort", "create", "exported", "--dataset", "exported")
    return read(folder)


@pytest.mark.parametrize(
    ("file", "kind"),
    [
        ("x.maf", "mutations"),
        ("x.maf.gz", "mutations"),
        ("x.hg19.seg", "segments"),
        ("x.parquet", "mutations"),
        ("x.parquet", "segments"),
        ("x.parquet", "methylation"),
    ],
)
def test_an_export_reads_back_as_its_input(exported, tmp_path, monkeypatch, file, kind):
    monkeypatch.setattr(matrices, "_VALUES_AT_A_TIME", 4)
    run("export", "exported", tmp_path / file, "--kind", kind)
    pd.testing.assert_frame_equal(read(tmp_path / file)[kind], exported[kind])


def test_the_maf_has_what_maftools_and_igv_look_for(exported, tmp_path):
    run("export", "exported", tmp_path / "x.maf")
    comment, header, *rows = (line.split("\t") for line in (tmp_path / "x.maf").read_text().splitlines())
    assert comment == ["#sequenced_samples: QUIET"]
    assert [header[at] for at in (0, 4, 5, 6, 8, 9, 10, 12, 15)] == [
        *("Hugo_Symbol", "Chromosome", "Start_Position", "End_Position", "Variant_Classification"),
        *("Variant_Type", "Reference_Allele", "Tumor_Seq_Allele2", "Tumor_Sample_Barcode"),
    ]
    assert [(row[0], row[4], row[9], row[15]) for row in rows] == [
        ("IDH1", "2", "SNP", "007"),
        ("TP53", "17", "SNP", "007"),
        ("Unknown", "X", "INS", "007"),
        ("KRAS", "12", "SNP", 'a"b'),
    ]


def test_the_seg_ends_with_its_values(exported, tmp_path):
    run("export", "exported", tmp_path / "x.seg")
    assert (tmp_path / "x.seg").read_text() == seg("007 2 1 900 _ 0.3", "007 10 1 500 7 -0.123456789")


def test_anndata_has_the_matrix_and_the_samples_facts(exported, tmp_path, monkeypatch):
    monkeypatch.setattr(matrices, "_VALUES_AT_A_TIME", 4)
    primarysite.connect().export("exported", tmp_path / "x.h5ad")
    data = anndata.read_h5ad(tmp_path / "x.h5ad")
    np.testing.assert_array_equal(data.X, [[0.25, 0.5, 0], [np.nan, 1, 0.125]])
    assert (list(data.obs_names), list(data.var_names)) == (["007", "QUIET"], ["cg01", "cg02", "cg03"])
    assert data.obs.loc["007", ["cancer_type", "age", "grade"]].tolist() == ["LGG", 41, "II"]
    assert data.uns == {"kind": "methylation", "unit": "beta"}


def test_a_folder_gets_every_kind_and_nothing_is_overwritten(exported, tmp_path):
    files = run("export", "exported", tmp_path / "all")["files"]
    assert {own["kind"]: own["samples"] for own in files} == {
        None: 3,
        "mutations": 3,
        "segments": 1,
        "methylation": 2,
    }
    assert pd.read_parquet(tmp_path / "all/samples.parquet")["cancer_type"].to_dict() == {
        "007": "LGG",
        "QUIET": "GBM",
        'a"b': "PAAD",
    }
    assert len(list((tmp_path / "all").iterdir())) == 4
    assert "--force" in refusal("export", "exported", tmp_path / "all")
    assert run("export", "exported", tmp_path / "all", "--force")["files"] == files


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("x.xlsx", (), "must end in"),
        ("x.parquet", (), "Choose one with --kind"),
        ("x.h5ad", ("--kind", "mutations"), "cannot hold mutations"),
        ("x.h5ad", ("--kind", "mrna"), "No sample of exported@1 has mrna"),
        ("x.hg38.seg", (), "The samples are on hg19"),
    ],
)
def test_refusals_write_nothing(exported, tmp_path, file, options, message):
    assert message in refusal("export", "exported", tmp_path / file, *options)
    assert not list(tmp_path.iterdir())


def test_builds_and_namesakes_are_kept_apart(ingest, name, tmp_path):
    sheet = "sample_id,cancer_type\nA,LGG\n"
    ingest({"s.hg19.seg": seg("A 1 1 9 1 0.1"), "s.csv": sheet})
    ingest({"s.hg38.seg": seg("A 1 1 9 1 0.2"), "s.csv": sheet}, dataset=f"{name}b")
    run("cohort", "create", name, "--dataset", f"{name},{name}b")
    assert "are on hg19, hg38" in refusal("export", name, tmp_path / "x.seg")
    run("export", name, tmp_path / "x.hg38.seg")
    (sample_id,) = pd.read_table(tmp_path / "x.hg38.seg")["Sample"]
    assert primarysite.connect().cohort(name).loc[sample_id, "dataset"] == f"{name}b"


@pytest.mark.parametrize("other", ["B", "feature"])
def test_pandas_reads_a_matrix_with_its_index(ingest, name, tmp_path, other):
    sheet = tsv("sample_id cancer_type", "007 LGG", f"{other} GBM")
    ingest({"b.tsv": tsv(f"id 007 {other}", "cg01 0.25 NA", "cg02 0.5 1"), "s.tsv": sheet})
    run("cohort", "create", name, "--dataset", name)
    run("export", name, tmp_path / "x.parquet")
    expected = pd.DataFrame(
        {"007": [0.25, 0.5], other: [None, 1]}, pd.Index(["cg01", "cg02"], name="feature"), dtype="float32"
    )
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "x.parquet"), expected)

import pytest

import primarysite
from primarysite.models.prior import class_weights, parse_prior, prior_of
from support import IDH1, maf, refusal, run, seg, sql, tsv

SHEET = tsv(
    "sample_id cancer_type sample_type sex histology",
    "A1 LUAD primary F acinar",
    "A2 luad metastasis M Acinar",
    "A3 LUAD primary M acinar",
    "B1 BRCA primary F ductal",
    "B2 BRCA primary F _",
    "C1 GBM primary _ _",
    "N1 BRCA normal F _",
    "U1 CUP metastasis F _",
    "X1 LUAD cell~line F _",
    "Z1 LUAD primary F _",
)
FILES = {
    "s.tsv": SHEET,
    "a.maf": maf(*(f"{sample} {IDH1}" for sample in "A1 A2 A3 B1 B2 C1 N1 U1 X1".split())),  # noqa: SIM905
    "a.hg19.seg": seg("A1 1 1 9 1 0.1", "B1 1 1 9 1 0.1"),
}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", {"LUAD": 3, "BRCA": 2, "GBM": 1}),
        ("--require mutations,segments", {"LUAD": 1, "BRCA": 1}),
        ("--types luad,GBM", {"LUAD": 3, "GBM": 1}),
        ("--largest 1", {"LUAD": 3}),
        ("--min-per-type 2", {"LUAD": 3, "BRCA": 2}),
        ("--sample-types Metastasis", {"LUAD": 1}),
        ("--normals --types BRCA", {"BRCA": 2, "NORMAL": 1}),
        ("--label Histology", {"acinar": 3, "ductal": 1}),
    ],
)
def test_selection(ingest, name, options, expected):
    ingest(FILES)
    assert run("cohort", "create", name, "--dataset", name, *options.split())["cancer_type"] == expected


def test_composition_and_who_was_left_out(ingest, name):
    ingest(FILES)
    made = run("cohort", "create", name, "--dataset", name, "--normals")
    assert made["sex"] == {"female": 4, "male": 2, "unknown": 1}
    assert made["kinds"] == {"mutations": 5, "mutations+segments": 2}
    assert made["sample_type"] == {"primary": 5, "metastatic": 1, "normal": 1}
    assert made["left_out"] == {"without a label": 1, "cell lines or xenografts": 1, "without any assay": 1}
    assert sql(f"SELECT tissue FROM cohort_member WHERE cohort = '{name}' AND cancer_type = 'NORMAL'") == [
        ("BRCA",)
    ]


def test_a_snapshot_stays_frozen(ingest, name):
    create = ("cohort", "create", name, "--dataset", name)
    ingest(FILES)
    first = run(*create)
    assert not run(*create)["is_new_snapshot"]
    ingest({"s.tsv": tsv("sample_id cancer_type", "C1 LGG")})
    assert run("cohort", "show", name)["cancer_type"] == first["cancer_type"]
    assert run(*create)["cancer_type"] == {"LUAD": 3, "BRCA": 2, "LGG": 1}
    assert run("cohort", "show", f"{name}@1")["cancer_type"] == first["cancer_type"]
    assert "--redefine" in refusal(*create, "--largest", "1")
    assert run(*create, "--largest", "1", "--redefine")["snapshot"] == 3


def test_a_sample_in_two_datasets_is_one_member(ingest, name):
    one, two = "TCGA-ZZ-0001-01", "TCGA-ZZ-0002-01"
    labels = tsv("sample_id cancer_type", f"{one} LUAD", f"{two} LUAD")
    ingest({"a.maf": maf(f"{one} {IDH1}", f"{two} {IDH1}"), "s.tsv": labels}, dataset=f"{name}a")
    ingest(
        {"a.hg19.seg": seg(f"{one} 1 1 9 1 0.1"), "s.tsv": tsv("sample_id cancer_type", f"{two} LUSC")},
        dataset=f"{name}b",
    )
    made = run("cohort", "create", name, "--dataset", f"{name}a", "--dataset", f"{name}b")
    assert made["kinds"] == {"mutations+segments": 1}
    assert made["left_out"] == {"labelled differently in two datasets": 1}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--types LAUD", "No sample has the type LAUD"),
        ("--label stage", "other columns are: histology"),
        ("--require mirna", "7 without mirna"),
        ("--require rna", "The kinds are"),
    ],
)
def test_a_selection_that_cannot_be_meant_is_refused(ingest, name, options, cause):
    ingest(FILES)
    assert cause in refusal("cohort", "create", name, "--dataset", name, *options.split())


@pytest.mark.parametrize("shares_ids", [False, True])
@pytest.mark.parametrize("order", ["{0}-bare,{0}-linked", "{0}-linked,{0}-bare"])
def test_samples_that_any_dataset_gives_to_one_patient_stay_together(ingest, name, order, shares_ids):
    """The datasets share either a namespace or identical assays."""
    ids = [f"{name}{letter}" for letter in "ABC"]
    for dataset, patients in (("bare", "___"), ("linked", "PPQ")):
        value = "0.25" if shares_ids and dataset == "bare" else "0.5"
        betas = tsv(
            " ".join(["id", *ids]), *(f"cg0{n} {value} 0.1{value[2:]} 0.2{value[2:]}" for n in range(5))
        )
        sheet = tsv(
            "sample_id patient_id cancer_type", *(f"{a} {b} LGG" for a, b in zip(ids, patients, strict=True))
        )
        ingest(
            {"b.tsv": betas, "s.tsv": sheet}, *["--namespace", name] * shares_ids, dataset=f"{name}-{dataset}"
        )
    run("cohort", "create", name, "--dataset", order.format(name))
    first, second, third = sql(
        f"SELECT patient_key FROM cohort_member WHERE cohort = '{name}' ORDER BY sample_id"
    )
    assert first == second != third


def test_later_facts_of_a_member_make_a_snapshot(ingest, name):
    create = ("cohort", "create", name, "--dataset", name)
    ingest(FILES)
    run(*create)
    ingest({"s.tsv": tsv("sample_id age", "U1 70")})
    assert not run(*create)["is_new_snapshot"]
    ingest({"s.tsv": tsv("sample_id age stage", "A1 61 II")})
    assert [run(*create)["snapshot"] for _ in range(2)] == [2, 2]
    store = primarysite.connect()
    assert store.cohort(name).loc["A1", ["age", "stage"]].tolist() == [61, "II"]
    assert store.cohort(f"{name}@1")["age"].isna().all()


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("adeno, nos", ["Adeno, NOS"]),
        ("Adeno, LGG", ["Adeno", "LGG"]),
        ("Adeno, NOS,LGG", ["Adeno, NOS", "LGG"]),
    ],
)
def test_a_label_may_hold_a_comma(ingest, name, typed, expected):
    labels = ["Adeno, NOS", "Adeno", "LGG"]
    sheet = tsv("sample_id cancer_type", "A1 Adeno,~NOS", "A2 Adeno", "A3 LGG")
    ingest({"s.tsv": sheet, "a.maf": FILES["a.maf"]})
    assert (
        sorted(run("cohort", "create", name, "--dataset", name, "--types", typed)["cancer_type"]) == expected
    )
    weights = class_weights(parse_prior([typed, "GBM,OV"], ["GBM=2, OV=3"]), [*labels, "GBM", "OV"])
    assert weights == [*(own in expected for own in labels), 2, 3]
    with pytest.raises(primarysite.PrimarysiteError, match="rules out"):
        parse_prior([typed], ["GBM=2"])
    assert class_weights(prior_of(None, {"Adeno, NOS": 4}), labels) == [4, 1, 1]

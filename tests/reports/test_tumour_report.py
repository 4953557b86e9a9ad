import html
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from primarysite.measurements import Sample
from primarysite.reports.html import odds, probability, share
from primarysite.reports.names import beyond, type_name
from primarysite.reports.tumour import Case, Model, rendered
from support import IDH1, ROOT, maf, refusal, run, seg, sql, tsv

EXAMPLE = (ROOT / "examples", "--panel", "IMPACT341")
MODEL = Model("m", "r", "0" * 64, ["LGG", "GBM"], {"LGG": {"LGG": 6, "GBM": 4}, "GBM": {"LGG": 2, "GBM": 9}})
CALL = {
    "cancer_type": "LGG",
    "status": "confident",
    "reason": None,
    "probabilities": {"LGG": 0.9, "GBM": 0.1},
    "prediction_set": ["LGG"],
    "inputs": [],
    "warnings": [],
    "evidence": [],
    "votes": {},
    "organ": None,
}


def words(page):
    body = re.sub(r"<head>.*</head>|</?(b|i)>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def reported(folder, *arguments):
    return {
        call["sample_id"]: Path(call["report"]).read_text()
        for call in run("classify", *arguments, "--report", folder)
    }


def of_call(label=None, **changes):
    return words(next(rendered([Case(Sample("S", "S", label=label), CALL | changes, MODEL)], None)))


def test_the_examples_report_says_what_the_json_does_and_needs_no_other_file(tmp_path):
    (call,) = run("classify", *EXAMPLE, "--report", tmp_path / "new")
    page = Path(call.pop("report")).read_text()
    assert [call] == run("classify", *EXAMPLE)
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["SIMULATED-1.html"]
    text = words(page)
    assert "Confident Lower-grade glioma LGG" in text
    for expected in (
        *(own["finding"] for own in call["evidence"]),
        "panel IMPACT341 (341 genes)",
        "Not measured Genes off the panel, Trinucleotide spectrum, Methylation, mRNA",
        "small-cell lung cancer",
        "Files tumour.hg19.seg, tumour.maf.",
        "For research",
    ):
        assert expected in text
    assert re.findall(r'(?:src|href)="([^"]*)"|url\(|<script', page) == ["data:,"]


def test_the_profile_shows_losses_gains_focal_genes_and_gaps(tmp_path, folder_of):
    flat = [f"T {chrom} 1 40000000 9 0" for chrom in range(2, 20) if chrom != 7]
    egfr = ["T 7 1 55000000 9 0", "T 7 55000001 55400000 9 2.5", "T 7 55400001 150000000 9 0"]
    (page,) = reported(
        tmp_path, folder_of({"t.hg19.seg": seg("T 1 1 249000000 9 -0.5", *flat, *egfr)})
    ).values()
    assert 'd="M0 0H0V50H50V0H' in page  # Chromosome 1 is 50 bins, half a unit down.
    assert re.findall(r"● ([A-Z]\S*)<", page) == ["EGFR"]
    assert "Not measured, in dark grey: 20, 21, 22, X." in words(page)


def test_the_track_record_is_of_the_called_type():
    record = {
        "inputs": "a panel",
        "tumours": 50,
        "called": {"LGG": 40, "GBM": 8},
        "confident": {"LGG": 29, "GBM": 1},
    }
    text = of_call(track_record=record)
    assert "29 of 30 confident calls of this type were right (97%)" in text
    assert "All calls that were right 40 of 48 83% Tumours of this type that it found 40 of 50 80%" in text
    assert "Glioblastoma (8)" in text
    assert "with a panel" in text


def test_without_a_track_record_the_test_split_serves():
    text = of_call()
    assert "All calls that were right 6 of 8 75% Tumours of this type that it found 6 of 10 60%" in text
    assert "whatever their input" in text


def test_an_uncertain_call_says_why():
    text = of_call(status="uncertain", confident_from=0.95, prediction_set=["LGG", "GBM"])
    assert "a confident call needs 95%. Also consider: Glioblastoma." in text
    assert "See the warning below. Few calls." in of_call(
        status="uncertain", confident_from=0.5, warnings=["Few calls."]
    )


def test_a_sets_coverage_is_claimed_only_where_it_was_measured(tmp_path):
    assert "9 in 10" in of_call()
    assert "9 in 10" not in of_call(prediction_set=MODEL.classes)
    assert "9 in 10" not in reported(tmp_path, *EXAMPLE, "--types", "LGG,GBM")["SIMULATED-1"]


def test_a_set_that_is_likelier_wrong_than_right_claims_no_coverage():
    text = of_call(status="uncertain", probabilities={"LGG": 0.4, "GBM": 0.3, "OV": 0.3})
    assert "The types in bold have only 40% together" in text


def test_a_likely_call_that_is_not_confident_says_why():
    assert "this model makes no confident calls" in of_call(status="uncertain", confident_from=None)
    assert "It falls just short" in of_call(status="uncertain", confident_from=0.901)


def test_the_recorded_diagnosis_gets_its_probability_where_the_model_has_that_label():
    assert "This differs from the recorded diagnosis: Glioblastoma has 10%." in of_call(label="GBM")
    text = of_call(label="Lower-grade glioma")
    assert "is not one of the model's labels" in text
    assert "differs" not in text


def test_every_type_of_the_model_is_named(tmp_path):
    (call,) = run("classify", *EXAMPLE, "--sex", "female", "--report", tmp_path)
    text = words(Path(call["report"]).read_text())
    assert all(type_name(label) in text for label in call["probabilities"])
    assert "Prostate adenocarcinoma" in text.partition("Ruled out, or not considered:")[2]


def test_weights_are_shown_as_factors():
    weights = [-900, -0.69, 0.02, 0.69, 3, 900]
    assert list(map(odds, weights)) == ["<0.01", "0.50", "1.02", "2.0", "20", ">100"]


def test_a_call_that_is_likelier_wrong_than_right_is_no_headline():
    text = of_call(status="uncertain", probabilities={"LGG": 0.4, "GBM": 0.3, "OV": 0.3})
    assert "Uncertain No clear type The likeliest is Lower-grade glioma, at only 40%." in text


def test_a_sample_without_a_call_gets_a_report_with_the_reason(tmp_path, folder_of):
    (page,) = reported(tmp_path, folder_of({"b.tsv": tsv("id A", "cg01 0.5")})).values()
    assert "No call It has nothing that the model can read" in words(page)
    assert "not used" in words(page)


def test_ids_stay_text_and_their_files_stay_in_the_folder(tmp_path, folder_of):
    ids = ["../up", "<script>alert(1)</script>", "a/b", "a_b", "index", "é" * 200]
    pages = reported(tmp_path / "out", folder_of({"t.maf": maf(*(f"{name} {IDH1}" for name in ids))}))
    assert all(name in words(pages[name]) and "<script" not in pages[name] for name in ids)
    index = (tmp_path / "out/index.html").read_text()
    assert {*re.findall(r'<a href="([^"]*)"', index), "index.html"} == {
        path.name for path in (tmp_path / "out").iterdir()
    }
    assert index.count("<a href") == len(ids)


def test_only_a_report_is_overwritten(tmp_path):
    reported(tmp_path, *EXAMPLE)
    reported(tmp_path, *EXAMPLE)
    (tmp_path / "SIMULATED-1.html").write_text("mine")
    assert "is not a report" in refusal("classify", *EXAMPLE, "--report", tmp_path)
    assert (tmp_path / "SIMULATED-1.html").read_text() == "mine"


@given(st.integers(0, 10_000), st.integers(1, 10_000))
def test_rounding_never_claims_none_or_all(part, rest):
    assert probability(part / (part + rest)) not in ("0%", "100%")
    assert share(part + 1, part + 1 + rest) not in ("0%", "100%")


def test_what_a_model_lacks_is_said_only_of_known_labels():
    assert "breast cancer" in beyond(["LUAD", "LGG"])
    assert "lung cancer" not in beyond(["LUAD", "LGG"])
    assert beyond(["Breast", "LUAD"]) == []


def test_a_stored_report_agrees_with_classify_and_outlives_a_correction(
    bundle, simulated, ingest, name, tmp_path
):
    def first(file):
        return "".join(
            line
            for line in (simulated / file).read_text().splitlines(True)
            if not re.match(r"SIM-(?!0001)", line)
        )

    files = {file: first(file) for file in ("mutations.maf", "segments.hg19.seg", "samples.tsv")}
    ingest(files)
    run("predict", "sim", "--dataset", name)
    (stored,) = run("report", tmp_path, "--dataset", name)
    page = Path(stored["report"]).read_text()
    fresh = reported(tmp_path, *tmp_path.glob("input*"), "--model", bundle)["SIM-0001"]
    assert (
        page[page.index('<div class="pair">') : page.index("<footer")]
        == fresh[fresh.index('<div class="pair">') : fresh.index("<footer")]
    )
    assert re.search(r"SHA-256 \w+", page)[0] == re.search(r"SHA-256 \w+", fresh)[0]

    ingest({"m.maf": maf(f"SIM-0001 {IDH1}")})
    run("predict", "sim", "--dataset", name)
    ((later,),) = sql(f"SELECT id FROM prediction WHERE dataset = '{name}'")
    assert sql(f"SELECT count(*) FROM prediction WHERE id = {stored['id']}") == [(0,)]
    # Written together, the two share the assay of segments.
    both = [
        Path(own["report"]).read_text()
        for own in run("report", tmp_path, "--id", stored["id"], "--id", later)
    ]
    again = re.sub(r'<ul class="warnings".*?out of date.*?</ul>\n', "", both[0], flags=re.DOTALL)
    assert again.partition("<footer")[0] == page.partition("<footer")[0]
    assert all("Copy number along the genome" in own for own in both)


def test_a_stored_report_warns_of_a_patient_of_training(trained, tmp_path):
    ((id,),) = sql("SELECT min(id) FROM prediction WHERE dataset = 'sim' AND trained_on_patient")
    (stored,) = run("report", tmp_path, "--id", id)
    assert "The model trained on this patient" in Path(stored["report"]).read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "Choose the predictions"),
        (("--id", 2**31 - 1), "no prediction"),
        (("--sample", "nobody"), "No stored"),
    ],
)
def test_asking_for_no_prediction(trained, tmp_path, options, message):
    assert message in refusal("report", tmp_path, *options)

import pytest
from hypothesis import given
from hypothesis import strategies as st

from primarysite.genome.barcodes import chosen_replicate, sample_and_aliquot
from primarysite.genome.facts import Namespace, facts_of

SAMPLE = "TCGA-02-0001-01"


@pytest.mark.parametrize("written", ["TCGA-02-0001-01C-01D-0182-01", "tcga.02.0001.01c", "TCGA_02_0001_01"])
def test_every_spelling_of_a_barcode_names_its_sample(written):
    assert sample_and_aliquot(written)[0] == SAMPLE


@pytest.mark.parametrize("name", ["007", "1e5", "TCGA-like", "Tumour 1"])
def test_other_ids_stay_as_written(name):
    assert sample_and_aliquot(name) == (name, name)


@pytest.mark.parametrize(
    ("chosen", "other"),
    [
        ("A-01D-0100-01", "B-09W-0100-01"),  # Native DNA.
        ("A-01D-0200-01", "B-09W-0100-01"),
        ("A-01W-0300-01", "B-09D-0200-01"),  # Unless the amplified aliquot is on a later plate.
        ("B-01D-0100-01", "A-01D-0200-01"),  # Then the greatest barcode.
        ("A-01H-0100-07", "B-01R-0900-07"),
        ("A-01R-0100-07", "B-01T-0900-07"),
        ("A-01R-0900-07", "B-01R-0100-07"),  # For RNA, the later plate.
        ("A-01D-0100-01", ""),
    ],
)
def test_replicates_follow_the_broad_rule(chosen, other):
    assert chosen_replicate([SAMPLE + other, SAMPLE + chosen]) == SAMPLE + chosen


@given(st.lists(st.from_regex(r"[AB]-0[12][DWGX]-0[123]00-01", fullmatch=True), min_size=1), st.randoms())
def test_the_choice_does_not_depend_on_order(endings, random):
    aliquots = [SAMPLE + ending for ending in endings]
    assert chosen_replicate(aliquots) == chosen_replicate(random.sample(aliquots, len(aliquots)))


@pytest.mark.parametrize(
    ("code", "sample_type", "is_tumour"),
    [("01", "primary", True), ("03", "primary", True), ("06", "metastatic", True), ("11", "normal", False)],
)
def test_a_barcode_gives_the_sample_type_and_patient(code, sample_type, is_tumour):
    facts = facts_of(f"TCGA-02-0001-{code}", {}, Namespace("any"))
    assert (facts.sample_type, facts.is_tumour, facts.patient_key) == (sample_type, is_tumour, "TCGA-02-0001")


def test_other_ids_belong_to_their_namespace():
    facts = facts_of("P-0000041-T01", {}, Namespace("msk", r"^P-\d+"))
    assert (facts.patient_id, facts.patient_key) == ("P-0000041", "msk:P-0000041")
    assert facts_of("GSM12", {}, Namespace("geo")).sample_key == "GSM12"


@pytest.mark.parametrize("written", ["CUP", "unknown", "Cancer of Unknown Primary"])
def test_an_unknown_primary_is_no_label(written):
    facts = facts_of("S", {"cancer_type": written}, Namespace("any"))
    assert facts.cancer_type is None
    assert facts.attributes == {"reported_cancer_type": written}

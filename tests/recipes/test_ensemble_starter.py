"""The starter model on textbook tumours, written here."""

import subprocess
import sys
from itertools import cycle
from pathlib import Path

import pytest

from primarysite.features.landscape import sound_genes
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.genome.builds import AUTOSOMES, chromosomes
from primarysite.models import bundle
from primarysite.models.classify import classify_files

DATA = Path(__file__).parents[2].parent / "shared" / "data"
HEADER = "Hugo_Symbol Chromosome Start_Position Reference_Allele Tumor_Seq_Allele2 Variant_Classification HGVSp_Short"
IDH1 = "IDH1 2 209113112 C T Missense_Mutation p.R132H"
SPOP = "SPOP 17 47696424 A C Missense_Mutation p.F133L"
TP53 = "TP53 17 7578406 C T Missense_Mutation p.R175H"


@pytest.fixture(scope="module")
def starter():
    return bundle.starter()


@pytest.fixture
def classify(starter, tmp_path):
    def run(calls, arms=None, build="hg19", prior=None, **options):
        paths = [tmp_path / "tumour.maf"]
        paths[0].write_text("".join(line.replace(" ", "\t") + "\n" for line in [HEADER, *calls]))
        if arms is not None:
            lines = ["Chromosome\tStart\tEnd\tSegment_Mean\n"]
            for chrom in AUTOSOMES:
                length, p_end = chromosomes(build)[chrom]
                for arm, start, end in ((f"{chrom}p", 1, p_end), (f"{chrom}q", p_end + 1, length)):
                    lines.append(f"{chrom}\t{start}\t{end}\t{arms.get(arm, 0)}\n")
            paths.append(tmp_path / "tumour.seg")
            paths[1].write_text("".join(lines))
        [call], _ = classify_files(
            starter, files_under(paths), ReadOptions(build=build, sample="T", **options), prior
        )
        return call

    return run


def test_it_is_small_and_knows_32_types(starter):
    assert len(starter.to_bytes()) <= 15_000_000
    assert len(starter.manifest.classes) == 32


def test_an_oligodendroglioma_is_called_for_the_textbook_reasons(classify):
    call = classify([IDH1], {"1p": -0.7, "19q": -0.7}, panel="IMPACT468")
    assert (call["cancer_type"], call["status"]) == ("LGG", "confident")
    assert {evidence["finding"] for evidence in call["evidence"][:2]} == {"IDH1 R132H", "1p and 19q loss"}


def test_a_hotspot_is_found_by_position_in_hg38_without_its_protein_change(classify):
    call = classify(["IDH1 2 208248388 C T Missense_Mutation "], build="hg38", panel="IMPACT468")
    assert (call["cancer_type"], call["evidence"][0]["finding"]) == ("LGG", "IDH1 R132H")


def test_related_types_that_share_the_probability_give_their_organ(classify):
    sure = classify([IDH1], {"1p": -0.7, "19q": -0.7}, panel="IMPACT468")
    levelled = {"GBM": sure["probabilities"]["LGG"] / sure["probabilities"]["GBM"]}
    torn = classify([IDH1], {"1p": -0.7, "19q": -0.7}, prior=levelled, panel="IMPACT468")
    assert (sure["organ"], torn["organ"]["name"], torn["status"]) == (None, "brain", "uncertain")


@pytest.mark.parametrize("panel", [None, "OUR-PANEL"])
def test_a_panel_that_is_not_known_gets_no_confident_call(classify, panel):
    call = classify([IDH1, TP53], {"1p": -0.7, "19q": -0.7}, panel=panel)
    assert (call["cancer_type"], call["status"]) == ("LGG", "uncertain")
    assert "--panel" in call["warnings"][0]


def test_sex_rules_types_out(classify):
    man, woman = (classify([SPOP], {"6q": -0.4}, panel="IMPACT468", sex=sex) for sex in ("male", "female"))
    assert (man["cancer_type"], man["probabilities"]["OV"], woman["probabilities"]["PRAD"]) == ("PRAD", 0, 0)
    assert "PRAD" not in woman["prediction_set"]


def test_a_near_empty_sample_is_not_confident(classify):
    call = classify(["TTN 2 179400000 C T Missense_Mutation p.R100H"], {})
    assert call["status"] == "uncertain"
    assert "normal tissue" in call["warnings"][0]


@pytest.mark.parametrize("strays", [0, 400])
def test_an_exome_flooded_with_formalin_calls_is_doubted(classify, strays):
    genes = sound_genes()[::40]
    # What C>T on either strand does to codons, roughly as often as it does.
    changes = [
        "AV",
        "AT",
        "PL",
        "PS",
        "TI",
        "TM",
        "SF",
        "SL",
        "LF",
        "HY",
        "RC",
        "RW",
        "RH",
        "RQ",
        "RK",
        "EK",
        "DN",
        "VI",
        "VM",
        "GS",
        "GR",
        "GD",
        "GE",
        "MI",
        "SN",
        "CY",
        "Q*",
        "R*",
        "W*",
        "AA",
        "LL",
        "SS",
        "TT",
        "PP",
        "GG",
        "NN",
    ]
    own = [
        f"{gene} 1 {5_000_000 + n} T C Missense_Mutation p.V{n + 9}A" for n, gene in enumerate(genes[-20:])
    ]
    false = []
    for n, (gene, (old, new)) in enumerate(zip(genes[:strays], cycle(changes))):
        effect = "Silent" if old == new else "Nonsense_Mutation" if new == "*" else "Missense_Mutation"
        false.append(f"{gene} 3 {5_000_000 + 100_000 * n} C T {effect} p.{old}{n + 9}{new}")
    call = classify([IDH1, TP53, *own, *false])
    assert any("formalin" in warning for warning in call["warnings"]) == bool(strays)
    assert not strays or call["status"] == "uncertain"


def test_a_call_says_how_its_like_fared_on_held_out_tumours(classify):
    record = classify([IDH1], {"1p": -0.7, "19q": -0.7}, panel="IMPACT468")["track_record"]
    assert record["inputs"].startswith("a panel, copy number")
    assert record["tumours"] >= record["called"]["LGG"] >= record["confident"]["LGG"] > 100


@pytest.mark.skipif(not DATA.exists(), reason="needs ../shared/data")
def test_a_vcf_without_annotation_is_uncertain_and_says_what_to_run(starter):
    vcf = files_under([DATA / "formats/dna/vcf/Strelka.SBS.GRCh38.vcf"])
    [call], _ = classify_files(starter, vcf, ReadOptions())
    assert call["status"] == "uncertain"
    assert any("VEP" in warning for warning in call["warnings"])


def test_loading_it_imports_nothing_slow():
    script = (
        "import sys; from primarysite.models.bundle import starter; starter(); "
        "print(*{'scipy', 'sklearn', 'xgboost'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script], text=True).strip()

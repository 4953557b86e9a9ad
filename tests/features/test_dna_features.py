import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from primarysite.features.calls import CHANNELS, CODON_CHANGES, COLUMNS, Effect, call_lists
from primarysite.features.copy_number import BIN_CHROMS, X, cancer_genes, gene_profiles, segment_profiles
from primarysite.formats import calls, seg
from primarysite.genome.builds import AUTOSOMES, chromosomes
from primarysite.measurements import Assay, Kind

BRAF = ("7", 140453136, "A", "T", "Missense_Mutation", "BRAF", "p.V600E", None)


def listed(rows, build="hg19"):
    table = pa.Table.from_pylist([dict(zip(COLUMNS, row, strict=True)) for row in rows], calls.SCHEMA)
    table = table.append_column("assay", pa.array([0] * len(rows), pa.int32()))
    return call_lists([Assay("S", Kind.MUTATIONS, "S", len(rows), build)], table).to_pylist()[0]


def profile(rows):
    table = pa.Table.from_pylist(
        [dict(zip(("chrom", "start_pos", "end_pos", "log2_ratio"), row, strict=True)) for row in rows],
        seg.SCHEMA,
    )
    table = table.append_column("assay", pa.array([0] * len(rows), pa.int32()))
    return segment_profiles([Assay("S", Kind.SEGMENTS, "S", len(rows), "hg19")], table)


def whole(names, level=0.0):
    return [(name, 1, chromosomes("hg19")[name].length, level) for name in names]


@pytest.mark.parametrize(
    ("chrom", "hg19", "hg38"),
    [
        ("7", 140453136, 140753336),
        ("12", 25398284, 25245350),
        ("2", 209113112, 208248388),
        ("17", 7578406, 7675088),
    ],
)
def test_a_hotspot_is_one_site_in_both_builds(chrom, hg19, hg38):
    assert listed([(chrom, hg19, *BRAF[2:])]) == listed([(chrom, hg38, *BRAF[2:])], "hg38")


def test_a_call_is_read_on_the_pyrimidine_strand_with_its_codon_change():
    [call] = listed([BRAF])["calls"]
    assert (call["change"], call["effect"], CHANNELS[call["channel"]]) == ("V600E", Effect.MISSENSE, "T>A")
    assert CODON_CHANGES[call["codon_change"]] == ("V", "E", call["channel"])


def test_a_doublet_reads_alike_as_one_call_or_two():
    rest = ("Missense_Mutation", "TTN", None, None)
    one, two = (
        listed([("2", 100, "GG", "AA", *rest)]),
        listed([("2", at, "G", "A", *rest) for at in (100, 101)]),
    )
    assert [[CHANNELS[call["channel"]] for call in own["calls"]] for own in (one, two)] == [["CC>TT"]] * 2


def test_a_genome_is_cut_to_its_coding_calls():
    around = [
        ("1", at * 1000, "C", "T", kind, None, None, None)
        for at, kind in enumerate(["Intron", "IGR", None], 1)
    ]
    assert listed([BRAF, *around]) == listed([BRAF])


def test_calls_without_annotation_say_so():
    assert not listed([(*BRAF[:4], None, None, None, None)])["annotated"]


def test_faint_c_to_t_calls_go_only_where_they_stand_out():
    def row(at, alt, vaf):
        return "1", 1000 * at, "C", alt, "Missense_Mutation", "TTN", None, vaf

    faint = [row(at, "T", 0.04) for at in range(1, 21)]
    formalin, sunlight = (listed([*faint, *(row(at, alt, 0.3) for at in range(30, 50))]) for alt in "AT")
    assert (formalin["faint_calls"], len(formalin["calls"]), sunlight["faint_calls"]) == (20, 20, 0)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.floats(-1, 1), st.sampled_from([-1, 0, 1]))
def test_neither_the_baseline_nor_the_level_of_x_matters(baseline, x):
    rows = [*whole(AUTOSOMES[1:], baseline), *whole(["1"], baseline + 0.5), *whole(["X"], baseline + x)]
    bins = profile([*rows, *whole(["Y"], -19)]).bins[0]
    assert bins == pytest.approx(np.where(BIN_CHROMS == 0, 0.5, 0), abs=1e-5)


def test_bins_and_genes_are_means_over_their_bases():
    length = chromosomes("hg19")["7"].length
    cuts = [(1, 55_000_000, 0.0), (55_000_001, 55_500_000, 9.0), (55_500_001, length, 0.0)]
    own = profile([*whole(set(AUTOSOMES) - {"7"}), *(("7", *cut) for cut in cuts)])
    assert own.genes[0, cancer_genes().names.index("EGFR")] == pytest.approx(3)  # Clipped.
    assert own.bins[0, BIN_CHROMS == 6].mean() == pytest.approx(3 * 500_000 / length, rel=1e-4)
    assert np.isnan(own.bins[0, BIN_CHROMS == X]).all()


@pytest.mark.parametrize(
    ("unit", "doubled", "neutral"), [("absolute", 4, 2), ("copy_change", 2, 0), ("log2_ratio", 1, 0)]
)
def test_values_by_gene_give_the_profile_that_segments_would(unit, doubled, neutral):
    genes = cancer_genes()
    values = np.where(BIN_CHROMS[genes.bins] == 6, doubled, neutral).astype(np.float32)[None]
    own = gene_profiles([Assay("S", Kind.GENE_COPY_NUMBER, "S", 1, unit=unit)], genes.names, values)
    assert own.bins[0] == pytest.approx((BIN_CHROMS == 6) * 1.0)


def test_the_genes_of_stored_features_are_fixed():
    assert len(cancer_genes().names) == 460, "Raise ensemble.FEATURES_VERSION and rebuild the starter model."

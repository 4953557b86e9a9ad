import pytest

from primarysite.genome.genes import packaged_genes
from primarysite.genome.variants import short_protein_change, variant_class


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("TP53", "TP53"),
        ("tp53", "TP53"),
        ("7157", "TP53"),
        ("ENSG00000141510.16", "TP53"),
        ("MLL2", "KMT2D"),  # Its previous symbol, though also an alias of KMT2B.
        ("HER2", "ERBB2"),
        ("CDKN2Ap14ARF", "CDKN2A"),
        ("02-Sep", "SEPTIN2"),
        ("Sep-02", "SEPTIN2"),
        ("2021-09-02 00:00:00", "SEPTIN2"),
        ("15-Sep", "SELENOF"),
        ("01-Mar", None),
        ("MLL4", None),
        ("NOT_A_GENE", None),
    ],
)
def test_names_resolve_where_one_gene_fits(name, symbol):
    assert packaged_genes().resolve(name) == symbol


@pytest.mark.parametrize(
    ("name", "chrom", "symbol"),
    [
        ("MLL4", "19", "KMT2B"),
        ("01-Mar", "1", "MTARC1"),
        ("01-Mar", "4", "MARCHF1"),
        ("37865", "22", "SEPTIN3"),
    ],
)
def test_a_chromosome_settles_an_ambiguous_name(name, chrom, symbol):
    assert packaged_genes().resolve(name, chrom=chrom) == symbol


def test_a_panel_settles_an_alias_by_what_else_it_lists():
    assert packaged_genes().resolve_panel(["KMT2D", "MLL4"]) == ["KMT2D", "KMT2B"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("missense_mutation", "Missense_Mutation"),
        ("splice_region_variant&stop_gained", "Nonsense_Mutation"),
        ("intron_variant;splice_region_variant", "Splice_Region"),
        ("Essential splice", "Splice_Site"),
        ("De_novo_Start_InFrame", "De_novo_Start_InFrame"),
    ],
)
def test_consequences_become_their_most_severe_class(written, expected):
    assert variant_class(written) == expected


@pytest.mark.parametrize("written", ["R132H", "p.Arg132His", "ENSP1.2:p.(Arg132His)"])
def test_protein_changes_have_one_spelling(written):
    assert short_protein_change(written) == "p.R132H"

import pytest
from hypothesis import given
from hypothesis import strategies as st

from primarysite.errors import InvalidInputError
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.references import read_references
from primarysite.genome.genes import packaged_genes
from support import tsv, write

BED = tsv("chr17 7578400 7578500", "chr12 25398200 25398300")
SAVED = {
    "list": "TP53\nkras\n",
    "list with a header": "Gene Symbol\nTP53\nKRAS\n",
    "list with a title": "Our panel of genes, v2\n\nTP53\nKRAS\n",
    "one line": "TP53, KRAS\n",
    "table": 'Gene,Note\nTP53,"two\nlines"\nKRAS,a\ttab\n',
    "table with a title and a total": "Our genes\n\nGene;Exons\nTP53;11\nKRAS;5\nTotal;16\n",
    "numbered table": "No,Entrez,Exons,Symbol\n1,7157,11,TP53\n2,3845,5,KRAS\n",
    "BED": BED,
    "BED with a track and a header": 'track name="ours"\nchrom\tstart\tend\n' + BED,
    "BED with names": tsv("17 1 9 TP53_ex5", "12 1 9 KRAS_ex2"),
    "BED, padded": " " + BED.replace("\t", " \t"),
    "BED from a spreadsheet": '"chr17","7,578,400","7,578,500"\n"chr12",25398200,25398300\n',
}


def references(path):
    return read_references(files_under([path]), ReadOptions(build="hg19"))


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_panel(folder_of, way):
    assert references(folder_of({"mine.txt": SAVED[way]})).panels == {"MINE": {"TP53", "KRAS"}}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("chr7 NA 55259600", "the start is empty"),
        ("chr7 #REF! 55259600", "is not a whole number"),
        ("hcr7 55259400 55259600", "is not a human chromosome"),
    ],
)
def test_a_bad_first_region_is_not_taken_for_a_title(folder_of, row, cause):
    with pytest.raises(InvalidInputError, match=f"line 1: .*{cause}"):
        references(folder_of({"mine.bed": tsv(row) + BED}))


GENES = packaged_genes().coding_positions("hg19")


@given(
    st.lists(
        st.tuples(
            st.integers(0, 300),
            st.sampled_from(["start", "end"]),
            st.integers(-2, 1),
            st.sampled_from([1, 10**6]),
        ),
        min_size=1,
        max_size=5,
    )
)
def test_regions_touch_the_genes_that_share_a_base_with_them(tmp_path_factory, picks):
    regions = [
        (GENES["chrom"][n], GENES[edge][n] + shift, GENES[edge][n] + shift + size)
        for n, edge, shift, size in picks
    ]
    regions.append(("17", 7578400, 7578500))
    expected = {
        symbol
        for chrom, start, end in regions
        for symbol in GENES["symbol"][
            (GENES["chrom"] == chrom) & (GENES["start"] <= end) & (GENES["end"] > start)
        ]
    }
    folder = write(
        tmp_path_factory.mktemp("bed"), {"p.bed": tsv(*(" ".join(map(str, own)) for own in regions))}
    )
    assert references(folder).panels["P"] == expected


def test_gene_sets_may_be_quoted_or_hold_a_stray_quote(folder_of):
    text = tsv('"DNA~repair" "about" "TP53" "MLL2"', 'other "5~prime KRAS')
    assert references(folder_of({"s.gmt": text})).gene_sets == {
        "s": {"DNA repair": ("about", ["KMT2D", "TP53"]), "other": ('"5 prime', ["KRAS"])}
    }

import pytest

from support import IDH1, maf, seg, tsv

ROWS = ("A 23 100000 2000000 12 -0.5", "A 1 1 500 3 0.3")
EXPECTED = [["A", 1, 500, 0.3, "1"], ["A", 100000, 2000000, -0.5, "X"]]


def rows(found):
    return found["segments"].drop(columns="probes").values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        seg(*ROWS),
        "#track graphType=heatmap\n" + tsv("'ID chrom loc.start loc.end num.mark seg.mean", *ROWS),
        tsv("sample Chrom Start End value", "A chrX 1e+05 2e+06 -0.5", "A chr1 0 500 0.3"),
        seg(*ROWS).replace("\t", ";").replace(".", ","),
    ],
    ids=["firehose", "igv", "xena from R", "decimal commas"],
)
def test_producers_give_the_same_segments(read_texts, text):
    assert rows(read_texts({"x.hg19.seg": text})) == EXPECTED


def test_the_build_comes_from_content_metadata_option_or_name(read_texts):
    def build(files, **options):
        (assay,) = read_texts(files, **options).assays
        return assay.build

    meta = "cancer_study_identifier: s\ndatatype: SEG\nreference_genome_id:hg38\ndata_filename: x.seg"
    assert build({"x.seg": seg(*ROWS).replace("Sample", "GDC_Aliquot")}) == "hg38"
    assert build({"x.seg": seg(*ROWS), "meta_seg.txt": meta}) == "hg38"
    assert build({"x.seg": seg(*ROWS)}, build="hg38") == "hg38"
    assert build({"x_GRCh37.seg": seg(*ROWS)}) == "hg19"
    assert "Pass --build hg19 or --build hg38" in read_texts({"x.seg": seg(*ROWS)}).problem
    assert "Lift it over" in read_texts({"x.hg18.seg": seg(*ROWS)}).problem


def test_the_wrong_build_is_noticed(read_texts):
    problem = read_texts({"t.hg19.seg": seg("A 17 1 83100000 9 0.1")}).problem
    assert problem.endswith(
        "line 2: chr17 ends at 83,100,000, past its length in hg19. If the file is hg38, pass --build hg38."
    )


def test_copy_numbers_are_not_taken_for_log_ratios(read_texts):
    copies = seg(*(f"A {chrom} 1 1000 5 {2 + chrom % 2}" for chrom in range(1, 23)))
    assert "copy numbers or plain ratios" in read_texts({"x.hg19.seg": copies}).problem


def test_what_is_skipped_is_reported(read_texts):
    found = read_texts(
        {"x.hg19.seg": seg(*ROWS, "A 2 1 9 1 NA", "A chrUn_gl000220 1 9 1 0.2", "B 2 1 9 1 NA")}
    )
    assert rows(found) == EXPECTED
    assert len(found.assays) == 1
    assert "without a value: 2." in found.notes
    assert "alternative contigs: 1." in found.notes


@pytest.mark.parametrize("value", ["high", "inf", "1e40"])
def test_a_bad_value_is_refused(read_texts, value):
    assert f"line 2: Segment_Mean '{value}'" in read_texts({"x.hg19.seg": seg(f"A 1 1 9 1 {value}")}).problem


def test_files_may_split_a_profile_but_not_repeat_it(read_texts):
    assert rows(read_texts({"a.hg19.seg": seg(ROWS[0]), "b.hg19.seg": seg(ROWS[1])})) == EXPECTED
    twice = read_texts({"a.hg19.seg": seg(*ROWS), "b.hg19.seg": seg("A 1 1 400 3 0.2")})
    assert "different segments of the same region" in twice.problem


def test_cnvkit_counts_from_zero_and_is_named_by_its_file(read_texts):
    cns = tsv("chromosome start end gene log2 depth probes", "chr1 99 500 A,B 0.3 50 3")
    found = read_texts({"T7.cns": cns, "T7.call.cns": cns.replace("0.3", "0.4"), "T7.cnr": cns}, build="hg19")
    assert rows(found) == [["T7", 100, 500, 0.3, "1"]]
    assert set(found.not_read) == {"T7.call.cns", "T7.cnr"}


def ids(found):
    return sorted({assay.sample_id for assay in found.assays})


def test_one_tumour_under_two_ids_draws_a_warning(read_texts):
    files = {"t.maf": maf(f"T1_dna {IDH1}"), "t.hg19.seg": seg(*ROWS)}
    assert "--sample" in read_texts(files).warnings
    assert ids(read_texts(files, sample="P9")) == ["P9"]
    assert ids(read_texts(files | {"s.csv": 'sample_id,file\nP9,t.maf\nP9,"t.hg19.seg"\n'})) == ["P9"]


def test_generic_ids_never_join_on_their_own(read_texts):
    found = read_texts({"t.maf": maf(f"TUMOR {IDH1}"), "t.hg19.seg": seg("TUMOR 1 1 9 1 0.2")})
    assert len(ids(found)) == 2
    assert "--sample" in found.warnings


def test_sample_cannot_name_a_file_of_several(read_texts):
    found = read_texts({"t.hg19.seg": seg(*ROWS, "B 1 1 9 1 0.2")}, sample="P9")
    assert "holds several samples (A, B)" in found.problem


def test_overlaps_within_a_file_are_reported(read_texts):
    assert "overlap" in read_texts({"a.hg19.seg": seg("A 1 1 500 3 0.3", "A 1 2 500 3 0.2")}).notes

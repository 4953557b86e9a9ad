import bz2
import gzip
import io
import lzma
import random

import pandas as pd
import pytest

from primarysite.formats import delimited, spool
from support import IDH1, KRAS, MAF_HEADER, TP53, maf, read, tsv

CLEAN = maf(f"007 {IDH1}", f"007 {TP53}", f"B {KRAS}")


def test_calls_are_read_as_written(read_texts):
    first = read_texts({"a.maf": CLEAN})["mutations"].iloc[0].dropna().to_dict()
    assert first == {
        "sample_id": "007",
        "chrom": "2",
        "start_pos": 209113112,
        "end_pos": 209113112,
        "ref": "C",
        "alt": "T",
        "variant_type": "SNP",
        "variant_class": "Missense_Mutation",
        "gene": "IDH1",
        "protein_change": "p.R132H",
    }


SPELLINGS = {
    "commas": lambda text: text.replace("\t", ","),
    "semicolons": lambda text: text.replace("\t", ";"),
    "spaces": lambda text: text.replace("\t", "   "),
    "padded": lambda text: text.replace("\t", " \t "),
    "quoted": lambda text: "".join('"' + line.replace("\t", '","') + '"\n' for line in text.splitlines()),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last newline": lambda text: text.rstrip(),
    "title": lambda text: "Calls, March\n\n#version 2.4\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n" + "\t" * 9 + "\n  \n"),
    "trailing separator": lambda text: text.replace("\n", "\t\n"),
    "upper case header": lambda text: text.replace(tsv(MAF_HEADER), tsv(MAF_HEADER).upper()),
    "lower case values": lambda text: text.replace("\tC\tT\tMissense", "\tc\tt\tmissense").replace(
        "KRAS", "kras"
    ),
    "chr": lambda text: text.replace("GRCh37\t", "37\tchr"),
    "grouped digits": lambda text: text.replace("7578406", "7,578,406"),
    "floats": lambda text: text.replace("7578406", "7578406.0"),
    "T as TRUE": lambda text: text.replace("\tT\t", "\tTRUE\t"),
    "joined end to end": lambda text: maf(f"007 {IDH1}") + "#version 2.4\n" + maf(f"B {KRAS}", f"007 {TP53}"),
    "row names": lambda text: text.replace("\n007", "\n1\t007").replace("\nB", "\n2\tB"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_way_of_saving_gives_the_same_calls(read_texts, spelling):
    saved = read_texts({"calls.txt": SPELLINGS[spelling](CLEAN)})
    assert saved["mutations"].equals(read_texts({"a.maf": CLEAN})["mutations"])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (
            f"B {KRAS}".replace("25398284 25398284", "12x 25398284"),
            "Start_Position '12x' is not a whole number",
        ),
        (f"B {KRAS}".replace("25398284", "2.54E+07"), "'2.54E+07' is not a whole number"),
        (f"B {KRAS}".replace("25398284 25398284", "0 1"), "before the chromosome's first base"),
        (f"B {KRAS}".replace("25398284 25398284", "9 5"), "ends at 5, before its start at 9"),
        (f"B {KRAS}".replace("25398284", "253982840"), "chr12 ends at 253,982,840, past its length in hg19"),
        (f"B {KRAS}".replace(" 12 ", " 99 "), "Chromosome '99' is not a human chromosome"),
        (f"B {KRAS}".replace("C T", "C ?!"), "is not a run of bases"),
        (f"B {KRAS}".replace("GRCh37", "36"), "NCBI_Build '36' is not hg19 or hg38"),
        (f"_ {KRAS}", "Tumor_Sample_Barcode is empty"),
        ("B GRCh37 12 2539", "has 4 fields, but the header has 10. The file may be truncated"),
        (f"B {KRAS} more", "has 11 fields"),
        (f"B {KRAS}".replace("p.G", '"p.G'), "opens a quote"),
    ],
)
def test_a_bad_row_is_named_by_its_line(read_texts, row, cause):
    problem = read_texts({"a.maf": "#comment\n" + maf(f"A {IDH1}", "", row, f"A {TP53}")}).problem
    assert "a.maf, line 5: " in problem
    assert cause in problem


def test_lines_are_counted_across_blocks(read_texts, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 300)
    rows = [f"S{n} {IDH1}" if n % 7 else "" for n in range(200)]
    rows[150] = f"S {IDH1}".replace(" 2 ", " Z ")
    assert "line 152:" in read_texts({"a.maf": maf(*rows)}).problem


def test_a_sample_scattered_over_blocks_and_files_is_one_assay(read_texts, monkeypatch):
    rows = [f"S{n % 9} GRCh37 1 {n} {n} C T Silent _ _" for n in range(1, 400)]
    whole = read_texts({"a.maf": maf(*rows)})
    random.Random(0).shuffle(rows)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 500)
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 5000)
    scattered = read_texts({"a.maf": maf(*rows[:200]), "b.maf": maf(*rows[200:])})
    assert len(scattered.assays) == 9
    assert scattered["mutations"].equals(whole["mutations"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "line 1: is empty"),
        (gzip.compress(b""), "is empty"),
        (
            gzip.compress(maf(*(f"S{n} {IDH1}" for n in range(9000))).encode())[:-3000],
            "the file is truncated",
        ),
        (maf(), "line 1: has a header but no calls"),
        (CLEAN.encode("utf-16"), "is not UTF-8"),
        (CLEAN.replace("Start_Position", "Where"), "line 1: the header has no column Start_Position"),
        (CLEAN.replace("NCBI_Build", "Centre"), "Pass --build"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("<html>Not found</html>", "none of the formats"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_bad_file_is_refused_with_its_cause(read_texts, content, cause):
    assert cause in read_texts({"a.maf": content}).problem


def test_all_problems_are_listed_at_once(read_texts):
    bad = maf(f"A {IDH1}".replace(" 2 ", " Z "), f"_ {KRAS}")
    assert len(read_texts({"a.maf": bad, "b.maf": b""}).problems) == 3


def test_the_option_cannot_contradict_the_file(read_texts):
    assert "says that it is hg19, but --build says hg38" in read_texts({"a.maf": CLEAN}, build="hg38").problem


def sizes(found):
    assert not found.problems
    return {assay.sample_id: assay.size for assay in found.assays}


def test_sequenced_without_a_mutation_in_cbioportal(read_texts):
    assert sizes(read_texts({"a.maf": "#sequenced_samples: A B\n" + maf(f"A {IDH1}")})) == {"A": 1, "B": 0}


def test_sequenced_without_a_mutation_in_the_gdc(read_texts):
    files = {
        "id1/x.maf": "#tumor.aliquot 8746c10e\n" + maf(),
        "gdc_sample_sheet.tsv": tsv(
            "File~ID File~Name Project~ID Case~ID Sample~ID Tissue~Type",
            "id1 x.maf.gz TCGA-READ TCGA-AA-0001,~TCGA-AA-0001 TCGA-AA-0001-10A,~TCGA-AA-0001-01A Normal,~Tumor",
            "id2 absent.maf.gz TCGA-READ TCGA-AA-0002 TCGA-AA-0002-01A Tumor",
        ),
    }
    found = read_texts(files)
    assert sizes(found) == {"TCGA-AA-0001-01": 0}
    assert [facts["cancer_type"] for facts in found.samples.values()] == ["COADREAD"]


def test_sequenced_without_a_mutation_by_sheet_or_option(read_texts):
    sheet = tsv("sample_id file", "A a.maf", "B a.maf", "C _")
    assert sizes(read_texts({"a.maf": maf(f"A {IDH1}"), "s.tsv": sheet})) == {"A": 1, "B": 0}
    assert sizes(read_texts({"a.maf": maf()}, sample="Z")) == {"Z": 0}


def test_xena_tables_with_their_metadata(read_texts):
    table = tsv(
        "sample gene chrom start end ref alt Amino_Acid_Change effect dna_vaf Tumor_Sample_Barcode",
        "A TP53 chr17 7675088 7675089 CG - p.R175fs frameshift_variant;splice_region_variant 0.25 A",
        "B _ _ -1 -1 _ _ _ _ _ _",
    )
    found = read_texts({"m.tsv": table, "m.tsv.json": '{"type": "mutationVector", "assembly": "hg38"}'})
    assert sizes(found) == {"A": 1, "B": 0}
    call = found["mutations"].iloc[0]
    assert (call.variant_type, call.variant_class, call.vaf) == ("DEL", "Frame_Shift_Del", 0.25)


def test_mc3_filters_are_applied_and_reported(read_texts):
    text = tsv(
        f"{MAF_HEADER} t_depth t_alt_count FILTER Mutation_Status",
        f"A {IDH1} 40 10 PASS .",
        f"A {KRAS} . . wga .",
        f"A {TP53} 40 10 oxog,wga .",
        f"B {TP53} 40 20 PASS Germline",
    )
    found = read_texts({"mc3.maf": text})
    assert found["mutations"][["gene", "vaf"]].values.tolist() == [["IDH1", 0.25], ["KRAS", None]]
    assert sizes(found) == {"A": 2, "B": 0}
    assert "failed their caller's filters: 1." in found.notes
    assert "germline, LOH or wild type: 1." in found.notes


def test_the_variant_may_be_the_first_allele(read_texts):
    text = tsv(f"{MAF_HEADER} Tumor_Seq_Allele1", f"A {IDH1} G".replace("C T", "C C"))
    assert read_texts({"a.maf": text})["mutations"].alt.tolist() == ["G"]


def test_old_symbols_are_renamed_and_reported(read_texts):
    found = read_texts(
        {"a.maf": maf(f"A {KRAS}".replace("KRAS", "MLL2"), f"A {TP53}".replace("TP53", "XYZ9"))}
    )
    assert found["mutations"].gene.tolist() == ["KMT2D", "XYZ9"]
    assert "MLL2 to KMT2D" in found.notes
    assert "no one gene fits: XYZ9" in found.notes


def test_a_repeated_call_counts_once_with_its_worst_class(read_texts):
    found = read_texts({"a.maf": maf(f"A {IDH1}".replace("Missense_Mutation", "Intron"), f"A {IDH1}")})
    assert found["mutations"].variant_class.tolist() == ["Missense_Mutation"]
    assert "Merged 1 row" in found.warnings


def test_other_files_of_a_folder_are_listed_but_a_named_one_is_a_fault(folder_of):
    folder = folder_of({"a.maf": CLEAN, "notes.md": "Read me.", "x.png": b"\x89PNG\0", ".DS_Store": b"\0"})
    assert set(read(folder).not_read) == {"notes.md", "x.png"}
    assert "cannot be read" in read(folder / "notes.md").problem


def test_calls_as_parquet(read_texts):
    text = maf(*(f"S{n % 9} GRCh37 1 {n} {n} C T Silent _ _" for n in range(1, 100)))
    pd.read_csv(io.StringIO(text), sep="\t").to_parquet(buffer := io.BytesIO(), row_group_size=30)
    assert read_texts({"a.parquet": buffer.getvalue()})["mutations"].equals(
        read_texts({"a.maf": text})["mutations"]
    )

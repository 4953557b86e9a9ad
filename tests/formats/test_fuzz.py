"""However a file is damaged, it is read or refused with a message: it never crashes a reader."""

import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import IDH1, KRAS, maf, read, seg, tsv, write


def parquet():
    pd.DataFrame({"A": [0.5, 0.25]}, ["cg01", "cg02"]).to_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


SEEDS = {
    "a.maf": "#sequenced_samples: A C\n" + maf(f"A {IDH1}", f"B {KRAS}"),
    "a.hg19.seg": seg("A 1 1 500 3 0.3", "A X 600 900 3 -1"),
    "sheet.csv": 'sample_id,sex,age,os_months,file,note\nA,F,50,3.5,a.maf,"x, y"\nB,M,>89,,,\n',
    "a.vcf": "##fileformat=VCFv4.2\n##contig=<ID=1,length=249250621>\n"
    '##INFO=<ID=CSQ,Description="Format: Allele|Consequence|SYMBOL|HGVSp">\n'
    + tsv(
        "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT NORMAL TUMOR",
        "1 100 . CA C,CAA . PASS CSQ=-|frameshift_variant|NRAS|p.Gly12fs GT:AD:DP 0/0:9,0,0:9 0/1/2:5,3,2:10",
    ),
    "a.counts.tsv": tsv(
        "Hugo_Symbol Entrez_Gene_Id A B", "TP53 7157 100 NA", "MALAT1 _ 5 60", "KRAS|3845 _ 1 2"
    ),
    "wide.csv": "sample,cg01,cg02,cg03\nA,0.5,0.25,NA\nB,1,0,0.5\n",
    "signals.txt": tsv("ID_REF S.Signal_A S.Signal_B S.Detection~Pval", "cg01 100 200 0", "cg02 1 2 0.2"),
    "star.tsv": tsv("gene_id gene_name unstranded", "N_unmapped _ 9", "ENSG00000141510.1 TP53 700"),
    "series.txt": tsv(
        '!Series_title "T"',
        '!Sample_geo_accession "GSM1" "GSM2"',
        '!Sample_characteristics_ch1 "sex:~M" "age:~5"',
        "!series_matrix_table_begin",
        '"ID_REF" "GSM1" "GSM2"',
        '"cg01" 0.5 0.1',
        "!series_matrix_table_end",
    ),
    "gdc.tsv": tsv("File~ID File~Name Case~ID Sample~ID Tissue~Type", "u gdc.tsv C,~C N,~T Normal,~Tumor"),
    "meta.txt": "cancer_study_identifier: s\ngenetic_alteration_type: MRNA_EXPRESSION\ndata_filename: meta.txt\n",
    "a.parquet": parquet(),
}
PIECES = [bytes([byte]) for byte in b'\t\n\r ,;"#!|.-=:/09Ae\0\xff'] + [
    b"",
    b"NA",
    b"1e999",
    b"9" * 30,
    "²é".encode(),
]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12) | st.just(10**6), st.sampled_from(PIECES)), max_size=4
)


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=150)
@given(edits=edits)
def test_damage_never_crashes_a_reader(tmp_path_factory, name, edits):
    data = SEEDS[name] if isinstance(SEEDS[name], bytes) else SEEDS[name].encode()
    for where, length, piece in edits:
        start = int(where * len(data))
        data = data[:start] + piece + data[start + length :]
    found = read(write(tmp_path_factory.mktemp("fuzz"), {name: data}) / name)
    assert all(name in problem for problem in found.problems)
    assert edits or not found.problems

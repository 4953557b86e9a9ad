import pysam
import pytest

from support import DATA, needs_data, read, tsv

CONTIG = "##fileformat=VCFv4.2\n##contig=<ID=chr17,length=83257441>\n"
TITLES = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT"


def vcf(*rows, samples="N1 T1", meta="##tumor_sample=T1\n"):
    return CONTIG + meta + tsv(f"{TITLES} {samples}", *rows)


def record(ref="C", alt="T", filters="PASS", info=".", tumour="0/1:30,10:40", position=100):
    return f"chr17 {position} . {ref} {alt} . {filters} {info} GT:AD:DP 0/0:50,0:50 {tumour}"


def test_the_tumours_passing_calls_are_read(read_texts):
    found = read_texts(
        {"a.vcf": vcf(record(), record(filters="germline", position=200), record(alt="<DEL>"))}
    )
    assert found["mutations"][["sample_id", "start_pos", "vaf", "depth"]].values.tolist() == [
        ["T1", 100, 0.25, 40]
    ]
    assert found.assays[0].build == "hg38"
    assert "filters: 1." in found.notes
    assert "structural variants and reference blocks: 1." in found.notes
    assert "VEP or SnpEff" in found.notes


@pytest.mark.parametrize(
    ("ref", "alt", "expected"),
    [
        ("CAG", "C", [101, 102, "AG", "-", "DEL"]),
        ("C", "CAG", [100, 101, "-", "AG", "INS"]),
        ("CA", "TG", [100, 101, "CA", "TG", "DNP"]),
        ("CAA", "TAA", [100, 100, "C", "T", "SNP"]),
        ("CAAA", "CAA", [101, 101, "A", "-", "DEL"]),
    ],
)
def test_alleles_follow_the_maf_convention(read_texts, ref, alt, expected):
    calls = read_texts({"a.vcf": vcf(record(ref, alt))})["mutations"]
    assert calls[["start_pos", "end_pos", "ref", "alt", "variant_type"]].values.tolist() == [expected]


def test_only_the_alleles_that_the_tumour_has(read_texts):
    calls = read_texts({"a.vcf": vcf(record(alt="G,T", tumour="0/2:30,0,10:40"))})["mutations"]
    assert calls[["alt", "vaf"]].values.tolist() == [["T", 0.25]]


@pytest.mark.parametrize(
    ("meta", "info"),
    [
        (
            '##INFO=<ID=CSQ,Description="VEP. Format: Allele|Consequence|SYMBOL|HGVSp|CANONICAL">\n',
            "CSQ=T|stop_gained|TP53|E2:p.Arg43Ter|,T|missense_variant|TP53|E1:p.Arg175His|YES,T|intron_variant|X||YES",
        ),
        (
            "##INFO=<ID=ANN,Description=\"Functional annotations: 'Allele | Annotation | Gene_Name | HGVS.p'\">\n",
            "DP=9;ANN=T|upstream_gene_variant|WRAP53|,T|missense_variant&splice_region_variant|TP53|p.Arg175His",
        ),
    ],
    ids=["vep", "snpeff"],
)
def test_annotation(read_texts, meta, info):
    calls = read_texts({"a.vcf": vcf(record(info=info), meta=meta + "##normal_sample=N1\n")})["mutations"]
    assert calls[["gene", "variant_class", "protein_change"]].values.tolist() == [
        ["TP53", "Missense_Mutation", "p.R175H"]
    ]


def test_an_unclear_tumour_column_is_asked_for(read_texts):
    files = {"a.vcf": vcf(record(), samples="ab cd", meta="")}
    assert "Name it with --sample" in read_texts(files).problem
    assert read_texts(files, sample="cd")["mutations"].vaf.tolist() == [0.25]


def test_snv_and_indel_files_make_one_assay(read_texts):
    found = read_texts({"snvs.vcf": vcf(record()), "indels.vcf": vcf(record("CA", "C", position=300))})
    assert [(assay.sample_id, assay.size) for assay in found.assays] == [("T1", 2)]


def test_no_call_is_still_an_assay(read_texts):
    assert [assay.size for assay in read_texts({"a.vcf": vcf()}).assays] == [0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (vcf(record())[:-25], "line 5: has 9 fields"),
        (CONTIG, "ends without the line #CHROM"),
        (vcf(record(position="x")), "line 5: POS 'x' is not a whole number"),
        (vcf().replace("83257441", "78774742"), "neither hg19 nor hg38"),
    ],
    ids=["cut row", "cut header", "position", "hg18"],
)
def test_bad_files(read_texts, text, cause):
    assert cause in read_texts({"a.vcf": text}).problem


@needs_data
@pytest.mark.parametrize(
    ("name", "tumour"),
    [
        ("Mutect.GRCh37.s1", "MCF10A_Carb_Low_cl2"),
        ("Strelka.SBS.GRCh38", "TUMOR"),
        ("Strelka.ID.GRCh38", "TUMOR"),
    ],
)
def test_real_files_agree_with_htslib(name, tumour):
    path = DATA / f"formats/dna/vcf/{name}.vcf"
    expected = []
    with pysam.VariantFile(path) as records:
        for own in records:
            sample = own.samples[tumour]
            for number, alt in enumerate(own.alts):
                if "AF" in sample:
                    vaf = sample["AF"][number]
                else:
                    fields = ("TAR", "TIR") if "TIR" in sample else (f"{own.ref}U", f"{alt}U")
                    reference, variant = (int(sample[field][0]) for field in fields)
                    vaf = variant / (reference + variant) if reference + variant else -1
                expected.append(
                    (own.chrom.removeprefix("chr"), len(alt) - len(own.ref), round(vaf, 5), sample["DP"])
                )
    found = [
        (call.chrom, len(call.alt.strip("-")) - len(call.ref.strip("-")), round(vaf, 5), call.depth)
        for call in read(path)["mutations"].itertuples()
        for vaf in [-1 if call.vaf is None else call.vaf]
    ]
    assert sorted(found) == sorted(expected)


def test_mutect2s_unfiltered_file_does_not_bring_filtered_calls_back(read_texts):
    raw = vcf(
        record(filters="."),
        meta="##tumor_sample=T1\n##filtering_status=Warning: unfiltered Mutect 2 calls.\n",
    )
    found = read_texts({"raw.vcf": raw, "filtered.vcf": vcf(record(filters="germline"))})
    assert found["mutations"].empty
    assert "FilterMutectCalls" in found.not_read["raw.vcf"]


def test_a_fraction_is_of_all_alleles(read_texts):
    calls = read_texts({"a.vcf": vcf(record(alt="G,T", tumour="0/1/2:20,10,10:40"))})["mutations"]
    assert calls.vaf.tolist() == [0.25, 0.25]


def without_samples(position):
    return CONTIG + tsv(TITLES.removesuffix(" FORMAT"), f"chr17 {position} . C T . PASS .")


def test_a_file_without_sample_columns_is_named_by_its_name(read_texts):
    files = {"T7.snvs.vcf": without_samples(100), "T7.indels.vcf": without_samples(200)}
    assert read_texts(files)["mutations"].sample_id.tolist() == ["T7", "T7"]


def test_namesakes_without_ids_are_not_taken_for_one_tumour(read_texts):
    files = {"a/final.vcf": without_samples(100), "b/final.vcf": without_samples(200)}
    assert "has the same name as" in read_texts(files).problem
    assert read_texts(files, sample="T")["mutations"].sample_id.tolist() == ["T", "T"]
    sheet = {"s.tsv": tsv("sample_id file", "A a/final.vcf", "B b/final.vcf")}
    assert read_texts(files | sheet)["mutations"].sample_id.tolist() == ["A", "B"]


@pytest.mark.parametrize(
    "cells",
    ["GT:AD 0/1:5,5 .", "GT:AD 0/1:5,5 ./.:.", "DP:CU:TU 10:5,5:5,5 .:.:.", "AD 5,5 9,0"],
)
def test_tumours_of_a_merged_file_do_not_get_each_others_calls(read_texts, cells):
    found = read_texts({"a.vcf": vcf(f"chr17 100 . C T . PASS . {cells}", samples="A_T B_T", meta="")})
    assert {assay.sample_id: assay.size for assay in found.assays} == {"A_T": 1, "B_T": 0}

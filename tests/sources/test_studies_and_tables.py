from operator import itemgetter

import pytest

from primarysite.sources.presets import PRESETS
from support import DATA, IDH1, KRAS, maf, needs_data, refusal, run, seg, sql, tsv
from upstream import gz, tar


def meta(**fields):
    return "".join(f"{name}: {value}\n" for name, value in {"cancer_study_identifier": "s", **fields}.items())


STUDY = {
    "meta_study.txt": meta(type_of_cancer="brca", reference_genome="hg19"),
    "meta_mutations.txt": meta(genetic_alteration_type="MUTATION_EXTENDED", stable_id="mutations", profile_description="MuTect", data_filename="data_mutations.txt"),
    "data_mutations.txt": maf(f"A {IDH1}", f"B {KRAS}"),
    "meta_seg.txt": meta(datatype="SEG", data_filename="data_cna.seg"),
    "data_cna.seg": seg("A 1 100 200 5 0.5", "B 1 100 200 5 0.1"),
    "data_clinical_sample.txt": tsv("SAMPLE_ID PATIENT_ID ONCOTREE_CODE", "A P1 IDC", "B P2 LUAD", "C P3 LUAD"),
}  # fmt: skip
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:9cb0\nsize 136503542\n"


def test_of_a_rebuilt_study_only_the_members_that_it_affects_are_read(server, source, name):
    server.put_study("s", STUDY)
    sync = source("--type", "cbioportal", "--study", "s")
    assert run("source", "check", name)["is_as_expected"]
    server.downloads()
    assert (sync()["assays_read"], len(server.downloads())) == (4, 1)
    assert (sync()["outcome"], server.downloads()) == ("unchanged", [])
    server.put_study("s", STUDY, when=7)
    assert itemgetter("outcome", "files_read")(sync()) == ("unchanged", 0)

    relabelled = STUDY | {"data_clinical_sample.txt": STUDY["data_clinical_sample.txt"].replace("IDC", "AML")}
    server.put_study("s", relabelled)
    assert itemgetter("difference", "assays_read")(sync()) == ({"relabelled": 1, "updated": 1}, 0)

    # Both change what an unchanged file means.
    cases = {"case_lists/cases_sequenced.txt": meta(stable_id="s_sequenced", case_list_ids="A\tB\tC")}
    server.put_study(
        "s", relabelled | cases | {"meta_seg.txt": STUDY["meta_seg.txt"] + "reference_genome_id: hg38"}
    )
    assert sync()["difference"] == {"assay_added": 1, "build": 2, "remeasured": 2}
    assert run("release", "diff", name)["methods"] == [
        {"change": "build", "kind": "segments", "before": "hg19", "after": "hg38", "samples": 2}
    ]


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (gz(tar(STUDY))[:-200], "truncated"),
        (gz(tar(STUDY)[:3072]), "truncated"),
        (gz(tar(STUDY | {"data_mutations.txt": LFS})), "Git LFS pointer"),
        (
            gz(tar({own: text for own, text in STUDY.items() if "data_cna" not in own})),
            "data_cna.seg, which is not in",
        ),
        (gz(tar({"README": "moved"})), "layout has changed"),
        (b"", "is empty"),
    ],
    ids=["cut gzip", "cut tar", "lfs", "missing member", "layout", "empty"],
)
def test_a_bad_archive_fails_with_its_cause_and_loses_nothing(server, source, name, archive, cause):
    server.put_study("s", STUDY)
    sync = source("--type", "cbioportal", "--study", "s")
    sync()
    server.files["/s.tar.gz"] = archive
    assert cause in refusal("source", "sync", name)
    server.put_study("s", STUDY)
    assert itemgetter("outcome", "release")(sync()) == ("unchanged", 1)


def test_without_any_version_one_download_is_hashed_and_nothing_is_read(server, source, name):
    server.has_etags = server.has_head = False
    server.put_study("s", STUDY)
    sync = source("--type", "cbioportal", "--study", "s")
    sync()
    server.downloads()
    assert (sync()["files_read"], len(server.downloads())) == (0, 1)
    assert "every sync will download it" in refusal("source", "check", name)


def test_xena_tables_take_their_unit_and_study_and_are_known_by_version(server, source, name):
    table, clinical = "TCGA.KIRC.sampleMap/miRNA_HiSeq_gene", "EB++clinical"
    values = tsv("sample TCGA-AA-0001-01 TCGA-AA-0002-11", "MIMAT0000062 1 2", "MIMAT0000063 3 NA")
    server.put_table(table, values, unit="log2(RPM+1)")
    server.put_table(clinical, tsv("sampleID gender", "TCGA-AA-0001-01 MALE"), False, type="clinicalMatrix")
    server.has_etags = False
    sync = source("--type", "xena", "--dataset", f"{table},{clinical}")
    sync()
    assert sql(
        f"SELECT cancer_type, is_tumour, sex FROM sample WHERE dataset = '{name}' ORDER BY sample_id"
    ) == [
        ("KIRC", True, "male"),
        ("KIRC", False, None),
    ]
    assert sql(f"SELECT max(value), min(unit) FROM expression WHERE dataset = '{name}'") == [(7, "cpm")]
    server.downloads()
    assert (sync()["outcome"], server.downloads()) == ("unchanged", [])
    server.put_table(table, values, unit="log2(count+1)", version="05-20-2024")
    assert sync()["difference"] == {"pipeline": 1, "remeasured": 2, "unit": 2}
    assert len(server.downloads()) == 1
    del server.files[f"/download/{table}.gz"]
    assert "is not there, with or without .gz" in refusal("source", "sync", name)


@needs_data
def test_real_studies_give_what_ingest_gives(server, source, name):
    studies = ["acbc_mskcc_2015", "odg_msk_2017"]
    folders = [DATA / "formats/dna/cbioportal" / study for study in studies]
    for folder in folders:
        server.put_study(
            folder.name, {str(own.relative_to(folder)): own.read_bytes() for own in folder.rglob("*.*")}
        )
    source("--type", "cbioportal", "--studies", ",".join(studies))()
    run("ingest", *folders, "--dataset", f"{name}-twin")
    query = "SELECT sample_id, cancer_type, sex, age, attributes, kind, size, panel FROM sample LEFT JOIN assay USING (dataset, sample_id) WHERE dataset = '{}' ORDER BY sample_id, kind"
    assert len(synced := sql(query.format(name))) > 60
    assert synced == sql(query.format(f"{name}-twin"))


def test_presets_name_what_they_promise():
    assert len(PRESETS["tcga"][1]["project"]) == 33
    assert len(studies := PRESETS["pancan-atlas"][1]["study"]) == 32
    assert "coadread_tcga_pan_can_atlas_2018" in studies


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--type ftp", "no type of source"),
        ("--type geo", "needs --series or --search"),
        ("--type geo --series 41169", "does not look like GSE41169"),
        ("--type geo --series GSE1 --study s", "takes no --study"),
        ("--type cbioportal --study ../s", "does not look like"),
        ("--type gdc", "needs --project"),
        ("--type gdc --project TCGA-OV --kind sbs96", "--kind"),
        ("--type geo --preset tcga", "of the type gdc"),
        ("--preset tcga --schedule 61", "no schedule"),
        ("--preset tcga --timezone Mars", "no time zone"),
        ("--preset tcga --base-url http://me:secret@127.0.0.1", "no password"),
    ],
)
def test_a_bad_source_is_refused_and_leaves_nothing(platform, server, name, options, cause):
    said = refusal("source", "add", name, "--base-url", server.url, *options.split())
    assert cause in said
    assert "secret" not in said
    assert name not in [own["name"] for own in run("source", "list")]

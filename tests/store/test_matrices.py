import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sqlalchemy import text

import primarysite
from primarysite.errors import PrimarysiteError
from primarysite.features import statistics
from primarysite.store.database import engine_for
from primarysite.store.tables.values import TILE
from support import refusal, run, seg, sql, tsv


def betas(probes, samples, seed=0, first=0):
    values = np.random.default_rng(seed).random((probes, len(samples)), np.float32)
    values[values < 0.05] = np.nan
    values[0] = 0.5
    return pd.DataFrame(values, [f"cg{first + n:08}" for n in range(probes)], list(samples))


def stored(name):
    rows = pd.DataFrame(sql(f"SELECT probe_id, sample_id, beta FROM beta WHERE dataset = '{name}'"))
    return rows.pivot(index=0, columns=1, values=2).astype("float32").rename_axis(index=None, columns=None)


def layouts(engine, name):
    query = "SELECT count(DISTINCT layout_id) FROM store.assay a JOIN store.dataset d ON d.id = dataset_id WHERE name = :n"
    with engine.connect() as connection:
        return connection.scalar(text(query), {"n": name})


@pytest.mark.parametrize("probes", [1, TILE - 1, TILE, 2 * TILE + 1])
def test_sql_gives_the_files_values_exactly(ingest, name, probes):
    frame = betas(probes, "ABC", first=probes * 10_000)
    ingest({"b.csv": frame.sample(frac=1, random_state=0).to_csv()})
    pd.testing.assert_frame_equal(stored(name), frame, check_exact=True)


def test_another_order_or_orientation_makes_no_release(ingest):
    frame = betas(50, "AB")
    ingest({"b.csv": frame.to_csv()})
    assert not ingest({"c.tsv": frame[::-1].T.to_csv(sep="\t")})["is_new_release"]


def test_nearly_complete_files_share_a_layout(ingest, engine, name):
    frame = betas(3000, "ABCD", first=90_000_000)
    ingest({f"{sample}.csv": frame[[sample]].dropna().to_csv() for sample in "ABC"})
    shared = frame.dropna(subset=list("ABC"), how="all")
    ingest({"D.csv": shared[["D"]].dropna().to_csv()})
    assert layouts(engine, name) == 1
    pd.testing.assert_frame_equal(stored(name), shared, check_exact=True)


def test_a_cohorts_matrix_and_statistics_across_layouts(ingest, name, monkeypatch):
    wide, narrow = betas(2 * TILE + 7, "ABCDE"), betas(40, "FG", seed=1, first=2 * TILE - 10)
    ingest(
        {
            "a.csv": wide.to_csv(),
            "b.csv": narrow.to_csv(),
            "s.tsv": tsv("sample_id cancer_type", *(f"{s} X" for s in "ABCDEFG")),
        }
    )
    run("cohort", "create", name, "--dataset", name)
    expected = pd.concat([wide, narrow], axis=1).T.rename_axis("sample_id")
    connection = primarysite.connect()
    pd.testing.assert_frame_equal(connection.matrix(name, "methylation"), expected, check_exact=True)
    some = [f"cg{2 * TILE + 3:08}", "absent", "cg00000001"]
    with pytest.warns(UserWarning, match="No sample has absent"):
        chosen = connection.matrix(name, "methylation", some)
    pd.testing.assert_frame_equal(chosen, expected.reindex(columns=some).astype("float32"))

    monkeypatch.setattr(statistics, "VALUES_PER_BATCH", 1500)
    found = connection.feature_statistics(name, "methylation")
    np.testing.assert_allclose(
        found, expected.astype(float).agg(["count", "mean", "std", "min", "max"]).T, atol=1e-9
    )


def test_units_do_not_mix_in_a_matrix(ingest, name):
    sheet = tsv("sample_id cancer_type", "A X", "B X")
    ingest(
        {
            "a.counts.tsv": tsv("gene A", "TP53 100"),
            "b.tpm.tsv": tsv("gene B", "TP53 50", "XIST 2"),
            "s.tsv": sheet,
        }
    )
    assert sql(
        f"SELECT sample_id, gene, value, kind, unit FROM expression WHERE dataset = '{name}' ORDER BY 1, 2"
    ) == [
        ("A", "TP53", 100, "mrna", "counts"),
        ("B", "TP53", 50, "mrna", "tpm"),
        ("B", "XIST", 2, "lncrna", "tpm"),
    ]
    run("cohort", "create", name, "--dataset", name)
    with pytest.raises(PrimarysiteError, match="several units"):
        primarysite.connect().matrix(name, "mrna")


def test_gene_copy_number_from_segments(ingest, name):
    ingest({"a.hg19.seg": seg("A 17 1 22000000 9 -0.5")}, "--derive-gene-copy-number")
    query = f"SELECT gene, value, unit FROM gene_copy_number WHERE dataset = '{name}' AND gene IN ('TP53', 'ERBB2') ORDER BY 1"
    assert sql(query) == [("ERBB2", None, "log2_ratio"), ("TP53", -0.5, "log2_ratio")]


def test_reference_add(platform, folder_of, name):
    illumina = (
        "Illumina, Inc.\n[Heading]\nLoci Count,2\n[Assay]\n"
        "IlmnID,Name,Genome_Build,CHR,MAPINFO,UCSC_RefGene_Name,UCSC_RefGene_Group,Relation_to_UCSC_CpG_Island\n"
        "cg77000001,cg77000001,37,12,49450000,MLL2;MLL2,TSS200;Body,Island\n[Controls]\n1,STAINING,Red\n"
    )
    files = {
        "manifest.csv": illumina,
        f"{name}.txt": "Gene\nTP53\nmll2\n",
        f"{name}b.hg19.bed": tsv("chr12 25398200 25398300"),
        f"{name}.gmt": tsv("repair about TP53 MLL2"),
    }
    run("reference", "add", folder_of(files))
    run("reference", "add", folder_of({"m.hg38.tsv": tsv("CpG_chrm CpG_beg probeID", "chr12 99 cg77000001")}))
    assert sql("SELECT * FROM probe WHERE probe_id = 'cg77000001'") == [
        ("cg77000001", "12", 49450000, 100, "KMT2D", "TSS200", "Island", ["KMT2D"])
    ]
    assert sql(f"SELECT gene FROM panel_gene WHERE panel ~* '^{name}b?$' ORDER BY panel, 1") == [
        ("KMT2D",),
        ("TP53",),
        ("KRAS",),
    ]
    assert sql(f"SELECT gene FROM gene_set WHERE collection = '{name}' ORDER BY 1") == [("KMT2D",), ("TP53",)]
    assert "--replace" in refusal("reference", "add", folder_of({f"{name}.txt": "TP53\nKRAS\n"}))


@given(st.lists(st.floats(width=32, allow_infinity=False), min_size=1))
@example([0.0, 1e-45, 1.1754942e-38, 1.1754944e-38, 2.4e-38, 3.4028235e38, -3.4028235e38, np.nan, -np.nan])
def test_the_server_unpacks_any_float_exactly(platform, values):
    values = np.array(values, "<f4")
    query = text(
        "SELECT view_parts.real_at(:cells, at)::float8 FROM generate_series(0, length(:cells) - 4, 4) at"
    )
    with engine_for(platform.database()).connect() as connection:
        found = connection.scalars(query, {"cells": values.tobytes()}).all()
    assert found == [None if np.isnan(value) else float(value) for value in values]

from sqlalchemy import text

from primarysite.jobs import sweep
from support import IDH1, KRAS, TP53, command, maf, refusal, run, sql, tsv


def state(engine, name, release):
    with engine.begin() as connection:
        connection.execute(text(f"SET LOCAL primarysite.release = '{name}@{release}'"))
        query = f"""SELECT sample_id, cancer_type, patient_key, gene FROM analytics.sample
                    LEFT JOIN analytics.mutation USING (dataset, sample_id) WHERE dataset = '{name}' ORDER BY 1, 4"""
        return connection.execute(text(query)).all()


def labels(*rows):
    return {"samples.tsv": tsv("sample_id cancer_type", *rows)}


def test_any_two_releases_are_compared_and_reverts_step_back(ingest, name, engine):
    ingest({"a.maf": maf(f"A {IDH1}", f"B {KRAS}")} | labels("A LGG"))
    assert "no earlier one" in refusal("release", "revert", name)
    ingest({"a.maf": maf(f"A {TP53}", f"C {KRAS}")} | labels("A GBM"))
    ingest({"a.maf": maf(f"C {KRAS}")}, "--replace", "--namespace", "wrong")
    assert sql(f"SELECT change, sample_id, before, after FROM release_diff WHERE dataset = '{name}' AND release = 2 AND kind IS NULL ORDER BY 1") == [
        ("added", "C", None, None),
        ("relabelled", "A", "LGG", "GBM"),
    ]  # fmt: skip
    assert run("release", "diff", name, 1, 3)["withdrawn"] == ["A", "B"]
    assert run("release", "diff", f"{name}@2") == run("release", "diff", "--dataset", name, 1, 2)
    assert run("release", "diff", name, 1)["added"] == ["A", "B"]
    assert "added 1, relabelled 1, remeasured 1" in command("release", "diff", name, 2).out
    assert "no release 9" in refusal("release", "diff", name, 9)

    assert [run("release", "revert", name)["reverted_to"] for _ in range(2)] == [2, 1]
    assert [state(engine, name, number) for number in (4, 5)] == [
        state(engine, name, number) for number in (2, 1)
    ]
    assert not run("release", "diff", name, 1, 5)["changes"]


def test_pruning_keeps_what_is_referred_to_exactly_and_frees_the_rest(platform, ingest, name, engine):
    ingest({"a.maf": maf(f"A {IDH1}", f"B {KRAS}")} | labels("A LGG"))
    ingest({"a.maf": maf(f"A {TP53}")})
    run("cohort", "create", name, "--dataset", name)
    ingest({"a.maf": maf(f"B {IDH1}", f"C {KRAS}")} | labels("A GBM"))
    ingest({"a.maf": maf(f"B {TP53}")} | labels("C OV"))
    ingest(labels("B OV"))
    before = [state(engine, name, number) for number in (2, 5)], run("release", "diff", name, 2, 5)

    assert run("release", "prune", name, "--keep", 1)["releases"] == [1, 3, 4]
    assert len(run("release", "list", "--dataset", name)) == 5
    run("release", "prune", name, "--keep", 1, "--yes")
    sweep.tidy(platform)
    assert [own["release"] for own in run("release", "list", "--dataset", name)] == [2, 5]
    assert ([state(engine, name, number) for number in (2, 5)], run("release", "diff", name)) == before
    with engine.connect() as connection:
        stored = f"SELECT count(*) FROM store.mutation JOIN store.dataset d ON d.id = dataset_id WHERE name = '{name}'"
        assert connection.scalar(text(stored)) == 4
    assert ingest({"a.maf": maf(f"A {IDH1}")})["release"] == 6

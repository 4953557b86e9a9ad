"""Stored counts and indexed pages give what the plain views give."""

import hypothesis
import pytest
from hypothesis import strategies as st
from sqlalchemy import text

from primarysite.store import erasure, listings
from primarysite.store.database import transaction
from support import IDH1, KRAS, TP53, eventually, maf, run, sql, tsv


def frequencies(name, setting=""):
    columns = "cancer_type, gene, mutated, profiled"
    return sql(f"{setting} SELECT {columns} FROM mutation_frequency WHERE dataset = '{name}' ORDER BY 1, 2")


def await_tally(engine, name, release):
    query = text("SELECT release FROM store.tally JOIN store.dataset ON id = dataset_id WHERE name = :name")
    with engine.connect() as connection:
        eventually(lambda: connection.scalar(query, {"name": name}) == release)


def test_frequencies_follow_releases_and_erasures(engine, ingest, name):
    sheet = tsv("sample_id cancer_type", f"{name}-A LGG", f"{name}-B LGG", f"{name}-C _")
    ingest({"s.tsv": sheet, "a.maf": maf(f"{name}-A {IDH1}", f"{name}-B {TP53}", f"{name}-C {TP53}")})
    run("cohort", "create", name, "--dataset", name)
    first = [("LGG", "IDH1", 1, 2), ("LGG", "TP53", 1, 2), (None, "IDH1", 0, 1), (None, "TP53", 1, 1)]
    await_tally(engine, name, 1)
    assert frequencies(name) == first
    assert sql(f"SELECT nonsynonymous FROM mutation_burden WHERE dataset = '{name}'") == [(1,)] * 3

    ingest(
        {
            "a.maf": maf(
                f"{name}-B {KRAS}",
                f"{name}-B {TP53}".replace("Missense_Mutation", "Silent"),
                f"{name}-B {IDH1}",
            )
        }
    )
    assert sql(f"SELECT nonsynonymous FROM mutation_burden WHERE sample_id = '{name}-B'") == [(2,)]
    assert ("LGG", "KRAS", 1, 2) in frequencies(name)
    assert frequencies(name, f"SET primarysite.release = '{name}@1';") == first
    await_tally(engine, name, 2)

    run("erase", f"{name}-A", "--yes")
    assert frequencies(name)[:3] == [("LGG", "IDH1", 1, 1), ("LGG", "KRAS", 1, 1), ("LGG", "TP53", 0, 1)]
    assert sql(f"SELECT samples FROM cohort WHERE cohort = '{name}'") == [(1,)]


def test_an_erasure_keeps_the_tally_of_another_dataset(engine, ingest, name):
    for dataset in (name, f"{name}-kept"):
        ingest({"a.maf": maf(f"{dataset}-A {IDH1}", f"{dataset}-B {TP53}")}, dataset=dataset)
        await_tally(engine, dataset, 1)
    tallied = text("SELECT name FROM store.tally JOIN store.dataset ON id = dataset_id WHERE name ~ :name")
    with transaction(engine) as connection:
        erasure.erase(connection, erasure.find(connection, f"{name}-A"))
        assert connection.scalars(tallied, {"name": f"^{name}(-kept)?$"}).all() == [f"{name}-kept"]


@pytest.fixture(scope="module")
def superseded(trained, tmp_path_factory, simulated):
    """A second dataset, whose first calls no longer show."""
    run("ingest", simulated, "--dataset", "paged")
    run("predict", "sim", "--dataset", "paged")
    run("predict", "sim", "--dataset", "paged", "--prior", "SIM-SKIN=2")


SHARED = {
    "dataset": st.sampled_from(["sim", "paged", "none"]),
    "sample_id": st.just("SIM-0007"),
    "cancer_type": st.just("SIM-SKIN"),
}
OF_CALLS = {
    "model": st.just("sim"),
    "version": st.just(1),
    "is_promoted": st.booleans(),
    "status": st.just("confident"),
    "trained_on_patient": st.booleans(),
}
OF_SAMPLES = {"sex": st.just("male"), "is_tumour": st.booleans(), "patient_id": st.just("SIM-0007")}


@pytest.mark.parametrize(
    ("listing", "own"), [(listings.PREDICTIONS, OF_CALLS), (listings.SAMPLES, OF_SAMPLES)]
)
@hypothesis.settings(max_examples=25, suppress_health_check=list(hypothesis.HealthCheck))
@hypothesis.given(data=st.data(), limit=st.integers(30, 300), newest_first=st.booleans())
def test_pages_are_the_views_rows(engine, superseded, listing, own, data, limit, newest_first):
    filters = data.draw(st.fixed_dictionaries({}, optional=SHARED | own))
    with engine.connect() as connection:
        plain = listings.Listing(listing.view, listing.order)
        expected = listings.page(connection, plain, filters, newest_first=newest_first).items
        pages = [listings.page(connection, listing, filters, limit, None, newest_first)]
        while pages[-1].next_cursor:
            pages.append(
                listings.page(connection, listing, filters, limit, pages[-1].next_cursor, newest_first)
            )
    rows = [row for page in pages for row in page.items]
    assert [{key: row[key] for key in row if key != "probabilities"} for row in rows] == expected

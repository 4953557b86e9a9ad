import itertools

import pytest

from primarysite.store import browse, listings
from primarysite.store.database import transaction
from support import run, sql


@pytest.fixture(scope="module")
def current(trained, simulated):
    """The ids in the view, which come after twice as many that are superseded."""
    run("ingest", simulated, "--dataset", "recalled")
    for weight in (2, 3, 4):
        run("predict", "sim@1", "--dataset", "recalled", "--prior", f"SIM-SKIN={weight}")
    return [own for (own,) in sql("SELECT id FROM prediction WHERE dataset = 'recalled' ORDER BY id")]


@pytest.mark.parametrize("newest_first", [False, True])
def test_cursors_pass_over_superseded_calls(current, engine, newest_first):
    ids, cursor = [], None
    with transaction(engine) as connection:
        while cursor or not ids:
            page = listings.page(
                connection, listings.PREDICTIONS, {"dataset": "recalled"}, 7, cursor, newest_first
            )
            ids, cursor = ids + [row["id"] for row in page.items], page.next_cursor
    assert ids == sorted(current, reverse=newest_first)


@pytest.mark.parametrize(
    ("search", "sort"), list(itertools.product(["", "im-01", "%"], [None, "probability", "-recorded_type"]))
)
def test_a_page_is_that_of_the_plain_query(current, engine, search, sort):
    choice = browse.Choice({"dataset": "recalled", "model": "sim@1"}, search, sort)
    with transaction(engine) as connection:
        everything = browse.rows(connection, browse.PREDICTIONS, choice).all()
        assert bool(everything) == (search != "%")
        assert browse.rows(connection, browse.PREDICTIONS, choice, 20, 40).all() == everything[40:60]

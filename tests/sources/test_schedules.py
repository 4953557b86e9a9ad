import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import SimpleNamespace

from sqlalchemy import text

from primarysite.jobs import manage_sources, schedule
from primarysite.store import events, schedules, sources
from primarysite.store.database import engine_for
from primarysite.store.migrate import migrate
from support import eventually, run, sql
from upstream import series_matrix


def make_due(engine, name, ago):
    with engine.begin() as connection:
        connection.execute(
            text(f"UPDATE store.schedule SET next_at = now() - interval '{ago}' WHERE name = 'sync:{name}'")
        )


def syncs(engine, name):
    query = text(
        "SELECT state FROM store.job WHERE kind = 'sync' AND parameters ->> 'dataset' = :name ORDER BY id"
    )
    with engine.connect() as connection:
        return connection.scalars(query, {"name": name}).all()


def test_schedulers_missed_nights_and_a_long_sync_make_one_job(platform, engine, server, source, name):
    server.put_series("GSE1", series_matrix("GSE1", {"GSM1": ([], {"cg00000029": 0.5})}))
    go_on = threading.Event()
    server.hold = lambda request: go_on.wait(120)
    source("--type", "geo", "--series", "GSE1", schedule="0 2 29 2 *")
    for ago in ("9 years", "1 minute"):
        make_due(engine, name, ago)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(schedule.tick, [platform] * 4))
        eventually(lambda: syncs(engine, name) == ["running"])
    eventually(lambda: sql(f"SELECT next_at > now() FROM schedule WHERE name = 'sync:{name}'") == [(True,)])
    go_on.set()
    eventually(lambda: syncs(engine, name) == ["succeeded"])

    assert run("source", "set", name, "--schedule", "* * * * * *")["schedule"] == "* * * * * *"
    eventually(lambda: len(syncs(engine, name)) > 1)
    assert run("source", "set", name, "--schedule", "off")["next_sync_at"] is None


def test_a_source_is_removed_though_its_sync_ends_meanwhile(engine, server, source, name, monkeypatch):
    server.put_series("GSE1", series_matrix("GSE1", {"GSM1": ([], {"cg00000029": 0.5})}))
    ended = SimpleNamespace(id=source("--type", "geo", "--series", "GSE1")()["job_id"])
    monkeypatch.setattr(sources, "live_syncs", lambda *_: [ended])
    with engine.connect() as connection:  # Rolled back, for the fixture to remove it.
        manage_sources.remove(connection, name)
        assert name not in connection.scalars(text("SELECT source FROM analytics.source")).all()
    assert syncs(engine, name) == ["succeeded"]


def test_a_schedule_keeps_its_local_time_over_a_change_of_clocks():
    before = datetime(2026, 3, 28, 12, tzinfo=UTC)
    assert schedules.next_time("0 6 * * *", "Europe/Paris", before) == datetime(2026, 3, 29, 4, tzinfo=UTC)


def test_the_webhook_gets_each_event_despite_a_fault_but_no_cause_of_a_failure(
    platform, engine, server, name
):
    # In a database of its own: the tests' scheduler has no webhook, and would drop the events.
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text(f"CREATE DATABASE {name}"))
    url = engine.url.set(database=name).render_as_string(hide_password=False)
    settings = platform.model_copy(update={"database_url": url, "webhook_url": f"{server.url}/hook"})
    own = engine_for(url)
    migrate(own)
    with own.begin() as connection:
        events.add(connection, "sync_failed", "tcga", "TCGA-AA-0001 is bad", [])
        events.add(connection, "model_promoted", "m", "m@2 beat m@1 <!channel>", [])
    server.fail("/hook", status=502)
    schedule.tick(settings)
    with own.begin() as connection:
        assert [event["webhook_error"] for event in events.summary(connection)["events"]] == [
            None,
            "HTTP 502",
        ]
    eventually(lambda: schedule.tick(settings) or len(server.hooks) == 2)
    schedule.tick(settings)
    own.dispose()
    assert sorted(hook["text"] for hook in server.hooks) == [
        "m: model promoted. m@2 beat m@1 &lt;!channel&gt;",
        "tcga: sync failed. See `primarysite status`.",
    ]

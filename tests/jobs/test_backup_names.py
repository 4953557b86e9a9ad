from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from primarysite.jobs import backup
from primarysite.store.database import transaction
from primarysite.store.installation import installation_name


def test_a_backup_does_not_replace_one_of_the_same_second(platform, engine, tmp_path, monkeypatch):
    first = datetime(2001, 1, 1, tzinfo=UTC)
    moments = iter([first, first + timedelta(seconds=1)])
    monkeypatch.setattr(backup, "datetime", SimpleNamespace(now=lambda _: next(moments)))
    with transaction(engine) as connection:
        earlier = tmp_path / f"{installation_name(connection)}-20010101T000000Z.backup"
    earlier.write_text("the first")
    parameters = {"folder": str(tmp_path), "keep": 2}
    publish = backup.run(SimpleNamespace(engine=engine, parameters=parameters, progress=lambda *_: None))
    assert publish(None)["file"].endswith("-20010101T000001Z.backup")
    assert earlier.read_text() == "the first"

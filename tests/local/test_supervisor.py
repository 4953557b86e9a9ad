import gzip
import os
import shutil
import time
from collections import namedtuple

from primarysite.local import log_files
from primarysite.local.processes import Service
from support import eventually, refusal, run


def test_a_dead_service_is_restarted(platform):
    scheduler = Service(platform.home, "scheduler")
    killed = scheduler.process()
    killed.kill()
    eventually(lambda: scheduler.process() not in (None, killed))
    assert run("status")["is_up"]


def test_logs_are_set_aside_daily_and_expire(tmp_path):
    def age(path, days):
        os.utime(path, (time.time() - days * 24 * 3600,) * 2)

    with (tmp_path / "api.log").open("ab", buffering=0) as log:
        log.write(b"first\n")
        log_files.rotate(tmp_path, days=30)
        assert not list(tmp_path.glob("*.gz"))
        age(tmp_path / ".rotated", 1.1)
        log_files.rotate(tmp_path, days=30)
        (old,) = tmp_path.glob("*.gz")
        assert gzip.decompress(old.read_bytes()) == b"first\n"
        age(tmp_path / ".rotated", 1.1)
        age(old, 31)
        log_files.rotate(tmp_path, days=30)
        log.write(b"second\n")
    assert not old.exists()
    assert (tmp_path / "api.log").read_bytes() == b"second\n"


def test_status_warns_of_a_stale_backup(trained, tmp_path, monkeypatch):
    run("backup", tmp_path / "all.backup")
    assert not [warning for warning in run("status")["warnings"] if "backup" in warning]
    monkeypatch.setenv("PRIMARYSITE_BACKUP_DAYS", "1e-9")
    assert any("backup is stale" in warning for warning in run("status")["warnings"])


def test_a_password_that_breaks_its_url_is_not_shown(monkeypatch):
    monkeypatch.setenv("PRIMARYSITE_REDIS_URL", "redis://:SEC/RET@127.0.0.1:1/0")
    message = refusal("status")
    assert "%2F" in message
    assert "SEC" not in message


def test_status_warns_of_a_filling_disk(platform, monkeypatch):
    def warnings(used, free):
        usage = namedtuple("Usage", "total used free")(used + free, used, free)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
        return [warning for warning in run("status")["warnings"] if "disk" in warning]

    assert warnings(500e9, 500e9) == []
    assert "90% is used, and 100.0 GB is free" in warnings(900e9, 100e9)[0]

from types import SimpleNamespace

import pytest

from primarysite.cli import common


@pytest.mark.parametrize(("before", "is_hinted"), [("fitting", False), ("waiting for a worker", True)])
def test_only_a_long_wait_suggests_that_no_worker_runs(monkeypatch, capsys, before, is_hinted):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(common, "time", clock)
    with common.progress_bar() as progress:
        for second, stage in ((14, before), (16, "waiting for a worker")):
            clock.monotonic = lambda now=second: now
            progress(stage, 0.5)
    assert ("waiting for a worker" in capsys.readouterr().err) == is_hinted

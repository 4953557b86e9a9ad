"""Strike each kind of job with each fault, at a random moment, in an installation of the harness's own.

python benchmarks/faults.py [--faults 220] [--skip 0] [--seed 0] [--lease 20] [--only WORD]

Filling the disk needs root, to mount a small one. Exits non-zero if a promise is broken.
"""

import argparse
import contextlib
import itertools
import os
import random
import shutil
import signal
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
import psycopg

from fault_jobs import Accepted, Reader, Work, run
from fault_kinds import Faults, own_disk
from harness import installation, report
from primarysite.errors import PrimarysiteError
from primarysite.local import stack

TWO_INGESTS = "two ingests on one dataset"
PROMISED_SECONDS = 60
_IDLE = "SELECT count(*) = 0 FROM store.job WHERE state IN ('queued', 'running')"
_OUT_OF_ORDER = """SELECT a.job_id FROM store.release a JOIN store.release b USING (dataset_id)
                   WHERE a.number < b.number AND a.job_id > b.job_id"""


def until(check: Callable[[], Any], seconds: float, pause: float = 0.5) -> Any:
    """None if it never happens."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(psycopg.OperationalError):
            if found := check():
                return found
        time.sleep(pause)
    return None


@dataclass
class Harness:
    work: Work
    faults: Faults
    dice: random.Random
    lasts: dict[str, float] = field(default_factory=dict)
    """The seconds of each kind of job, without faults."""
    outcomes: dict[str, list[tuple[float, int]]] = field(default_factory=lambda: defaultdict(list))
    """By fault: the seconds until work had resumed, and the attempts that were cut short."""
    broken: list[str] = field(default_factory=list)
    accepted: int = 0

    def rehearse(self, kind: str) -> None:
        before = self._last_job()
        self._check(kind, before, [self.work.kinds()[kind]()])
        self.lasts[kind] = self.work.value(
            f"SELECT min(date_part('epoch', finished_at - started_at)) FROM store.job WHERE id > {before} AND kind = '{kind}'"
        )

    def strike(self, kind: str, fault: str) -> bool:
        """False if the job had ended first, and nothing was done."""
        before = self._last_job()
        accepted = [self.work.kinds()[kind]()]
        target = self._await_moment(kind, before)
        if target is None:
            self._check(kind, before, accepted)
            return False
        with self.faults.by_name().get(fault, lambda *_: contextlib.nullcontext())(target, kind):
            for _ in range(2):  # Work keeps coming. What is refused was not accepted.
                with contextlib.suppress(PrimarysiteError):
                    accepted.append(self.work.ingest() if fault == TWO_INGESTS else self.work.cohort())
            time.sleep(self.dice.uniform(0, self.work.settings.lease_seconds / 4))
        lifted = time.time()
        self._check(f"{kind}, {fault}", before, accepted)
        started, cut_short = self.work.rows(
            f"""SELECT date_part('epoch', max(started_at)), sum(attempts - 1) FILTER (WHERE attempts_allowed = 3)
                FROM store.job WHERE id > {before}"""
        )[0]
        seconds = max(0, started - lifted)
        self.outcomes[fault].append((seconds, cut_short or 0))
        print(
            f"{kind}, {fault}: {seconds:.1f} s, {cut_short} cut short, load {os.getloadavg()[0]:.0f}",
            file=sys.stderr,
            flush=True,
        )
        return True

    def _last_job(self) -> int:
        return int(self.work.value("SELECT max(id) FROM store.job"))

    def _await_moment(self, kind: str, before: int) -> int | None:
        begun = f"SELECT id, state FROM store.job WHERE id > {before} AND kind = '{kind}' AND attempts > 0 ORDER BY state"
        until(lambda: self.work.rows(begun), 600, pause=0.02)
        time.sleep(self.dice.uniform(0, self.lasts[kind]))
        job_id, state = self.work.rows(begun)[0]
        return job_id if state == "running" else None

    def _check(self, what: str, before: int, accepted: list[Accepted]) -> None:
        until(lambda: not stack.stopped(self.work.settings) and self.work.value(_IDLE), 600)
        with stack.lock(self.work.settings):  # The supervisor has finished.
            self.accepted += len(accepted)
        lost = f"SELECT id, kind, state, error FROM store.job WHERE state <> 'succeeded' AND id > {before}"
        broken = [f"{what}: a job is lost: {job}" for job in self.work.rows(lost)]
        for job in accepted:
            if (found := self.work.value(job.query)) != job.expected:
                broken.append(f"{what}: job {job.job_id} left {found}, not {job.expected}")
        sys.stderr.writelines(f"{line}\n" for line in broken)
        self.broken += broken

    def _long_fit(self) -> int:
        options = ("--cohort", "train", "--name", "endless", "--set", "rounds=10000", "--no-wait")
        return int(run("train", "arm-counts", *options)["job_id"])

    def _await_fit(self, job_id: int, attempt: int) -> list[psutil.Process]:
        is_fitting = f"SELECT attempts = {attempt} AND stage IS NOT NULL FROM store.job WHERE id = {job_id}"
        assert until(lambda: self.work.value(is_fitting), 300, pause=0.05)
        return self.faults.process("worker").children()

    def crash_always(self) -> str:
        job_id = self._long_fit()
        for attempt in (1, 2, 3):
            for child in self._await_fit(job_id, attempt):
                child.kill()
        outcome = f"SELECT attempts || ' attempts. ' || error FROM store.job WHERE id = {job_id} AND state = 'failed'"
        if not (found := until(lambda: self.work.rows(outcome), 300)):
            self.broken.append("a job that always crashes did not stop")
        return found[0][0] if found else "never"

    def cancel_a_fit(self) -> float:
        job_id = self._long_fit()
        children, began = self._await_fit(job_id, 1), time.monotonic()
        run("job", "cancel", job_id)
        if not until(
            lambda: not all(c.is_running() and c.status() != "zombie" for c in children), 10, pause=0.02
        ):
            self.broken.append("a cancelled fit went on")
        return time.monotonic() - began


def strike_all(harness: Harness, turns: range, only: str) -> None:
    """Every fault comes up before any comes twice, and in the end every pair of fault and kind."""
    kinds, faults = list(harness.work.kinds()), [*harness.faults.by_name(), TWO_INGESTS]
    for own in (kinds, faults):
        harness.dice.shuffle(own)
    pairs = [
        (kinds[(turn + at) % len(kinds)], fault)
        for turn in range(len(kinds))
        for at, fault in enumerate(faults)
    ]
    for kind, fault in itertools.islice(
        itertools.cycle(p for p in pairs if only in ", ".join(p)), turns.start, turns.stop
    ):
        if kind not in harness.lasts:
            harness.rehearse(kind)
        while not harness.strike(kind, fault):
            harness.lasts[kind] *= 0.8


def print_report(harness: Harness, reader: Reader) -> None:
    for fault, outcomes in sorted(harness.outcomes.items()):
        seconds, cut_short = zip(*outcomes, strict=True)
        resumed = f"resumed in {statistics.median(seconds):.0f} s, at most {max(seconds):.0f} s"
        report(fault, f"{len(outcomes)} faults, {sum(cut_short)} attempts cut short, {resumed}")
    report("Kinds of job struck", ", ".join(sorted(harness.lasts)))
    report("Faults", str(sum(map(len, harness.outcomes.values()))))
    report("Jobs accepted and checked", str(harness.accepted))
    report("Looks by a reader, and states seen", f"{reader.looks}, {len(reader.seen)}")
    report("Broken promises", str(len(harness.broken)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=220)
    parser.add_argument("--skip", type=int, default=0, help="so that several runs can share one seed's turns")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--lease", type=float, default=20, help="PRIMARYSITE_LEASE_SECONDS")
    parser.add_argument("--only", default="", help="the pairs of kind and fault that have these words")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    disk = own_disk if os.geteuid() == 0 else contextlib.nullcontext
    with (
        installation(disk, lease_seconds=arguments.lease) as settings,
        tempfile.TemporaryDirectory() as folder,
    ):
        work = Work(settings, Path(folder))
        work.prepare()
        until(lambda: work.value(_IDLE), 600)
        harness, reader = Harness(work, Faults(settings), random.Random(arguments.seed)), Reader(work)
        reader.start()
        strike_all(harness, range(arguments.skip, arguments.skip + arguments.faults), arguments.only)
        reader.done.set()
        reader.join()
        harness.broken += [f"a reader saw half a release: {seen}" for seen in reader.half_releases()]
        harness.broken += [f"job {job} overtook an earlier load" for (job,) in work.rows(_OUT_OF_ORDER)]
        if harness.broken:
            shutil.copytree(settings.home / "logs", logs := tempfile.mkdtemp(), dirs_exist_ok=True)
            report("The services' logs are kept in", logs)
        report("A job that always crashes fails after", harness.crash_always())
        report("Cancel stops a fit in", f"{harness.cancel_a_fit():.1f} s")
    slow = [fault for fault, own in harness.outcomes.items() if max(own)[0] > PROMISED_SECONDS]
    harness.broken += [f"work took over a minute to resume: {fault}" for fault in slow]
    print_report(harness, reader)
    sys.exit("\n".join(harness.broken) or None)


if __name__ == "__main__":
    main()

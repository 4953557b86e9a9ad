"""Cross-validation on one worker and on two, each a process of its own with one core and one thread.

python benchmarks/two_workers.py ../shared/data/tcga [--rounds 400] [--folds 5 10] [--runs 1]
"""

import argparse
import os
import signal
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from harness import command, installation, report, settle, timed
from primarysite.local import stack
from primarysite.local.processes import Service

ONE_THREAD = dict.fromkeys(("PRIMARYSITE_WORKER_PROCESSES", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@contextmanager
def workers(count: int) -> Iterator[None]:
    with ExitStack() as running:
        for core in sorted(os.sched_getaffinity(0))[:count]:
            worker = running.enter_context(
                subprocess.Popen(
                    [
                        "taskset",
                        "--cpu-list",
                        str(core),
                        sys.executable,
                        "-m",
                        "primarysite",
                        "serve",
                        "worker",
                    ],
                    env=os.environ | ONE_THREAD,
                    stderr=subprocess.PIPE,
                    text=True,
                )
            )
            running.callback(worker.terminate)
            assert any(" ready." in line for line in worker.stderr or [])
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=400)
    parser.add_argument("--folds", nargs="+", default=["5"])
    parser.add_argument("--runs", type=int, default=1)
    arguments = parser.parse_args()
    fit = ("arm-counts", "--cohort", "tcga", "--set", f"rounds={arguments.rounds}")
    plans = {f"train --folds {n}": ("train", *fit, "--name", "model", "--folds", n) for n in arguments.folds}
    with installation() as settings:
        command(
            "ingest",
            *(arguments.data / name for name in ("mutations", "segments", "samples.tsv")),
            "--dataset",
            "tcga",
        )
        command(
            "cohort",
            "create",
            "tcga",
            "--dataset",
            "tcga",
            "--require",
            "mutations,segments",
            "--largest",
            "12",
        )
        command("featurize", *fit[:3])
        settle(settings)
        with stack.lock(settings):  # Or the supervisor would restart it.
            Service(settings.home, "worker").stop(signal.SIGTERM, 10)
            seconds = {}
            for count in (1, 2):
                with workers(count):
                    for name, plan in plans.items():
                        runs = [timed(partial(command, *plan)) for _ in range(arguments.runs)]
                        seconds[name, count] = statistics.median(runs)
    for name in plans:
        one, two = seconds[name, 1], seconds[name, 2]
        report(name, f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast")


if __name__ == "__main__":
    main()

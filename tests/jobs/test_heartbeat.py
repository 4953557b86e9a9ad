import subprocess
import sys

from primarysite.jobs.heartbeat import OUT_OF_MEMORY

# The first thread leaves its stack for the second, which so gets as far as asking for a frame.
STARVED = """
import os, resource, threading, time
from datetime import timedelta
from unittest import mock
from primarysite.jobs import heartbeat

heartbeat.transaction = heartbeat.jobs = mock.MagicMock()
with heartbeat.Heartbeat(mock.Mock(), mock.Mock(), timedelta(seconds=600), os._exit):
    (first := threading.Thread(target=print)).start()
    first.join()
    time.sleep(1)
    second = threading.Thread(target=print)
    resource.setrlimit(resource.RLIMIT_AS, (1, resource.RLIM_INFINITY))
    second.start()
"""


def test_a_job_whose_thread_finds_no_memory_ends_and_does_not_hang():
    assert (
        subprocess.run([sys.executable, "-c", STARVED], timeout=120, check=False).returncode == OUT_OF_MEMORY
    )

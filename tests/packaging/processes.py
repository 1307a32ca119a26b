"""Run the commands that a user or a container would, as they are written."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

from testbed.server import environment
from tests.conftest import SMALL
from tests.programs import ROOT


@contextmanager
def running(command, log, settings=None, stop=signal.SIGTERM):
    """Start a process group in the log's folder, and require that `stop` ends it."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=log.parent,
            env=environment(SMALL | (settings or {})),
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield
        os.killpg(process.pid, stop)
        process.wait(30)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(log.read_text())


def run_example(url, **settings):
    script = [sys.executable, ROOT / "examples/submit_job.py", url]
    return subprocess.check_output(script, env=environment(settings), text=True, timeout=180)

"""Generated requests, and sequences in which each uses what an earlier one made, meet no 500."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from testbed.server import embedded, production
from tests.conftest import SMALL
from tests.faults.rig import FULL

SCHEMATHESIS = Path(sys.executable).with_name("schemathesis")
EFFORT = ["--max-examples=100"] if FULL else ["--max-examples=5", "--phases=examples,stateful"]


@pytest.mark.parametrize("deployment", [embedded] + [production] * FULL)
def test_no_sequence_of_requests_meets_a_fault(deployment, tmp_path):
    # No reply is held, and no stream is followed to the end of a generated job.
    brief = ["--header=Prefer: wait=0", "--exclude-operation-id=follow_job"]
    checks = ["--checks=not_a_server_error", "--seed=0", "--suppress-health-check=all"]
    with deployment(**SMALL) as service:
        command = [SCHEMATHESIS, "run", f"{service.url}/openapi.json", "--request-timeout=300"]
        done = subprocess.run(
            [*command, *checks, *brief, *EFFORT], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{done.stdout[-6000:]}\n{service.logs()[-3000:]}"
    assert re.search(r"API Links: +[1-9]", done.stdout), done.stdout

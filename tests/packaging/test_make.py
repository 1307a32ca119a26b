import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np

from testbed.backends import free_port, wait_until
from tests.packaging.processes import running
from tests.programs import ROOT, require


def test_make_run_prints_the_equation_and_keeps_serving(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    port, log = free_port(), tmp_path / "log"
    already_installed = ["--assume-old=install", f"BIN={Path(sys.executable).parent}"]
    make = [require("make"), "--file", ROOT / "Makefile", *already_installed]
    with running([*make, "run", f"PORT={port}"], log, stop=signal.SIGINT):
        wait_until(lambda: f"http://127.0.0.1:{port}/#/jobs/" in log.read_text(), 180)
        assert re.search(r"y\(k\) = .*u\(k-2\)\^2", log.read_text())
        [job] = httpx.get(f"http://127.0.0.1:{port}/v1/jobs").json()["items"]
        assert (job["algorithm"], job["status"]) == ("metamss", "succeeded")


def test_every_path_that_a_target_names_exists():
    dry_run = [require("make"), "--dry-run", "run", "test", "faults", "bench"]
    commands = subprocess.check_output(dry_run, cwd=ROOT, text=True)
    paths = re.findall(r"\b(?:examples|tests)/[\w/.]+", commands)
    paths += [f"{name}/__main__.py" for name in re.findall(r"bin/python -m (\w+)", commands)]
    assert len(paths) >= 3
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_example_record_is_what_its_script_simulates():
    script = [sys.executable, ROOT / "examples/simulate_heater.py"]
    simulated = subprocess.check_output(script, text=True).splitlines()
    stored = (ROOT / "examples/heater.csv").read_text().splitlines()
    assert simulated[0] == stored[0]
    tables = [np.loadtxt(lines[1:], delimiter=",") for lines in (simulated, stored)]
    np.testing.assert_allclose(*tables, atol=1.5e-3)


def test_a_skipped_test_fails_the_run_in_ci_only(tmp_path):
    (tmp_path / "test_skip.py").write_text("import pytest\ndef test_skip(): pytest.skip('absent')")
    command = [sys.executable, "-m", "pytest", "-p", "no_skips", "-p", "no:hypothesispytest"]
    for ci, status in [("true", 1), ("", 0)]:
        environment = {"CI": ci, "PYTHONPATH": str(ROOT / "tests")}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == status

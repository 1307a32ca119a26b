"""Programs that some tests need and a machine with only Python lacks."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def require(*names):
    """The path of the first of these programs that is installed; the test skips without one."""
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"{names[0]} is not installed")


def octave(script, folder):
    """What it prints."""
    command = ["octave", "--no-gui", "--norc", "--no-history", "--quiet", "--eval", script]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout

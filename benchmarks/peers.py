"""Time SysIdentPy and fastcan in their own environment, on the same data and one thread."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
_PYTHON = ROOT / ".venv-peers" / "bin" / "python"


def peer_seconds(case: str, u: np.ndarray, y: np.ndarray, **settings) -> float:
    """The best time of a function in `peer_cases`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.npz"
        np.savez(path, u=u.reshape(len(u), -1), y=y.reshape(len(y), -1))
        arguments = [case, str(path), json.dumps(settings)]
        printed = subprocess.check_output(
            [_PYTHON, "-m", "benchmarks.peer_cases", *arguments],
            cwd=ROOT,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            text=True,
        )
    return float(printed.split()[-1])

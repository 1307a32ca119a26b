"""The public benchmark records, which are read in place from ../shared/data."""

from pathlib import Path

import numpy as np

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def load(record: str, part: str = "train") -> dict[str, np.ndarray]:
    path = DATA / record / f"{part}.csv"
    names = path.read_text().partition("\n")[0].split(",")
    return dict(
        zip(names, np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2).T.copy(), strict=True)
    )

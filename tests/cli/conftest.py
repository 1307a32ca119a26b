import polars as pl
import pytest

from testbed.systems import SYSTEMS


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NARXIS_SERVER", raising=False)
    for seed, name in enumerate(["train.csv", "test.csv"]):
        pl.DataFrame(SYSTEMS["S2"].realise(seed, 300)).write_csv(name)
    return tmp_path


@pytest.fixture(params=["here", "server"])
def where(request):
    return ["--server", request.getfixturevalue("server").url] if request.param == "server" else []

import json
import shutil

from narxis.client import Client
from narxis.library.display.progress import Watcher
from tests.cli.support import ENDLESS, FROLS, interrupt, narxis


def test_each_file_gets_the_model_that_it_would_alone(folder, where):
    files = ["train.csv", "test.csv"]
    done = narxis("identify", "--each", *files, *FROLS, *where, "--save", "models", "--json")
    for file, entry in zip(files, json.loads(done.stdout), strict=True):
        alone = json.loads(narxis("identify", file, *FROLS, "--json").stdout)["model"]
        assert (entry["files"], entry["result"]["model"]) == ([file], alone)
        assert json.loads((folder / "models" / f"{entry['name']}.json").read_text()) == alone


def test_a_bad_file_is_reported_and_does_not_stop_the_rest(folder, where):
    (folder / "short.csv").write_text("u,y\n1,2\n")
    files = ["train.csv", "short.csv", "test.csv"]
    done = narxis("identify", "--each", *files, *FROLS, "--test-fraction", "0.2", *where, status=2)
    header, _, *rows = (line.split() for line in done.stdout.splitlines())
    assert ("Model" in header) == bool(where)
    assert [(row[0], row[2]) for row in rows] == [
        ("train", "good"),
        ("short", "error"),
        ("test", "good"),
    ]
    assert done.stderr.startswith("Error: short.csv: ")


def test_files_of_one_name_are_refitted_saved_and_drawn_apart(folder):
    for rig in "ab":
        (folder / rig).mkdir()
        shutil.copy("train.csv", folder / rig / "log.csv")
    writing = ["--save", "out", "--plot", "out", "--refit", "y(k) = 0.5*y(k-1) + u(k-1)"]
    narxis("identify", "--each", "a/log.csv", "b/log.csv", *writing)
    written = {path.name for path in (folder / "out").iterdir()}
    assert written == {"a_log.json", "a_log.png", "b_log.json", "b_log.png"}


def test_ctrl_c_keeps_the_best_model_of_this_file_and_leaves_no_job_running(where, monkeypatch):
    monkeypatch.setattr(Watcher, "report", interrupt)
    shutil.copy("test.csv", "never.csv")
    done = narxis("identify", "--each", "train.csv", "never.csv", *ENDLESS, *where, status=1)
    first, second = done.stdout.splitlines()[2:]
    assert "partial" in first
    assert "not run" in second
    if where:
        with Client(where[1]) as client:
            (job,) = client.jobs(labels={"file": "never"})
            assert client.job(job, wait=30).status == "canceled"

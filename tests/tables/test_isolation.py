import errno
import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from narxis.core.errors import InvalidInput, TooLarge
from narxis.tables import limits
from narxis.tables.binary.isolated import read_isolated
from narxis.tables.read import ReadOptions, read_table
from testbed.backends import wait_until
from tests.tables.writers import mat, parquet, values, workbook

COLUMNS = {"y": [3.0, 1.0, 2.0]}
# A reader that opens a pipe with no writer waits for ever.
READ_A_PIPE = """
import pathlib, sys
from narxis.tables.binary.isolated import ReadOptions, read_isolated
read_isolated(pathlib.Path(sys.argv[1]), "xlsx", ReadOptions())
"""


def servers():
    living = filter(is_alive, psutil.Process().children())
    return {child for child in living if "narxis.tables.binary.fork_server" in child.cmdline()}


def is_alive(process):
    try:
        # A process shows as a zombie while its other threads are still ending.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False


def busy_child():
    def children():
        return [child for server in servers() for child in server.children()]

    wait_until(children, 60)
    return children()[0]


def kill_servers():
    doomed = servers()
    for server in doomed:
        server.kill()
    wait_until(lambda: not any(map(is_alive, doomed)), 60)


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


@pytest.fixture
def stuck_reading(pipe):
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(read_isolated, pipe, "xlsx", ReadOptions())


def test_one_server_reads_every_format_and_outlives_a_damaged_file(read, refusal):
    kill_servers()
    assert values(read(parquet(COLUMNS))) == COLUMNS
    (first,) = servers()
    assert "damaged" in refusal(parquet(COLUMNS)[:-20]).message
    for content in (mat(COLUMNS), workbook(A=[["y"], [3], [1], [2]]), parquet(COLUMNS)):
        assert values(read(content)) == COLUMNS
    assert servers() == {first}


def test_threads_that_read_at_once_each_get_their_own_table(tmp_path):
    def round_trip(number):
        path = tmp_path / str(number)
        path.write_bytes((mat, parquet)[number % 2]({"y": [float(number), 0.5, 2.0]}))
        return values(read_table(path))["y"][0]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(round_trip, range(20))) == list(range(20))


def test_a_reader_that_crashes_costs_only_its_file(read, stuck_reading):
    busy_child().kill()
    assert isinstance(stuck_reading.exception(), InvalidInput)
    assert values(read(mat(COLUMNS))) == COLUMNS


def test_a_server_that_dies_takes_its_child_along_and_is_replaced(read, stuck_reading):
    child = busy_child()
    wait_until(lambda: any(file.path.endswith("log") for file in child.open_files()), 60)
    kill_servers()
    assert isinstance(stuck_reading.exception(), ChildProcessError)
    wait_until(lambda: not is_alive(child), 60)
    assert values(read(mat(COLUMNS))) == COLUMNS


def test_a_reader_is_stopped_at_the_time_limit(pipe, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONVERSION_SECONDS", 0.05)
    with pytest.raises(TooLarge, match="took over"):
        read_isolated(pipe, "xlsx", ReadOptions())
    assert not any(server.children() for server in servers())


def test_a_memory_cap_holds_for_its_own_file_alone(read, refusal, monkeypatch):
    content = mat({"y": [0.5] * 2_000_000})
    with monkeypatch.context() as patch:
        patch.setattr(limits, "conversion_memory", lambda _: 2**20)
        assert "unpacks to more than 1 MiB" in refusal(content).message
    assert read(content).description.rows == 2_000_000


def test_a_full_disk_is_not_blamed_on_the_file(read):
    content = mat({"y": [0.5] * 10_000})
    read(content)
    for server in servers():
        server.rlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
    try:
        with pytest.raises(OSError) as caught:
            read(content)
    finally:
        kill_servers()
    assert caught.value.errno == errno.EFBIG


def test_a_killed_program_leaves_neither_server_nor_reader_behind(pipe):
    environment = os.environ | {"TMPDIR": str(pipe.parent)}
    with subprocess.Popen([sys.executable, "-c", READ_A_PIPE, pipe], env=environment) as program:
        try:
            wait_until(lambda: len(psutil.Process(program.pid).children(recursive=True)) == 2, 60)
            family = psutil.Process(program.pid).children(recursive=True)
        finally:
            program.kill()
    wait_until(lambda: not any(map(is_alive, family)), 60)
    assert len(family) == 2

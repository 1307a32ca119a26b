"""Read workbooks, MATLAB, HDF5, TDMS and Parquet files by way of `fork_server` and `converters`."""

import errno
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory

import polars as pl

from narxis.core.errors import InvalidInput, TooLarge
from narxis.tables import limits
from narxis.tables.binary.arrays import arrays_in
from narxis.tables.binary.converters import Conversion, Details
from narxis.tables.binary.gathering import cells_of
from narxis.tables.binary.variables import Contents
from narxis.tables.columns.cells import Cells, Column
from narxis.tables.options import Format, ReadOptions
from narxis.tables.text.delimited import read_text

# Each thread's stack and buffers count against the memory cap.
_FEW_THREADS = {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "2"}
# Polars otherwise panics at a zone that is an offset.
_ANY_ZONE = {"POLARS_IGNORE_TIMEZONE_PARSE_ERROR": "1"}
_OUT_OF_MEMORY = ("MemoryError", "memory allocation", "Cell limit exceeded")

# A server converts one file at a time, so there are as many as files were ever read at once.
_idle_servers: SimpleQueue[subprocess.Popen[str]] = SimpleQueue()


def read_isolated(path: Path, kind: Format, options: ReadOptions) -> Cells:
    with TemporaryDirectory(prefix="narxis-") as folder:
        conversion = Conversion(
            kind=kind,
            source=str(path.absolute()),
            folder=folder,
            sheet=options.sheet,
            decimal=options.decimal,
            memory=limits.conversion_memory(path.stat().st_size),
            seconds=limits.MAX_CONVERSION_SECONDS,
        )
        details = _outcome(conversion, _run(conversion))
        if kind in ("xlsx", "xls"):
            # In a sheet, an empty row is as blank as a row can be.
            settings = {"delimiter": "tab", "blank_rows": options.blank_rows or "skip"}
            cells = read_text(conversion.plain.read_bytes(), options.model_copy(update=settings))
            cells.reading |= {"sheet": details["sheet"], "delimiter": None}
        elif kind == "parquet":
            frame = pl.read_ipc(conversion.plain.read_bytes())
            cells = Cells([Column(values.name, values) for values in frame])
        else:
            return cells_of(Contents.loaded(details, arrays_in(conversion.plain)), options)
    cells.notes[:0] = details["notes"]
    return cells


def _server() -> subprocess.Popen[str]:
    """It ends when its input does, and so with this process, however that ends."""
    with suppress(Empty):
        while (server := _idle_servers.get_nowait()).poll() is not None:
            server.communicate()
        return server
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "narxis.tables.binary.fork_server"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _FEW_THREADS | _ANY_ZONE,
        text=True,
        # Out of reach of Ctrl-C, and in a group that can be killed with its child.
        start_new_session=True,
    )


def _run(conversion: Conversion) -> int | None:
    """The converter's exit code, or None if it ran out of time."""
    server = _server()
    assert server.stdin and server.stdout
    try:
        print(json.dumps(conversion), file=server.stdin, flush=True)
        if not (answer := server.stdout.readline()):
            raise ChildProcessError(errno.ECHILD, "The fork server died")
    except BaseException:
        os.killpg(server.pid, signal.SIGKILL)
        server.communicate()
        raise
    _idle_servers.put(server)
    code: int | None = json.loads(answer)
    return code


def _outcome(conversion: Conversion, code: int | None) -> Details:
    """What the converter says of its work, or the reason why it says nothing."""
    if code is None:
        raise TooLarge(f"The file took over {conversion.seconds} s to read.")
    if code in limits.DISK_FULL:
        raise OSError(code, os.strerror(code))
    if code:
        log = conversion.log.read_text(errors="replace")
        if any(sign in log for sign in _OUT_OF_MEMORY):
            raise TooLarge(
                f"The {conversion.kind} file unpacks to more than {conversion.memory // 2**20:,} "
                "MiB, the limit for a file of its size. Remove stray cells or variables, or send "
                "the table as CSV."
            )
        cause = log.strip().rpartition("\n")[2].replace(conversion.source, "the file")[:200]
        raise InvalidInput(f"The file is damaged, or is not {conversion.kind}. {cause}".strip())
    outcome: Details = json.loads(conversion.outcome.read_bytes())
    if "error" in outcome:
        raise (TooLarge if outcome["too_large"] else InvalidInput)(
            outcome["error"], outcome["field"]
        )
    return outcome

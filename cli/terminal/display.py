"""Results and jobs on the terminal. Users' text is never read as markup or control codes."""

import sys
from collections.abc import Sequence

from rich.text import Text

from narxis.core.schema.job import Job
from narxis.core.schema.result import Result
from narxis.library.display.notes import overwrite, printable
from narxis.library.display.summary import Grid, result_summary
from narxis.library.display.terminal import console_on, show, table


def note(text: str, style: str = "dim") -> None:
    """To standard error, so that what goes to standard output can be piped."""
    overwrite("")
    console_on(sys.stderr).print(Text(printable(text), style), soft_wrap=True)


def show_result(result: Result) -> None:
    show(result_summary(result), console_on(sys.stdout))


def show_grid(grid: Grid, ids: str) -> None:
    """The column called `ids` is never folded, because an id must be copied whole."""
    drawn = table(grid)
    for title, column in zip(grid.header, drawn.columns, strict=True):
        column.no_wrap = title == ids
    console_on(sys.stdout).print(drawn)


def show_jobs(jobs: Sequence[Job]) -> None:
    if not jobs:
        note("No jobs.")
        return
    rows = [
        [
            job.id,
            f"running {job.progress.fraction:.0%}" if job.status == "running" else job.status,
            job.algorithm,
            f"{job.created_at.astimezone():%Y-%m-%d %H:%M}",
            " ".join(f"{name}={value}" for name, value in job.labels.items()),
        ]
        for job in jobs
    ]
    header = ["Job", "Status", "Algorithm", "Created", "Labels"]
    show_grid(Grid(header, rows, len(header)), ids="Job")

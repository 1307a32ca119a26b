"""Results and jobs on the terminal. Users' text is never read as markup or control codes."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from narxis.cli.terminal.errors import printable
from narxis.core.schema.job import Job
from narxis.core.schema.notation import equation_text
from narxis.core.schema.result import EquationResult, Result, Scores

_VERDICT_STYLES = {"good": "bold green", "fair": "bold yellow", "poor": "bold red"}


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        # A file or pipe has no width to fold a table to.
        console.width = 10_000
    return console


def messages() -> Console:
    """Standard error, so that what goes to standard output can be piped."""
    return _console(stderr=True)


def note(text: str, style: str = "dim") -> None:
    messages().print(Text(printable(text), style), soft_wrap=True)


def figure(value: float | None, digits: int = 4) -> str:
    return "-" if value is None else f"{value:.{digits}g}"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> Table:
    columns = [
        Column(title, justify="left" if place < text_columns else "right", overflow="fold")
        for place, title in enumerate(header)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def show_result(result: Result) -> None:
    console = _console()

    def say(label: str, text: str, style: str = "bold") -> None:
        console.print(Text.assemble((printable(label), style), printable(text)), soft_wrap=True)

    for equation in result.equations:
        terms = equation.terms + equation.noise_terms
        rounded = [
            t.model_copy(update={"coefficient": float(f"{t.coefficient:.6g}")}) for t in terms
        ]
        say(equation_text(equation.output, rounded), "")
        rows = [
            [t.name, figure(t.coefficient, 6), figure(t.std_error, 2), figure(t.err)] for t in terms
        ]
        console.print("", _table(["Term", "Coefficient", "Std. error", "ERR"], rows), "")
        console.print(_errors(equation), "")
        if validation := equation.validation:
            style = _VERDICT_STYLES[validation.verdict]
            say(f"Verdict: {validation.verdict}. ", validation.summary, style)
            if validation.advice:
                say("Next: ", validation.advice)
        console.print()
    if result.choice:
        say("Choice: ", result.choice.reason)
    if result.partial:
        cause = "reached its time limit" if result.stop_reason == "time_limit" else "was stopped"
        say("Partial: ", f"the search {cause}; this is its best model so far.", "bold yellow")
    for warning in result.warnings:
        say("Warning: ", warning, "bold yellow")
    for finding in result.data_check.findings if result.data_check else []:
        say("Data: ", finding.message)
        if finding.action:
            say("Done: ", finding.action)
    footer = [f"Algorithm {result.options['algorithm']['name']}", f"seed {result.options['seed']}"]
    say(", ".join(footer + [f"model {result.model_id}"] * bool(result.model_id)), "", "dim")


def _errors(equation: EquationResult) -> Table:
    def row(label: str, scores: Scores) -> list[str]:
        free = [figure(scores.free_run.rmse), figure(scores.free_run.rrse)]
        free = free if scores.diverged_at is None else ["diverges", "-"]
        return [label, figure(scores.one_step.rmse), figure(scores.one_step.rrse), *free]

    rows = [row("Training", equation.metrics.training)]
    if equation.metrics.test:
        rows.append(row("Test", equation.metrics.test))
    if equation.validation:
        simple = equation.validation.baselines
        linear = ["", figure(simple.linear_one_step), "", figure(simple.linear_free_run)]
        rows.append([f"Linear ARX ({simple.data})", *linear])
        rows.append([f"Persistence ({simple.data})", "", figure(simple.persistence), "", ""])
    return _table(["Errors", "One-step RMSE", "RRSE", "Free-run RMSE", "RRSE"], rows)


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
    table = _table(["Job", "Status", "Algorithm", "Created", "Labels"], rows, text_columns=5)
    # An id that is folded cannot be copied.
    table.columns[0].no_wrap = True
    _console().print(table)

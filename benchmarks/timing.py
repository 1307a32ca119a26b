"""Timing and table printing for all benchmarks."""

import time
from collections.abc import Callable, Iterable, Sequence


def best_seconds(call: Callable[[], object], budget: float = 0.7) -> float:
    """The fastest of the calls that fit in `budget` seconds. One under 5 s is made twice."""
    times: list[float] = []
    while not times or sum(times) < (budget if len(times) > 1 else max(budget, 5)):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, printed a row at a time as the rows are measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)

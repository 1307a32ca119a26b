"""Figures of a result and of a prediction, written to a file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from narxis.cli.modelling.files import Files
from narxis.core.data.thinning import shown_rows
from narxis.core.errors import InvalidInput
from narxis.core.schema.result import EquationResult, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from narxis.core.model.predicted import Predicted

_SUFFIXES = (".png", ".svg", ".pdf")
_MOST_TERMS = 20
_MEASURED, _MODEL, _LIMIT = "0.55", "#1565c0", "#c62828"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "figure.constrained_layout.use": True,
    "savefig.dpi": 130,
}


def check_figure(path: Path | None) -> None:
    if path and path.suffix.lower() not in _SUFFIXES:
        raise InvalidInput(f"A figure's name ends in {', '.join(_SUFFIXES)}.", str(path))


def plot_result(result: Result, training: Files, test: Files | None, path: Path) -> None:
    """For each output: measured against predicted, each term's ERR, and the residual tests."""
    from narxis.core.model.predict import predict_arrays
    from narxis.core.schema.prediction import PredictOptions

    model = result.model
    record = (test or training).record(model.outputs, model.inputs)
    predicted = predict_arrays(model, record, PredictOptions(horizon=None if model.inputs else 1))
    title = f"{'Free run' if model.inputs else 'One step ahead'}{', test data' if test else ''}"
    layout = [
        row
        for i in range(len(model.outputs))
        for row in ([f"run {i}"] * 2, [f"terms {i}", f"tests {i}"])
    ]

    def draw(axes: dict[str, "Axes"]) -> None:
        for i, equation in enumerate(result.equations):
            _draw_run(axes[f"run {i}"], predicted, equation.output)
            axes[f"run {i}"].set_title(title)
            _draw_terms(axes[f"terms {i}"], equation)
            _draw_tests(axes[f"tests {i}"], equation)

    _save(path, layout, draw)


def plot_prediction(predicted: "Predicted", path: Path) -> None:
    def draw(axes: dict[str, "Axes"]) -> None:
        for i, name in enumerate(predicted.outputs):
            _draw_run(axes[f"run {i}"], predicted, name)

    _save(path, [[f"run {i}"] for i in range(len(predicted.outputs))], draw)


def _save(path: Path, layout: Any, draw: Callable[[dict[str, "Axes"]], None]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(11, 3.2 * len(layout)))
        draw(figure.subplot_mosaic(layout))
        figure.savefig(path)


def _draw_run(axes: "Axes", predicted: "Predicted", name: str) -> None:
    measured, values = predicted.data.record.columns[name], predicted.outputs[name]
    rows = shown_rows(measured)
    axes.plot(rows, measured[rows], color=_MEASURED, linewidth=1, label="measured")
    if predicted.diverged_at is not None and np.isfinite(measured).any():
        axes.set_ylim(axes.get_ylim())
    rows = shown_rows(values)
    axes.plot(rows, values[rows], color=_MODEL, linewidth=1, label="model")
    if predicted.half_widths:
        centre, half = values[rows], predicted.half_widths[name][rows]
        axes.fill_between(rows, centre - half, centre + half, color=_MODEL, alpha=0.2, linewidth=0)
    axes.set(xlabel="row", ylabel=name)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderpad=0)


def _draw_terms(axes: "Axes", equation: EquationResult) -> None:
    terms = (equation.terms + equation.noise_terms)[:_MOST_TERMS]
    shares = [np.log10(max(term.err or 0, 1e-16)) for term in terms]
    floor = np.floor(min(shares, default=0)) - 1
    axes.barh(range(len(terms)), np.subtract(shares, floor), left=floor, color=_MODEL)
    axes.set_yticks(range(len(terms)), [term.name[:40] for term in terms])
    axes.set(title="Error reduction ratio", xlabel="log10 ERR", ylim=(len(terms) - 0.5, -0.5))


def _draw_tests(axes: "Axes", equation: EquationResult) -> None:
    validation = equation.validation
    tests = validation.tests if validation else []
    for test in sorted(tests, key=lambda test: test.passed)[:5]:
        lags = test.first_lag + np.arange(len(test.values))
        axes.plot(lags, np.divide(test.values, test.limit), ".-", linewidth=0.8, label=test.title)
    for level in (-1, 1):
        axes.axhline(level, color=_LIMIT, linestyle="--", linewidth=0.8)
    axes.set(xlabel="lag", ylabel="correlation / limit")
    axes.set_title(f"Residual tests; verdict: {validation.verdict}" if validation else "")
    axes.locator_params(axis="x", integer=True)
    if tests:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2, frameon=False)

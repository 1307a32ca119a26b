"""What `import narxis` offers: identify or load a model, and use it."""

import os
import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from numpy.typing import ArrayLike

from narxis.core.errors import InvalidInput
from narxis.core.model.export.formats import export
from narxis.core.model.insight import insight
from narxis.core.model.linearize import linearize
from narxis.core.model.predict import Predictor
from narxis.core.schema import model as models
from narxis.core.schema import result as results
from narxis.core.schema.export import ExportFormat, ExportOptions
from narxis.core.schema.insight import Insight, InsightOptions
from narxis.core.schema.linear import LinearizeOptions
from narxis.library.arguments.options import JobOptions, PredictOptions
from narxis.library.arguments.plain import validated
from narxis.library.arguments.sources import TAKEN_AS_EXPERIMENTS, Data, with_outputs
from narxis.library.display import plots
from narxis.library.display.compiling import announcing_compilation
from narxis.library.display.plots import FigurePath
from narxis.library.display.progress import OnProgress, watching_long_work
from narxis.library.display.rendering import Shown
from narxis.library.display.summary import Block, Line, model_summary, result_summary
from narxis.library.documents import ModelSource, read_model
from narxis.library.job import LocalJob
from narxis.library.linear import Linear
from narxis.library.prediction import Prediction, predicted_on
from narxis.library.refit import refit_job
from narxis.library.suffixes import FORMAT_BY_SUFFIX
from narxis.library.symbolic import CasadiModel, casadi_model
from narxis.library.view import View

if TYPE_CHECKING:
    import control
    from matplotlib.figure import Figure


def identify(
    data: Data | None,
    y: ArrayLike | None = None,
    *,
    progress: bool | OnProgress = True,
    threads: int | None = None,
    **options: Unpack[JobOptions],
) -> "Result":
    """Find the equations behind a record, with the data forms and options of the client.

    Long work shows its progress, or reports it to a function, and Ctrl-C ends it with the best
    model so far. `progress=False` does neither. `threads` defaults to every core, and never
    changes the result.
    """
    job = LocalJob.of(with_outputs(data, y), options)
    if job.doubtful:
        warnings.warn(TAKEN_AS_EXPERIMENTS, stacklevel=2)
    if not progress:
        return Result(job.run(None, threads), job)
    with watching_long_work(progress) as watcher, announcing_compilation():
        result = job.run(watcher, threads)
    if result.stop_reason == "canceled":
        warnings.warn("The search was stopped; this is its best model so far.", stacklevel=2)
    return Result(result, job)


def load(source: ModelSource) -> "Model":
    """A saved model or result, typed equations, or a model or result that the client fetched."""
    return Model(read_model(source))


class Model(Shown, View[models.Model]):
    """Equations that can be run. The fields of the exported JSON are its attributes."""

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.document)

    def predict(
        self,
        data: Data | None,
        y: ArrayLike | None = None,
        **options: Unpack[PredictOptions],
    ) -> Prediction:
        """A free run, or `horizon` steps ahead, from the first measured outputs or `initial`."""
        predicted = predicted_on(self._predictor, with_outputs(data, y), options)
        return Prediction(predicted, self.document.units)

    def refit(
        self,
        data: Data | None,
        y: ArrayLike | None = None,
        *,
        progress: bool | OnProgress = True,
        threads: int | None = None,
        **options: Unpack[JobOptions],
    ) -> "Result":
        """Keep the structure and estimate it on new data. This model stays as it is."""
        job = cast(JobOptions, refit_job(self.document, options))
        return identify(data, y, progress=progress, threads=threads, **job)

    def insight(self, **options: Any) -> Insight:
        """Static curves, gains, poles and responses. The options are those of `InsightOptions`."""
        return insight(self.document, validated(InsightOptions, options))

    def linearize(self, at: Mapping[str, float] | None = None) -> Linear:
        """The matrices A, B, C and D at these levels of inputs or outputs; by default mid-range."""
        return Linear(linearize(self.document, validated(LinearizeOptions, {"at": dict(at or {})})))

    def to_control(self, at: Mapping[str, float] | None = None) -> "control.StateSpace":
        """The linearisation, for python-control."""
        return self.linearize(at).to_control()

    def to_casadi(self) -> CasadiModel:
        """The whole nonlinear model as CasADi functions, for an MPC or a trajectory."""
        return casadi_model(self.document)

    def export(
        self,
        format: ExportFormat | str | os.PathLike[str] | None = None,
        path: str | os.PathLike[str] | None = None,
        **options: str,
    ) -> str:
        """The model as JSON, LaTeX or code. A path is written too, and can stand for the format.

        The options are `prefix` and `precision`.
        """
        if format and path is None and Path(format).suffix:
            format, path = None, format
        format = format or (FORMAT_BY_SUFFIX.get(Path(path).suffix) if path else "json")
        if format is None:
            suffixes = ", ".join(FORMAT_BY_SUFFIX)
            raise InvalidInput(f"Give the format, or end the path in {suffixes}.", "format")
        text = export(self.document, validated(ExportOptions, {"format": format, **options})).text
        if path:
            Path(path).write_bytes(text.encode())
        return text

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON that `narxis.load`, the command line and the service all read."""
        if FORMAT_BY_SUFFIX.get(Path(path).suffix, "json") != "json":
            raise InvalidInput("save writes JSON. For code, use export(path).", "path")
        self.export("json", path)

    def plot(
        self,
        data: Data | None = None,
        y: ArrayLike | None = None,
        *,
        path: FigurePath = None,
        **options: Any,
    ) -> "Figure":
        """The prediction on `data`, with its options; or else the static curves, with insight's."""
        if isinstance(data, str | os.PathLike) and plots.is_figure(data):
            data, path = None, data
        if data is None and y is None:
            return plots.plot_curves(self.insight(**options), self.document.units, path)
        return self.predict(data, y, **options).plot(path)

    def _summary(self) -> list[Block]:
        return model_summary(self.document)

    def __reduce__(self) -> tuple[Any, ...]:
        """The compiled form cannot be pickled, and is made again."""
        return Model, (self.document,)


class Result(Shown, View[results.Result]):
    """A job's outcome. The fields of the service's result are its attributes."""

    def __init__(self, document: results.Result, job: LocalJob) -> None:
        super().__init__(document)
        self.model = Model(document.model)
        self.notes = job.notes
        """What the reader passed over or converted."""
        test = job.problem.test_data
        self._plotted = test or job.problem.data, test is not None

    def plot(self, path: FigurePath = None) -> "Figure":
        """Measured against predicted, each term's share, and the residual tests."""
        return plots.plot_result(self.document, *self._plotted, path)

    def __getattr__(self, name: str) -> Any:
        """`result.predict` is `result.model.predict`."""
        if not name.startswith("_") and hasattr(Model, name):
            return getattr(self.model, name)
        return super().__getattr__(name)

    def _summary(self) -> list[Block]:
        return [*result_summary(self.document), *(Line("Read: ", note) for note in self.notes)]

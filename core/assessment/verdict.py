"""From the figures of validation to a verdict in plain words."""

from dataclasses import dataclass

from narxis.core.schema.model import Model
from narxis.core.schema.notation import name_text
from narxis.core.schema.result import Scores
from narxis.core.schema.validation import Baselines, CorrelationTest, ErrorKind, Verdict

Judgement = tuple[Verdict, str, str | None]
"""The verdict, why, and what to try next."""

_ROUNDING = 1e-9
_NEGLIGIBLE = 1e-4
_CLOSE = 0.3
"""An RRSE below this explains over 90% of the variance."""
_USELESS = 0.98


def is_exact(scores: Scores, model: Model) -> bool:
    """Whether the errors are down to rounding, in the arithmetic or in the file's digits."""
    one_step, free_run = scores.one_step.rrse, scores.free_run.rrse
    # With no inputs, even an exact model's free run may drift away, as a chaotic one does.
    rounding = _ROUNDING if model.inputs else _NEGLIGIBLE / 10
    return (one_step is not None and one_step < rounding) or (
        free_run is not None and free_run < _NEGLIGIBLE
    )


@dataclass(frozen=True)
class Findings:
    """All that is known about one equation."""

    model: Model
    output: int
    training: Scores
    test: Scores | None
    baselines: Baselines
    tests: list[CorrelationTest]
    errors: ErrorKind

    def judgement(self) -> Judgement:
        """The gravest finding decides."""
        found = [
            judgement
            for judgement in (
                self._divergence(),
                self._carry_over(),
                self._use(),
                self._residuals(),
            )
            if judgement
        ]
        return min(found, key=lambda judgement: ("poor", "fair", "good").index(judgement[0]))

    @property
    def _mode(self) -> str:
        """With no inputs a free run only settles, so it says nothing of the fit."""
        return "free-run" if self.model.inputs else "one-step"

    def _fit(self) -> str:
        rrse = self._rrse
        return "" if rrse is None else f" The {self._mode} RRSE is {rrse:.3g} on the {self._data}."

    @property
    def _data(self) -> str:
        return f"{self.baselines.data} data"

    @property
    def _rrse(self) -> float | None:
        return self.baselines.free_run if self.model.inputs else self.baselines.one_step

    def _divergence(self) -> Judgement | None:
        for data, scores in (("training", self.training), ("test", self.test)):
            if scores and scores.one_step.rmse is None:
                summary = f"The one-step errors blow up on the {data} data."
                return "poor", summary, "Try fewer noise lags or a lower degree."
            if scores and scores.diverged_at is not None:
                return (
                    "poor" if self.model.inputs and not is_exact(scores, self.model) else "fair",
                    f"The free run diverges at row {scores.diverged_at} of the {data} data, so "
                    "the model serves only for short horizons.",
                    "Try a lower degree, fewer terms or the simulation_error estimator.",
                )
        return None

    def _carry_over(self) -> Judgement | None:
        if self.test is None or is_exact(self.test, self.model):
            return None
        # One-step errors are the steadier measure, unless the noise is on the output alone.
        settled = self.errors == "one_step" and self.tests and all(t.passed for t in self.tests)
        free = self.model.inputs and not settled
        before, after = (s.free_run if free else s.one_step for s in (self.training, self.test))
        if before.rmse is None or after.rmse is None or after.rmse <= 2 * before.rmse:
            return None
        grave = after.rmse > 3 * before.rmse and (self._rrse or 0) > _CLOSE
        return (
            "poor" if grave else "fair",
            f"The {'free-run' if free else 'one-step'} RMSE grows from {before.rmse:.3g} on the "
            f"training data to {after.rmse:.3g} on the test data.{self._fit()}",
            "Train on data that covers the test's operating range, or try fewer terms.",
        )

    def _use(self) -> Judgement | None:
        baselines, rrse = self.baselines, self._rrse
        best = min(baselines.one_step or 0, baselines.free_run or 1)
        if best > _USELESS:
            return (
                "poor",
                f"The model predicts the {self._data} no better than the mean does.",
                "Check the choice of inputs, and try longer lags in case of dead time.",
            )
        linear = baselines.linear_free_run if self.model.inputs else baselines.linear_one_step
        if rrse and linear and rrse > max(1.5 * linear, _NEGLIGIBLE):
            return (
                "poor" if rrse > _CLOSE else "fair",
                f"A linear model does better: its {self._mode} RRSE is {linear:.3g} on the "
                f"{self._data}, against {rrse:.3g}.",
                self._residuals()[2]
                if any(test.signal and not test.passed for test in self.tests)
                else "Try degree 1 with more terms, or the simulation_error estimator.",
            )
        return None

    def _residuals(self) -> Judgement:
        if is_exact(self.training, self.model):
            return "good", "The equation fits the training data to within rounding.", None
        if not self.tests:
            summary = f"There are too few rows to test the errors.{self._fit()}"
            return "fair", summary, "Record more data before relying on this model."
        failed = [test for test in self.tests if not test.passed]
        if not failed:
            which = "one-step errors" if self.errors == "one_step" else "free-run errors"
            note = ", as when the noise is on the output alone" * (self.errors == "free_run")
            loose = self.model.inputs and self.errors == "one_step" and (self._rrse or 0) > _CLOSE
            return (
                "good",
                f"The {which} pass every correlation test{note}.{self._fit()}",
                "For a closer free run, try the simulation_error estimator." if loose else None,
            )
        driven = [test for test in failed if test.signal is not None]
        if not driven:
            size, lag = _peak(failed[0])
            return (
                "fair",
                f"The errors are correlated with themselves, most at lag {lag} (correlation "
                f"{size:.2f}, limit {failed[0].limit:.2f}).{self._fit()}",
                "For coloured noise, add noise_lags; for missing dynamics, raise output_lags.",
            )
        # A plain correlation explains the squared ones, so it is the one to name.
        worst = max(driven, key=lambda test: (test.kind == "u,e", _peak(test)[0] / test.limit))
        size, lag = _peak(worst)
        sample = f"{name_text(worst.signal or '')}({f'k-{lag}' if lag else 'k'})"
        cause = f"{sample}^2" if worst.kind.startswith("u2") else sample
        return (
            "poor" if self.model.inputs and (self._rrse or 0) > _CLOSE else "fair",
            f"The errors still depend on {cause} (correlation {size:.2f}, limit "
            f"{worst.limit:.2f}), so a term is probably missing.{self._fit()}",
            _remedy(worst, sample, lag, self.model.max_lag),
        )


def _peak(test: CorrelationTest) -> tuple[float, int]:
    sizes = list(map(abs, test.values))
    return max(sizes), test.first_lag + sizes.index(max(sizes))


def _remedy(test: CorrelationTest, sample: str, lag: int, max_lag: int) -> str:
    if test.kind == "eu,e":
        return "Add noise_lags at degree 2 or more, or try the simulation_error estimator."
    if lag > max_lag or lag == 0:
        return f"Make sure that the lags offer {sample}, and allow more terms."
    if test.kind == "u,e":
        return f"Allow more terms or longer output lags, or include {sample}."
    return f"Raise the degree or allow more terms: look for a product or power of {sample}."

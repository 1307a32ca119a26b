"""One route's models on every fold, and their errors on the held-out blocks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.auto.routes import Route, Stop
from narxis.core.engine.equations import Equations
from narxis.core.engine.terms import Monomial, Polynomial, Variable
from narxis.core.judging.folds import Fold
from narxis.core.judging.held_out import held_out_errors


class Track:
    """The route is run afresh in each fold, so the errors judge its choice of terms as well."""

    def __init__(self, route: Route, folds: list[Fold], warmup: int, spread: Floats) -> None:
        self.route, self._folds, self._warmup, self._spread = route, folds, warmup, spread
        self._judged = [index for index, fold in enumerate(folds) if fold.held_out]
        self._paths: list[list[Polynomial]] = [[] for _ in folds]
        self._running: dict[int, Iterator[Polynomial]] = {}
        self._ended: set[int] = set()
        self.errors: list[Floats] = []
        """For each step, one error per held-out block."""
        self.mean_errors: list[float] = []
        self.sizes: list[float] = []

    def _model(self, fold: int, step: int, stop: Stop) -> Polynomial | None:
        """The model at `step`, or the last one if the route ended sooner."""
        path = self._paths[fold]
        while len(path) <= step and fold not in self._ended:
            if fold not in self._running:
                training = self._folds[fold].training
                self._running[fold] = self.route.models(training, list(path), stop)
            if (model := next(self._running[fold], None)) is None:
                self._ended.add(fold)
            else:
                path.append(model)
        return path[min(step, len(path) - 1)] if path else None

    def advance(self, stop: Stop) -> bool:
        """Take and judge one more step; False if there is none."""
        step = len(self.errors)
        models = [model for fold in self._judged if (model := self._model(fold, step, stop))]
        moved = any(len(self._paths[fold]) > step for fold in self._judged)
        if not moved or len(models) < len(self._judged):
            return False
        errors = [
            held_out_errors(
                self._folds[fold].held_out,
                Equations(self.route.scope.frame, [model]),
                self._warmup,
                self._spread,
            )
            for fold, model in zip(self._judged, models, strict=True)
        ]
        self.errors.append(np.concatenate(errors))
        self.mean_errors.append(float(self.errors[-1].mean()))
        self.sizes.append(float(np.mean([len(model.terms) for model in models])))
        return True

    def rest(self) -> None:
        """Free the working arrays. A later step picks up from the last models."""
        self._running.clear()

    def entrant(self, step: int, stop: Stop) -> Polynomial:
        """The model from the last fold; once stopped, from the first, which is already there."""
        model = None if stop() else self._model(len(self._folds) - 1, step, stop)
        self.rest()
        if model is None or stop():
            return self._paths[0][min(step, len(self._paths[0]) - 1)]
        return model

    def state(self) -> list[Any]:
        return [[[m.terms, m.coefficients.tolist()] for m in list(path)] for path in self._paths]

    def restore(self, state: list[Any]) -> None:
        output = self.route.scope.output
        self._paths = [
            [Polynomial(output, terms_from_json(terms), np.array(values)) for terms, values in path]
            for path in state
        ]


def terms_from_json(terms: list[Any]) -> list[Monomial]:
    return [tuple(Variable(*variable) for variable in term) for term in terms]

"""Routes that give every output's equation at once."""

from collections.abc import Iterator
from dataclasses import dataclass

from narxis.core.auto.anchor import Anchor
from narxis.core.auto.routes import Model, Route, Stop
from narxis.core.auto.track import Step
from narxis.core.engine.frame import Frame
from narxis.core.engine.terms import longest_lag
from narxis.core.estimators.simulation_error import Shooting
from narxis.core.judging.held_out import Trial
from narxis.core.limits import MOST_SENSITIVITIES


@dataclass(frozen=True)
class Separate(Route):
    """Each output's own winner."""

    winners: tuple[Step, ...]
    trial: Trial

    @property
    def name(self) -> str:
        return " | ".join(dict.fromkeys(winner.source[0].route.name for winner in self.winners))

    def models(self, frame: Frame, done: list[Model], stop: Stop) -> Iterator[Model]:
        fold = [fold.training is frame for fold in self.trial.folds].index(True)
        parts = [track.model(fold, step, stop) for track, step in (w.source for w in self.winners)]
        if not done and all(parts):
            yield [equation for part in parts for equation in part or []]


@dataclass(frozen=True)
class Coupled(Route):
    """Equations that may hold each other's outputs."""

    anchors: tuple[Anchor, ...]

    @property
    def structure(self) -> str:
        return "coupled floating search"

    def models(self, frame: Frame, done: list[Model], stop: Stop) -> Iterator[Model]:
        if done:
            return
        model = [anchor.on(frame) for anchor in self.anchors]
        cells = frame.samples * len(model) * sum(len(part.terms) for part in model)
        if self.by_free_run and cells <= MOST_SENSITIVITIES:
            warmup = longest_lag(term for part in model for term in part.terms)
            model = Shooting(frame, model, warmup).refined(self.horizon, stop)
        yield model

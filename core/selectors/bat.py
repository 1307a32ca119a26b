"""The binary bat algorithm over structures."""

import math
from typing import Literal

import numpy as np

from narxis.core.errors import InvalidInput
from narxis.core.search.space import Space
from narxis.core.selectors.metaheuristic import Metaheuristic, Weight, flips
from narxis.core.selectors.population import Probability
from narxis.core.selectors.swarm import Swarm


class Bat(Metaheuristic):
    """Bats fly towards the best structure or search around it, and quieten as they succeed."""

    name: Literal["bat"] = "bat"
    f_min: Weight = 0.0
    f_max: Weight = 0.04
    """Each flight's frequency, which scales the pull of the best, is drawn from this range."""
    alpha: Probability = 0.2
    """What is left of a bat's loudness after each move that it accepts."""
    gamma: Weight = 0.2
    """How fast the pulse rate rises."""
    pulse_rate: Probability = 0.1
    """The most that a bat's chance of flying, rather than searching around the best, can be."""
    loudness: Weight = 2.0
    """At the start. Their mean is how many bits a search around the best flips."""

    def check_search(self, rows: int, space: Space) -> None:
        if self.f_min > self.f_max:
            raise InvalidInput(
                f"f_min is {self.f_min:g}, above f_max = {self.f_max:g}.", "algorithm.f_min"
            )
        super().check_search(rows, space)

    def start(self, swarm: Swarm) -> None:
        super().start(swarm)
        swarm.memory["velocity"] = np.zeros(swarm.agents.shape)
        swarm.memory["loudness"] = np.full(self.n_agents, self.loudness)
        swarm.memory["pulse"] = np.full(self.n_agents, self.pulse_rate)

    def step(self, swarm: Swarm) -> None:
        rng, memory, bats = swarm.rng, swarm.memory, swarm.agents
        velocity, loudness, pulse = memory["velocity"], memory["loudness"], memory["pulse"]
        tuning, flying, accepting = rng.random((3, self.n_agents))
        frequency = self.f_min + (self.f_max - self.f_min) * tuning
        velocity += frequency[:, np.newaxis] * (swarm.best - bats.astype(np.float64))
        nearby = swarm.best ^ (rng.random(bats.shape) < loudness.sum() / bats.size)
        trials = np.where((flying < pulse)[:, np.newaxis], bats ^ flips(velocity, rng), nearby)
        loss = swarm.evaluate(trials, self.avoid_revisits)
        accepted = (loss < swarm.loss) & (accepting < loudness)
        bats[accepted], swarm.loss[accepted] = trials[accepted], loss[accepted]
        loudness[accepted] *= self.alpha
        pulse[accepted] = self.pulse_rate * (1 - math.exp(-self.gamma * swarm.iteration))

"""The whole state of a population search, and its checkpoint."""

import base64
import io
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narxis.core.arrays import Bools, Floats
from narxis.core.engine.subsets import Scored, SubsetEvaluator
from narxis.core.progress.monitor import State

Loss = Callable[[Bools, Scored], Floats]
_ARRAYS = ("kernel_rng", "agents", "loss", "best")
_PLAIN = ("best_loss", "best_share", "iteration", "convergence")


class Swarm:
    """Agents, each a row of inclusion bits, and the best structure that any has held."""

    def __init__(self, evaluator: SubsetEvaluator, loss: Loss, rng: np.random.Generator) -> None:
        self.evaluator, self.loss_of, self.rng = evaluator, loss, rng
        self.kernel_rng = rng.integers(2**63, size=1, dtype=np.uint64)
        self.agents = np.zeros((0, evaluator.candidates), np.bool_)
        self.loss = np.zeros(0)
        self.best = np.zeros(evaluator.candidates, np.bool_)
        self.best_loss = self.best_share = math.inf
        self.memory: dict[str, NDArray[Any]] = {}
        """Whatever else an update rule carries from one iteration to the next."""
        self.iteration = 0
        self.convergence: list[float] = []

    def evaluate(self, agents: Bools, renew: bool = False) -> Floats:
        """Prune the agents in place and return their losses; infinite if a stop came first."""
        scored = self.evaluator.score(agents, self.best, renew, self.kernel_rng)
        loss = self.loss_of(agents[: scored.sizes.size], scored)
        leader = loss.argmin()
        self.offer(agents[leader], float(loss[leader]), float(scored.shares[leader]))
        if loss.size < len(agents):
            return np.append(loss, np.full(len(agents) - loss.size, np.inf))
        return loss

    def offer(self, structure: Bools, loss: float, share: float) -> None:
        if loss < self.best_loss or self.best_loss == math.inf:
            self.best, self.best_loss, self.best_share = structure.copy(), loss, share

    def saved(self) -> State:
        memo = self.evaluator.memo
        slots = np.flatnonzero(memo.keys)
        arrays: dict[str, Any] = {name: getattr(self, name) for name in _ARRAYS} | {
            "slots": slots,
            "keys": memo.keys[slots],
            "errors": memo.errors[slots],
            "counts": memo.counts,
        }
        arrays |= {f"_{name}": value for name, value in self.memory.items()}
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        return {name: getattr(self, name) for name in _PLAIN} | {
            "rng": self.rng.bit_generator.state,
            "arrays": base64.b64encode(buffer.getvalue()).decode(),
        }

    def restore(self, state: State) -> None:
        arrays = dict(np.load(io.BytesIO(base64.b64decode(state["arrays"])), allow_pickle=False))
        for name in _ARRAYS:
            setattr(self, name, arrays[name])
        for name in _PLAIN:
            setattr(self, name, state[name])
        self.convergence = list(self.convergence)
        self.memory = {name[1:]: value for name, value in arrays.items() if name[0] == "_"}
        self.rng.bit_generator.state = state["rng"]
        memo, slots = self.evaluator.memo, arrays["slots"]
        memo.keys[slots], memo.errors[slots] = arrays["keys"], arrays["errors"]
        memo.counts[:] = arrays["counts"]

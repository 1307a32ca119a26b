"""A stored state-space model. Its kernels load only when it runs, so an export starts quickly."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from narxis.core.model.export.code import Code, Language
from narxis.core.model.history import Needs
from narxis.core.model.kind import AtRest, Compiled, Structure
from narxis.core.model.state_space.expressions import code_of
from narxis.core.model.state_space.latex import latex_lines
from narxis.core.schema.model import Model
from narxis.core.schema.state_space import Members, Scaled, StateSpace

if TYPE_CHECKING:
    from narxis.core.engine.network import Network


@dataclass
class StateSpaceKind:
    model: Model

    @property
    def space(self) -> StateSpace:
        assert self.model.state_space
        return self.model.state_space

    def needs(self, with_noise: bool) -> Needs:
        read, history = {tap.signal for tap in self.space.inputs}, self.space.history
        inputs = [name for name in self.model.inputs if name in read]
        return Needs(dict.fromkeys(self.model.outputs, history), dict.fromkeys(inputs, history), 0)

    def dynamics(self) -> "Network":
        from narxis.core.statespace.document import network_of

        return network_of(self.space, [*self.model.outputs, *self.model.inputs])

    def compiled(self, with_noise: bool) -> Compiled:
        from narxis.core.model.state_space.simulation import CompiledNetwork

        return CompiledNetwork(self.model, self.dynamics(), self.needs(with_noise))

    def at_rest(self) -> AtRest:
        from narxis.core.model.state_space.steady import NetworkAtRest

        return NetworkAtRest(self.dynamics())

    def structure(self) -> Structure:
        return Structure(members=Members(state_spaces=[self.space]))

    def code(self, language: Language) -> Code:
        code = Code(wait=self.space.longest_lag)
        code.outputs = [[value] for value in code_of(self.space, language, code)]
        return code

    def latex(self) -> list[str]:
        return latex_lines(self.space)

    def shifted(self, centres: dict[str, float]) -> "StateSpaceKind":
        def moved(one: Scaled) -> Scaled:
            return one.model_copy(update={"centre": one.centre - centres[one.signal]})

        signals = {
            name: list(map(moved, getattr(self.space, name))) for name in ("inputs", "outputs")
        }
        space = self.space.model_copy(update=signals)
        return StateSpaceKind(self.model.model_copy(update={"state_space": space}))

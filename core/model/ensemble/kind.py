"""A stored ensemble. Each member is run as a model of its own kind."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from narxis.core.model.export.code import Code, Language, summed
from narxis.core.model.export.latex import latex_name
from narxis.core.model.history import Needs
from narxis.core.model.kind import AtRest, Compiled, Kind, Structure
from narxis.core.model.narx.kind import Narx
from narxis.core.model.state_space.expressions import code_of
from narxis.core.model.state_space.kind import StateSpaceKind
from narxis.core.schema.model import Ensemble, Model
from narxis.core.schema.state_space import Members

if TYPE_CHECKING:
    from narxis.core.search.blend import Blend
    from narxis.core.search.dynamics import Dynamics


@dataclass
class EnsembleKind:
    model: Model

    @property
    def _ensemble(self) -> Ensemble:
        assert self.model.ensemble
        return self.model.ensemble

    @cached_property
    def _spaces(self) -> list[StateSpaceKind]:
        models = (
            self.model.model_copy(update={"state_space": one})
            for one in self._ensemble.state_spaces
        )
        return list(map(StateSpaceKind, models))

    @cached_property
    def _equation(self) -> Narx | None:
        equations = self._ensemble.equations
        return Narx(self.model.model_copy(update={"equations": equations})) if equations else None

    @property
    def _members(self) -> list[Kind]:
        return [*self._spaces, self._equation] if self._equation else [*self._spaces]

    def _blend(self) -> "Blend":
        from narxis.core.search.blend import Blend

        return Blend([space.dynamics() for space in self._spaces], self._ensemble.share)

    def needs(self, with_noise: bool) -> Needs:
        needs, history = [member.needs(with_noise) for member in self._members], self.model.max_lag
        inputs = [name for name in self.model.inputs if any(name in own.inputs for own in needs)]
        return Needs(dict.fromkeys(self.model.outputs, history), dict.fromkeys(inputs, history), 0)

    def dynamics(self) -> "Dynamics":
        return self._blend().dynamics(self._equation.dynamics() if self._equation else None)

    def compiled(self, with_noise: bool) -> Compiled:
        from narxis.core.model.ensemble.simulation import CompiledEnsemble

        members = [member.compiled(with_noise) for member in self._members]
        return CompiledEnsemble(self._blend(), members, self.needs(with_noise))

    def at_rest(self) -> AtRest:
        from narxis.core.model.ensemble.steady import EnsembleAtRest

        return EnsembleAtRest(self._blend(), [member.at_rest() for member in self._members])

    def structure(self) -> Structure:
        members = Members(state_spaces=self._ensemble.state_spaces, share=self._ensemble.share)
        return (self._equation.structure() if self._equation else Structure())._replace(
            members=members
        )

    def code(self, language: Language) -> Code:
        code, share = Code(wait=self._spaces[0].space.longest_lag), self._ensemble.share
        values = zip(*(code_of(one.space, language, code) for one in self._spaces), strict=True)
        parts = [[(1 - share, [language.median(own)])] for own in values]
        if self._equation:
            for own, value in zip(
                parts, _with_own_past(self._equation, language, code), strict=True
            ):
                own.append((share, [value]))
        code.outputs = [summed(own, language) for own in parts]
        return code

    def latex(self) -> list[str]:
        share, count = self._ensemble.share, len(self._spaces)
        mixed = rf" + {share:g}\,\text{{equation}}" if share else ""
        lines = [
            rf"{latex_name(name)}(k) &= {1 - share:g} \operatorname{{median}}"
            rf"(\text{{models 1 to {count}}}){mixed}"
            for name in self.model.outputs
        ]
        for number, member in enumerate(self._members, 1):
            title = f"Model {number}" if number <= count else "The equation"
            lines += [rf"& \textbf{{{title}}}", *member.latex()]
        return lines

    def shifted(self, centres: dict[str, float]) -> "EnsembleKind":
        model = self._equation.shifted(centres).model if self._equation else self.model
        parts = {
            "state_spaces": [one.shifted(centres).space for one in self._spaces],
            "equations": model.equations if self._equation else [],
        }
        ensemble = self._ensemble.model_copy(update=parts)
        return EnsembleKind(model.model_copy(update={"ensemble": ensemble}))


def _with_own_past(equation: Narx, language: Language, code: Code) -> list[str]:
    """The equation's outputs. It runs on its own past ones, which it keeps as states."""
    lags = equation.needs(with_noise=False).outputs
    past = {name: code.more_states(language, lag) for name, lag in lags.items()}

    def sample(name: str, lag: int) -> str:
        return past[name][lag - 1] if name in past else language.sample(name, lag)

    sums = equation.code(replace(language, sample=sample)).outputs
    values = [code.let(language, code.free, parts) for parts in sums]
    for name, value in zip(equation.model.outputs, values, strict=True):
        for statements, newest in ((code.free, value), (code.measured, language.sample(name, 0))):
            moves = zip(past.get(name, []), [newest, *past.get(name, [])], strict=False)
            statements += reversed([(state, [source]) for state, source in moves])
    return values

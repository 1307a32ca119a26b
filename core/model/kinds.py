"""Every kind of stored model."""

from collections.abc import Callable

from narxis.core.model.ensemble.kind import EnsembleKind
from narxis.core.model.kind import Kind
from narxis.core.model.narx.kind import Narx
from narxis.core.model.state_space.kind import StateSpaceKind
from narxis.core.schema.model import Ensemble, Equation, Model, ModelKind
from narxis.core.schema.notation import name_text
from narxis.core.schema.state_space import Members, described

_KINDS: dict[ModelKind, Callable[[Model], Kind]] = {
    "narx": Narx,
    "state_space": StateSpaceKind,
    "ensemble": EnsembleKind,
}


def kind_of(model: Model) -> Kind:
    return _KINDS[model.kind](model)


def of_kind(
    outputs: list[str], inputs: list[str], equations: list[Equation], members: Members | None
) -> Model:
    """The simplest kind that holds these parts, with its text and `max_lag`."""
    model = Model(inputs=inputs, outputs=outputs, max_lag=0, equations=equations)
    if members:
        lines = [f"{name_text(name)}(k) = {described(members)}" for name in outputs]
        parts: dict[str, object] = {"kind": "state_space", "state_space": members.state_spaces[0]}
        if members.share or len(members.state_spaces) > 1:
            ensemble = Ensemble(
                state_spaces=members.state_spaces, share=members.share, equations=equations
            )
            parts = {"kind": "ensemble", "ensemble": ensemble}
        parts["equations"] = [
            Equation(output=name, text=text, terms=[])
            for name, text in zip(outputs, lines, strict=True)
        ]
        model = model.model_copy(update=parts)
    return model.model_copy(update={"max_lag": kind_of(model).needs(with_noise=True).history})

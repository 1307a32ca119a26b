"""A state-space model as statements in a programming language."""

from collections.abc import Sequence

from narxis.core.model.export.code import Code, Language, shifted_text, summed
from narxis.core.schema.state_space import StateSpace, Unit

_SHAPES = {
    "step": "{0} / {root}",
    "bend": "{root}",
    "square": "{0} * {0}",
    "cube": "{0} * {0} * {0}",
}


def code_of(space: StateSpace, language: Language, code: Code) -> list[str]:
    """Add the model to `code`. Returns an expression for each output."""
    number = language.number

    def let(*parts: str) -> str:
        return code.let(language, code.always, parts)

    def weighed(weights: Sequence[float], values: Sequence[str]) -> list[str]:
        return summed(
            [(w, [v] * bool(v)) for w, v in zip(weights, values, strict=True) if w], language
        )

    def standardised(sample: str, centre: float, scale: float) -> str:
        return f"{shifted_text(sample, centre, language)} / {number(scale)}"

    def unit_value(unit: Unit) -> str:
        given = let(*weighed(unit.weights, linear))
        z = let(language.clipped(given, unit.low, unit.high))
        root = language.root.format(f"{number(1.0)} + {z} * {z}")
        shaped = _SHAPES[unit.shape].format(z, root=root)
        return let(*summed([(1.0, [shaped]), (unit.slope, [f"({given} - {z})"])], language))

    states = code.more_states(language, space.order)
    taps = [
        let(standardised(language.sample(t.signal, t.lag), t.centre, t.scale)) for t in space.inputs
    ]
    linear = [*states, *taps, ""]
    features = [*linear, *map(unit_value, space.units)]
    outputs = [let(*weighed(row, features)) for row in space.readout]
    following = [let(*weighed(row, features)) for row in space.transition]
    code.always += [(state, [value]) for state, value in zip(states, following, strict=True)]

    errors = [
        code.let(
            language,
            code.measured,
            [standardised(language.sample(one.signal, 0), one.centre, one.scale), f"- {own}"],
        )
        for one, own in zip(space.outputs, outputs, strict=True)
    ]
    for place, state in enumerate(states):
        columns = ([table[place][o] for table in space.start_gains] for o in range(len(errors)))
        pairs = zip(columns, errors, strict=True)
        corrections = [f"+ {code.gain(language, column)} * {error}" for column, error in pairs]
        code.measured.append((state, [state, *corrections]))
    return [
        " ".join(summed([(one.centre, []), (one.scale, [own])], language))
        for one, own in zip(space.outputs, outputs, strict=True)
    ]

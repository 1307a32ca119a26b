"""Tell inputs from outputs where the data's form does: `(X, y)`, or one signal in each file."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from narxis.core.data.signals import choose_signals, listing
from narxis.core.errors import InvalidInput
from narxis.library.arguments.columns import Columns, is_array

_NAMED_BY_PLACE = re.compile(r"c\d+")


class Roles(NamedTuple):
    """The signals that a job or a model names. None leaves them open."""

    outputs: list[str] | None = None
    inputs: list[str] | None = None

    @property
    def options(self) -> dict[str, list[str]]:
        return {role: names for role, names in self._asdict().items() if names is not None}


def numbered(letter: str, count: int) -> list[str]:
    return [letter] if count == 1 else [f"{letter}{number}" for number in range(1, count + 1)]


def is_pair(data: object) -> bool:
    """Whether it is `(X, y)`. Two tables with the same columns are two experiments."""
    if not (isinstance(data, tuple) and len(data) == 2) or is_array(data[1:]):
        return False
    first, second = map(_names_in, data)
    if first is None or second is None:
        return False
    return not first or first != second


def _names_in(side: Any) -> set[str] | None:
    """None where it is no array, frame or dict of arrays."""
    if isinstance(side, Mapping):
        return set(side) if all(map(is_array, side.values())) else None
    if not (hasattr(side, "__array__") or side is None or isinstance(side, list)):
        return None
    fields = getattr(getattr(side, "dtype", None), "names", None) or ()
    # pandas numbers the columns of a frame that was given no names.
    return {name for name in getattr(side, "columns", fields) if isinstance(name, str)}


def paired(pair: tuple[Any, ...], roles: Roles) -> tuple[Columns, Roles]:
    """The two sides as one table, and the roles that their places give them."""
    outputs = _side(pair[1], roles.outputs, "y")
    if pair[0] is None:
        return outputs, Roles(list(outputs.values), [])
    inputs = _side(pair[0], roles.inputs, "u")
    if inputs.rows != outputs.rows:
        raise InvalidInput(
            f"A tuple is (inputs, outputs), but these have {inputs.rows} and {outputs.rows} rows. "
            "A list holds several experiments.",
            "data",
        )
    if shared := [name for name in outputs.values if name in inputs.values]:
        raise InvalidInput(
            f"A tuple is (inputs, outputs), but both hold {listing(shared)}. Leave the outputs "
            "out of the first: the model makes their lags itself.",
            "data",
        )
    whole = Columns(inputs.values | outputs.values, inputs.axes or outputs.axes, True)
    signals = [name for name, column in inputs.values.items() if column.dtype.kind == "f"]
    return whole, Roles(list(outputs.values), signals)


def _side(side: Any, wanted: list[str] | None, letter: str) -> Columns:
    columns = Columns.of(np.asarray(side) if isinstance(side, list) else side)
    if columns.named and not all(map(str.isdecimal, columns.values)):
        return columns
    return called(columns.renamed(numbered(letter, len(columns.values))), wanted)


def called(columns: Columns, wanted: list[str] | None) -> Columns:
    """Columns with no names of their own take those that are wanted, if there is one for each."""
    fits = wanted and len(wanted) == len(columns.values) and set(wanted) != set(columns.values)
    return columns.renamed(wanted) if wanted and fits else columns


def names_side_by_side(signals: Sequence[str], stems: list[str], roles: Roles) -> list[str] | None:
    """For files of one signal each: the names to join them under, or None for experiments.

    They differ in their headers, or else their own names tell an input from an output.
    """
    if len(set(signals)) == len(signals):
        pairs = zip(signals, stems, strict=True)
        names = [stem if _NAMED_BY_PLACE.fullmatch(name) else name for name, stem in pairs]
        return names if len(set(names)) == len(names) else None
    try:
        _, inputs = choose_signals(stems, *roles)
    except InvalidInput:
        return None
    return stems if inputs and len(set(stems)) == len(stems) else None

"""The named arrays of a file, and the plain form in which a converter hands them on."""

import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Even(NamedTuple):
    """Stamps that a file gives by rule, in seconds."""

    start: float
    period: float


@dataclass(frozen=True)
class Variable:
    name: str
    """Its path, with dots between the parts."""
    values: Array
    unit: str | None = None
    time: Array | Even | None = None
    """Seconds or dates, one for each row of `values`."""
    record: str | None = None
    """The path of the object that holds it, where that is a whole experiment."""


@dataclass
class Contents:
    variables: list[Variable] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)
    """Why each of the other variables is not read, as the end of a sentence that starts with it."""
    settings: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def saved(self, path: Path) -> dict[str, Any]:
        """Write the arrays, each only once, and return the rest as JSON."""
        numbers: dict[int, int] = {}
        with zipfile.ZipFile(path, "w") as archive:

            def number(array: Array) -> int:
                if id(array) not in numbers:
                    with archive.open(f"{len(numbers)}.npy", "w", force_zip64=True) as member:
                        np.save(member, array, allow_pickle=False)
                    numbers[id(array)] = len(numbers)
                return numbers[id(array)]

            listed = [
                vars(variable)
                | {key: number(v) for key, v in vars(variable).items() if isinstance(v, np.ndarray)}
                for variable in self.variables
            ]
        return vars(self) | {"variables": listed}

    @classmethod
    def loaded(cls, details: dict[str, Any], arrays: dict[str, Array]) -> "Contents":
        def variable(fields: dict[str, Any]) -> Variable:
            time = fields["time"]
            time = arrays[str(time)] if isinstance(time, int) else time and Even(*time)
            return replace(Variable(**fields), values=arrays[str(fields["values"])], time=time)

        contents = cls(**details)
        return replace(contents, variables=list(map(variable, details["variables"])))

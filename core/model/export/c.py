"""A C99 file and its header, fit for firmware."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from narxis.core.errors import InvalidInput
from narxis.core.model.export import c_templates
from narxis.core.model.export.code import Language, lowering, notes
from narxis.core.model.kind import Kind

_LARGEST_SINGLE, _SMALLEST_SINGLE = 3e38, 2e-38
_UNFILTERED = [[1.0, 0.0, 0.0, 0.0, 0.0]]
_RESTING_ROWS = 200
"""Enough for the states to find a rest that lies far from their mean."""


def _names(names: Sequence[str]) -> str:
    """String literals, ended by a null pointer. Octal escapes also rule out trigraphs."""
    escaped = [
        re.sub(rb"[^\w ().,+-]", lambda byte: b"\\%03o" % byte[0][0], name.encode()).decode()
        for name in names
    ]
    return "".join(f'"{name}", ' for name in escaped) + "0"


def _single(value: float) -> str:
    if not abs(value) < _LARGEST_SINGLE:
        raise InvalidInput(f"The model holds {value:.3g}, too large for a float.", "precision")
    return f"{np.float32(value if abs(value) > _SMALLEST_SINGLE else 0)!s}f"


class CExport:
    """In single precision, the model is rewritten for deviations from the middle of its ranges."""

    def __init__(self, kind: Kind, prefix: str, single: bool) -> None:
        self._model = model = kind.model
        self._prefix, self._single, self._names = prefix, single, [*model.inputs, *model.outputs]
        self._history, self._lowering = kind.needs(with_noise=False).history, lowering(model)
        self._language, self._centres = self._spoken(), dict.fromkeys(self._names, 0.0)
        if single:
            for name, (low, high) in model.ranges.items():
                self._centres[name] = float(np.float32(_single(low / 2 + high / 2)[:-1]))
        self._code = (kind.shifted(self._centres) if single else kind).code(self._language)

    def _spoken(self) -> Language:
        model, prefix, f = self._model, self._prefix, "f" * self._single
        column = {name: f"Y({i}" for i, name in enumerate(model.outputs)}
        column |= {name: f"U({i}" for i, name in enumerate(model.inputs)}
        transforms = {
            "abs": f"fabs{f}({{0}})",
            "sign": f"{prefix}_sign({{0}})",
            "sqrt": f"copysign{f}(sqrt{f}(fabs{f}({{0}})), {{0}})",
            "pos": f"{prefix}_clip({{0}}, 0, INFINITY)",
        } | {name: f"{name}{f}({{0}})" for name in ("exp", "tanh", "sin", "cos")}
        return Language(
            lambda name, lag: f"{column[name]}, {lag})",
            transforms,
            clip=f"{prefix}_clip({{0}}, {{1}}, {{2}})",
            root=f"sqrt{f}({{0}})",
            middle=f"{prefix}_median(({self._real}[]){{{{{{0}}}}}}, {{1}})",
            joint="\n{0}",
            end=";",
            number=_single if self._single else repr,
            single=self._single,
        )

    @property
    def _real(self) -> str:
        return "float" if self._single else "double"

    def _table(self, rows: Sequence[Sequence[float] | None]) -> str:
        cells = (", ".join(map(self._language.number, row)) if row else "NAN, NAN" for row in rows)
        return ", ".join(f"{{{row}}}" for row in cells)

    @cached_property
    def _fields(self) -> dict[str, object]:
        fields: dict[str, object] = {
            "p": self._prefix,
            "P": self._prefix.upper(),
            "real": self._real,
        }
        if lowered := self._lowering:
            sections = lowered.sections or _UNFILTERED
            fields |= lowered._asdict() | {
                "sections": self._table(sections),
                "section_cells": len(sections),
            }
        return fields

    def _optional(self, part: int) -> str:
        """Only equations in double precision can step through the caller's own arrays."""
        pairs = [c_templates.STEP] * (not self._code.states and not self._single)
        pairs += [c_templates.PREPARE] * bool(self._lowering)
        return "".join(pair[part].substitute(self._fields) for pair in pairs)

    def header(self) -> str:
        model, rows = self._model, self._history + 1
        return c_templates.HEADER.substitute(
            self._fields,
            notes="\n * ".join(notes(model)),
            inputs=len(model.inputs),
            outputs=len(model.outputs),
            history=self._history,
            period=self._language.number(model.sample_period or 0.0),
            input_cells=max(rows * len(model.inputs), 1),
            output_cells=rows * len(model.outputs),
            state_cells=max(self._code.states, 1),
            declarations=self._optional(0),
        )

    def _statements(self) -> str:
        code, lines = self._code, self._language.assignments
        outputs = lines([(f"Y({i}, 0)", parts) for i, parts in enumerate(code.outputs)])
        if not code.states:
            return f"    (void)u, (void)x, (void)g;\n{outputs}"
        return (
            f"    {self._real} t[{code.scratch}];\n    (void)u;\n{lines(code.always)}"
            f"    if (g) {{\n{lines(code.measured, 8)}        return;\n    }}\n"
            f"{lines(code.free)}{outputs}"
        )

    def source(self) -> str:
        """It starts with the header, so that it also builds alone."""
        model, code, statements = self._model, self._code, self._statements()
        gains = code.gain_rows(self._language)
        fields = self._fields | {
            "gains": "".join(f"    {{{row}}},\n" for row in gains),
            "gain_count": len(code.columns),
            "wait": code.wait,
            "last_gain": code.wait + len(gains) - 1,
        }
        helpers = [
            text
            for name, text in c_templates.HELPERS.items()
            if f"{self._prefix}_{name}(" in statements
        ]
        helpers += [c_templates.GAINS] * bool(code.states)
        return self.header() + c_templates.BODY.substitute(
            fields,
            input_names=_names(model.inputs),
            output_names=_names(model.outputs),
            input_units=_names([model.units.get(name, "") for name in model.inputs]),
            output_units=_names([model.units.get(name, "") for name in model.outputs]),
            ranges=self._table([model.ranges.get(name) for name in self._names]),
            centres=", ".join(map(self._language.number, self._centres.values())),
            helpers="".join(helper.substitute(fields) for helper in helpers),
            statements=statements,
            resting=self._history + _RESTING_ROWS * bool(code.states),
            observing=c_templates.OBSERVING.substitute(fields) if code.states else "",
            definitions=self._optional(1),
        )

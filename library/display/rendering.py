"""Objects that show their summary at a prompt and in a notebook. Users' text is escaped."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape

from narxis.library.display.summary import Block, Grid, Line, Tone

# Mid tones, which can be read on a light theme and on a dark one.
_STYLES: dict[Tone, str] = {
    "plain": "font-weight: bold",
    "equation": "font-weight: bold; font-family: monospace",
    "aside": "opacity: 0.6",
    "good": "font-weight: bold; color: #2e9e44",
    "fair": "font-weight: bold; color: #c77c02",
    "poor": "font-weight: bold; color: #e53935",
}
# Otherwise a name between dollar signs is typeset.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


class Shown(ABC):
    @abstractmethod
    def _summary(self) -> list[Block]: ...

    def __repr__(self) -> str:
        from narxis.library.display.terminal import as_text

        return as_text(self._summary())

    def _repr_html_(self) -> str:
        parts = (_table(b) if isinstance(b, Grid) else _paragraph(b) for b in self._summary())
        return f'<div class="{_NO_MATHEMATICS}">{"".join(parts)}</div>'


def _paragraph(line: Line) -> str:
    label = f'<span style="{_STYLES[line.tone]}">{escape(line.label)}</span>'
    return f'<p style="margin: 0.4em 0">{label}{escape(line.text)}</p>'


def _table(grid: Grid) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        sides = ["left"] * grid.text_columns + ["right"] * (len(cells) - grid.text_columns)
        drawn = (
            f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(drawn)}</tr>"

    head, body = row("th", grid.header), "".join(row("td", cells) for cells in grid.rows)
    return f'<table style="margin-left: 0"><thead>{head}</thead><tbody>{body}</tbody></table>'

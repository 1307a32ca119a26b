"""A summary as text. Users' text is never read as markup or control codes."""

import io
from collections.abc import Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from narxis.library.display.notes import printable
from narxis.library.display.summary import Block, Grid, Tone

_STYLES: dict[Tone, str] = {
    "plain": "bold",
    "equation": "bold",
    "aside": "dim",
    "good": "bold green",
    "fair": "bold yellow",
    "poor": "bold red",
}


def console_on(file: TextIO, plain: bool = False) -> Console:
    console = Console(
        file=file,
        markup=False,
        highlight=False,
        emoji=False,
        force_jupyter=False,
        force_terminal=False if plain else None,
    )
    if not console.is_terminal:
        # A file or pipe has no width to fold a table to.
        console.width = 10_000
    return console


def table(grid: Grid) -> Table:
    columns = [
        Column(
            Text(printable(title)),
            justify="left" if place < grid.text_columns else "right",
            overflow="fold",
        )
        for place, title in enumerate(grid.header)
    ]
    drawn = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in grid.rows:
        drawn.add_row(*(Text(printable(cell)) for cell in row))
    return drawn


def show(blocks: Sequence[Block], console: Console) -> None:
    for before, block in zip([None, *blocks], blocks, strict=False):
        apart = isinstance(before, Grid) or isinstance(block, Grid) or block.tone == "equation"
        if before and apart:
            console.print()
        if isinstance(block, Grid):
            console.print(table(block))
        else:
            line = Text.assemble(
                (printable(block.label), _STYLES[block.tone]), printable(block.text)
            )
            console.print(line, soft_wrap=True)


def as_text(blocks: Sequence[Block]) -> str:
    text = io.StringIO()
    show(blocks, console_on(text, plain=True))
    return text.getvalue().rstrip()

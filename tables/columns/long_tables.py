"""Split a table with a row for each time, tag and value into one signal for each tag."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from narxis.core.errors import InvalidInput
from narxis.tables.columns.axis import words_of
from narxis.tables.columns.cells import Cells, Column
from narxis.tables.columns.measured import Measured
from narxis.tables.columns.spelling import TRUTH, some
from narxis.tables.columns.units import one_line, tidy_unit, unit_in
from narxis.tables.limits import require_size
from narxis.tables.options import NONE, ReadOptions

_TAG = re.compile(
    r"(?:tag|pid|sensor|signal|channel|variable|series|param(?:eter)?|metric|field|point|item"
    r"|indicator|topic|entity|measurement|var)(?: ?(?:name|id|code))?|name|key"
)
_VALUE = re.compile(r"(?:\w+ )?(?:value|reading)|val|(?:mess)?wert|valeur|valore?")
_UNIT = re.compile(r"(?:\w+ )?units?(?: of measure(?:ment)?| measure)?|uom|einheit")
_QUALITY = re.compile("quality|status|state|flag")
# Rows that share a stamp and a tag, beyond which the tag does not tell the signals apart.
_MOST_CLASHES = 0.25
# Of the rows, those whose tag differs from the last. A switch driven at random changes in half.
_IN_TURN = 0.75


def _named(columns: list[Column], pattern: re.Pattern[str]) -> list[Column]:
    return [column for column in columns if pattern.fullmatch(words_of(column.name)[0])]


def may_be_long(columns: list[Column], options: ReadOptions) -> bool:
    if options.tag:
        return options.tag != NONE
    return len(columns) > 2 and bool(_named(columns, _TAG) or _named(columns, _VALUE))


def with_numeric_values(columns: list[Column], options: ReadOptions) -> list[Column]:
    """Switches as 1 and 0, and nothing for the tags whose values are all words."""
    tags = [c for c in columns if c.name == options.tag] or _named(columns, _TAG)
    values = [column for column in _named(columns, _VALUE) if column.values.dtype == pl.String]
    if not tags or not values or tags[0].values.dtype != pl.String:
        return columns
    switches = {word: f"{number:.0f}" for word, number in TRUTH.items()}
    text = pl.col("value").str.to_lowercase().replace_strict(switches, default=pl.col("value"))
    numeric = text.str.contains(r"^\s*[-+.,]*\d").any().over("tag")
    frame = pl.DataFrame({"tag": tags[0].values, "value": values[0].values})
    kept = frame.select(pl.when(numeric).then(text)).to_series()
    if not kept.count():
        return columns
    return [replace(column, values=kept) if column is values[0] else column for column in columns]


def signals_by_tag(
    cells: Cells,
    columns: list[Column],
    time: Measured,
    numbers: list[Measured],
    options: ReadOptions,
) -> list[Measured] | None:
    """None if the table is not long. `numbers` are its numeric columns that tell no time."""
    values = [column for column in numbers if _VALUE.fullmatch(words_of(column.name)[0])]
    tag = _tag_column(columns, time, len(values) == 1, len(numbers) == 1, options)
    values = values or [column for column in numbers if tag and column.name != tag.name]
    if tag is None or not values or (len(values) > 1 and not options.tag):
        return None
    tags, used = _telling_apart(tag, columns, time)
    groups = tags.to_frame("tag").with_row_index().drop_nulls().group_by("tag", maintain_order=True)
    require_size(0, tags.n_unique() * len(values))
    units, quality = _words_under(columns, _UNIT), _words_under(columns, _QUALITY)
    bad = np.zeros(len(tags), np.bool_)
    if quality is not None:
        bad = quality.str.contains("(?i)^bad").fill_null(False).to_numpy()
    signals, empty = [], []
    for (label,), group in groups:
        rows = group["index"].to_numpy()
        stated = None if units is None else units.gather(rows).drop_nulls().first()
        for column in values:
            name = one_line(f"{label} {column.name}" if len(values) > 1 else str(label))
            unit = tidy_unit(str(stated or "")) or column.unit or unit_in(name)
            samples = np.where(bad[rows], np.nan, column.values[rows])
            if np.isnan(samples).all():
                empty.append(name)
            else:
                signals.append(Measured(name, samples, unit, time=time.values[rows]))
    cells.notes.append(
        f"The table is long: {some(used)} names the signal in each row, and the other columns "
        f"beside {some([time.name, *(column.name for column in values)])} were left out. To read "
        "it as it stands, set 'tag' to none."
    )
    if bad.any():
        cells.notes.append(f"Samples of bad quality were read as missing: {bad.sum():,}.")
    if empty:
        cells.notes.append(f"Left out, because they have no numbers: {some(empty)}.")
    return signals


def _words(columns: list[Column]) -> list[Column]:
    return [column for column in columns if column.values.dtype == pl.String]


def _words_under(columns: list[Column], name: re.Pattern[str]) -> pl.Series | None:
    return next((column.values for column in _named(_words(columns), name)), None)


def _labels(columns: list[Column]) -> list[Column]:
    """The columns of words that could name a signal."""
    others = {column.name for name in (_UNIT, _QUALITY) for column in _named(columns, name)}
    return [column for column in _words(columns) if column.name not in others]


def _tag_column(
    columns: list[Column], time: Measured, value_named: bool, alone: bool, options: ReadOptions
) -> Column | None:
    """A label that changes now and then, on a clock that moves on, is a state and no tag."""
    if options.tag:
        for column in columns:
            if column.name == options.tag:
                return column
        raise InvalidInput(
            f"There is no column {options.tag!r}. The columns are "
            f"{some((column.name for column in columns), 50)}.",
            "tag",
        )
    steps = np.diff(time.values)
    shared = steps.size and np.mean(steps == 0) > _MOST_CLASHES
    named = _named(columns if shared and value_named else _labels(columns), _TAG)
    for column in [*named, *(_labels(columns) if value_named and alone else [])]:
        tags = column.values.drop_nulls()
        by_name = any(column is other for other in named)
        if not 1 < tags.n_unique() <= (len(tags) - 1 if by_name else len(tags) / 2):
            continue
        runs = tags.rle_id().n_unique()
        in_turn = runs > _IN_TURN * len(tags)
        in_blocks = runs == tags.n_unique() == 1 + np.count_nonzero(steps < 0)
        if shared or in_turn or in_blocks or (by_name and (value_named or runs > len(tags) / 4)):
            return column
    return None


def _telling_apart(
    tag: Column, columns: list[Column], time: Measured
) -> tuple[pl.Series, list[str]]:
    """Each row's tag, and the columns it is made of: a country's and an indicator's, say."""

    def clashes(tags: pl.Series) -> float:
        return 1 - pl.DataFrame({"tag": tags, "time": time.values}).n_unique() / len(tags)

    tags, used = tag.values, [tag.name]
    if tags.dtype != pl.String:
        tags = f"{tag.name} " + tags.cast(pl.String).str.strip_suffix(".0")
    tags = tags.str.replace_all(r"\s+", " ")
    for other in _labels(columns):
        if other is tag:
            continue
        if (before := clashes(tags)) <= _MOST_CLASHES:
            break
        if clashes(both := tags + " " + other.values.fill_null("")) < before - _MOST_CLASHES / 10:
            tags, used = both, [*used, other.name]
    return tags, used

"""The labels of jobs and models, kept a second time as rows that can be searched."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, insert

LabelPairs = tuple[tuple[str, str], ...]


def add_labels(
    connection: Connection, table: Table, owner: str, seqs: Iterable[int], labels: Mapping[str, str]
) -> None:
    marked = table.columns[0].name
    rows = [
        {marked: seq, "owner": owner, "key": key, "value": value}
        for seq in seqs
        for key, value in labels.items()
    ]
    if rows:
        connection.execute(insert(table), rows)


def with_labels(
    query: Select[*tuple[Any, ...]],
    seq: ColumnElement[int],
    table: Table,
    owner: str,
    labels: LabelPairs,
) -> tuple[Select[*tuple[Any, ...]], ColumnElement[int]]:
    """The rows that the owner has given all these labels, and the column to order them by."""
    order = seq
    for key, value in labels:
        label = table.alias()
        # In the label's own index the matches are already in order.
        order = label.columns[0]
        query = query.join(label, order == seq).where(
            label.c.owner == owner, label.c.key == key, label.c.value == value
        )
    return query, order

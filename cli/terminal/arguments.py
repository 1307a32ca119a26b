"""The option syntax that the modelling commands share."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

import typer

Server = Annotated[
    str | None,
    typer.Option(
        envvar="NARXIS_SERVER", metavar="URL", help="The service; its key is NARXIS_API_KEY."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")]


def lags(text: str | None) -> int | list[int] | None:
    """`4` is a count. `1,2,12` and `0,` are lists."""
    if text is None:
        return None
    try:
        return [int(lag) for lag in text.rstrip(",").split(",")] if "," in text else int(text)
    except ValueError:
        raise typer.BadParameter(f"Lags are a count or a list like 1,2,12, not {text!r}.") from None


def pair(setting: str) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not (name and equals):
        raise typer.BadParameter(f"Write NAME=VALUE, not {setting!r}.")
    return name, value


def nested(flags: Mapping[str, object], settings: list[str]) -> dict[str, Any]:
    """Options from dotted names. A setting's value is JSON, or else plain text."""
    given = {name: value for name, value in flags.items() if value is not None}
    for name, text in map(pair, settings):
        try:
            given[name] = json.loads(text)
        except ValueError:
            given[name] = text
    options: dict[str, Any] = {}
    for name, value in given.items():
        *parents, leaf = name.split(".")
        place = options
        for parent in parents:
            place = place.setdefault(parent, {})
            if not isinstance(place, dict):
                raise typer.BadParameter(f"{name} lies inside {parent}, which is already set.")
        place[leaf] = value
    return options

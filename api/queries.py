"""What a URL's query may say."""

from collections.abc import Iterator
from typing import Annotated, get_args, get_origin

from fastapi import Depends, Query, Request
from fastapi.dependencies.models import Dependant
from pydantic import BaseModel, StringConstraints

from narxis.api.dependencies import Owner
from narxis.core.errors import InvalidInput
from narxis.store.labels import LabelPairs
from narxis.store.tables import ID_PATTERN

LABEL_KEY, LABEL_VALUE = r"[^\x00-\x1f:]{1,64}", r"[^\x00-\x1f]{0,256}"
MOST_LABELS = 32
_MOST_LABEL_FILTERS = 8
"""Each is one more join."""

_Label = Annotated[str, StringConstraints(pattern=f"^{LABEL_KEY}:{LABEL_VALUE}$")]
IdFilter = Annotated[str | None, Query(pattern=f"^{ID_PATTERN}$")]


async def refuse_unknown_parameters(request: Request, _: Owner) -> None:
    """A misspelt filter would match everything, and a repeated one only its last value."""
    if not request.query_params:
        return
    repeatable = dict(_parameters(request.scope["route"].dependant))
    for name in request.query_params:
        if name not in repeatable:
            remedy = f"Use {', '.join(repeatable)}" if repeatable else "This route takes none"
            raise InvalidInput(f"There is no such parameter. {remedy}.", name)
        if not repeatable[name] and len(request.query_params.getlist(name)) > 1:
            raise InvalidInput("This parameter takes one value. Send it once.", name)


def _parameters(dependant: Dependant) -> Iterator[tuple[str, bool]]:
    """Each one's name, and whether it is a list."""
    for parameter in dependant.query_params:
        kind = parameter.field_info.annotation
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            yield from ((name, _is_list(one.annotation)) for name, one in kind.model_fields.items())
        else:
            yield parameter.alias, _is_list(kind)
    for inner in dependant.dependencies:
        yield from _parameters(inner)


def _is_list(kind: object) -> bool:
    return get_origin(kind) is list or any(map(_is_list, get_args(kind)))


def _labels(most: int) -> object:
    async def pairs(
        label: Annotated[
            list[_Label] | None, Query(max_length=most, description="`key:value`")
        ] = None,
    ) -> LabelPairs:
        return tuple(one.partition(":")[::2] for one in label or [])

    return Depends(pairs)


LabelFilters = Annotated[LabelPairs, _labels(_MOST_LABEL_FILTERS)]
GivenLabels = Annotated[LabelPairs, _labels(MOST_LABELS)]

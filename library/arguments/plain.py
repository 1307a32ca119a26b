"""Arguments as JSON, so that they mean in this process what they mean over HTTP."""

from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from narxis.core.errors import InvalidInput

Schema = TypeVar("Schema", bound=BaseModel)
_UNKNOWN = "There is no such option."


def as_json(value: object) -> bytes:
    return to_json(value, fallback=_plain)


def validated(schema: type[Schema], given: object) -> Schema:
    try:
        return schema.model_validate_json(as_json(given))
    except ValidationError as error:
        fault = first_fault(error)
        if fault.message.endswith(_UNKNOWN) and "." not in str(fault.field):
            known = f"{fault.message} There are {', '.join(schema.model_fields)}."
            fault = InvalidInput(known, fault.field)
        raise fault from None


def first_fault(error: ValidationError) -> InvalidInput:
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"]))
    reason = _UNKNOWN if first["type"] == "extra_forbidden" else first["msg"]
    return located(InvalidInput(reason), field)


def located(error: InvalidInput, field: str) -> InvalidInput:
    """The error with its place in the message, which is all that a traceback shows."""
    return type(error)(f"{field}: {error.message}", field) if field else error


def _plain(value: Any) -> Any:
    """numpy's arrays and scalars, series and ranges as Python's own, with null for NaN."""
    if not (hasattr(value, "__array__") or isinstance(value, range)):
        raise TypeError(f"No option takes a value of type {type(value).__name__}.")
    array = np.asarray(value)
    if array.dtype.kind == "f" and (missing := np.isnan(array)).any():
        array = array.astype(object)
        array[missing] = None
    return array.tolist()

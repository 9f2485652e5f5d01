"""Dataclasses built from a document's mappings. voluptuous checks them, by a schema made from their field types."""

import math
import re
import reprlib
import types
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache, partial, reduce
from operator import getitem
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import voluptuous as vol

from ..wording import nearest

Built = TypeVar("Built")

_FINITE = vol.Range(-math.inf, math.inf, min_included=False, max_included=False, msg="finite")
Finite = Annotated[float, _FINITE]
Positive = Annotated[float, _FINITE, vol.Range(min=0, min_included=False, msg="above 0")]
NonNegative = Annotated[float, _FINITE, vol.Range(min=0, msg="0 or more")]


class _UnknownKey(vol.Invalid):
    """Its message is the known keys, with spaces between them."""


class _Inconsistent(vol.Invalid):
    """Its message is a whole sentence. That of any other error says what the value must be."""


def build(kind: type[Built], mapping: Any, where: str) -> Built:
    """A dataclass from a mapping, or a ValueError that starts with `where` and names the key and the cause.

    Fields may be float, int, bool, str, Any, Literal, dataclasses, and lists, tuples, dicts and unions of those.
    `Annotated` adds validators. A ValueError from a dataclass's `__post_init__` gets the place put before it.
    """
    try:
        return _schema(kind)(mapping)  # type: ignore[arg-type]
    except vol.MultipleInvalid as errors:
        raise ValueError(where + _explained(errors.errors[0], mapping)) from None


@cache
def _schema(kind: type) -> vol.Schema:
    return vol.Schema(_validator(kind))


def _validator(kind: Any) -> Any:
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if is_dataclass(kind):
        return _dataclass_validator(kind)
    if origin is Annotated:
        return vol.All(_validator(inner[0]), *inner[1:])
    if origin in (Union, types.UnionType):
        return vol.Any(*map(_validator, inner))
    if origin is Literal:
        return vol.In(inner, msg="one of " + ", ".join(map(str, inner)))
    if origin is tuple and ... not in inner:
        length = vol.Length(len(inner), len(inner), msg=f"a list of {len(inner)}")
        return vol.All(_list, length, vol.ExactSequence(list(map(_validator, inner))), vol.Coerce(tuple))
    if origin in (list, tuple):
        return vol.All(_list, [_validator(inner[0])], vol.Coerce(origin))
    if origin in (dict, Mapping):
        return vol.All(_mapping, {vol.Extra: _validator(inner[1])})
    return _SCALARS[kind]


def _dataclass_validator(kind: Any) -> Any:
    hints, given = get_type_hints(kind, include_extras=True), [item for item in fields(kind) if item.init]
    keys: dict[Any, Any] = {vol.Extra: partial(_refuse_key, [item.name for item in given])}
    for item in given:
        required = item.default is MISSING and item.default_factory is MISSING
        keys[vol.Required(item.name) if required else vol.Optional(item.name)] = _validator(hints[item.name])
    return vol.All(_mapping, keys, partial(_construct, kind))


def _refuse_key(known: list[str], value: Any) -> None:
    raise _UnknownKey(" ".join(known))


def _construct(kind: Any, values: dict[str, Any]) -> Any:
    try:
        return kind(**values)
    except ValueError as error:
        raise _Inconsistent(str(error)) from None


def _expect(words: str, kinds: tuple[type, ...], convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A validator for exactly these types, since to `isinstance` a bool is an int."""

    def validate(value: Any) -> Any:
        if type(value) not in kinds:
            raise vol.Invalid(words)
        return convert(value)

    return validate


def _number(value: Any) -> float:
    quoted = isinstance(value, str) and re.fullmatch(r"[-+]?\d+\.?\d*", value)  # as some tools write every value
    if quoted or (isinstance(value, int | float) and not isinstance(value, bool) and not math.isnan(value)):
        return float(value)
    raise vol.Invalid("a number")


# A key with nothing under it is an empty list or mapping.
_list = _expect("a list", (list, tuple, types.NoneType), lambda value: list(value or ()))
_mapping = _expect("a mapping of keys to values", (dict, types.NoneType), lambda value: value or {})
_SCALARS = {
    Any: object,
    types.NoneType: None,
    float: _number,
    int: _expect("a whole number", (int,), int),
    bool: _expect("true or false", (bool,), bool),
    str: _expect("text", (str, int), str),
}


def _explained(error: vol.Invalid, document: Any) -> str:
    path = error.path
    if isinstance(error, vol.RequiredFieldInvalid):
        return f"{_place(path[:-1])}: the key {str(path[-1])!r} is missing"
    if isinstance(error, _UnknownKey):
        key, known = path[-1], error.msg.split()
        return f"{_place(path[:-1])}: there is no key {reprlib.repr(key)}; the nearest is {nearest(key, known)!r}"
    if isinstance(error, _Inconsistent):
        return f"{_place(path)}: {error.msg}"
    value = reduce(getitem, path, document)
    return f"{_place(path)} must be {error.msg}, not {'empty' if value is None else reprlib.repr(value)}"


def _place(path: list[Any]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f": {step}" for step in path)

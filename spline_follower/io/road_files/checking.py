"""Dataclasses built from a document's mappings, and checked against their types. Nothing here imports numpy."""

import math
import re
import reprlib
import types
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from ...wording import nearest

Built = TypeVar("Built")


def build(kind: type[Built], mapping: Any, where: str) -> Built:
    """A dataclass from a mapping, checked against the types of its fields, or a ValueError that starts with `where`.

    Fields may be float, int, bool, str, Any, Literal, dataclasses, and lists, tuples, dicts and unions of those.
    A ValueError from the dataclass's own `__post_init__` gets the place put before it.
    """
    if not isinstance(mapping, Mapping):
        raise ValueError(f"{where} must be {_in_words(kind)}, not {reprlib.repr(mapping)}")
    hints = _hints(kind)  # type: ignore[arg-type]
    for key in mapping:
        if key not in hints:
            raise ValueError(f"{where}: there is no key {key!r}; the nearest is {nearest(key, hints)!r}")
    for item in fields(kind):  # type: ignore[arg-type]
        if item.init and item.name not in mapping and item.default is MISSING and item.default_factory is MISSING:
            raise ValueError(f"{where}: the key {item.name!r} is missing")
    values = {key: _checked(hints[key], value, f"{where}: {key}") for key, value in mapping.items()}
    try:
        return kind(**values)
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from None


@cache
def _hints(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {item.name: hints[item.name] for item in fields(kind) if item.init}


def _checked(kind: Any, value: Any, where: str) -> Any:
    if kind is Any:
        return value
    choices = get_args(kind) if get_origin(kind) in (Union, types.UnionType) else (kind,)
    # An exact match goes first, so that 5 stays a number and None stays None where the union allows it.
    fitting = sorted((choice for choice in choices if _fits(choice, value)), key=lambda c: c is not type(value))
    if not fitting:
        wanted = " or ".join(_in_words(choice) for choice in choices if choice is not type(None))
        raise ValueError(f"{where} must be {wanted}, not {'empty' if value is None else reprlib.repr(value)}")
    kind = fitting[0]
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if is_dataclass(kind):
        return value if is_dataclass(value) else build(kind, value, where)  # type: ignore[arg-type]
    if origin in (list, tuple):
        items = value or ()
        kinds = inner if _is_fixed(kind) else (inner[:1] or (Any,)) * len(items)
        return origin(_checked(kinds[index], item, f"{where}[{index}]") for index, item in enumerate(items))
    if origin in (dict, Mapping):
        return {
            key: _checked(inner[1] if inner else Any, item, f"{where}: {key}") for key, item in (value or {}).items()
        }
    return kind(value) if kind in (float, str) else value


def _is_fixed(kind: Any) -> bool:
    return get_origin(kind) is tuple and ... not in get_args(kind)


def _fits(kind: Any, value: Any) -> bool:
    origin = get_origin(kind) or kind
    if is_dataclass(kind):
        return isinstance(value, Mapping) or type(value) is kind
    if origin is Literal:
        return value in get_args(kind)
    if _is_fixed(kind):
        return isinstance(value, list | tuple) and len(value) == len(get_args(kind))
    if origin in (list, tuple):
        return isinstance(value, list | tuple | None)  # A key with nothing under it is an empty list.
    if origin in (dict, Mapping):
        return isinstance(value, Mapping | None)
    if kind is float and isinstance(value, str):
        return bool(re.fullmatch(r"[-+]?\d+\.?\d*", value))  # in quotes, as some tools write every value
    if kind is float:
        return isinstance(value, int | float) and not isinstance(value, bool) and not math.isnan(value)
    return type(value) is kind or (kind is str and type(value) is int)


def _in_words(kind: Any) -> str:
    origin = get_origin(kind) or kind
    if origin is Literal:
        return "one of " + ", ".join(map(str, get_args(kind)))
    if _is_fixed(kind):
        return f"a list of {len(get_args(kind))}"
    words = {float: "a number", int: "a whole number", bool: "true or false", str: "text", list: "a list"}
    return words.get(list if origin is tuple else origin, "a mapping of keys to values")

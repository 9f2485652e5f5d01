"""YAML files, with numbers as YAML 1.2 reads them, and with limits on nesting and aliases."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from .text import check_size, read_text

MAX_MEGABYTES = 20
_MAX_DEPTH = 50  # lists and mappings inside each other; whatever reads the document recurses this deep
_MAX_GROWTH = 100  # by aliases, as a factor; nested ones grow exponentially
_MAX_VALUES = 10_000_000  # with aliases expanded; as many as the largest file can spell out


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in lines:
                    raise _error(f"{key.value!r} is given twice, first on line {lines[key.value]}", key)
                lines[key.value] = key.start_mark.line + 1
        return super().construct_mapping(node, deep)


# PyYAML follows YAML 1.1, where 1e3 and -.5 are text, 010 is 8, 1:30 is 90 and 2024-05-01 is a date.
_INTEGER, _FLOAT, _DATE = (f"tag:yaml.org,2002:{kind}" for kind in ("int", "float", "timestamp"))
_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag not in (_INTEGER, _FLOAT, _DATE)]
    for first, resolvers in _Loader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver(_INTEGER, re.compile(r"[-+]?\d{1,30}$"), "-+0123456789")
_Loader.add_implicit_resolver(
    _FLOAT, re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|\.inf)$|\.nan$", re.IGNORECASE), "-+.0123456789"
)
_Loader.add_constructor(_INTEGER, lambda loader, node: int(loader.construct_scalar(node)))


def read_yaml(path: str | os.PathLike[str]) -> Any:
    """The document in a YAML file (None if it is empty), or a ValueError with the line and the cause."""
    text = read_text(Path(path), MAX_MEGABYTES).replace("\u00a0", " ")  # as pasted from a web page
    with _errors_with_lines(path, text):
        _check_expansion(text)
        return yaml.load(text, _Loader)


def parse_yaml_documents(text: str, path: Path) -> list[Any]:
    """Each of the documents that `---` separates, in text from this file."""
    check_size(path, len(text), MAX_MEGABYTES)
    with _errors_with_lines(path, text):
        _check_expansion(text)
        return list(yaml.load_all(text, _Loader))


@contextmanager
def _errors_with_lines(path: str | os.PathLike[str], text: str) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line  # type: ignore[union-attr]
        cause = " ".join(filter(None, [error.context, error.problem]))
        if re.match(r" *\t", "".join(text.split("\n")[line : line + 1])):
            cause = "YAML is indented with spaces, not tabs"
        raise ValueError(f"{path}, line {line + 1}: {cause}") from None
    except yaml.YAMLError as error:
        raise ValueError(f"{path}: not a YAML text ({str(error).splitlines()[0]})") from None


def _error(problem: str, place: yaml.Node | yaml.Event) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=place.start_mark)  # type: ignore[arg-type]


@dataclass
class _Extent:
    """How large a value is with its aliases expanded."""

    anchor: str | None = None
    values: int = 1
    depth: int = 0


def _check_expansion(text: str) -> None:
    """Measure the document from the parser's events, before anything recurses into it."""
    parents = [_Extent()]  # the lists and mappings that are still open
    anchored: dict[str | None, _Extent] = {}
    written = expanded = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            parents.append(_Extent(event.anchor))
            if len(parents) > _MAX_DEPTH:
                raise _error(f"values are nested more than {_MAX_DEPTH} deep", event)
            continue
        if isinstance(event, yaml.AliasEvent):
            if any(parent.anchor == event.anchor for parent in parents):
                raise _error(f"the alias *{event.anchor} refers to a value that holds it", event)
            extent = anchored.get(event.anchor, _Extent())  # the loader names an unknown one
            expanded += extent.values
            if expanded > min(_MAX_GROWTH * (written + 1), _MAX_VALUES) or len(parents) + extent.depth > _MAX_DEPTH:
                raise _error(f"aliases are nested or repeated too often: they expand to {expanded:,} values", event)
        elif isinstance(event, yaml.CollectionEndEvent | yaml.ScalarEvent):
            extent = _Extent(event.anchor) if isinstance(event, yaml.ScalarEvent) else parents.pop()
            anchored[extent.anchor] = extent
            expanded += 1
        else:
            continue
        written += 1
        parents[-1].values += extent.values
        parents[-1].depth = max(parents[-1].depth, extent.depth + 1)

"""YAML files, read as YAML 1.2 reads numbers. Nothing here imports numpy."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from .text import read_text

_MOST_MEGABYTES = 20


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in lines:
                    problem = f"{key.value!r} is given twice, first on line {lines[key.value]}"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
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
    text = read_text(Path(path), _MOST_MEGABYTES).replace("\u00a0", " ")  # as pasted from a web page
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line  # type: ignore[union-attr]
        cause = " ".join(filter(None, [error.context, error.problem]))
        if re.match(r" *\t", "".join(text.split("\n")[line : line + 1])):
            cause = "YAML is indented with spaces, not tabs"
        raise ValueError(f"{path}, line {line + 1}: {cause}") from None
    except yaml.YAMLError as error:
        raise ValueError(f"{path}: not a YAML text ({str(error).splitlines()[0]})") from None

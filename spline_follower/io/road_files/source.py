"""A road file as the readers see it. Each view of it is made once, and only if it is asked for."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...road.errors import RoadError
from ..text import read_text
from ..yaml_files import read_yaml
from .options import Options
from .waypoints import Remarks

MAX_MEGABYTES = 500
_HEAD = 65536  # bytes or characters in which a format must show


@dataclass
class Source:
    """A file or a bag's folder, what the user said about it, and what the reader has to say."""

    path: Path
    options: Options
    remarks: Remarks = field(default_factory=Remarks)

    def has_suffix(self, *suffixes: str) -> bool:
        return self.path.suffix.lower() in suffixes

    @cached_property
    def first_bytes(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(_HEAD)

    @cached_property
    def text(self) -> str:
        return read_text(self.path, MAX_MEGABYTES)

    def starts_with(self, pattern: str) -> bool:
        """Whether a regular expression matches, after any blank lines."""
        return bool(re.match(pattern, self.text[:_HEAD].lstrip()))

    def has_line(self, pattern: str) -> bool:
        """Whether a regular expression matches at the start of an early line."""
        return bool(re.search(f"^(?:{pattern})", self.text[:_HEAD], re.MULTILINE))

    @cached_property
    def xml_root(self) -> str | None:
        """The name of the first element in lower case, or None if this is not XML."""
        if not self.starts_with("<"):
            return None
        head = re.sub(r"(?s)<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>", "", self.text[:_HEAD], count=100)
        match = re.match(r"\s*<(?:\w+:)?([A-Za-z][\w.-]*)(?:\s+[\w:.-]+\s*=|\s*/?>)", head)
        return match[1].lower() if match else None

    @cached_property
    def xml(self) -> ElementTree.Element:
        try:
            return ElementTree.fromstring(self.text.lstrip())
        except ElementTree.ParseError as error:
            raise RoadError(f"this is not valid XML: {error}") from None

    @cached_property
    def document(self) -> Any:
        """What a JSON or YAML file holds, and None for any other file."""
        if self.starts_with(r"[\[{]"):
            try:
                return json.loads(self.text)
            except (json.JSONDecodeError, RecursionError):
                pass  # YAML in brackets, or a table whose rows start with one
        if self.has_suffix(".yaml", ".yml", ".json", ".geojson", ".plan") or self.starts_with(r'\{\s*"'):
            return read_yaml(self.path) or {}
        return None

    def has_key(self, *keys: str) -> bool:
        """Whether this is a JSON or YAML mapping with any of these keys."""
        return isinstance(self.document, dict) and any(key in self.document for key in keys)

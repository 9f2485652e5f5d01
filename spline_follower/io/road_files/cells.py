"""Lines of text as cells, and cells as numbers, however a script or a spreadsheet wrote them."""

import csv
import re
from collections.abc import Sequence

import numpy as np

from ...road.errors import RoadError
from .waypoints import Remarks

# A spreadsheet's #N/A or #DIV/0! begins a broken row, which must not pass for a comment.
_COMMENT = re.compile(r"""[\s"\ufeff]*(?:#(?!N/A|NV|[A-Z/0]+[!?])|%|//)""")
_DELIMITERS = ("\t", ";", "|", ",", " ")
_NUMBER = re.compile(
    r"[-+−]?(?:(?:\d[\d.,'’\u00a0\u202f]*|[.,]\d+)(?: \d{3}(?:[.,]\d+)?)?(?<!,)(?:e[-+]?\d+)?|nan|inf)°?", re.I
)
_EMPTY = ("", "null", "none", "na")
_SPELLING = str.maketrans("−", "-", "'’ \u00a0\u202f°")


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def split(line: str, delimiter: str) -> list[str]:
    """A quote never reaches past its line, so a stray one cannot swallow the rows after it."""
    if '"' in line and len(line) < csv.field_size_limit():
        return next(csv.reader([line.strip(" ").replace("\0", "")], delimiter=delimiter, skipinitialspace=True))
    return line.split(None if delimiter == " " else delimiter)


def find_delimiter(lines: Sequence[str]) -> str | None:
    """The delimiter that makes the most of these lines into numbers, if any does."""

    def score(delimiter: str) -> float:
        rows = ([is_number(cell) for cell in split(line, delimiter)[:200] if cell.strip()] for line in lines)
        return sum(sum(row) / len(row) for row in rows if sum(row) >= 2)

    scores = [score(delimiter) for delimiter in _DELIMITERS]
    # Decimal commas split into numbers too, so a comma wins only where the delimiters before it clearly fail.
    best = max(scores)
    return (
        next(d for d, each in zip(_DELIMITERS, scores, strict=True) if each >= best * (0.9 if d == "," else 0.25))
        if best
        else None
    )


def numbers(cells: list[str], title: str, lines: np.ndarray, remarks: Remarks, strict: bool = True) -> np.ndarray:
    """One column as floats, with NaN for an empty cell. A broken cell is NaN too or, if `strict`, an error."""
    try:
        return np.array(cells, dtype=float)
    except ValueError:
        plain = [cell.strip().translate(_SPELLING) for cell in cells]
    grouping = _grouping_mark(plain, title, remarks)
    values = np.full(len(cells), np.nan)
    for row, cell in enumerate(plain):
        if cell.casefold() in _EMPTY:
            continue
        try:
            if grouping and grouping in cell and not _is_grouped(cell, grouping):
                raise ValueError
            values[row] = float(cell.replace(grouping, "").replace(",", "."))
        except ValueError:
            if strict:
                given = cells[row].strip()[:40]
                raise RoadError(f"line {lines[row]}: {title} is {given!r}, which is not a number") from None
    return values


def _is_grouped(cell: str, mark: str) -> bool:
    return bool(re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[^{mark}\d]\d*)?", cell))


def _grouping_mark(cells: list[str], title: str, remarks: Remarks) -> str:
    """The mark between thousands, if the column has one."""
    commas, points = ([cell for cell in cells if mark in cell] for mark in ",.")
    for mark, own, other in ((",", commas, points), (".", points, commas)):
        if own and all(_is_grouped(cell, mark) for cell in own):
            if other or any(cell.count(mark) > 1 for cell in own):
                return mark
            if mark == "," and len(set(own)) > 1:
                remarks.warn(f"In {title}, {own[0]} is read with a decimal comma; if it marks thousands, take it out.")
    return ""

"""Tables as text: find the header and the rows among whatever else the file holds."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np

from ...road.errors import MAX_POINTS, RoadError
from .cells import find_delimiter, is_comment, is_number, numbers, split
from .columns import QUATERNION, Column, by_title, places_points, with_units
from .source import Source
from .tables import SAMPLE_ROWS, waypoints_of
from .waypoints import Contents, Remarks

_HEAD = 300  # lines in which the header and the first rows must come
_MAX_FOOTER = 10  # lines
_OPTIONAL = ("yaw", *QUATERNION)  # a road can do without these, so a broken cell counts as empty
_FILLER = ' \t,;|"\x1a\ufeff\u00a0'
_LABELLED = re.compile(r"""\b([A-Za-z]\w*)['"]? ?[=:] ?([-+]?[\d.]+(?:[eE][-+]?\d+)?)""")
# Autoware.AI's first two versions have no header, and no speed in their first row. By the cells in a row:
_AUTOWARE_TITLES = {4: ["x", "y", "z", "velocity (km/h)"], 5: ["x", "y", "z", "yaw", "velocity (km/h)"]}


@dataclass
class _TextTable:
    titles: list[str]
    rows: list[str]
    lines: np.ndarray
    delimiter: str
    width: int  # cells in a usual row
    remarks: Remarks

    @cached_property
    def sample(self) -> np.ndarray:
        width, rows = max(self.width, len(self.titles)), slice(None, None, len(self.rows) // SAMPLE_ROWS + 1)
        cells = [(split(row, self.delimiter) + [""] * width)[:width] for row in self.rows[rows]]
        columns = [[cell if is_number(cell) else "" for cell in column] for column in zip(*cells, strict=True)]
        return np.column_stack([numbers(column, "", self.lines[rows], Remarks(), strict=False) for column in columns])

    def read(self, columns: dict[str, Column]) -> dict[str, np.ndarray]:
        needed = [column.number for column in columns.values()]
        if max(needed) >= max(self.width, len(self.titles)):
            raise RoadError(f"the table has no column {max(needed) + 1}")
        pick, padding = itemgetter(*needed), [""] * (max(needed) + 1)
        cells: list[str] = []
        for row in self.rows:
            cells += pick(split(row, self.delimiter) + padding)
        names = [role if column.title == role else f"{role} ({column.title})" for role, column in columns.items()]
        return {
            role: numbers(cells[at :: len(needed)], names[at], self.lines, self.remarks, role not in _OPTIONAL)
            for at, role in enumerate(columns)
        }


def read_table(source: Source) -> Contents:
    """The one road of a table. An error starts with the line, where there is one."""
    if source.text.count("\n") - source.text.count("\n\n") > MAX_POINTS + _HEAD:
        raise RoadError(f"the table has more than {MAX_POINTS:,} rows, which is the limit")
    lines, labels = _without_labels(source)
    filled = [index for index, line in enumerate(lines) if line.strip(_FILLER)]
    rows = [index for index in filled if not is_comment(lines[index])]
    delimiter = find_delimiter([lines[index] for index in rows[:_HEAD]])
    if delimiter is None:
        if not rows:
            raise RoadError("the file holds no points")
        last = rows[:_HEAD][-1]
        raise RoadError(f"line {last + 1}: no row holds two numbers; this one is {lines[last].strip()[:60]!r}")

    first, width, titles = _first_row(lines, filled[:_HEAD], delimiter)
    if not titles and delimiter == "," and len(split(lines[first], delimiter)) == width - 1:
        titles = _AUTOWARE_TITLES.get(width, [])
    preamble = [lines[index] for index in filled[:_HEAD] if index < first]
    rows = [index for index in rows if index >= first and (not preamble or lines[index] != preamble[-1])]
    rows = _without_footer(lines, rows, delimiter, width, source.remarks)
    texts = [lines[index] for index in rows]
    road = waypoints_of(
        _TextTable(labels or titles, texts, np.array(rows) + 1, delimiter, width, source.remarks), source
    )
    if stated := re.search(r"^# *closed: *(true|false)", "\n".join(preamble), re.IGNORECASE | re.MULTILINE):
        road.closed = stated[1].lower() == "true"
    return Contents([road])


def _without_labels(source: Source) -> tuple[list[str], list[str]]:
    """Rows such as (X=1.0,Y=2.0,Z=0.0), as Unreal and CARLA print a place, as plain rows, and their labels."""
    lines = source.text.split("\n")
    head = [[label for label, _ in _LABELLED.findall(line[:2000])] for line in lines[:_HEAD] if line.strip()]
    labelled = [labels for labels in head if len(labels) >= 2 and places_points(by_title(labels))]
    if len(labelled) < max(2, len(head) / 2):
        return lines, []
    if "X" in labelled[0] and not (source.options.unit or source.options.left_handed):
        source.remarks.warn("These rows look like Unreal's; if they are, add --unit cm --left-handed.")
    labels = list(dict.fromkeys(label.lower() for label in labelled[0]))
    rows = []
    for line in lines:
        # The first of each label is the place; a tangent or a scale may follow it.
        values = {label.lower(): value for label, value in reversed(_LABELLED.findall(line))}
        rows.append(",".join(values.get(label, "") for label in labels))
    return rows, labels


def _first_row(lines: list[str], filled: list[int], delimiter: str) -> tuple[int, int, list[str]]:
    """The line of the first point, how many cells a row usually has, and the titles of the columns, if any."""
    cells = {index: [cell.strip() for cell in split(lines[index], delimiter)] for index in filled}
    # For each line but the comments, which of its cells are numbers.
    numeric = {
        index: tuple(at for at, cell in enumerate(cells[index]) if is_number(cell))
        for index in filled
        if not is_comment(lines[index])
    }
    full = [index for index in numeric if len(numeric[index]) >= 2]
    if not full:
        raise RoadError(f"there is no point in the first {_HEAD} lines")
    usual = Counter(numeric[index] for index in reversed(full)).most_common(1)[0][0]
    typical = next(index for index in full if numeric[index] == usual)
    width = max(at for at, cell in enumerate(cells[typical]) if cell) + 1
    above = [index for index in filled if index < typical]

    if header := _header_with_positions(lines, above, delimiter, width):
        header_line, titles = header
        first = next(index for index in numeric if index > header_line and numeric[index])
        for index in above:
            if header_line < index < first:
                titles = with_units(titles, cells[index])
        if delimiter == "," and width >= len(titles) + 2 and not re.search(r"\d\.\d", lines[typical]):
            raise RoadError(
                f"line {typical + 1}: there are {width} cells under {len(titles)} titles; "
                "decimal commas need semicolons or tabs between the cells"
            )
        return first, width, titles

    # A row that begins or ends as the points do is one of them, even if the rest of it is broken.
    first = typical
    for index in reversed([index for index in above if index in numeric]):
        begins_alike = numeric[index][:1] == usual[:1] and sum(map(bool, cells[index])) >= 2
        if not (begins_alike or (len(usual) > 2 and numeric[index] == usual[1:])):
            break
        first = index
    if _is_pandas_header(cells[first], width) and len(full) > 2 and all("." in lines[index] for index in full[1:3]):
        return full[1], width, [] if cells[first][0] else ["index", *[""] * (width - 1)]
    before = [cells[index] for index in above if index < first]
    has_titles = before and max(2, width - 1) <= sum(map(bool, before[-1])) <= width + 1
    return first, width, [title.lstrip("#% ") for title in before[-1]] if has_titles else []


def _is_pandas_header(cells: list[str], width: int) -> bool:
    """pandas numbers columns that have no names, and leaves the cell above its index empty."""
    return [cell for cell in cells if cell] == [str(number) for number in range(width - (not cells[0]))]


def _header_with_positions(
    lines: list[str], above: list[int], delimiter: str, width: int
) -> tuple[int, list[str]] | None:
    """The last line above the rows that names x and y. As a comment, it need not use the rows' delimiter."""
    for index in reversed(above):
        line = re.sub(r"^(\s*\"?)(?:#+|%|//) *", r"\1", lines[index])
        splits = [re.split("[,;\t]", line)] if delimiter == " " else [split(line, delimiter), re.split("[,;\t]", line)]
        # A sentence that mentions x and y has more words than the table has columns.
        if len(words := split(re.sub(r" +(?=[(\[])", "", line), " ")) <= width:
            splits.append(words)
        for cells in splits:
            titles = [cell.strip(_FILLER + "'") for cell in cells]
            if places_points(by_title(titles)):
                return index, titles
    return None


def _without_footer(lines: list[str], rows: list[int], delimiter: str, width: int, remarks: Remarks) -> list[int]:
    """The rows, less a footer in words and a last row that a stopped logger left unfinished."""
    first = split(lines[rows[0]], delimiter)
    for _ in range(min(_MAX_FOOTER, len(rows) // 3)):
        cells, before = split(lines[rows[-1]], delimiter), split(lines[rows[-2]], delimiter)
        unfinished = rows[-1] == len(lines) - 1 and len(cells) < min(width, len(before))
        label = cells[0].strip().casefold()
        words = not is_number(label) and (label.startswith(("total", "sum")) or not _is_like(cells, first))
        if not (unfinished or words):
            break
        remarks.warn(f"Line {rows[-1] + 1} is {'no point' if words else 'cut short'} and is left out.")
        rows.pop()
    return rows


def _is_like(cells: list[str], other: list[str]) -> bool:
    """Whether a row has a number in any column in which another row has one."""
    return any(is_number(cell) and is_number(twin) for cell, twin in zip(cells, other, strict=False))

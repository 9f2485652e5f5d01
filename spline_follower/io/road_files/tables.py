"""Waypoint tables: find the header and the rows among whatever else the file holds, and read the columns."""

import re
from collections import Counter
from operator import itemgetter
from pathlib import Path

import numpy as np

from ...road.errors import MOST_POINTS, RoadError
from .cells import find_delimiter, is_comment, is_number, numbers, split
from .columns import Column, by_option, by_title, places_points, with_units
from .options import LENGTH_UNITS, SPEED_UNITS, Options
from .text import MOST_MEGABYTES, read_text
from .waypoints import Remarks, Waypoints

_HEAD = 300  # lines in which the header and the first rows must come
_FILLER = ' \t,;|"\x1a\ufeff\u00a0'
_LABELLED = re.compile(r"\b([xyz]) ?[=:] ?([-+]?[\d.]+(?:e[-+]?\d+)?)", re.IGNORECASE)


def read_table(path: Path, options: Options, remarks: Remarks) -> list[Waypoints]:
    """The one road of a table. An error starts with the line, where there is one."""
    text = read_text(path, MOST_MEGABYTES)
    if "\0" in text[:4096]:
        raise RoadError("this is no text file; save a spreadsheet or an array as CSV")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if text.count("\n") - text.count("\n\n") > MOST_POINTS + _HEAD:
        raise RoadError(f"the table has more than {MOST_POINTS:,} rows, which is the limit")
    lines, labels = _unlabelled(text.split("\n"), options, remarks)
    filled = [index for index, line in enumerate(lines) if line.strip(_FILLER)]
    rows = [index for index in filled if not is_comment(lines[index])]
    delimiter = find_delimiter([lines[index] for index in rows[:_HEAD]])
    if delimiter is None:
        if not rows:
            raise RoadError("the file holds no points")
        last = rows[:_HEAD][-1]
        raise RoadError(f"line {last + 1}: no row holds two numbers; this one is {lines[last].strip()[:60]!r}")

    first, width, titles = _first_row(lines, filled[:_HEAD], delimiter)
    columns = _columns(labels or titles, width, options, remarks)
    preamble = [lines[index] for index in filled[:_HEAD] if index < first]
    rows = [index for index in rows if index >= first and (not preamble or lines[index] != preamble[-1])]
    rows = _without_tail(lines, rows, delimiter, width, columns, remarks)
    values = _values(lines, rows, delimiter, columns, remarks)

    if width > 2 and len(rows) > 10 and not (labels or titles or options.columns) and _counts(values["x"], values["y"]):
        remarks.doubt("Column 1 rises in equal steps; if it is an index or a time and not x, add --columns _,x,y.")

    geographic = "lat" in columns
    roles = [role for role in (("lon", "lat", "z") if geographic else ("x", "y", "z")) if role in columns]
    units = [options.unit or columns[role].unit or (None if geographic else columns["x"].unit) or "m" for role in roles]
    factors = [1.0 if role in ("lon", "lat") else LENGTH_UNITS[unit] for role, unit in zip(roles, units, strict=True)]
    points = np.column_stack([values[role] for role in roles]) * factors
    speeds = values["speed"] * SPEED_UNITS[columns["speed"].unit or "m/s"] if "speed" in columns else None
    used = ", ".join(f"{role} from {column.title}" for role, column in sorted(columns.items(), key=itemgetter(1)))
    in_units = ("" if geographic else f"; lengths in {units[0]}") + (
        f"; speeds in {columns['speed'].unit}" if "speed" in columns else ""
    )
    remarks.note(f"Read {len(points):,} points: {used}{in_units}.")
    stated = re.search(r"^# *closed: *(true|false)", "\n".join(preamble), re.IGNORECASE | re.MULTILINE)
    closed = stated[1].lower() == "true" if stated else None
    return [Waypoints(path.stem, points, speeds, closed, lines=np.array(rows) + 1, geographic=geographic)]


def _counts(first: np.ndarray, second: np.ndarray) -> bool:
    steps = np.diff(first)
    return bool(np.ptp(steps) < 0.01 * steps[0] and np.ptp(second) > 0)


def _unlabelled(lines: list[str], options: Options, remarks: Remarks) -> tuple[list[str], list[str]]:
    """Rows such as (X=1.0,Y=2.0,Z=0.0), as Unreal and CARLA print a place, as plain rows, and their labels."""
    found = [pairs for line in lines[:_HEAD] if len(pairs := _LABELLED.findall(line)) >= 2]
    if len(found) < max(2, sum(bool(line.strip()) for line in lines[:_HEAD]) / 2):
        return lines, []
    labels = list(dict.fromkeys(label.lower() for label, _ in found[0]))
    if found[0][0][0].isupper() and not (options.unit or options.left_handed):
        remarks.doubt("These rows look like Unreal's; if they are, add --unit cm --left-handed.")
    rows = []
    for line in lines:
        # The first of each label is the place; a tangent or a scale may follow it.
        values = {label.lower(): value for label, value in reversed(_LABELLED.findall(line))}
        rows.append(",".join(values.get(label, "") for label in labels))
    return rows, labels


def _first_row(lines: list[str], filled: list[int], delimiter: str) -> tuple[int, int, list[str]]:
    """The line of the first point, how many cells a row usually has, and the titles of the columns, if any."""
    cells = {index: [cell.strip() for cell in split(lines[index], delimiter)] for index in filled}
    rows = [index for index in filled if not is_comment(lines[index])]
    numeric = {index: tuple(at for at, cell in enumerate(cells[index]) if is_number(cell)) for index in rows}
    full = [index for index in rows if len(numeric[index]) >= 2]
    if not full:
        raise RoadError(f"there is no point in the first {_HEAD} lines")
    usual = Counter(numeric[index] for index in reversed(full)).most_common(1)[0][0]
    typical = next(index for index in full if numeric[index] == usual)
    width = max(at for at, cell in enumerate(cells[typical]) if cell) + 1

    above = [index for index in filled if index < typical]
    for index in reversed(above):
        for titles in _readings(lines[index], delimiter, width):
            if places_points(by_title(titles)):
                first = next(row for row in rows if row > index and numeric[row])
                for row in above:
                    if index < row < first:
                        titles = with_units(titles, cells[row])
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
    counting = [cell for cell in cells[first] if cell] == [
        str(number) for number in range(width - (not cells[first][0]))
    ]
    if counting and len(full) > 2 and all("." in lines[index] for index in full[1:3]):  # the header that pandas writes
        return full[1], width, [] if cells[first][0] else ["", "x", "y"]
    titles = cells[before[-1]] if (before := [index for index in above if index < first]) else []
    return (
        first,
        width,
        [title.lstrip("#% ") for title in titles] if max(2, width - 1) <= sum(map(bool, titles)) <= width + 1 else [],
    )


def _readings(line: str, delimiter: str, width: int) -> list[list[str]]:
    """The ways to split a header, which as a comment need not use the rows' delimiter."""
    line = re.sub(r"^(\s*\"?)(?:#+|%|//) *", r"\1", line)
    ways = [re.split("[,;\t]", line)] if delimiter == " " else [split(line, delimiter), re.split("[,;\t]", line)]
    # A sentence that mentions x and y has more words than the table has columns.
    if len(words := split(re.sub(r" +(?=[(\[])", "", line), " ")) <= width:
        ways.append(words)
    return [[title.strip(_FILLER + "'") for title in way] for way in ways]


def _columns(titles: list[str], width: int, options: Options, remarks: Remarks) -> dict[str, Column]:
    """The columns to read. That of the speed, if it is among them, has its unit."""
    columns = by_option(options.columns, titles) if options.columns else by_title(titles)
    if not places_points(columns):
        columns = {"x": Column(0, "column 1"), "y": Column(1, "column 2")}
        if titles:
            remarks.doubt(
                f"No title names x and y, so {titles[0]!r} and {titles[1]!r} are taken; --columns chooses others."
            )
        elif width > 2:
            which = "Column 3 has no name and is" if width == 3 else f"Columns 3 to {width} have no names and are"
            remarks.doubt(f"{which} left unused; for a height or a speed, add --columns x,y,z or --columns x,y,speed.")
    if options.columns and (last := max(column.number for column in columns.values())) >= max(width, len(titles)):
        raise RoadError(f"the table has no column {last + 1}")
    speed = columns.pop("speed", None)
    if options.ignore_speeds:
        return columns
    if speed is None:
        if options.speed_unit:
            raise RoadError("--speed-unit is given, but no column is known to hold speeds; name it with --columns")
    elif unit := options.speed_unit or speed.unit or ("m/s" if _gives_speed(options) else None):
        columns["speed"] = speed._replace(unit=unit)
    else:
        remarks.doubt(
            f"The column {speed.title!r} may be in m/s or in km/h and is left unused; "
            "add --speed-unit m/s or --speed-unit km/h to keep to it."
        )
    return columns


def _gives_speed(options: Options) -> bool:
    return "speed" in by_title([entry.partition("=")[0] for entry in (options.columns or "").split(",")])


def _without_tail(
    lines: list[str], rows: list[int], delimiter: str, width: int, columns: dict[str, Column], remarks: Remarks
) -> list[int]:
    """The rows, less a footer in words and a last row that a stopped logger left unfinished."""
    needed = [column.number for role, column in columns.items() if role not in ("z", "speed")]
    while len(rows) > 2:
        cells = split(lines[rows[-1]], delimiter)
        cut = rows[-1] == len(lines) - 1 and len(cells) < min(width, len(split(lines[rows[-2]], delimiter)))
        words = not is_number(cells[0]) and (
            cells[0].strip().casefold().startswith(("total", "sum"))
            or not any(is_number(cells[number]) for number in needed if number < len(cells))
        )
        if not (cut or words) or len(remarks.doubts) > 10:
            break
        remarks.doubt(f"Line {rows[-1] + 1} is {'no point' if words else 'cut short'} and is left out.")
        rows.pop()
    return rows


def _values(
    lines: list[str], rows: list[int], delimiter: str, columns: dict[str, Column], remarks: Remarks
) -> dict[str, np.ndarray]:
    needed = [column.number for column in columns.values()]
    pick, padding = itemgetter(*needed), [""] * (max(needed) + 1)
    cells: list[str] = []
    for index in rows:
        cells += pick(split(lines[index], delimiter) + padding)
    values, numbered = {}, np.array(rows) + 1
    for at, (role, column) in enumerate(columns.items()):
        own = cells[at :: len(needed)]
        if role == "z" and not any(map(str.strip, own)):
            own = ["0"] * len(own)
        elif role == "speed":
            own = [cell if cell.strip() else "0" for cell in own]  # which sets no limit of its own
        values[role] = numbers(own, role if column.title == role else f"{role} ({column.title})", numbered, remarks)
    return values

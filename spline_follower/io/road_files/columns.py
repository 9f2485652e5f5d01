"""Which column of a table holds what, and in which unit."""

import re
from typing import NamedTuple

from ...road.errors import RoadError
from ...wording import nearest

# Names are matched in lower case, with all but letters and digits taken out.
_FRAME = "pos|loc|ref|utm|map|world|global|local|center|centre"
_PLACE = rf"(?:.*(?:position|location|translation|point)|pose|p|wp|odom|gps|ego|{_FRAME})?"
_OF_PLACE = rf"(?:position|coord|coords|coordinate|{_FRAME})?"
_OF_FIX = r"(?:gps|gnss|.*fix|field|position|pos)?"
_LENGTHS = {"m": "m", "meter": "m", "metre": "m", "cm": "cm", "mm": "mm", "km": "km", "ft": "ft", "feet": "ft"}
_LENGTHS |= {"meters": "m", "metres": "m"}
_SPEEDS = {"mps": "m/s", "ms": "m/s", "ms1": "m/s", "mpers": "m/s", "mph": "mph", "cms": "cm/s", "cmps": "cm/s"}
_SPEEDS |= dict.fromkeys(("kmh", "kph", "kmph", "kmhr"), "km/h")
_ANGLES = dict.fromkeys(("deg", "degree", "degrees", "dd"), "deg")
_ROLES = {
    "x": (rf"{_PLACE}(?:x|east|easting){_OF_PLACE}", _LENGTHS),
    "y": (rf"{_PLACE}(?:y|north|northing){_OF_PLACE}", _LENGTHS),
    "z": (rf"{_PLACE}z{_OF_PLACE}|{_OF_FIX}(?:alt|altitude|ele|elev|elevation|height)", _LENGTHS),
    "lat": (rf"{_OF_FIX}(?:lat|latitude)", _ANGLES),
    "lon": (rf"{_OF_FIX}(?:lon|lng|long|longitude)", _ANGLES),
    "speed": (r"(?:target|ref|max|desired|longitudinal)?(?:speed|velocity|vel|vx|v)(?:limit|ref|target|max)?", _SPEEDS),
}
_UNUSED = ("_", "", "-", "yaw", "heading", "theta", "time", "t", "s", "id", "index", "curvature", "width")


class Column(NamedTuple):
    number: int  # from 0
    title: str
    unit: str | None = None


def _squashed(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold())


def _role(title: str) -> tuple[str, str | None] | None:
    for role, (pattern, units) in _ROLES.items():
        if match := re.fullmatch(rf"(?:{pattern})(?:(?:in)?({'|'.join(units)}))?", _squashed(title[:200])):
            return role, units.get(match[1])
    return None


def with_units(titles: list[str], below: list[str]) -> list[str]:
    """The titles with the units from a row below them, unless they have their own."""
    joined = [f"{title} {cell}" for title, cell in zip(titles, below + [""] * len(titles), strict=False)]
    return [
        both if _role(title) == ((_role(both) or ("",))[0], None) else title
        for title, both in zip(titles, joined, strict=True)
    ]


def by_title(titles: list[str]) -> dict[str, Column]:
    """The columns whose titles say what they hold. Of several for one role, the plainest title wins."""
    columns: dict[str, Column] = {}
    for number, title in sorted(enumerate(titles), key=lambda pair: len(pair[1])):
        if found := _role(title):
            columns.setdefault(found[0], Column(number, title, found[1]))
    # With a vy beside it, vx is one part of a velocity, and no speed.
    if "speed" in columns and re.sub("^vx", "vy", part := _squashed(columns["speed"].title)) in (
        set(map(_squashed, titles)) - {part}
    ):
        del columns["speed"]
    unused = ("lat", "lon") if {"x", "y"} <= set(columns) else ("x", "y")
    return {role: column for role, column in columns.items() if role not in unused}


def places_points(columns: dict[str, Column]) -> bool:
    return {"x", "y"} <= set(columns) or {"lat", "lon"} <= set(columns)


def by_option(text: str, titles: list[str]) -> dict[str, Column]:
    """The columns that the `columns` option gives, in order or by name. Those by name add to what the titles say."""
    entries = [entry.strip() for entry in text.split(",")]
    columns: dict[str, Column] = {}
    for number, entry in enumerate(entries):
        word, named, title = (part.strip() for part in entry.partition("="))
        if word.casefold() in _UNUSED:
            continue
        if not (found := _role(word)):
            raise RoadError(f"--columns takes {', '.join(_ROLES)}, and _ for a column to leave out; not {word!r}")
        if found[0] in columns:
            raise RoadError(f"--columns gives {found[0]} twice")
        number = _number_of(title, titles) if named else number
        title = titles[number] if number < len(titles) else f"column {number + 1}"
        units = _ROLES[found[0]][1]
        suffix = units.get(_squashed(re.split(r"[_(\[ ]", title)[-1]))
        columns[found[0]] = Column(number, title, found[1] or suffix)
    if all("=" in entry for entry in entries):
        known = by_title(titles) or {"x": Column(0, "column 1"), "y": Column(1, "column 2")}
        replaced = ("x", "y", "lat", "lon") if places_points(columns) else ()
        columns = {role: column for role, column in known.items() if role not in replaced} | columns
    if not places_points(columns):
        raise RoadError(f"--columns must give x and y, or lat and lon; {text!r} does not")
    return columns


def _number_of(title: str, titles: list[str]) -> int:
    folded = [each.casefold() for each in titles]
    if title.casefold() in folded:
        return folded.index(title.casefold())
    if title.isdecimal() and int(title) > 0:
        return int(title) - 1
    hint = f"the nearest is {nearest(title, titles)!r}" if titles else "it has no header, so count columns from 1"
    raise RoadError(f"the table has no column {title!r}; {hint}")

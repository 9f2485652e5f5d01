"""Which column of a table holds what, and in which unit, by its title or by the `columns` option."""

import re
from typing import NamedTuple

from ...road.errors import RoadError
from ...wording import nearest

# Titles are matched in lower case, with all but letters and digits taken out.
_FRAME = "pos|loc|ref|utm|map|world|global|local|center|centre"
_PLACE = rf"(?:.*(?:position|location|translation|point)|pose|p|wp|odom|gps|ego|{_FRAME})?"
_OF_PLACE = rf"(?:position|coord|coords|coordinate|{_FRAME})?"
_OF_FIX = r"(?:gps|gnss|.*fix|field|.*position|.*location|pos)?"
_ROTATION = ".*(?:orientation|rotation|quaternion|quat)|rot|ori"
_VELOCITY = r"(?:.*(?:velocity|speed|linear)|(?:.*(?:odom|ego|gps|ref|target))?vel|v)"
_LENGTHS = {"m": "m", "meter": "m", "metre": "m", "cm": "cm", "mm": "mm", "km": "km", "ft": "ft", "feet": "ft"}
_LENGTHS |= {"meters": "m", "metres": "m"}
_SPEEDS = dict.fromkeys(("mps", "ms", "ms1", "mpers", "msec", "meterspersecond", "metrespersecond"), "m/s")
_SPEEDS |= dict.fromkeys(("kmh", "kph", "kmph", "kmhr"), "km/h") | dict.fromkeys(("knots", "kts", "kn"), "knots")
_SPEEDS |= {"mph": "mph", "cms": "cm/s", "cmps": "cm/s"}
_ANGLES = dict.fromkeys(("deg", "degree", "degrees", "dd", "wgs84"), "deg")
_TURNS = dict.fromkeys(("deg", "degree", "degrees"), "deg") | dict.fromkeys(("rad", "radian", "radians"), "rad")
_TIMES = dict.fromkeys(("s", "sec", "secs", "seconds", "ms", "us", "ns"), "")  # the speeds tell which it is
_POSITIONS = {
    "x": (rf"{_PLACE}(?:x|east|easting){_OF_PLACE}", _LENGTHS),
    "y": (rf"{_PLACE}(?:y|north|northing){_OF_PLACE}", _LENGTHS),
    "z": (rf"{_PLACE}z{_OF_PLACE}|{_OF_FIX}(?:alt|altitude|ele|elev|elevation|height)", _LENGTHS),
    "lat": (rf"{_OF_FIX}lat|.*latitude", _ANGLES),
    "lon": (rf"{_OF_FIX}(?:lon|lng|long)|.*longitude", _ANGLES),
}
QUATERNION = ("qx", "qy", "qz", "qw")
_ROLES = _POSITIONS | {
    "yaw": (rf"(?:{_PLACE}|imu|car|vehicle|{_ROTATION})(?:yaw|theta|psi|heading)(?:angle)?|th|orientation", _TURNS),
    **{role: (rf"(?:q|{_ROTATION}){role[1]}", {}) for role in QUATERNION},
    "vx": (rf"{_VELOCITY}(?:x|east|e)|x(?:velocity|vel|speed)", _SPEEDS),
    "vy": (rf"{_VELOCITY}(?:y|north|n)|y(?:velocity|vel|speed)", _SPEEDS),
    "time": (r"t|.*time|.*stamp|.*secs|seconds|.*elapsed|clock", _TIMES),
    "speed": (r"(?:target|ref|max|desired)?v(?:limit|ref|target|max|des|cmd)?|.*(?:speed|velocity|spd).*?", _SPEEDS),
}
_OPTION_ROLES = (*_POSITIONS, "speed", "yaw")
_UNUSED = ("_", "", "-", "time", "t", "s", "id", "index", "curvature", "width")

# These are matched against whole words of a title.
_NOT_OF_TRAVEL = re.compile(
    r"ang\w*|yaw\w*|roll|pitch|steer\w*|wind\w*|air\w*|vertical|lateral|z|up|down|rad|rads|radps|rpm|motor|engine"
    r"|acc\w*|err\w*|std\w*|sigma|cov\w*|var\w*|min|valid|flag|units?|mode|gain|factor|scale"
)
_NOT_A_POSITION = re.compile(
    r"id|idx|index|no|nr|num|number|seq|frame|row|step|unnamed|lap|s|station|dist\w*|date|secs?|nanosec|nsecs?"
    r"|yaw|heading|theta|psi|roll|pitch|rot\w*|orient\w*|quat\w*|q[wxyz]?|ang\w*|gyr\w*|acc\w*|mag\w*|a|v|vel"
    r"|velocity|speed|twist|kappa|curvature|width|steer\w*|throttle|brake|err\w*|cov\w*|std\w*|scale|tangent"
)


class Column(NamedTuple):
    number: int  # from 0
    title: str
    unit: str | None = None


def _squashed(title: str) -> str:
    return re.sub(r"[\W_]", "", title[:200].casefold())


def _words(title: str) -> list[str]:
    """Split at punctuation, and where camelCase starts a word."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title[:200]).casefold())


def _role(title: str) -> tuple[str, str | None] | None:
    """What a title says that its column holds, and in which unit."""
    squashed, words = _squashed(title), _words(title)
    for role, (pattern, units) in _ROLES.items():
        if match := re.fullmatch(rf"(?:{pattern})(?:(?:in)?({'|'.join(units)}))?", squashed):
            if role in ("vx", "vy", "speed") and any(map(_NOT_OF_TRAVEL.fullmatch, words)):
                return None
            return role, units.get(match[1]) or ("m/s" if "linear" in words else None)  # as in a ROS Twist
    # A unit of speed says enough, as in `mps` or `Pace [km/h]`; but `ms` alone is milliseconds.
    unit = re.search(r"\b(m s|km h|mps|kmh|kph|kmph|mph)$", " ".join(words))
    if (unit or "vel" in words) and not any(map(_NOT_OF_TRAVEL.fullmatch, words)):
        return "speed", _SPEEDS[_squashed(unit[1])] if unit else None
    return None


def may_be_position(title: str) -> bool:
    """False if the title says that its column is something else, such as a clock or a rotation."""
    role = _role(title)
    if role:
        return role[0] in ("x", "y")
    return len(title) == 1 or not any(map(_NOT_A_POSITION.fullmatch, _words(title)))


def with_units(titles: list[str], below: list[str]) -> list[str]:
    """The titles with the units from a row below them, unless they have their own."""
    joined = [f"{title} {cell}" for title, cell in zip(titles, below + [""] * len(titles), strict=False)]
    return [
        both if _role(title) == ((_role(both) or ("",))[0], None) else title
        for title, both in zip(titles, joined, strict=True)
    ]


def by_title(titles: list[str]) -> dict[str, Column]:
    """The columns whose titles say what they hold. Of several for one role, the shortest title wins."""
    columns: dict[str, Column] = {}
    for number, title in sorted(enumerate(titles), key=lambda pair: len(pair[1])):
        if found := _role(title):
            columns.setdefault(found[0], Column(number, title, found[1]))
    if not places_points(columns):
        columns |= _by_shared_prefix(titles)
    unused = ("lat", "lon") if {"x", "y"} <= set(columns) else ("x", "y")
    return {role: column for role, column in columns.items() if role not in unused}


def _by_shared_prefix(titles: list[str]) -> dict[str, Column]:
    """The first position whose titles start alike, as rear_axle_x and rear_axle_y do."""
    groups: dict[tuple[str, ...], dict[str, Column]] = {}
    for number, title in enumerate(titles):
        words = _words(title)
        for cut in range(max(len(words) - 2, 1), len(words)):  # the axis is the last word, or the last before a unit
            found = _role(" ".join(words[cut:]))
            if found and found[0] in _POSITIONS and not any(map(_NOT_A_POSITION.fullmatch, words[:cut])):
                groups.setdefault(tuple(words[:cut]), {}).setdefault(found[0], Column(number, title, found[1]))
    return next(filter(places_points, groups.values()), {})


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
        role, unit = _role(word) or ("", None)
        role = "speed" if role == "vx" else role
        if role not in _OPTION_ROLES:
            raise RoadError(
                f"--columns takes {', '.join(_OPTION_ROLES)}, and _ for a column to leave out; not {word!r}"
            )
        if role in columns:
            raise RoadError(f"--columns gives {role} twice")
        number = _number_of(title, titles) if named else number
        title = titles[number] if number < len(titles) else f"column {number + 1}"
        unit = unit or _ROLES[role][1].get(_squashed(re.split(r"[_(\[ ]", title)[-1]))
        columns[role] = Column(number, title, unit or ("m/s" if role == "speed" else None))
    by_name = all("=" in entry for entry in entries)
    if by_name:
        replaced = ("x", "y", "lat", "lon") if places_points(columns) else ()
        columns = {role: column for role, column in by_title(titles).items() if role not in replaced} | columns
    # With only a height or a speed named, x and y are found as they would be without the option.
    if not places_points(columns) and not (by_name and columns.keys().isdisjoint(("x", "y", "lat", "lon"))):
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

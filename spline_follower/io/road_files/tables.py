"""From a table of any format to waypoints: choose the columns, and convert their units."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ...road.errors import RoadError
from ...wording import counted
from .columns import Column, by_option, by_title, places_points
from .headings import heading_columns, readings_of
from .layouts import Layout, in_level_axes, recognise_layout
from .options import LENGTH_UNITS
from .source import Source
from .speeds import measured_unit, speed_columns, speeds_in_mps
from .waypoints import Waypoints

SAMPLE_ROWS = 2000  # enough to tell what a column holds
_MAX_TITLES = 200
_MAX_RECORD_DEPTH = 6


class Table(Protocol):
    """Rows of cells under titles, of which there may be none."""

    @property
    def titles(self) -> list[str]: ...

    @property
    def lines(self) -> np.ndarray | None:
        """The file's line of each row."""

    @property
    def sample(self) -> np.ndarray:
        """Up to SAMPLE_ROWS evenly spaced rows, with NaN for any cell that is not a number."""

    def read(self, columns: dict[str, Column]) -> dict[str, np.ndarray]:
        """These columns, with NaN for an empty cell."""


@dataclass(frozen=True)
class ArrayTable:
    """A table that is numbers already."""

    titles: list[str]
    array: np.ndarray
    lines = None

    @classmethod
    def of_records(cls, records: Sequence[Any]) -> "ArrayTable":
        """A row for each mapping. Nested keys give titles such as pose.position.x."""
        rows = [dict(_numbers_in(record, [])) for record in records]
        titles = list(dict.fromkeys(title for row in rows for title in row))[:_MAX_TITLES]
        cells = [[row.get(title, np.nan) for title in titles] for row in rows]
        return cls(titles, np.array(cells, dtype=float).reshape(len(rows), len(titles)))

    @property
    def sample(self) -> np.ndarray:
        return self.array[:: len(self.array) // SAMPLE_ROWS + 1]

    def read(self, columns: dict[str, Column]) -> dict[str, np.ndarray]:
        if (last := max(column.number for column in columns.values())) >= self.array.shape[1]:
            raise RoadError(f"the table has no column {last + 1}")
        return {role: self.array[:, column.number] for role, column in columns.items()}


def is_plain_number(value: Any) -> bool:
    """A number of JSON or YAML, in quotes or not."""
    if isinstance(value, str):
        return bool(re.fullmatch(r"[-+]?\d+\.?\d*(e[-+]?\d+)?", value))
    return type(value) is float or (type(value) is int and abs(value) < 1e300)


def _numbers_in(value: Any, keys: list[str]) -> Iterator[tuple[str, float]]:
    if is_plain_number(value):
        yield ".".join(keys), float(value)
    elif len(keys) < _MAX_RECORD_DEPTH:
        if isinstance(value, list) and len(value) in (2, 3, 4, 6, 7):  # a vector, or a pose that starts with one
            value = dict(zip("xyz", value, strict=False))
        for key, item in value.items() if isinstance(value, dict) else ():
            yield from _numbers_in(item, [*keys, str(key)])


def waypoints_of(table: Table, source: Source) -> Waypoints:
    """The road in a table."""
    layout = _layout(table, source)
    geographic = "lat" in layout.columns
    axes = ("lon", "lat", "z") if geographic else ("x", "y", "z")
    positions = {role: layout.columns[role] for role in axes if role in layout.columns}
    velocities = speed_columns(layout.columns, source.options)
    headings = heading_columns(layout.columns)
    values = table.read(positions | velocities | headings)

    # One unit in a title holds for the axes that have none.
    unit = source.options.unit or (None if geographic else positions["x"].unit) or "m"
    factors = [LENGTH_UNITS.get(source.options.unit or column.unit or unit, 1.0) for column in positions.values()]
    if geographic:
        factors[:2] = 1.0, 1.0
    points = np.column_stack([values[role] for role in positions]) * factors
    has_fix = _rows_with_a_fix(points, geographic, source)
    road = Waypoints(source.path.stem, points[has_fix], geographic=geographic)
    road.lines = None if table.lines is None else table.lines[has_fix]
    for point, axis in np.argwhere(np.isnan(road.points[:, :2]))[:1]:
        raise RoadError(f"{road.place_of(point)}: {axes[axis]} is missing")
    if np.isnan(road.points).any():
        road.points = road.points[:, :2]
        source.remarks.note(f"Some rows have no height, so {positions.pop('z').title} is left unused.")
    used = ", ".join(f"{role} from {column.title}" for role, column in (positions | velocities).items())
    source.remarks.note(f"Columns: {used}{'' if geographic else f'; lengths in {unit}'}.")
    if layout.may_have_camera_axes and "z" in positions:
        road.points = in_level_axes(road.points, source.remarks)
    if headings:
        road.headings = [yaws[has_fix] for yaws in readings_of(headings, values, geographic)]

    if velocities:
        shown = measured_unit(table.sample, layout.columns, factors[0]) if "time" in layout.columns else None
        road.speeds = speeds_in_mps(velocities, values, source, shown, length_unit=unit)[has_fix]
    return road


def speeds_of(records: Sequence[Any], source: Source) -> np.ndarray | None:
    """The speed in each of these mappings in m/s, if they have a key for one."""
    table = ArrayTable.of_records(records)
    velocities = speed_columns(by_title(table.titles), source.options)
    return speeds_in_mps(velocities, table.read(velocities), source) if velocities else None


def _layout(table: Table, source: Source) -> Layout:
    """What the user says of the columns; failing that, what their titles say; failing that, what their numbers say."""
    if source.options.columns:
        columns = by_option(source.options.columns, table.titles)
        return Layout(columns if places_points(columns) else _unnamed_layout(table, source).columns | columns)
    columns = by_title(table.titles)
    return Layout(columns) if places_points(columns) else _unnamed_layout(table, source)


def _unnamed_layout(table: Table, source: Source) -> Layout:
    layout = recognise_layout(table.sample, table.titles)
    if layout.note:
        source.remarks.note(layout.note)
    if layout.warning and not source.options.columns:
        source.remarks.warn(layout.warning)
    titled = {role: column for role, column in by_title(table.titles).items() if role not in ("x", "y", "lat", "lon")}
    return layout._replace(columns=titled | layout.columns)


def _rows_with_a_fix(points: np.ndarray, geographic: bool, source: Source) -> np.ndarray:
    """A logger of several sensors leaves the position empty on the others' rows. A receiver with no fix says 0, 0."""
    missing = np.isnan(points[:, :2]).all(axis=1)
    if geographic and (at_zero := (points[:, :2] == 0).all(axis=1)).any():
        others = np.abs(points[~at_zero & ~missing, :2])
        missing |= at_zero & (others.max(axis=1).min(initial=np.inf) > 0.1)  # unless a simulator's world lies there
    if missing.any():
        source.remarks.note(f"Skipped {counted(int(missing.sum()), 'row')} with no position.")
    return ~missing

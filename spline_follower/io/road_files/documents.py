"""Points in a JSON or YAML file of any layout, such as Nav2's waypoints or a planner's trajectory."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...road.errors import RoadError
from .columns import by_title, places_points
from .source import Source
from .tables import ArrayTable, is_plain_number, speeds_of, waypoints_of
from .waypoints import Contents

_MAX_DEPTH = 6  # of the list of points within the document
_ROAD_KEY = re.compile("path|traj|route|point|pose|sample|line|track|coord", re.IGNORECASE)


class _Candidate(NamedTuple):
    key: str
    table: ArrayTable
    neighbours: dict[Any, Any]  # the mapping that holds it

    @property
    def rank(self) -> tuple[bool, bool, int]:
        return bool(_ROAD_KEY.search(self.key)), bool(self.table.titles), len(self.table.array)


def read_points(source: Source) -> Contents:
    """The list that is most likely the road. A speed or `closed` beside it holds for all of it."""
    candidates = list(_candidates(source.document, [], {}, named=bool(source.options.columns)))
    if not candidates:
        raise RoadError(
            "this file is neither a scene, which has the key 'roads', "
            "nor a list of points with x and y or latitude and longitude"
        )
    best = max(candidates, key=lambda candidate: candidate.rank)
    if others := [each.key for each in candidates if each is not best]:
        source.remarks.warn(f"Took the road from {best.key!r}, and left out {', '.join(map(repr, others[:5]))}.")
    road = waypoints_of(best.table, source)
    constants = {key: value for key, value in best.neighbours.items() if is_plain_number(value)}
    if road.speeds is None and (speed := speeds_of([constants], source)) is not None:
        road.speeds = np.repeat(speed, len(road.points))
    if isinstance(best.neighbours.get("closed"), bool):
        road.closed = best.neighbours["closed"]
    return Contents([road])


def _candidates(value: Any, keys: list[str], neighbours: dict[Any, Any], named: bool) -> Iterator[_Candidate]:
    """`named`: the user names the columns, so their titles need not be known ones."""
    if not isinstance(value, dict | list) or len(keys) > _MAX_DEPTH:
        return
    table = _as_table(value)
    if table and len(table.array) > 1 and (named or not table.titles or places_points(by_title(table.titles))):
        yield _Candidate(".".join(keys), table, neighbours | value if isinstance(value, dict) else neighbours)
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _candidates(item, [*keys, str(key)], value if isinstance(value, dict) else neighbours, named)


def _as_table(value: dict[Any, Any] | list[Any]) -> ArrayTable | None:
    """Rows or records, in a list or under numbered keys; or a list for each column."""
    if isinstance(value, dict):
        columns = {str(key): item for key, item in value.items() if _is_row(item)}
        if places_points(by_title(list(columns))):
            length = max(map(len, columns.values()))
            columns = {title: column for title, column in columns.items() if len(column) == length}
            return ArrayTable(list(columns), np.array(list(columns.values()), dtype=float).T)
        value = [item for key, item in value.items() if re.search(r"\d|^.$", str(key))]
    if value and all(isinstance(item, dict) for item in value):
        return ArrayTable.of_records(value)
    if value and all(map(_is_row, value)):
        width = min(map(len, value))
        return ArrayTable([], np.array([row[:width] for row in value], dtype=float))
    return None


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and all(is_plain_number(cell) or cell is None for cell in value)

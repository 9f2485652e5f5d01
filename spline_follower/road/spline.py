"""A road: a spline through cleaned waypoints, tabulated at equal steps of arc length."""

import copy
import math
from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import CubicSpline

from ..geometry import Array, angle_between, clamp
from .cleaning import Cleaned, clean
from .errors import MAX_POINTS, RoadError
from .legs import Mask, backwards_by_yaws, spans

__all__ = ["Place", "Road", "RoadError"]

_MOST_ROWS = 4_000_000
_MOST_LEGS = 1000
_BLOCK = 20_000  # rows that are worked out at once, to stay within the cache
_FARTHEST = 1e9  # m from the origin; beyond it a float no longer holds micrometres
_NO_LIMIT = 1e6  # m/s; stands for infinity, which cannot be interpolated


class Place(NamedTuple):
    """Where a point lies beside a road."""

    station: float
    offset: float  # left is positive
    heading: float  # of the road there; not wrapped to one turn
    curvature: float


class Shape(NamedTuple):
    """A road at many stations."""

    x: Array
    y: Array
    heading: Array
    curvature: Array


class Road:
    """Row i of the tables `stations`, `x`, `y`, `z`, `heading`, `curvature` and `speed_limits` is at i × `step`.

    The last row is the end of the road; on a closed road that is its start again, one lap on. With `closed=None` the
    points decide whether it is a loop. `points` and `speeds` stay as given, so they build the same road again.
    `notes` says what cleaning did, and `gaps` holds the station and length of each long stretch without a point.
    `noise` is the scatter of the points in metres; it is measured unless given.

    `yaws` are the way that the vehicle faces at each point. Where that is against the road, it reverses; `backwards`
    holds, or gives, the points that are reached so. Stations and headings always run in the direction of travel.
    A road with cusps is driven by its `legs`, each of which is a road without any.
    """

    start = 0.0  # of a leg, as a station of the whole road
    ends_at_cusp = False
    is_manoeuvre = False  # it is, or is a leg of, a road of which some part is driven backwards
    _legs: tuple["Road", ...] = ()
    step: float
    has_heights: bool
    stations: Array
    z: Array
    speed_limits: Array

    def __init__(
        self,
        points: ArrayLike,
        closed: bool | None = False,
        *,
        name: str = "road",
        use_for_autopilot: bool = True,
        speed_limit: float | None = None,
        speeds: ArrayLike | None = None,
        noise: float | None = None,
        yaws: ArrayLike | None = None,
        backwards: ArrayLike | None = None,
    ) -> None:
        self.name, self.use_for_autopilot, self.speed_limit = name, use_for_autopilot, speed_limit or None
        try:
            self.points = np.array(points, dtype=float)
            self.speeds, self.yaws = _optional(speeds, float), _optional(yaws, float)
            self.backwards: Mask | None = _optional(backwards, bool)
        except (TypeError, ValueError):
            raise RoadError(f"road {name!r} needs points, speeds and yaws as numbers, in rows of one length") from None
        try:
            self._check()
            self._build(None if closed is None else bool(closed), noise)
        except RoadError as error:
            raise RoadError(f"road {name!r} {error}{self._naming(error.point)}", error.point) from None

    def _build(self, closed: bool | None, noise: float | None) -> None:
        origin = complex(*self.points[0, :2])
        places = self.points[:, 0] + 1j * self.points[:, 1] - origin
        if self.backwards is None and self.yaws is not None:
            self.backwards = backwards_by_yaws(places, self.yaws)
        if self.backwards is not None and self.backwards[1:].any():
            self.is_manoeuvre = True
        else:
            self.backwards = None
        self.reverse = self.backwards is not None and bool(self.backwards[1])  # at its start
        if self.backwards is not None and len(ends := spans(self.backwards)) > 1:
            if closed:
                raise RoadError("cannot be closed, because it changes direction", ends[0][1])
            if len(ends) > _MOST_LEGS:
                raise RoadError(f"has {len(ends):,} legs between cusps; the limit is {_MOST_LEGS:,}")
            self._join([self._leg(first, last, self.backwards[last], noise) for first, last in ends])
            return
        cleaned = clean(places, closed, noise)
        self.closed, self.notes = cleaned.closed, cleaned.notes
        stations = self._tabulate(cleaned, origin)
        self._spread(stations, cleaned.sources)
        leaps = np.abs(places[(cleaned.sources[:-1] + 1) % len(places)] - places[cleaned.sources[:-1]])
        gaps = np.flatnonzero(np.minimum(leaps, np.diff(stations)) > max(10 * cleaned.spacing, 1.0))
        self.gaps: list[tuple[float, float]] = list(zip(stations[gaps].tolist(), leaps[gaps].tolist(), strict=True))
        self._view_tables()

    def _leg(self, first: int, last: int, reverse: bool, noise: float | None) -> "Road":
        leg, kept = Road.__new__(Road), slice(first, last + 1)
        leg.name, leg.use_for_autopilot, leg.speed_limit = self.name, self.use_for_autopilot, self.speed_limit
        leg.points, leg.speeds = self.points[kept], None if self.speeds is None else self.speeds[kept]
        leg.yaws, leg.backwards = None, np.full(len(leg.points), reverse)
        leg.is_manoeuvre, leg.ends_at_cusp = True, last < len(self.points) - 1
        try:
            leg._build(False, noise)
        except RoadError as error:
            raise RoadError(f"has a leg that {error}", first + (error.point or 0)) from None
        return leg

    def _join(self, legs: list["Road"]) -> None:
        """Fill the tables from those of the legs."""
        self.length = 0.0
        for leg in legs:
            leg.start, self.length = self.length, self.length + leg.length
        self._legs, self.closed, self.has_heights = tuple(legs), False, any(leg.has_heights for leg in legs)
        self.notes = list(dict.fromkeys(note for leg in legs for note in leg.notes))
        self.gaps = [(leg.start + station, length) for leg in legs for station, length in leg.gaps]
        count = min(math.ceil(self.length / float(np.median([leg.step for leg in legs]))), _MOST_ROWS)
        self.step = self.length / count
        self.stations = np.arange(count + 1, dtype=float) * self.step
        parts = np.split(self.stations, np.searchsorted(self.stations, [leg.start for leg in legs[1:]]))
        tables = [
            (*leg.shape(part - leg.start), leg.z[rows := leg.rows(part - leg.start)], leg.speed_limits[rows])
            for leg, part in zip(legs, parts, strict=True)
        ]
        self.x, self.y, heading, self.curvature, self.z, self.speed_limits = np.hstack(tables)
        self.heading = np.unwrap(heading)
        self._view_tables()

    def _check(self) -> None:
        points = self.points
        if points.size and (points.ndim != 2 or points.shape[1] not in (2, 3)):
            raise RoadError(f"needs rows of x, y or of x, y, z, not an array of shape {points.shape}")
        if len(points) < 2 or not points.size:
            raise RoadError(f"has {'one point' if points.size else 'no points'}; it needs at least two")
        if len(points) > MAX_POINTS:
            raise RoadError(f"has {len(points):,} points; the limit is {MAX_POINTS:,}")
        if not (usable := np.abs(points) < _FARTHEST).all():
            point, axis = np.argwhere(~usable)[0].tolist()
            value = "NaN" if math.isnan(points[point, axis]) else f"{points[point, axis]:g}"
            raise RoadError(f"has {value} for {'xyz'[axis]}, which is no finite place,", point)
        if self.speed_limit is not None and not self.speed_limit > 0:
            raise RoadError(f"has a speed_limit of {self.speed_limit:g}; it must be above 0 m/s, or 0 for none")
        for name, values in (("speeds", self.speeds), ("yaws", self.yaws), ("values of backwards", self.backwards)):
            if values is not None and values.shape != (len(points),):
                raise RoadError(f"has {values.size} {name} for {len(points)} points")
        if self.speeds is not None and np.isnan(self.speeds).any():
            raise RoadError("has NaN for its speed", int(np.argmax(np.isnan(self.speeds))))
        if self.yaws is not None and not np.isfinite(self.yaws).all():
            raise RoadError("has no finite yaw", int(np.argmin(np.isfinite(self.yaws))))

    def _naming(self, point: int | None) -> str:
        if point is None:
            return ""
        return f" at point {point} (x {self.points[point, 0]:.10g}, y {self.points[point, 1]:.10g})"

    def _tabulate(self, cleaned: Cleaned, origin: complex) -> np.ndarray:
        """Fill the tables of the road's shape, and give the stations of the waypoints that were kept."""
        knots = cleaned.knots
        legs = np.diff(knots)
        chord = np.r_[0, np.cumsum(np.abs(legs))]
        # Dense points carry their curvature on to an open end; sparse ones would swing wide if they did.
        ends = [np.abs(np.angle(three[1:] / three[:-1])).max(initial=0) for three in (legs[:3], legs[-3:])]
        conditions = "periodic" if self.closed else tuple("natural" if turn > 0.3 else "not-a-knot" for turn in ends)
        spline = CubicSpline(chord, np.c_[knots.real, knots.imag], bc_type=conditions)

        tightest = max(2 * float(np.hypot(*spline.c[1].T).max()), 1e-9)
        step = min(max(cleaned.spacing / 2, 0.1), 0.25, max(0.08 / tightest, 0.04), chord[-1] / 50)
        count = min(math.ceil(chord[-1] / step - 0.01), _MOST_ROWS)
        even, width = np.linspace(0, chord[-1], count + 1, retstep=True)
        arc = np.r_[0, np.cumsum(np.hypot(*spline(even[:-1] + width / 2, 1).T)) * width]
        self.length = float(arc[-1])
        self.step = self.length / count
        self.stations = np.arange(count + 1, dtype=float) * self.step
        along = np.interp(self.stations, arc, even)
        self.x, self.y, self.heading, self.curvature = tables = np.empty((4, count + 1))
        for start in range(0, count + 1, _BLOCK):
            block = along[start : start + _BLOCK]
            (x, y), (dx, dy), (ddx, ddy) = (spline(block, order).T for order in range(3))
            curvature = (dx * ddy - dy * ddx) / np.maximum(dx * dx + dy * dy, 1e-18) ** 1.5
            tables[:, start : start + _BLOCK] = x + origin.real, y + origin.imag, np.arctan2(dy, dx), curvature
        self.heading[1:] -= math.tau * np.cumsum(np.rint(np.diff(self.heading) / math.tau))

        stations = np.interp(np.interp(cleaned.anchors, np.arange(len(chord)), chord), even, arc)
        if (cusps := np.abs(np.diff(self.heading)) > 2).any():
            station = np.argmax(cusps) * self.step
            point = int(cleaned.sources[np.argmin(np.abs(stations - station))])
            raise RoadError(f"doubles back at station {station:.1f} m,", point)
        return stations

    def _spread(self, stations: np.ndarray, sources: np.ndarray) -> None:
        """Fill the tables of height and speed from the waypoints at these stations."""
        rows = self.stations
        self.has_heights = self.points.shape[1] == 3 and bool(np.ptp(self.points[:, 2]) > 0)
        self.z = np.interp(rows, stations, self.points[sources, 2]) if self.points.shape[1] == 3 else 0 * rows
        self.speed_limits = np.full(len(rows), float(self.speed_limit or math.inf))
        if self.speeds is None:
            return
        # Where a logged car stood, ours must not: 0 says nothing, and a crawl is raised to a walk.
        speeds = np.minimum(np.abs(self.speeds[sources]) if self.reverse else self.speeds[sources], _NO_LIMIT)
        moving = speeds > 0.01
        if not moving.all():
            self.notes.append(f"Speeds of 0 or less set no limit ({np.count_nonzero(~moving):,} of the points).")
        if moving.any():
            slowest = min(0.5, 0.25 * float(np.median(speeds[moving])))
            limits = np.interp(rows, stations[moving], np.maximum(speeds[moving], slowest))
            self.speed_limits = np.minimum(self.speed_limits, np.where(limits < _NO_LIMIT, limits, math.inf))

    def _view_tables(self) -> None:
        self._count = len(self.x) - 1
        # A memoryview gives plain floats, several times faster than indexing an array.
        self._tables = self.x.data, self.y.data, self.heading.data, self.curvature.data

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tables"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._view_tables()

    def __repr__(self) -> str:
        return f"<Road {self.name!r}: {self.length:.1f} m, {'closed' if self.closed else 'open'}>"

    @property
    def legs(self) -> tuple["Road", ...]:
        """The stretches between its cusps, or the road itself."""
        return self._legs or (self,)

    def as_manoeuvre(self) -> "Road":
        """A copy of a forward road, for one that is all that is left of a manoeuvre."""
        road = copy.copy(self)
        road.is_manoeuvre = True
        return road

    def leg_at(self, station: float) -> "Road":
        return self.legs[max(bisect_right(self.legs, station, key=lambda leg: leg.start) - 1, 0)]

    def facing(self, heading: float) -> float:
        """The yaw of a vehicle that drives this leg, where it has that heading."""
        return angle_between(math.pi, heading) if self.reverse else heading

    def waypoints(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Clean points along the road, close enough to build it again, and the speed limit at each if it has any."""
        x, y, z, limits, _ = self._waypoint_table()
        return np.column_stack([x, y, z][: 2 + bool(z.any())]), limits if np.isfinite(limits).any() else None

    def waypoint_yaws(self) -> Array | None:
        """The way that the vehicle faces at each of `waypoints`, from π to 3π; None if it never reverses.

        None of them is exactly 0, which would say that it is not set.
        """
        return None if self.backwards is None else (self._waypoint_table()[-1] + math.pi) % math.tau + math.pi

    def _waypoint_table(self) -> Array:
        tables = []
        for leg in self.legs:
            rows = np.linspace(0, leg._count, min(len(leg.x), MAX_POINTS // len(self.legs))).round().astype(int)
            yaws = leg.heading + math.pi * leg.reverse
            tables.append([table[rows] for table in (leg.x, leg.y, leg.z, leg.speed_limits, yaws)])
        return np.hstack(tables)

    def wrap(self, station: float) -> float:
        """The same place as a station on the road: in [0, length) on a closed road, clamped on an open one."""
        if not self.closed:
            return clamp(station, 0.0, self.length)
        wrapped = station % self.length
        return 0.0 if wrapped == self.length else wrapped  # -1e-16 % length rounds to length

    def distance(self, start: float, end: float, behind: float | None = None) -> float:
        """The signed way from one station to another.

        On a closed road no more than `behind` counts as behind, by default half a lap; the rest is ahead.
        """
        if not self.closed:
            return end - start
        behind = self.length / 2 if behind is None else behind
        return self.wrap(end - start + behind) - behind

    def distances(self, start: float, ends: Array, behind: float | None = None) -> Array:
        """`distance` to each of many stations."""
        if not self.closed:
            return ends - start
        behind = self.length / 2 if behind is None else behind
        return self.wrap_all(ends - start + behind) - behind

    def wrap_all(self, stations: Array) -> Array:
        """`wrap` for many stations."""
        if not self.closed:
            return np.minimum(np.maximum(stations, 0.0), self.length)
        return stations % self.length % self.length  # the first can round to length

    def rows(self, stations: Array) -> NDArray[np.intp]:
        """The row of the tables that is nearest to each station."""
        return np.rint(self.wrap_all(stations) / self.step).astype(np.intp)

    def interpolate(self, table: Array, stations: Array) -> Array:
        """The values at these stations of a table that has one for each row."""
        return np.interp(self.wrap_all(stations), self.stations, table)

    def headings(self, stations: Array) -> Array:
        """The heading at each station. It runs on across the seam of a closed road, so differences are turns."""
        wrapped = self.wrap_all(stations)
        headings = np.interp(wrapped, self.stations, self.heading)
        if self.closed:
            headings += (stations - wrapped) / self.length * (self.heading[-1] - self.heading[0])
        return headings

    def shape(self, stations: Array) -> Shape:
        """`pose` for many stations, with the headings of `headings`. Past an open end the road runs straight on."""
        rows, heading = self.rows(stations), self.headings(stations)
        along = (self.wrap_all(stations) if self.closed else stations) - self.stations[rows]
        middle = self.heading[rows] + (self.interpolate(self.heading, stations) - self.heading[rows]) / 2
        return Shape(
            x=self.x[rows] + along * np.cos(middle),
            y=self.y[rows] + along * np.sin(middle),
            heading=heading,
            curvature=self.interpolate(self.curvature, stations),
        )

    def with_start(self, start: Shape, last_row: int) -> "Road":
        """A copy of an open road whose rows up to `last_row` are replaced by these, which may be more."""
        road, kept, added = copy.copy(self), slice(last_row + 1, None), len(start.x) - last_row - 1
        whole_turns = math.tau * round((self.heading[last_row] - start.heading[-1]) / math.tau)
        road.x, road.y = np.concatenate([start.x, self.x[kept]]), np.concatenate([start.y, self.y[kept]])
        road.heading = np.concatenate([start.heading + whole_turns, self.heading[kept]])
        road.curvature = np.concatenate([start.curvature, self.curvature[kept]])
        road.z, road.speed_limits = (np.pad(table, (added, 0), "edge") for table in (self.z, self.speed_limits))
        road.stations, road.length = np.arange(len(road.x), dtype=float) * self.step, self.length + added * self.step
        road.gaps = [(station + added * self.step, length) for station, length in self.gaps]
        road._view_tables()
        return road

    def height(self, station: float) -> float:
        """z at the row nearest to a station."""
        return float(self.z[round(self.wrap(station) / self.step)])

    def pose(self, station: float) -> tuple[float, float, float, float]:
        """x, y, heading and curvature at a station."""
        if self._legs:
            leg = self.leg_at(station)
            return leg.pose(station - leg.start)
        xs, ys, headings, curvatures = self._tables
        at = self.wrap(station) / self.step
        row = math.floor(at) if at < self._count else self._count - 1
        share, first, curvature = at - row, headings[row], curvatures[row]
        heading = first + share * (headings[row + 1] - first)
        middle, along = 0.5 * (first + heading), share * self.step
        curvature += share * (curvatures[row + 1] - curvature)
        return xs[row] + along * math.cos(middle), ys[row] + along * math.sin(middle), heading, curvature

    def project(self, x: float, y: float, near: float | None = None) -> Place:
        """The foot of a point, searched from a station near it if one is known. Past an open end the road runs on."""
        if near is None:
            return self.passes(x, y, math.inf)[0]
        if self._legs:
            leg = self.leg_at(near)
            return leg.on_whole_road(leg.project(x, y, near - leg.start))
        xs, ys, headings, curvatures = self._tables
        step, row, tries = self.step, math.floor(self.wrap(near) / self.step + 0.5), 20
        while True:
            heading, curvature = headings[row], curvatures[row]
            cos, sin, dx, dy = math.cos(heading), math.sin(heading), x - xs[row], y - ys[row]
            along, side = dx * cos + dy * sin, dy * cos - dx * sin
            advance = along / (1.0 - curvature * side) if curvature * side < 0.5 else 2.0 * along
            station = row * step + advance
            if abs(advance) <= 0.75 * step or not (tries := tries - 1):
                break
            if tries < 12 and abs(advance) > 2 * step:  # from outside a sharp bend, whole steps leap over it for ever
                station -= advance / 2
            row, last = math.floor(self.wrap(station) / step + 0.5), row
            if row == last:
                return Place(station, side, heading, 0.0)
        turn = curvature * advance
        if self.closed and not 0.0 <= station < self.length:
            station = self.wrap(station)
            heading = self.pose(station)[2] - turn  # the table's headings differ by whole turns across the seam
        return Place(station, side - 0.5 * along * turn, heading + turn, curvature)

    def on_whole_road(self, place: Place) -> Place:
        """A place on this leg, by the stations of the road that it is part of."""
        return place._replace(station=self.start + place.station)

    def passes(self, x: float, y: float, radius: float) -> list[Place]:
        """Every place where the road comes closest to a point, within a radius, nearest first."""
        distance = np.hypot(self.x - x, self.y - y)
        padded = np.r_[np.inf, distance, np.inf]
        rows = np.flatnonzero((distance <= padded[:-2]) & (distance < padded[2:]) & (distance <= radius))
        return [self.project(x, y, row * self.step) for row in rows[np.argsort(distance[rows])].tolist()]


def _optional(values: ArrayLike | None, kind: type) -> Any:
    return None if values is None or not np.size(values) else np.array(values, dtype=kind)

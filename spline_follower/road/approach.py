"""Where a stop line or a bump lies on a lane, or on the way to it."""

import numpy as np

from ..geometry import Array
from .lane_map import Feature, Kind, LaneMap

REACH = 25.0  # m before a lane, within which its stop line may be painted
LINE_LENGTH = 0.3  # m, of a stop line along the lane
_RESOLUTION = 0.05  # m, to which a line is placed


class Approach:
    """A lane with the lanes that lead to it. Stations are the lane's own, so those before it are negative."""

    def __init__(self, lane_map: LaneMap, index: int) -> None:
        self.index, self.lane, self._scale = index, lane_map.lanes[index], lane_map.scale
        chain, starts = [self.lane], [0.0]
        while chain[0].predecessors and starts[0] > -REACH * self._scale:
            lane = lane_map.lanes[lane_map.straightest(chain[0].predecessors)]
            if lane in chain:
                break
            chain, starts = [lane, *chain], [starts[0] - lane.length, *starts]
        self._stations = np.concatenate([start + lane.stations for start, lane in zip(starts, chain, strict=True)])
        self._points = np.concatenate([lane.points for lane in chain])
        self._widths = np.concatenate([lane.widths for lane in chain])
        self._headings = np.unwrap(np.concatenate([lane.headings for lane in chain]))
        outside = [start + lane.length for start, lane in zip(starts, chain, strict=True) if not lane.in_junction]
        self.junction_entry = min(max(outside, default=0.0), 0.0)

    def crossings(self, segments: np.ndarray, first: float, last: float) -> tuple[Array, Array]:
        """For each segment, a row of two ends as x + iy: the station in this range nearest to it, and the distance."""
        first, last = max(first, self._stations[0]), min(last, self._stations[-1])
        stations = np.linspace(first, last, 2 + int((last - first) / (_RESOLUTION * self._scale)))
        places = np.interp(stations, self._stations, self._points[:, 0] + 1j * self._points[:, 1])
        distances = distances_to(segments, places)
        return stations[distances.argmin(axis=1)], distances.min(axis=1)

    def feature(self, kind: Kind, name: str, station: float, length: float | None = None) -> Feature:
        columns = (*self._points.T, self._headings, self._widths)
        x, y, z, yaw, width = (float(np.interp(station, self._stations, column)) for column in columns)
        return Feature(kind, name, x, y, z, yaw, length or LINE_LENGTH * self._scale, width, self.index, float(station))


def segments_of(line: np.ndarray) -> np.ndarray:
    """The legs of a polyline of x + iy, as rows of two ends. A single point is a leg of no length."""
    return np.column_stack([line[:-1], line[1:]]) if len(line) > 1 else np.column_stack([line, line])


def distances_to(segments: np.ndarray, places: np.ndarray) -> Array:
    """From each segment, a row, to each place, a column."""
    starts, legs = segments[:, :1], segments[:, 1:] - segments[:, :1]
    shares = ((places - starts) * legs.conj()).real / (np.abs(legs) ** 2 + 1e-12)
    return np.abs(places - starts - np.clip(shares, 0, 1) * legs)

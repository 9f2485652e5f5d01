"""From road and path messages to the set of roads that the follower knows."""

import hashlib
from collections.abc import Sized
from typing import Any, NamedTuple

import numpy as np

from ..geometry import Array
from ..road.legs import Mask, has_cusps
from ..road.spline import Road
from .conversion import NEVER, frame_name, stamp_nanoseconds
from .frames import quiet
from .path_reader import read_path_points

PATH_NAME = "path"  # of the road that a Path gives
MAX_ROADS = 200  # a search through so many still fits in a tick at 100 Hz
MAX_WARNINGS = 5


class RoadRequest(NamedTuple):
    """A road as a message gave it: not yet checked, cleaned or splined. With no points, it withdraws that name."""

    stamp: int  # ns
    name: str
    frame: str
    x: Array
    y: Array
    z: Array
    closed: bool | None = None  # None: find out from the points
    use_for_autopilot: bool = True
    speed_limit: float = 0.0
    speeds: Array = np.empty(0)
    yaws: Array = np.empty(0)

    def digest(self) -> bytes:
        """Of everything but the stamp."""
        arrays = self.x, self.y, self.z, self.speeds, self.yaws
        options = self.frame, self.closed, self.use_for_autopilot, self.speed_limit, [len(array) for array in arrays]
        return hashlib.sha256(repr(options).encode() + np.concatenate(arrays).tobytes()).digest()

    def road(self) -> Road | None:
        """None for a withdrawal. Raises ValueError if the road cannot be used."""
        count = len(self.x)
        for field, values, optional in (("y", self.y, False), ("z", self.z, True), ("speeds", self.speeds, True)):
            if len(values) != count and not (optional and len(values) == 0):
                raise ValueError(f"it has {count} values of x, but {len(values)} of {field}")
        if count == 0:
            return None
        return Road(
            np.column_stack([self.x, self.y, self.z] if len(self.z) else [self.x, self.y]),
            self.closed,
            name=self.name,
            use_for_autopilot=self.use_for_autopilot,
            speed_limit=self.speed_limit or None,
            speeds=self.speeds,
            yaws=self.yaws,
            backwards=self._backwards(),
        )

    def _backwards(self) -> Mask | None:
        """Negative speeds reverse, if the points bear that out. In a log they may be only noise at a standstill."""
        backwards = self.speeds < 0
        with quiet():
            return backwards if backwards[1:].any() and has_cusps(self.x + 1j * self.y, backwards) else None


def check_count(roads: Sized) -> None:
    """For the roads of a file, of which none may be dropped."""
    if len(roads) > MAX_ROADS:
        raise ValueError(f"there are {len(roads)} roads, and the node and replay keep at most {MAX_ROADS}")


def road_name(message: Any) -> str:
    return message.name or "road"


def read_road(message: Any) -> RoadRequest:
    return RoadRequest(
        stamp=stamp_nanoseconds(message.header.stamp),
        name=road_name(message),
        frame=frame_name(message.header.frame_id),
        x=np.array(message.x, dtype=float),
        y=np.array(message.y, dtype=float),
        z=np.array(message.z, dtype=float),
        closed=bool(message.closed),
        use_for_autopilot=bool(message.use_for_autopilot),
        speed_limit=message.speed_limit,
        speeds=np.array(message.speeds, dtype=float),
    )


def read_path(data: bytes) -> RoadRequest:
    """From a Path that is still serialised."""
    path = read_path_points(data)
    x, y, z = path.positions.T
    return RoadRequest(stamp=path.stamp, name=PATH_NAME, frame=frame_name(path.frame), x=x, y=y, z=z, yaws=path.yaws)


class BuiltRoad(NamedTuple):
    """What came of a request: a road, a `refusal` that says why there is none, or neither for a withdrawal."""

    stamp: int
    name: str
    frame: str = ""
    road: Road | None = None
    refusal: str = ""
    digest: bytes = b""


class KnownRoads:
    """Roads by name. `build` each request as it comes, and `accept` the result between ticks."""

    def __init__(self) -> None:
        self.offered: list[Road] = []  # to the follower
        self.frame = ""  # of those; an empty name matches any frame
        self.stamp = NEVER  # of the last one accepted
        self.warnings: list[str] = []
        self._known: dict[str, BuiltRoad] = {}  # oldest first
        self._has_dropped = False

    def fault(self, in_use: Road | None) -> str:
        """The road in use is out of date once its replacement is refused: the planner may have wanted a stop."""
        known = self._known.get(in_use.name) if in_use else None
        if known is None or not known.refusal:
            return ""
        return (
            f"Stopped because the replacement of road {known.name!r} was refused ({known.refusal}); "
            "send a sound one, or withdraw it."
        )

    def build(self, request: RoadRequest) -> BuiltRoad:
        """The slow half. It changes nothing, so another thread may do it."""
        digest, known = request.digest(), self._known.get(request.name)
        if known and known.digest == digest:
            return known._replace(stamp=request.stamp)
        built = BuiltRoad(stamp=request.stamp, name=request.name, frame=request.frame, digest=digest)
        try:
            return built._replace(road=request.road())
        except ValueError as error:
            return built._replace(refusal=str(error).rstrip("."))

    def accept(self, built: BuiltRoad, in_use: Road | None) -> bool:
        """The quick half. False for a repeat, which changes nothing."""
        self.stamp = built.stamp
        known = self._known.get(built.name)
        if known and built.digest and known.digest == built.digest:
            return False
        if known and built.refusal:
            self._known[built.name] = known._replace(refusal=built.refusal, digest=built.digest)  # to stop along
        else:
            self._known.pop(built.name, None)
            if built.road or built.refusal:
                self._known[built.name] = built
        if len(self._known) > MAX_ROADS:
            self._drop_oldest(in_use)
        self._offer()
        self.warnings = self._warnings()
        return True

    def _drop_oldest(self, in_use: Road | None) -> None:
        """A refused road goes before a sound one, and the one in use never."""
        spare = [known for known in self._known.values() if not (in_use and known.name == in_use.name)]
        oldest = next((known for known in spare[:-1] if known.road is None), spare[0])
        del self._known[oldest.name]
        self._has_dropped = self._has_dropped or oldest.road is not None

    def _offer(self) -> None:
        """The newest road that may be driven sets the frame."""
        roads = [(known.frame, known.road) for known in self._known.values() if known.road]
        if roads:
            self.frame = next((frame for frame, road in reversed(roads) if frame and road.use_for_autopilot), "")
        self.offered = [road for frame, road in roads if self._matches(frame)]

    def _matches(self, frame: str) -> bool:
        return not self.frame or frame in (self.frame, "")

    def _warnings(self) -> list[str]:
        known = self._known.values()
        refused = [f"Road {each.name!r} was refused: {each.refusal}." for each in known if each.refusal]
        set_aside = [
            f"Road {each.name!r} is set aside: it is in frame {each.frame!r}, and a newer road is in {self.frame!r}."
            for each in known
            if each.road and not self._matches(each.frame)
        ]
        warnings = refused[-MAX_WARNINGS:] + set_aside[-MAX_WARNINGS:]
        if self._has_dropped and self.offered:
            warnings.append(f"Only the newest {MAX_ROADS} roads are kept; to replace a road, send it under its name.")
        return warnings

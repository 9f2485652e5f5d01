"""From road and path messages to the set of roads that the follower knows. The node and replay both run this."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..control.follower import Follower
from ..road.spline import Road
from . import wire
from .conversion import NEVER, frame_name, stamp_nanoseconds

PATH_NAME = "path"  # of the road that a Path gives


class SentRoad(NamedTuple):
    """A road as a message gave it: not yet checked, cleaned or splined."""

    stamp: int  # ns
    name: str
    frame: str
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    z: NDArray[np.float64]
    closed: bool | None = None  # None: find out from the points
    use_for_autopilot: bool = True
    speed_limit: float = 0.0
    speeds: NDArray[np.float64] = np.empty(0)

    def same_as(self, other: "SentRoad") -> bool:
        """But for the stamp."""
        return all(
            np.asarray(mine).tobytes() == np.asarray(theirs).tobytes()
            for mine, theirs in zip(self[1:], other[1:], strict=True)
        )

    def road(self) -> Road | None:
        """None if the road is withdrawn, and a ValueError if it cannot be used."""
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
            speeds=self.speeds if len(self.speeds) else None,
        )


def read_road(message: Any) -> SentRoad:
    x, y, z, speeds = (np.array(values, dtype=float) for values in (message.x, message.y, message.z, message.speeds))
    return SentRoad(
        stamp_nanoseconds(message.header.stamp),
        message.name or "road",
        frame_name(message.header.frame_id),
        x,
        y,
        z,
        bool(message.closed),
        bool(message.use_for_autopilot),
        message.speed_limit,
        speeds,
    )


def read_path(data: bytes) -> SentRoad:
    """From a Path that is still serialised."""
    header, positions = wire.path(data)
    return SentRoad(stamp_nanoseconds(header.stamp), PATH_NAME, frame_name(header.frame_id), *positions.T)


class BuiltRoad(NamedTuple):
    """`road` is None if it was withdrawn, or if `refusal` says why it cannot be used."""

    stamp: int
    name: str
    frame: str
    road: Road | None
    refusal: str = ""


class KnownRoads:
    """Roads by name. `build` each as it comes, and `take` the result between ticks."""

    def __init__(self, follower: Follower) -> None:
        self.offered: list[Road] = []  # to the follower
        self.frame = ""  # of those; an empty name matches any frame
        self.stamp = NEVER  # of the last one taken
        self.refusals: dict[str, str] = {}
        self.warnings: list[str] = []
        self._follower = follower
        self._sent: dict[str, SentRoad] = {}
        self._built: dict[str, BuiltRoad] = {}

    def hear(self, sent: SentRoad) -> None:
        """Both halves at once."""
        if built := self.build(sent):
            self.take(built)

    def build(self, sent: SentRoad) -> BuiltRoad | None:
        """The slow half, which one other thread may do. None if the road is a repeat."""
        name = sent.name
        if name in self._sent and sent.same_as(self._sent[name]):
            return None
        self._sent[name] = sent
        try:
            return BuiltRoad(sent.stamp, name, sent.frame, sent.road())
        except ValueError as error:
            refusal = f"Road {name!r} was refused: {str(error).rstrip('.')}."
            return BuiltRoad(sent.stamp, name, sent.frame, None, refusal)

    def take(self, built: BuiltRoad) -> None:
        """The quick half. A refused road leaves the one of its name in use."""
        self.stamp = built.stamp
        if built.refusal:
            self.refusals[built.name] = built.refusal
        else:
            self.refusals.pop(built.name, None)
            self._built.pop(built.name, None)
            if built.road is not None:
                self._built[built.name] = built
            self._offer()
        self.warnings = list(self.refusals.values()) + [
            f"Road {name!r} is set aside: it is in frame {known.frame!r}, and a newer road is in {self.frame!r}."
            for name, known in self._built.items()
            if not self._fits(known)
        ]

    def _offer(self) -> None:
        """The newest road that may be driven sets the frame."""
        known = self._built.values()
        if known:
            frames = [built.frame for built in known if built.frame and built.road and built.road.use_for_autopilot]
            self.frame = frames[-1] if frames else ""
        self.offered = [built.road for built in known if built.road and self._fits(built)]
        self._follower.set_roads(self.offered)

    def _fits(self, built: BuiltRoad) -> bool:
        return not self.frame or built.frame in (self.frame, "")

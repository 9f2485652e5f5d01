"""From odometry and objects to the tick's command, in the road's frame. The node and replay both run this."""

from collections import deque
from collections.abc import Callable
from itertools import pairwise
from math import dist
from typing import Any, NamedTuple

from ..control.follower import Follower
from ..values import Command, Detections, Mode, VehicleState
from . import conversion
from .conversion import NEVER, frame_name, stamp_seconds
from .frames import Transform
from .known_roads import KnownRoads

Lookup = Callable[[str, str, float | None], Any]
"""(target frame, source frame, time or None for the latest) to a TransformStamped, or to None if TF has none.

As in tf2, the stamp of the latest transform is 0 if every link is static.
"""

TRANSFORM_TIMEOUT = 2.0  # s; a localiser that has been silent this long has failed
_POSES_KEPT = 200  # a second of the fastest odometry, for detections that come late


class _NoTransform(Exception):
    """Its text is the reason for stopping."""


class _Heard(NamedTuple):
    time: float
    message: Any


class Inputs:
    """Give it each message as it comes, and call `step` on each tick."""

    def __init__(self, follower: Follower, lookup: Lookup | None = None) -> None:
        self.follower = follower
        self.roads = KnownRoads(follower)
        self.vehicle_frame = ""
        self.state: VehicleState | None = None  # as the follower was last given it
        self.detections: Detections | None = None
        self._lookup = lookup
        self._poses: deque[_Heard] = deque(maxlen=_POSES_KEPT)
        self._objects: _Heard | None = None
        self._odometry_is_new = self._objects_are_new = False
        self._frame = ""  # that `state` and `detections` are in

    @property
    def has_odometry(self) -> bool:
        return bool(self._poses)

    @property
    def stamps(self) -> tuple[int, int, int]:
        """Of the odometry, objects and road last taken, in ns, or NEVER."""
        odometry, objects = (
            conversion.stamp_nanoseconds(heard.message.header.stamp) if heard else NEVER
            for heard in (self._poses[-1] if self._poses else None, self._objects)
        )
        return odometry, objects, self.roads.stamp

    def on_odometry(self, message: Any, now: float) -> None:
        """`now` is the time of arrival, which stands in for a stamp that was never set."""
        self._poses.append(_Heard(stamp_seconds(message.header.stamp) or now, message))
        self._odometry_is_new = True

    def on_objects(self, message: Any, now: float) -> None:
        self._objects = _Heard(stamp_seconds(message.header.stamp) or now, message)
        self._objects_are_new = True

    def step(self, now: float, fault: str = "") -> Command:
        """One tick. `fault` is as for `Follower.step`."""
        try:
            self._convert()
        except _NoTransform as missing:
            fault = fault or str(missing)
        command = self.follower.step(now, self.state, self.detections, fault)
        if self.roads.refusals and not self.roads.offered and command.status.mode == Mode.WAITING:
            return with_reason(command, self.roads.warnings[0])
        return command

    def odometry_alternates(self) -> bool:
        """True if the last samples leap back and forth, as those of two sources do."""
        recent = [(time, conversion.read_odometry(message, time)) for time, message in list(self._poses)[-50:]]
        allowed = 0.2 * self.follower.parameters.vehicle.wheelbase
        leaps = sum(
            dist((first.x, first.y), (second.x, second.y)) > allowed + 2 * abs(first.speed * (later - time))
            for (time, first), (later, second) in pairwise(recent)
        )
        return leaps >= 3

    def _convert(self) -> None:
        """An input whose transform is missing stays new, and is tried again on the next tick."""
        if not self._poses:
            return
        if self._frame != self.roads.frame:
            self._frame, self._odometry_is_new, self._objects_are_new = self.roads.frame, True, True
        if self._odometry_is_new:
            time, message = self._poses[-1]
            self.vehicle_frame = frame_name(message.child_frame_id)
            self.state = conversion.read_odometry(message, time, self._from_odometry(time))
            self._odometry_is_new = False
        if self._objects_are_new and self._objects:
            time, message = self._objects
            transform = self._from_objects(frame_name(message.header.frame_id), time) if message.objects else None
            heights = transform is None or bool(self.state and self.state.z is not None)
            self.detections = conversion.read_objects(message, time, transform, heights)
            self._objects_are_new = False

    @property
    def _odometry_frame(self) -> str:
        return frame_name(self._poses[-1].message.header.frame_id)

    def _from_odometry(self, time: float) -> Transform | None:
        frame = self._odometry_frame
        return None if not frame or self._frame in (frame, "") else self._through_tf("odometry", frame, time, None)

    def _from_objects(self, frame: str, time: float) -> Transform | None:
        if frame in (self._frame, ""):
            return None
        if frame == self._odometry_frame:
            return self._from_odometry(time)
        if frame == self.vehicle_frame:
            return self._vehicle_at(time)
        # Odometry places a sensor that is bolted on, whether or not anybody sends the vehicle's pose to TF.
        mount = self._lookup(self.vehicle_frame, frame, None) if self._lookup and self.vehicle_frame else None
        if mount is not None and not stamp_seconds(mount.header.stamp):
            return self._vehicle_at(time) @ _transform(mount)
        return self._through_tf("objects", frame, time, time)

    def _through_tf(self, what: str, frame: str, time: float, at: float | None) -> Transform:
        target = self._frame or self._odometry_frame
        both = f"from {frame!r} (the frame of {what}) to {target!r} (the road's)"
        if self._lookup is None:
            raise _NoTransform(
                f"Stopped because there is no TF to transform {both}; use one frame, or install tf2_ros."
            )
        found = (at and self._lookup(target, frame, at)) or self._lookup(target, frame, None)
        if found is None:
            raise _NoTransform(f"Stopped because TF has no transform {both}; publish one, or use one frame.")
        if 0 < stamp_seconds(found.header.stamp) < time - TRANSFORM_TIMEOUT:
            raise _NoTransform(
                f"Stopped because the transform {both} is over {TRANSFORM_TIMEOUT:g} s old; a new one clears this."
            )
        return _transform(found)

    def _vehicle_at(self, time: float) -> Transform:
        """Where the vehicle's frame was when the detector looked, not where it is now."""
        then, message = min(reversed(self._poses), key=lambda heard: abs(heard.time - time))
        pose, twist, lapse = message.pose.pose, message.twist.twist, min(max(time - then, -0.2), 0.2)
        vehicle = Transform.of(pose.position, pose.orientation)
        vehicle @= Transform.arc(twist.linear.x * lapse, twist.angular.z * lapse)
        outer = self._from_odometry(time)
        return vehicle if outer is None else outer @ vehicle


def with_reason(command: Command, reason: str) -> Command:
    return command._replace(status=command.status._replace(reason=reason))


def _transform(stamped: Any) -> Transform:
    return Transform.of(stamped.transform.translation, stamped.transform.rotation)

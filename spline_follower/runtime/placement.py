"""Where odometry's and the sensors' frames lie in the road's frame, from recent odometry and from TF."""

import math
from collections import deque
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..geometry import Array, clamp
from ..values import VehicleState
from .conversion import Sample, frame_name, read_odometry
from .frames import inverse, short_arc, transform_of

TRANSFORM_TIMEOUT = 2.0  # s; a localiser that has been silent this long has failed
ODOMETRY_KEPT = 200  # a second of the fastest odometry, for detections that come late
MAX_EXTRAPOLATION = 0.2  # s from the nearest odometry sample to a detection
LEAP = 0.2  # wheelbases between two samples, beyond what their speed explains; more than a localiser's noise
LEAPS_OF_TWO_SOURCES, LEAP_WINDOW = 3, 50  # so many leaps in so many samples; a correction of the pose is one leap


class StampedTransform(NamedTuple):
    time: float  # as in tf2, 0 for the latest transform if every link is static
    matrix: Array


Lookup = Callable[[str, str, float | None], StampedTransform | None]
"""Takes a target frame, a source frame, and a time or None for the latest. Gives None if TF has no answer."""


class MissingTransform(Exception):
    """Its text is the reason for stopping."""


class Placement:
    """`frame` is the road's; an empty name matches any. `lookup` is None where there is no TF."""

    def __init__(self, lookup: Lookup | None) -> None:
        self.frame = ""
        self.ground = 0.0  # the vehicle's height, should odometry give none
        self.odometry: deque[Sample] = deque(maxlen=ODOMETRY_KEPT)
        self._lookup = lookup

    @property
    def vehicle_frame(self) -> str:
        return frame_name(self.odometry[-1].message.child_frame_id) if self.odometry else ""

    @property
    def odometry_frame(self) -> str:
        return frame_name(self.odometry[-1].message.header.frame_id)

    def state(self) -> VehicleState:
        """The newest odometry, in the road's frame."""
        time, message = self.odometry[-1]
        return read_odometry(message, time, self._odometry_to_road(time))

    def is_fixed(self, frame: str) -> bool:
        """To the ground, so that it does not move with the vehicle."""
        return bool(frame) and frame in (self.frame, self.odometry_frame)

    def sensor_to_road(self, what: str, frame: str, time: float) -> Array | None:
        """None for the road's own frame."""
        if (mount := self._mount(frame)) is not None:
            return self.vehicle_to_road(time) @ mount
        to_road = self._unmounted_to_road(what, frame, time)
        if to_road is not None and not self.odometry[-1].message.pose.pose.position.z:
            to_road = to_road.copy()
            to_road[2, 3] = math.nan  # a planar localiser does not know how high that frame lies
        return to_road

    def sensor_to_vehicle(self, what: str, frame: str, time: float) -> Array:
        """A frame with no name is the vehicle's own."""
        if (mount := self._mount(frame) if frame else np.eye(4)) is not None:
            return mount
        to_road, from_road = self._unmounted_to_road(what, frame, time), inverse(self._pose(time))
        return from_road if to_road is None else from_road @ to_road

    def vehicle_to_road(self, time: float) -> Array:
        """Where the vehicle was when the sensor looked, not where it is now."""
        vehicle = self._pose(time)
        if not self.odometry[-1].message.pose.pose.position.z:
            vehicle[2, 3] = self.ground
        return vehicle

    def motion(self, time: float) -> tuple[float, float]:
        """The vehicle's speed and yaw rate at that time."""
        twist = self._nearest(time).message.twist.twist
        return twist.linear.x, twist.angular.z

    def odometry_alternates(self, wheelbase: float) -> bool:
        """True if the last samples leap back and forth, as those of two sources do."""
        states = [read_odometry(message, time) for time, message in list(self.odometry)[-LEAP_WINDOW:]]
        leaps = 0
        for first, second in pairwise(states):
            explained = 2 * abs(first.speed * (second.time - first.time))
            leaps += math.dist((first.x, first.y), (second.x, second.y)) > explained + LEAP * wheelbase
        return leaps >= LEAPS_OF_TWO_SOURCES

    def _nearest(self, time: float) -> Sample:
        """A sensor's stamp is seldom old, so the search goes back from the newest sample."""
        later = self.odometry[-1]
        for sample in reversed(self.odometry):
            if sample.time <= time:
                return sample if time - sample.time < later.time - time else later
            later = sample
        return later

    def _pose(self, time: float) -> Array:
        nearest = self._nearest(time)
        pose, twist = nearest.message.pose.pose, nearest.message.twist.twist
        lapse = clamp(time - nearest.time, -MAX_EXTRAPOLATION, MAX_EXTRAPOLATION)
        vehicle = transform_of(pose.position, pose.orientation)
        vehicle = vehicle @ short_arc(twist.linear.x * lapse, twist.angular.z * lapse)
        return vehicle if (outer := self._odometry_to_road(time)) is None else outer @ vehicle

    def _unmounted_to_road(self, what: str, frame: str, time: float) -> Array | None:
        if frame in (self.frame, ""):
            return None
        return self._odometry_to_road(time) if frame == self.odometry_frame else self._from_tf(what, frame, time, time)

    def _mount(self, frame: str) -> Array | None:
        """Of a sensor that is fixed to the vehicle. Odometry places that, whether or not TF has the vehicle's pose."""
        if not frame or self.is_fixed(frame):
            return None
        if frame == self.vehicle_frame:
            return np.eye(4)
        found = self._lookup(self.vehicle_frame, frame, None) if self._lookup and self.vehicle_frame else None
        return found.matrix if found and not found.time else None

    def _odometry_to_road(self, time: float) -> Array | None:
        frame = self.odometry_frame
        return None if not frame or self.frame in (frame, "") else self._from_tf("odometry", frame, time, at=None)

    def _from_tf(self, what: str, frame: str, time: float, at: float | None) -> Array:
        target = self.frame or self.odometry_frame
        link = f"from {frame!r} (the frame of {what}) to {target!r} (the road's)"
        if self._lookup is None:
            raise MissingTransform(
                f"Stopped because there is no TF to transform {link}; use one frame, or install tf2_ros."
            )
        found = (self._lookup(target, frame, at) if at else None) or self._lookup(target, frame, None)
        if found is None:
            raise MissingTransform(f"Stopped because TF has no transform {link}; publish one, or use one frame.")
        if 0 < found.time < time - TRANSFORM_TIMEOUT:
            raise MissingTransform(
                f"Stopped because the transform {link} is over {TRANSFORM_TIMEOUT:g} s old; a new one clears this."
            )
        return found.matrix

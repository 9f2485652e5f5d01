"""Gazebo's models as tagged objects. Each reports its own odometry, with its name in `child_frame_id`."""

import math
import re
import zlib
from dataclasses import asdict, fields
from typing import Any, NamedTuple

from ...io.actors import Cycle
from ...parameters import Parameters
from ...runtime.conversion import read_odometry, stamp_seconds
from ...values import DetectedObject, VehicleState
from ...values.tracks import Signal
from .twist_driver import plausible_speed

FORGOTTEN_AFTER = 1.5  # s of silence: the model was removed, or the world was reset
_LINES = [signal.value for signal in Signal]
_CYCLE = re.compile(r"red{0}_green{0}(?:_amber{0})?(?:_start{0})?".format(r"(\d+(?:\.\d+)?)"))
_SIZE = re.compile(r"_?(\d+(?:\.\d+)?)x(\d+(?:\.\d+)?)(?![^/])")


def model_name(frame: str) -> str:
    return frame.lstrip("/").split("/")[0]


def cycle_name(cycle: Cycle) -> str:
    return "_".join(f"{name}{seconds:.3f}" for name, seconds in asdict(cycle).items())


def describe(frame: str, parameters: Parameters, time: float = 0.0) -> tuple[str, float, float]:
    """The tag, length and width that a name such as `crate_1.2x0.8` or `light_red20_green15` stands for at a time."""
    vehicle, bump = parameters.vehicle, parameters.speed_bump.tag
    known = (tag for tag in (parameters.following.tag, bump, *_LINES) if _letters(tag) in _letters(frame))
    name = model_name(frame)
    tag = next(known, _SIZE.sub("", name).rstrip("0123456789_-") or name)
    if (cycle := _CYCLE.search(frame)) and float(cycle[1]) + float(cycle[2]):
        seconds = {field.name: float(text) for field, text in zip(fields(Cycle), cycle.groups(), strict=True) if text}
        tag = Cycle(**seconds).tag_at(time)
    if size := _SIZE.search(frame):
        return tag, float(size[1]), float(size[2])
    if tag == bump or tag in _LINES:
        return tag, vehicle.scale, 4 * vehicle.scale
    return tag, vehicle.nose + vehicle.rear_overhang, vehicle.width


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


class _Report(NamedTuple):
    label: str  # the child frame
    state: VehicleState
    vx: float
    vy: float


class Models:
    """The newest report of every model but our own. `frame` is None until any has reported."""

    def __init__(self, own_name: str) -> None:
        self.frame: str | None = None
        self._own_name = own_name
        self._reports: dict[str, _Report] = {}

    def receive(self, odometry: Any) -> None:
        if (name := model_name(odometry.child_frame_id)) == self._own_name:
            return
        state, twist = read_odometry(odometry, stamp_seconds(odometry.header.stamp)), odometry.twist.twist.linear
        state, last = state._replace(speed=math.hypot(twist.x, twist.y)), self._reports.get(name)
        speed, course = plausible_speed(last.state if last else None, state), state.yaw + math.atan2(twist.y, twist.x)
        self._reports[name] = _Report(
            odometry.child_frame_id, state, speed * math.cos(course), speed * math.sin(course)
        )
        # A model whose odom_frame was left alone calls the world "<its name>/odom".
        frame = odometry.header.frame_id
        self.frame = (self.frame or "") if frame == f"{name}/odom" else frame

    def objects(self, now: float, parameters: Parameters) -> list[DetectedObject]:
        """Models report at different moments, so each is carried on to `now`."""
        found = []
        for name, (label, state, vx, vy) in list(self._reports.items()):
            if abs(age := now - state.time) > FORGOTTEN_AFTER:
                del self._reports[name]
                continue
            tag, length, width = describe(label, parameters, now)
            x, y, number = state.x + vx * age, state.y + vy * age, zlib.crc32(name.encode())
            found.append(DetectedObject(number, tag, x, y, state.yaw, vx, vy, length, width))
        return found

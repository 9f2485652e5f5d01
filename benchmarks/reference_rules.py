"""The Unreal component's rules, taken literally: a baseline, and no part of the product."""

import math
from collections.abc import Iterable, Iterator

from spline_follower import Command, DetectedObject, Detections, Parameters, Road, Status, VehicleState
from spline_follower.parameters import GRAVITY
from spline_follower.values import NO_LIMIT, Learned, Limits

STRIP = 8.0  # m each side of the line that the car points along, for a car
NOTHING_LEARNED = Learned(*(getattr(Parameters().vehicle, name) for name in Learned._fields))


def reference_steering(parameters: Parameters, road: Road, station: float, offset: float, state: VehicleState) -> float:
    """The blend of the three raw errors, with no feed-forward."""
    rules = parameters.steering
    turn = math.remainder(road.pose(station + 10 * parameters.vehicle.scale)[2] - road.pose(station)[2], math.tau)
    sharpness = min(abs(turn) * rules.sharp_curve_sensitivity, 1.0)
    reach = rules.look_ahead_base + state.speed * rules.look_ahead_speed_factor
    x, y, heading, _ = road.pose(station + reach * (1 + sharpness * (rules.sharp_curve_look_ahead_scale - 1)))
    position_error = math.remainder(math.atan2(y - state.y, x - state.x) - state.yaw, math.tau)
    weight = rules.heading_weight + sharpness * (rules.heading_weight_on_sharp_curve - rules.heading_weight)
    blend = (1 - weight) * position_error + weight * math.remainder(heading - state.yaw, math.tau)
    share = blend / rules.max_yaw_delta - rules.crosstrack_gain * offset
    return parameters.vehicle.max_steering_angle * min(max(share, -1.0), 1.0)


class ReferenceRules:
    """A driver for the built-in simulator. Its gaps are bumper to bumper, which is kinder than the original's."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._station: float | None = None
        self._target: float | None = None

    def set_parameters(self, parameters: Parameters) -> None:
        self._parameters = parameters

    def set_enabled(self, enabled: bool) -> None:
        """The original is always on."""

    def set_roads(self, roads: Iterable[Road]) -> None:
        self._road, self._station = next(iter(roads)), None

    def step(self, now: float, state: VehicleState | None, detections: Detections | None = None) -> Command:
        parameters, road, rules = self._parameters, self._road, self._parameters.speed
        if state is None or math.isnan(state.x):
            return self._last  # the original has no such case
        station, offset, *_ = road.project(state.x, state.y, self._station)
        self._station = station
        limits = self._limits(station, state, detections.objects if detections else ())
        limit, target = min(limits.values()), state.speed if self._target is None else self._target
        rate = rules.accel_rate if limit > target else rules.decel_rate
        self._target = target = target + (limit - target) * min(rate / parameters.control.rate, 1.0)
        pedal = min(max((target - state.speed) * rules.throttle_gain, -1.0), 1.0)
        pedal *= abs(pedal) >= rules.coast_deadzone
        acceleration = pedal * (
            parameters.vehicle.max_acceleration if pedal > 0 else parameters.vehicle.max_deceleration
        )
        mode, name = "arrived" if limits.road_end == 0 else "driving", min(limits, key=limits.get)
        status = Status(mode, "", name, limits, target, NOTHING_LEARNED, road.name, station, offset)
        angle = reference_steering(parameters, road, station, offset, state)
        self._last = Command(angle, target, acceleration, max(pedal, 0.0), max(-pedal, 0.0), status)
        return self._last

    def _limits(self, station: float, state: VehicleState, objects: Iterable[DetectedObject]) -> Limits:
        parameters, road = self._parameters, self._road
        curves, bump, following = parameters.curvature, parameters.speed_bump, parameters.following
        bend = max(abs(road.pose(station + ahead)[3]) for ahead in (0, curves.brake_preview_distance))
        curve = max(math.sqrt(curves.lateral_friction * GRAVITY / max(bend, 1e-9)), parameters.speed.min_speed)
        ended = not road.closed and road.length - station < parameters.path.end_of_path_threshold
        bumps = self._ahead(objects, bump.tag, bump.scan_base + state.speed * bump.scan_speed_factor, state)
        scan = following.scan_base + state.speed * following.scan_speed_factor
        behind_lead = NO_LIMIT
        if lead := min(self._ahead(objects, following.tag, scan, state), default=None):
            share = (lead[0] - following.stop_gap) / max(following.min_follow_gap - following.stop_gap, 1e-6)
            behind_lead = lead[1] * min(max(share, 0.0), 1.0)
        speeds = {
            "max_speed": parameters.speed.max_speed,
            "curve": curve,
            "road_limit": float(road.speed_limits[round(road.wrap(station) / road.step)]),
            "road_end": 0.0 if ended else NO_LIMIT,
            "speed_bump": bump.slow_speed if any(bumps) else NO_LIMIT,
            "following": behind_lead,
        }
        return Limits({name: speed for name, speed in speeds.items() if speed != NO_LIMIT})

    def _ahead(
        self, objects: Iterable[DetectedObject], tag: str, scan: float, state: VehicleState
    ) -> Iterator[tuple[float, float]]:
        """The gap to, and the speed of, each object of a tag in the straight strip ahead. Number 0 is ourselves."""
        vehicle, cos, sin = self._parameters.vehicle, math.cos(state.yaw), math.sin(state.yaw)
        for item in objects:
            x, y = item.x - state.x, item.y - state.y
            forward = x * cos + y * sin
            if item.id and item.tag == tag and 0 < forward <= scan and abs(y * cos - x * sin) <= STRIP * vehicle.scale:
                yield forward - item.length / 2 - vehicle.nose, math.hypot(item.vx, item.vy)

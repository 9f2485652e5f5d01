"""Asks every speed rule on every tick, and lets the lowest win."""

import math
from collections.abc import Iterable

import numpy as np

from ...geometry import Array
from ...parameters import Parameters
from ...road.levels import Level
from ...road.spline import Road
from ...road.swept_path import SweptPath
from ...values import Limits, VehicleState
from ...values.estimate import Estimate
from ...values.frames import Frames
from ...values.lateral import LateralEstimate
from ...values.longitudinal import DriveState
from ...values.plan import Plan, SpeedPlan
from ...values.route import Progress, Route
from ...values.tracks import Tracks
from .braking import available_braking, comfortable_jerk, spare_grip
from .conflicts import Conflicts, find_conflicts
from .constraint import Approach, Cause, Constraint
from .emergency import find_emergency
from .road_speeds import RoadSpeeds
from .rules import RULES, Rule
from .scene import Crossing, Scene
from .steering_limit import SteeringLimit
from .stop_lines import Decisions, crossings
from .user_rules import checked

LOOK_TIME = 4.0  # s of travel that are looked at for objects, beyond the braking distance and the following gap
SPEED_GAIN = 30.0  # m/s for a car; we may be this much faster by the time that an object matters
NAMING_HYSTERESIS = 1.02  # two limits that all but tie must not take turns in the status and the log
TABLE_HORIZONS = 2  # the tables of the road hold for this many horizons of driving
TABLE_TOLERANCE = 0.03  # the tables are made again when the grip or the braking differs by this share
CORNERING_PREVIEW = 0.3  # s, for a car
REACHED = 1 / 3  # of its margin; a vehicle at rest this near a stop stays, so that noise cannot inch it forward


class Planner:
    def __init__(self, parameters: Parameters) -> None:
        self._winner, self._decisions = "", Decisions()
        self._conflicts = Conflicts()
        self._crossings: tuple[Crossing, ...] = ()
        self._rules = RULES
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        self._parameters, self._steering_limit = parameters, SteeringLimit(parameters)
        self._approach = Approach(parameters)
        self._road_speeds: RoadSpeeds | None = None

    def set_rules(self, rules: Iterable[Rule]) -> None:
        """A user's own, beside ours."""
        self._rules = RULES + tuple(map(checked, rules))

    def plan(self, estimate: Estimate, route: Route, tracks: Tracks, frames: Frames) -> Plan:
        """Conflicts are found for each new frame and each new road, and carried forward in between."""
        if estimate.restarted:
            self._decisions = Decisions()
        if (progress := route.progress) is None or (state := estimate.state) is None:
            return Plan(speeds=self._without_a_road(estimate))
        if tracks.is_new or route.is_new or estimate.restarted:
            self._look(estimate, state, progress, tracks, frames.grade)
        scene = self._scene(estimate, progress, tracks, route.shifting, frames.awaited)
        speeds = self._ask_rules(estimate, scene)
        if not self._conflicts.ahead:
            return Plan(speeds=speeds)
        lead = self._conflicts.ahead[0]
        return Plan(speeds=speeds, gap=scene.gap_to(lead.at(state.time)[0]) + scene.travel, lead_id=lead.id)

    def _look(self, estimate: Estimate, state: VehicleState, progress: Progress, tracks: Tracks, grade: float) -> None:
        parameters, reach = self._parameters, self._reach(estimate)
        path = SweptPath(
            parameters=parameters,
            road=progress.road,
            place=progress.place,
            position=complex(state.x, state.y),
            heading=state.yaw + estimate.lateral.yaw_bias,
            speed=max(state.speed, 0.0),
        )
        level = Level(parameters, progress.road, progress.place.station, state.z, grade)
        self._conflicts = find_conflicts(tracks.objects, path, level, state.time, reach)
        self._crossings = crossings(tracks.stop_lines, path, reach)

    def _reach(self, estimate: Estimate) -> float:
        """How far ahead objects can matter."""
        parameters, following, bump = self._parameters, self._parameters.following, self._parameters.speed_bump
        speed = abs(estimate.longitudinal.speed)
        speed = max(speed, min(parameters.speed.max_speed, speed + SPEED_GAIN * parameters.vehicle.speed_scale))
        braking = available_braking(parameters, estimate.longitudinal, estimate.lateral.grip).planned
        return 3 * parameters.vehicle.wheelbase + max(
            speed**2 / (2 * braking) + speed * (LOOK_TIME + following.time_gap) + following.min_follow_gap,
            following.scan_base + following.scan_speed_factor * speed,
            bump.scan_base + bump.scan_speed_factor * speed,
        )

    def planned_speeds(self, road: Road) -> Array:
        """What curves, limits and the end allow at each row of a road's tables, by the stated grip and brakes."""
        parameters, braking = self._parameters, self._parameters.comfortable_braking
        tables = RoadSpeeds(road, 0.0, road.length, parameters, parameters.grip, parameters.grip, braking)
        speeds = np.minimum(tables.curve.speeds, (tables.posted or tables.curve).speeds)
        if not road.closed:
            speeds = np.minimum(speeds, np.sqrt(2 * braking * np.maximum(road.length - tables.stations, 0)))
        top = min(parameters.speed.max_speed, parameters.speed.max_reverse_speed if road.reverse else math.inf)
        return np.minimum(np.interp(road.stations, tables.stations, speeds), top)

    def _without_a_road(self, estimate: Estimate) -> SpeedPlan:
        motion, grip = estimate.longitudinal, estimate.lateral.grip
        return SpeedPlan(
            limits=Limits({}),
            limit="",
            reason="",
            speed=0.0,
            acceleration=0.0,
            jerk=comfortable_jerk(self._parameters, motion.reference.speed),
            emergency=None,
            braking=available_braking(self._parameters, motion, grip),
            spare_grip=grip,
        )

    def _ask_rules(self, estimate: Estimate, scene: Scene) -> SpeedPlan:
        motion = estimate.longitudinal
        constraints = [_planned(each, scene) for rule in self._rules for each in rule(scene) if not each.has_ended]
        if motion.reference.speed < self._parameters.vehicle.standstill_speed:
            constraints = [_reached(constraint) for constraint in constraints]

        limits: dict[str, float] = {}
        causes: dict[str, Cause] = {}
        acceleration = math.inf
        for constraint in constraints:
            limit, allowed = self._approach.allowed(constraint, scene.speed, scene.jerk)
            acceleration = min(acceleration, allowed)
            # A constraint that already asks for slowing allows no more speed than there is.
            limit = max(min(limit, scene.speed) if allowed < 0 else limit, 0.0)
            if limit < limits.get(name := constraint.cause.name, math.inf):
                limits[name], causes[name] = limit, constraint.cause
        lowest = min(limits, key=limits.__getitem__)
        if limits.get(self._winner, math.inf) > NAMING_HYSTERESIS * limits[lowest]:
            self._winner = lowest

        cause = causes[self._winner]
        curvature = scene.road_speeds.sharpest(
            scene.in_tables, CORNERING_PREVIEW * self._parameters.vehicle.time_scale * scene.speed
        )
        cornering = motion.predicted_speed**2 * max(curvature, abs(scene.progress.place.curvature))
        emergency = find_emergency(scene, estimate.longitudinal, self._approach, constraints, acceleration)
        grip = estimate.lateral.peak_grip if emergency and emergency.least_deceleration else estimate.lateral.grip
        stops = [constraint.distance for constraint in constraints if not constraint.speed and constraint.deceleration]
        return SpeedPlan(
            limits=Limits(limits),
            limit=cause.name,
            reason=cause.stopped if cause.stopped and _state(estimate) is DriveState.HOLD else cause.slowed,
            speed=limits[lowest],
            acceleration=min(acceleration, self._parameters.vehicle.max_acceleration),
            jerk=scene.jerk,
            emergency=emergency,
            braking=scene.braking,
            spare_grip=spare_grip(grip, cornering),
            cornering=math.copysign(cornering, scene.progress.place.curvature),
            offset=scene.progress.place.offset,
            stop_station=scene.station + max(min(stops), 0.0) if stops else None,
            bump_stations=tuple(bump.station for bump in scene.conflicts.bumps),
        )

    def _scene(self, estimate: Estimate, progress: Progress, tracks: Tracks, shifting: bool, awaited: str) -> Scene:
        motion, grip = estimate.longitudinal, estimate.lateral.grip
        station = progress.place.station + motion.travel
        braking = available_braking(self._parameters, motion, grip)
        tables, in_tables = self._tables(progress.road, station, estimate.lateral, braking.planned)
        scene = Scene(
            parameters=self._parameters,
            time=motion.time,
            station=station,
            travel=motion.travel,
            speed=max(motion.reference.speed, motion.predicted_speed),
            measured_speed=motion.speed,
            cruise=tables.cruise(in_tables),
            delay=motion.model.brake_delay,
            jerk=comfortable_jerk(self._parameters, motion.reference.speed),
            braking=braking,
            state=_state(estimate),
            progress=progress,
            tracks=tracks,
            conflicts=self._conflicts,
            road_speeds=tables,
            in_tables=in_tables,
            steering_limits=self._steering_limit.constraints(estimate, progress),
            shifting=shifting,
            awaited=awaited,
        )
        closed = self._decisions.closed_lines(scene, self._crossings)
        return scene._replace(closed_lines=closed) if closed else scene

    def _tables(self, road: Road, station: float, lateral: LateralEstimate, braking: float) -> tuple[RoadSpeeds, float]:
        """Tables that hold at a station, and the distance at which they do."""
        tables, grip = self._road_speeds, lateral.grip
        if (
            tables is not None
            and tables.road is road
            and math.isclose(tables.grip, grip, rel_tol=TABLE_TOLERANCE)
            and math.isclose(tables.braking, braking, rel_tol=TABLE_TOLERANCE)
            and (distance := tables.distance(station)) is not None
        ):
            return tables, distance
        length = TABLE_HORIZONS * RoadSpeeds.horizon(road, self._parameters, braking)
        self._road_speeds = tables = RoadSpeeds(
            road, station, length, self._parameters, grip, lateral.peak_grip, braking
        )
        return tables, station - tables.origin


def _state(estimate: Estimate) -> DriveState | None:
    return estimate.sent.effort.state if estimate.sent else None


def _planned(constraint: Constraint, scene: Scene) -> Constraint:
    unset = constraint.distance and not constraint.deceleration
    return constraint._replace(deceleration=scene.braking.planned) if unset else constraint


def _reached(constraint: Constraint) -> Constraint:
    near = not constraint.speed and constraint.distance < REACHED * constraint.margin < math.inf
    return constraint._replace(distance=min(constraint.distance, 0.0)) if near else constraint

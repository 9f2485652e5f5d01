"""Asks every speed rule whenever its answer could have changed, and lets the lowest win."""

import math
from typing import NamedTuple

import numpy as np

from ...geometry import Array
from ...parameters import Parameters
from ...road.spline import Road
from ...values import Limits
from ...values.estimate import Estimate
from ...values.lateral import LateralEstimate
from ...values.longitudinal import DriveState
from ...values.plan import Emergency, Line, Plan, SpeedPlan
from ...values.route import Progress, Route
from ...values.tracks import Tracks, distance_ahead
from .braking import available_braking, comfortable_jerk, spare_grip
from .constraint import Approach, Cause, Constraint
from .road_speeds import RoadSpeeds
from .rules import RULES
from .scene import Scene
from .steering_limit import SteeringLimit
from .stop_lines import Decisions
from .traffic import carried_forward

# While nothing happens the rules' answer is kept, at most for this time and within these changes.
STEADY_PERIOD, STEADY_JERK, STEADY_SPEED = 0.095, 0.5, 0.3  # s, m/s^3, m/s

DELAY_DOUBT = 0.1  # s, for a car
# An emergency begins when firm braking would use up a whole margin, and ends when these shares of both will do.
RELEASE_BRAKING, RELEASE_MARGIN = 0.95, 0.4
NO_DANGER = 0.1  # of firm braking; while no constraint asks for more, none is a danger
EMERGENCY_EXCESS = 0.8  # of the need beyond firm braking is added where something may be hit, so that the need falls
ALONG_GRIP = 1.02  # of the grip across the road is there along it, and is used where something may be hit
NAMING_HYSTERESIS = 1.02  # two limits that all but tie must not take turns in the status and the log
TABLE_HORIZONS = 2  # the tables of the road hold for this many horizons of driving
TABLE_TOLERANCE = 0.03  # the tables are made again when the grip or the braking differs by this share
CORNERING_PREVIEW = 0.3  # s, for a car
REACHED = 1 / 3  # of its margin; a vehicle at rest this near a stop stays, so that noise cannot inch it forward


class _Answer(NamedTuple):
    """What the rules last said, and to what."""

    speeds: SpeedPlan
    estimate: Estimate
    road: Road
    tracks: Tracks
    steady: bool  # it was much the same the time before

    def leads_steadily_to(self, speeds: SpeedPlan, time: float) -> bool:
        change = abs(speeds.acceleration - self.speeds.acceleration)
        return speeds.emergency is None and change < STEADY_JERK * (time - self.estimate.time)

    def holds(self, estimate: Estimate, road: Road, tracks: Tracks, time_scale: float) -> bool:
        """Whether the rules would say the same, since nothing has happened."""
        then = self.estimate
        return (
            self.steady
            and tracks == self.tracks
            and road is self.road
            and estimate.time - then.time < STEADY_PERIOD * time_scale
            and not estimate.restarted
            and _state(estimate) is _state(then)
            and abs(estimate.longitudinal.speed - then.longitudinal.speed) < STEADY_SPEED
        )


class Planner:
    def __init__(self, parameters: Parameters) -> None:
        self._winner, self._decisions = "", Decisions()
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        self._parameters, self._steering_limit = parameters, SteeringLimit(parameters)
        self._last: _Answer | None = None
        self._approach = Approach(parameters)
        self._road_speeds: RoadSpeeds | None = None

    def plan(self, estimate: Estimate, route: Route, tracks: Tracks) -> Plan:
        if estimate.restarted:
            self._decisions = Decisions()
        if (progress := route.progress) is None:
            self._last = None
            return Plan(line=None, speeds=self._without_a_road(estimate))
        vehicle = self._parameters.vehicle
        line = Line(progress.road, progress.place.station)
        if self._last is None or not self._last.holds(estimate, progress.road, tracks, vehicle.time_scale):
            speeds = self._ask_rules(estimate, self._scene(estimate, progress, tracks, line, route.shifting))
            steady = self._last is not None and self._last.leads_steadily_to(speeds, estimate.time)
            self._last = _Answer(speeds, estimate, progress.road, tracks, steady)
        if not tracks.ahead or estimate.state is None:
            return Plan(line, self._last.speeds)
        lead = tracks.ahead[0]
        station, _ = carried_forward(lead, estimate.state.time)
        gap = distance_ahead(progress.road, progress.place, station, vehicle) - vehicle.nose
        return Plan(line, self._last.speeds, gap, lead.id)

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
        constraints = [constraint for rule in RULES for constraint in rule(scene)]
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
        calm = acceleration > -NO_DANGER * scene.braking.firm and not scene.in_emergency
        emergency = None if calm else self._emergency(estimate, scene, constraints, acceleration)
        grip = ALONG_GRIP * estimate.lateral.peak_grip if emergency and emergency.contact else estimate.lateral.grip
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
            stop_station=scene.station + max(min(stops), 0.0) if stops else None,
            bump_stations=tuple(bump.station for bump in scene.tracks.bumps),
        )

    def _scene(self, estimate: Estimate, progress: Progress, tracks: Tracks, line: Line, shifting: bool) -> Scene:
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
            road_speeds=tables,
            in_tables=in_tables,
            steering_speed=self._steering_limit.speed(estimate, line),
            shifting=shifting,
        )
        return scene._replace(closed_lines=self._decisions.closed_lines(scene)) if tracks.stop_lines else scene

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

    def _emergency(
        self, estimate: Estimate, scene: Scene, constraints: list[Constraint], allowed: float
    ) -> Emergency | None:
        """The constraint that firm braking will not meet, with the time that it takes to build up in comfort."""
        reference = estimate.longitudinal.reference
        # Brakes that are quicker than we know have less braking still to come than the prediction counts on.
        doubt = DELAY_DOUBT * self._parameters.vehicle.time_scale * max(-reference.acceleration, 0.0)
        speed, firm = estimate.longitudinal.predicted_speed + doubt, scene.braking.firm
        if speed <= 0:
            return None
        build_up = max(reference.acceleration + firm, 0.0) ** 2 / (2 * firm * scene.jerk)  # s that are lost by it
        ongoing = scene.in_emergency
        threshold, share = (RELEASE_BRAKING * firm, RELEASE_MARGIN) if ongoing else (firm, 1.0)
        required = self._approach.required_deceleration
        dangers = []
        for constraint in constraints:
            distance, wait = constraint.distance, build_up
            if constraint.contact == math.inf and not ongoing:
                # With nothing to hit, the margin is a tolerance on the speed, which driving on does not use up.
                distance = max(distance, 0.0)
                wait = min(wait, (distance + min(distance, (1 - RELEASE_MARGIN) * constraint.margin)) / speed)
            room = distance + share * constraint.margin
            if room < math.inf and required(constraint, speed, room, wait) > threshold:
                dangers.append((required(constraint, speed, room), constraint))
        if not dangers:
            return None
        deceleration, constraint = max(dangers, key=lambda danger: danger[0])
        if constraint.contact < math.inf:
            deceleration += EMERGENCY_EXCESS * max(deceleration - firm, 0.0)
        else:
            deceleration -= max(estimate.longitudinal.model.drag, 0.0)  # which the brake is not eased for
        cause, deceleration = constraint.cause, max(deceleration, min(-allowed, firm))
        if required(constraint, speed, constraint.distance + constraint.contact) > self._parameters.hardest_braking:
            reason = f"Braking in full, but cannot stop in time for {cause.subject}."
        else:
            reason = f"Braking hard for {cause.subject}, because comfortable braking will not do."
        return Emergency(
            limit=cause.name, reason=reason, deceleration=deceleration, contact=constraint.contact < math.inf
        )


def _state(estimate: Estimate) -> DriveState | None:
    return estimate.sent.effort.state if estimate.sent else None


def _reached(constraint: Constraint) -> Constraint:
    near = not constraint.speed and constraint.distance < REACHED * constraint.margin < math.inf
    return constraint._replace(distance=min(constraint.distance, 0.0)) if near else constraint

"""Asks every speed rule afresh, and lets the lowest win."""

import math

import numpy as np

from ...geometry import Array, clamp
from ...parameters import Parameters
from ...road.spline import Road
from ...values import Limits
from ...values.estimate import Estimate, Progress
from ...values.longitudinal import DriveState, Reference
from ...values.plan import Braking, Emergency, Line, Plan
from ...values.tracks import Tracks
from .braking import available_braking, comfortable_jerk, spare_grip
from .constraint import Approach, Cause, Constraint
from .road_speeds import RoadSpeeds
from .rules import RULES, Scene, carried_forward
from .steering_limit import SteeringLimit

MAX_SPEED_ERROR = 2.0  # m/s by which the reference may differ from a car that does not follow it
DELAY_DOUBT = 0.1  # s, for a car
EMERGENCY_HYSTERESIS = 0.95  # of firm braking, below which an emergency ends
NAMING_HYSTERESIS = 1.02  # two limits that all but tie must not take turns in the status and the log
TABLE_HORIZONS = 2  # the tables of the road hold for this many horizons of driving
TABLE_TOLERANCE = 0.03  # the tables are made again when the grip or the braking differs by this share
CORNERING_PREVIEW = 0.3  # s
REACHED = 1 / 3  # of its margin; a vehicle at rest this near a stop stays, so that noise cannot inch it forward


class Planner:
    def __init__(self, parameters: Parameters) -> None:
        self._winner = ""
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        self._parameters, self._steering_limit = parameters, SteeringLimit(parameters)
        self._approach = Approach(parameters)
        self._road_speeds: RoadSpeeds | None = None

    def plan(self, estimate: Estimate, tracks: Tracks) -> Plan:
        reference, progress = self._reference(estimate), estimate.progress
        jerk = comfortable_jerk(self._parameters, reference.speed)
        braking, grip = (
            available_braking(self._parameters, estimate.longitudinal, estimate.lateral.grip),
            estimate.lateral.grip,
        )
        if progress is None:
            return Plan(None, Limits({}), "", "", 0.0, reference, jerk, 0.0, None, braking, grip)

        speed = max(reference.speed, estimate.longitudinal.predicted_speed)  # a vehicle that is ahead of it counts
        line = Line(road=progress.road, station=progress.place.station)
        scene = self._scene(estimate, progress, tracks, line, speed, jerk, braking)
        at_rest = estimate.sent is not None and estimate.sent.effort.state is DriveState.HOLD
        constraints = [constraint for rule in RULES for constraint in rule(scene)]
        if reference.speed < self._parameters.vehicle.standstill_speed:
            constraints = [_reached(constraint) for constraint in constraints]

        speeds: dict[str, float] = {}
        causes: dict[str, Cause] = {}
        acceleration = math.inf
        for constraint in constraints:
            limit, allowed = self._approach.allowed(constraint, speed, jerk)
            acceleration = min(acceleration, allowed)
            # A constraint that already asks for slowing allows no more speed than there is.
            limit = max(min(limit, speed) if allowed < 0 else limit, 0.0)
            if limit < speeds.get(name := constraint.cause.name, math.inf):
                speeds[name], causes[name] = limit, constraint.cause
        lowest = min(speeds, key=speeds.__getitem__)
        if speeds.get(self._winner, math.inf) > NAMING_HYSTERESIS * speeds[lowest]:
            self._winner = lowest
        cause = causes[self._winner]

        curvature = scene.road_speeds.sharpest(scene.in_tables, CORNERING_PREVIEW * reference.speed)
        cornering = estimate.longitudinal.predicted_speed**2 * max(curvature, abs(progress.place.curvature))
        gap, lead_id = self._lead(estimate, scene)
        stops = [c.distance for c in constraints if not c.speed and c.deceleration]
        return Plan(
            line=line,
            limits=Limits(speeds),
            limit=cause.name,
            reason=cause.stopped if at_rest and cause.stopped else cause.slowed,
            speed=speeds[lowest],
            reference=reference,
            jerk=jerk,
            acceleration=acceleration,
            emergency=self._emergency(estimate, constraints, reference, jerk, braking),
            braking=braking,
            spare_grip=spare_grip(grip, cornering),
            gap=gap,
            lead_id=lead_id,
            stop_station=scene.station + max(min(stops), 0.0) if stops else None,
        )

    def planned_speeds(self, road: Road) -> Array:
        """What curves, limits and the end allow at each row of a road's tables, by the stated grip and brakes."""
        parameters, braking = self._parameters, self._parameters.comfortable_braking
        tables = RoadSpeeds(road, 0.0, road.length, parameters, parameters.grip, braking)
        speeds = np.minimum(tables.curve.speeds, (tables.posted or tables.curve).speeds)
        if not road.closed:
            speeds = np.minimum(speeds, np.sqrt(2 * braking * np.maximum(road.length - tables.stations, 0)))
        return np.minimum(np.interp(road.stations, tables.stations, speeds), parameters.speed.max_speed)

    def _reference(self, estimate: Estimate) -> Reference:
        """The last tick's, kept near the vehicle. It starts from the measured speed."""
        speed = max(estimate.longitudinal.predicted_speed, 0.0)
        if estimate.sent is None or estimate.restarted:
            return Reference(speed=speed, acceleration=0.0)
        last, error = estimate.sent.effort.reference, MAX_SPEED_ERROR * self._parameters.vehicle.speed_scale
        return Reference(speed=clamp(last.speed, speed - error, speed + error), acceleration=last.acceleration)

    def _scene(
        self,
        estimate: Estimate,
        progress: Progress,
        tracks: Tracks,
        line: Line,
        speed: float,
        jerk: float,
        braking: Braking,
    ) -> Scene:
        motion = estimate.longitudinal
        station = progress.place.station + motion.travel
        tables, in_tables = self._tables(progress.road, station, estimate.lateral.grip, braking.planned)
        return Scene(
            parameters=self._parameters,
            time=motion.time,
            station=station,
            travel=motion.travel,
            speed=speed,
            cruise=tables.cruise(in_tables),
            delay=motion.model.brake_delay,
            jerk=jerk,
            braking=braking,
            progress=progress,
            tracks=tracks,
            road_speeds=tables,
            in_tables=in_tables,
            steering_speed=self._steering_limit.speed(estimate, line),
        )

    def _tables(self, road: Road, station: float, grip: float, braking: float) -> tuple[RoadSpeeds, float]:
        """Tables that hold at a station, and the distance at which they do."""
        tables = self._road_speeds
        if (
            tables is not None
            and tables.road is road
            and math.isclose(tables.grip, grip, rel_tol=TABLE_TOLERANCE)
            and math.isclose(tables.braking, braking, rel_tol=TABLE_TOLERANCE)
            and (distance := tables.distance(station)) is not None
        ):
            return tables, distance
        length = TABLE_HORIZONS * RoadSpeeds.horizon(road, self._parameters, braking)
        self._road_speeds = tables = RoadSpeeds(road, station, length, self._parameters, grip, braking)
        return tables, station - tables.origin

    def _emergency(
        self, estimate: Estimate, constraints: list[Constraint], reference: Reference, jerk: float, braking: Braking
    ) -> Emergency | None:
        """The constraint that firm braking will not meet, with the time that it takes to build up in comfort."""
        # Brakes that are quicker than we know have less braking still to come than the prediction counts on.
        doubt = DELAY_DOUBT * self._parameters.vehicle.time_scale * max(-reference.acceleration, 0.0)
        speed, firm = estimate.longitudinal.predicted_speed + doubt, braking.firm
        if speed <= 0:
            return None
        build_up = max(reference.acceleration + firm, 0.0) ** 2 / (2 * firm * jerk)  # s that are lost by it
        ongoing = estimate.sent is not None and estimate.sent.effort.state is DriveState.EMERGENCY
        threshold = EMERGENCY_HYSTERESIS * firm if ongoing else firm
        required = self._approach.required_deceleration
        dangers = [
            (required(constraint, speed, room), constraint)
            for constraint in constraints
            if (room := constraint.distance + constraint.margin) < math.inf
            and required(constraint, speed, room, build_up) > threshold
        ]
        if not dangers:
            return None
        deceleration, constraint = max(dangers, key=lambda danger: danger[0])
        cause = constraint.cause
        if required(constraint, speed, constraint.distance + constraint.contact) > self._parameters.hardest_braking:
            reason = f"Braking in full, but cannot stop in time for {cause.subject}."
        else:
            reason = f"Braking hard for {cause.subject}, because comfortable braking will not do."
        return Emergency(limit=cause.name, reason=reason, deceleration=deceleration)

    def _lead(self, estimate: Estimate, scene: Scene) -> tuple[float | None, int | None]:
        """The gap to the nearest thing in the lane at the last sample, and its id."""
        if not scene.tracks.ahead or estimate.state is None:
            return None, None
        lead = scene.tracks.ahead[0]
        station, _ = carried_forward(lead, estimate.state.time)
        return scene.distance_to(station) + scene.travel - self._parameters.vehicle.nose, lead.id


def _reached(constraint: Constraint) -> Constraint:
    near = not constraint.speed and constraint.distance < REACHED * constraint.margin < math.inf
    return constraint._replace(distance=min(constraint.distance, 0.0)) if near else constraint

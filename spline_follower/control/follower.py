"""The tick: the only module that joins the stages."""

import logging
import math
from array import array
from collections.abc import Iterable, Sequence

import numpy as np

from ..geometry import Array, clamp
from ..parameters import Parameters
from ..road.spline import Road
from ..values import Command, Learned, Limits, Mode, Status, VehicleState
from ..values.estimate import Sent
from ..values.freshness import MAX_STAMP, is_number
from ..values.knowledge import Knowledge
from ..values.lateral import SteeringCommand
from ..values.longitudinal import DriveState, Effort, Reference
from ..values.plan import Decision, Emergency, Plan
from ..values.route import Route
from .estimation import Estimator
from .guard import Guard
from .lateral import LateralController
from .longitudinal import LongitudinalController
from .planning import LinePlanner, Planner, Router, Rule, RuleError
from .sensing import Sensed, Sensing
from .supervisor import Supervisor
from .tracking import Tracker

LOG = logging.getLogger("spline_follower")
BAD_TIME = "Stopped because the time is not a finite number; driving resumes when it is."
BUG = (
    "Stopped because of a bug in spline_follower ({}); the log has the traceback. Driving resumes when a tick succeeds."
)


class Follower:
    """Call `step` at a steady rate. The same calls always give the same commands."""

    def __init__(
        self, parameters: Parameters | None = None, rules: Iterable[Rule] = (), knowledge: Knowledge | None = None
    ) -> None:
        """`rules` are speed rules of the user's own, and `knowledge` is that of an earlier follower of this vehicle."""
        self._parameters = parameters = parameters or Parameters()
        self._estimator, self._tracker = Estimator(parameters, knowledge), Tracker(parameters)
        self._planner, self._supervisor = Planner(parameters), Supervisor(parameters)
        self._lateral, self._longitudinal = LateralController(parameters), LongitudinalController(parameters)
        self._sensing, self._guard = Sensing(parameters), Guard(parameters)
        self._router, self._route = Router(parameters), Route()
        self._line = LinePlanner(parameters)
        self._reverse = False  # the stages after the estimator then drive a mirrored vehicle forward
        self._sent: Sent | None = None
        self._road: Road | None = None
        self._learned = Learned(*(getattr(parameters.vehicle, name) for name in Learned._fields))
        self._bug = ""  # the last that was logged
        self.set_rules(rules)

    @property
    def parameters(self) -> Parameters:
        return self._parameters

    @property
    def road(self) -> Road | None:
        """The road in use."""
        return self._road

    @property
    def knowledge(self) -> Knowledge:
        return self._estimator.knowledge

    def set_parameters(self, parameters: Parameters) -> None:
        """Applies on the next tick."""
        self._parameters = parameters
        for part in (self._estimator, self._router, self._line, self._tracker):
            part.configure(parameters)
        for stage in (self._sensing, self._planner, self._guard, self._supervisor, self._lateral, self._longitudinal):
            stage.configure(parameters.mirrored if self._reverse else parameters)

    def set_rules(self, rules: Iterable[Rule]) -> None:
        self._planner.set_rules(rules)

    def set_roads(self, roads: Iterable[Road]) -> None:
        """All the roads that are known. The one in use is kept if it is among them, changed or not."""
        self._router.set_roads(roads)

    def set_enabled(self, enabled: bool) -> None:
        """Disabling brings the vehicle to a stop. Enabling also clears the faults that wait for a person."""
        self._estimator.set_enabled(enabled)
        self._tracker.set_enabled(enabled)
        self._supervisor.set_enabled(enabled)

    def planned_speeds(self) -> Array:
        """What curves, limits and the end allow at each row of the tables of `road`."""
        if (road := self._road) is None:
            return np.empty(0)
        stations = np.concatenate([leg.start + leg.stations for leg in road.legs])
        speeds = np.concatenate([self._planner.planned_speeds(leg) for leg in road.legs])
        return np.interp(road.stations, stations, speeds)

    def note_applied(self, steering_angle: float, acceleration: float | None = None) -> None:
        """After a step: the vehicle was sent these instead, so learn from them.

        `acceleration` is signed, as in a command. NaN says that it is not known, so that the pedals teach nothing.
        """
        if (sent := self._sent) and abs(steering_angle) < math.pi:
            applied = sent.applied_acceleration if acceleration is None else acceleration
            angle, applied = _as_on_the_wire(steering_angle, applied if is_number(applied) else math.nan)
            self._sent = sent._replace(applied_angle=angle, applied_acceleration=applied)

    def note_overruled(self) -> None:
        """After a step: the vehicle was sent something else, so learn nothing from what it does."""
        if self._sent:
            self._sent = self._sent._replace(obeyed=False)

    def step(self, now: float, state: VehicleState | None, detections: Sensed = None, fault: str = "") -> Command:
        """One tick, given the latest inputs. It never raises: bad data commands a stop, and so does a bug of ours.

        `detections` are one sensor's, or a list or a mapping by name of each sensor's. None in that is a sensor that
        has yet to speak. `fault` is a sentence from outside, such as a missing transform, that stops the vehicle
        while it is given.
        """
        try:
            command = self._tick(now, state, detections, fault) if is_number(now, MAX_STAMP) else self._abort(BAD_TIME)
        except Exception as error:
            reason = str(error) if isinstance(error, RuleError) else BUG.format(repr(error)[:120])
            if repr(error) != self._bug:
                LOG.exception(reason)
            self._bug = repr(error)
            command = self._abort(reason)
        if self._parameters.debug.log_commands:
            LOG.info("t=%s steering=%+.4f speed=%.2f acceleration=%+.2f throttle=%.2f brake=%.2f", now, *command[:5])
        return command

    def _tick(self, now: float, odometry: VehicleState | None, detections: Sensed, fault: str) -> Command:
        estimate = self._estimator.update(now, odometry, self._sent, self._route)
        route = self._route = self._router.update(estimate)
        if route.reverse != estimate.reverse:
            estimate = self._estimator.in_the_other_gear(estimate)
            self._change_gear()
        line = self._line.update(estimate, route)
        frames = self._sensing.update(detections, estimate)
        tracks = self._tracker.update(frames, estimate)
        plan = self._planner.plan(estimate, route, tracks, frames)
        if braking := self._guard.check(frames, estimate, route):
            plan = self._overruled(plan, braking)
        decision = self._supervisor.decide(estimate, route, frames, plan.speeds, fault)
        steering = self._lateral.steer(estimate, line)
        effort = self._longitudinal.follow(estimate, plan.speeds, decision.mode, steering)

        if self._reverse:
            steering = steering._replace(angle=-steering.angle)
        elif (learned := estimate.lateral.proven + estimate.longitudinal.model) != self._learned:
            self._learned = Learned(*learned)
        if not math.isfinite(steering.angle + effort.speed + effort.pedal):
            raise FloatingPointError("the command is not finite")
        angle, acceleration = _as_on_the_wire(steering.angle, effort.acceleration)
        self._sent = Sent(
            time=now,
            steering=steering,
            applied_angle=angle,
            effort=effort,
            applied_acceleration=acceleration,
            mode=decision.mode,
        )
        progress, status = route.progress, self._status(route, plan, decision, steering, effort)
        self._road = progress.whole or progress.road if progress else None
        if progress and progress.road.start:
            status = _shifted(status, progress.road.start)
        command = self._command(steering, effort, status)
        if route.turning_wheels and decision.mode == Mode.DRIVING:
            return command._replace(steering_rate=self._parameters.vehicle.max_steering_rate)
        return command

    def _overruled(self, plan: Plan, braking: Emergency) -> Plan:
        """By the guard, unless the plan already brakes in full, or holds the vehicle."""
        speeds, emergency = plan.speeds, plan.speeds.emergency
        if emergency.least_deceleration >= self._parameters.vehicle.max_deceleration if emergency else not speeds.speed:
            return plan
        limits = Limits({**speeds.limits, braking.limit: 0.0})
        return plan._replace(speeds=speeds._replace(limits=limits, speed=0.0, emergency=braking))

    def _change_gear(self) -> None:
        self._reverse, angle = not self._reverse, self._sent.steering.angle if self._sent else 0.0
        self._lateral = LateralController(self._parameters, angle=-angle if self._reverse else angle)
        self.set_parameters(self._parameters)

    def _status(
        self, route: Route, plan: Plan, decision: Decision, steering: SteeringCommand, effort: Effort
    ) -> Status:
        progress, speeds = route.progress, plan.speeds
        place = progress and progress.place
        return Status(
            mode=decision.mode,
            reason=decision.reason,
            limit=decision.limit,
            limits=Limits({**speeds.limits, "stop": 0.0}) if decision.limit == "stop" else speeds.limits,
            target_speed=effort.reference.speed,
            learned=self._learned,
            road=progress.road.name if progress else None,
            station=place.station if place else None,
            cross_track_error=place.offset if place else None,
            heading_error=steering.heading_error,
            look_ahead_station=steering.look_ahead_station,
            gap=plan.gap,
            lead_id=plan.lead_id,
            stop_station=speeds.stop_station,
            bump_stations=speeds.bump_stations,
        )

    def _abort(self, reason: str) -> Command:
        """Brake with the wheels held, and start afresh on the next tick."""
        self._estimator.restart()
        vehicle, last = self._parameters.vehicle, self._sent
        lock = vehicle.max_steering_angle
        steering = SteeringCommand(angle=clamp(last.steering.angle, -lock, lock) if last else 0.0)
        braking = self._parameters.hardest_braking
        effort = Effort(
            state=DriveState.STOPPING,
            reference=Reference(speed=0.0, acceleration=-braking),
            speed=0.0,
            acceleration=-braking,
            pedal=-braking / vehicle.max_deceleration,
        )
        self._sent = last and last._replace(effort=effort, applied_acceleration=-braking, mode=Mode.FAULT)
        status = Status(
            mode=Mode.FAULT,
            reason=reason,
            limit="stop",
            limits=Limits({"stop": 0.0}),
            target_speed=0.0,
            learned=self._learned,
        )
        return self._command(steering, effort, status)

    def _command(self, steering: SteeringCommand, effort: Effort, status: Status) -> Command:
        pedal = 0.0 if effort.coasting else effort.pedal
        speed = -effort.speed if self._reverse and effort.speed else effort.speed
        throttle, brake = (pedal, 0.0) if pedal > 0 else (0.0, abs(pedal))
        return Command(
            steering_angle=steering.angle,
            speed=speed,
            acceleration=effort.acceleration,
            throttle=throttle,
            brake=brake,
            status=status,
            reverse=self._reverse,
        )


def _shifted(status: Status, start: float) -> Status:
    """From the stations of a leg to those of the whole road."""
    stations = {name: getattr(status, name) for name in ("station", "look_ahead_station", "stop_station")}
    return status._replace(
        **{name: start + station for name, station in stations.items() if station is not None},
        bump_stations=tuple(start + station for station in status.bump_stations),
    )


def _as_on_the_wire(*values: float) -> Sequence[float]:
    """Rounded to float32, so that a replay learns from the very same numbers."""
    return array("f", values)

"""The pipeline: one tick, from odometry and detections to a command."""

import logging
import math
from array import array
from collections.abc import Iterable

import numpy as np

from ..parameters import Parameters
from ..road.spline import Place, Road
from ..values import Command, Detections, Limits, Mode, Status, VehicleState, packed
from . import reasons
from .demand import Demand
from .longitudinal import Effort, Longitudinal
from .road_speeds import Array
from .scalars import clamp, within
from .situation import Situation
from .speed_limits import SpeedLimits
from .steering import SteeringController
from .supervisor import Stop, Supervisor

LOG = logging.getLogger("spline_follower")
LONGEST_TICK = 1.0  # s; a longer one is a jump of the clock
STOPPED = Demand(Limits(stop=0.0), "stop", 0.0, 0.0)


class Follower:
    """Call `step` at a steady rate. The same calls always give the same commands."""

    def __init__(self, parameters: Parameters | None = None) -> None:
        self._parameters = parameters = parameters or Parameters()
        self._steering, self._longitudinal = SteeringController(parameters), Longitudinal(parameters)
        self._situation = Situation(parameters, self._longitudinal.asked_by)
        self._supervisor = Supervisor(parameters, self._situation, self._longitudinal)
        self._limits = SpeedLimits(parameters)
        self._now, self._sent = math.nan, 0.0
        self._wire = array("f", [0.0])  # a float32, as on the wire, so that replay learns from the very same number

    @property
    def parameters(self) -> Parameters:
        return self._parameters

    @property
    def road(self) -> Road | None:
        """The road in use."""
        return self._situation.progress.road

    def set_parameters(self, parameters: Parameters) -> None:
        """Applies on the next tick."""
        self._parameters, self._limits = parameters, SpeedLimits(parameters)
        for stage in (self._situation, self._steering, self._longitudinal, self._supervisor):
            stage.configure(parameters)

    def set_roads(self, roads: Iterable[Road]) -> None:
        """All the roads that are known. The one in use is kept if it is among them, changed or not."""
        self._situation.progress.set_roads(roads)
        self._situation.place = None

    def set_enabled(self, enabled: bool) -> None:
        """Disabling brings the vehicle to a stop. Enabling also clears the faults that wait for a person."""
        self._supervisor.set_enabled(enabled)

    def planned_speeds(self) -> Array:
        """What curves, limits and the end allow at each row of the tables of `road`."""
        return self._limits.plan(self.road).whole_road() if self.road else np.empty(0)

    def note_applied(self, steering_angle: float) -> None:
        """After a step: the vehicle was sent this angle instead, so learn from that."""
        if abs(steering_angle) < math.pi and not math.isnan(self._now):
            self._note_sent(steering_angle)

    def step(
        self, now: float, state: VehicleState | None, detections: Detections | None = None, fault: str = ""
    ) -> Command:
        """One tick, given the latest inputs. Bad data never raises: it commands a stop.

        `fault` is a sentence from outside, such as a missing transform, that stops the vehicle while it is given.
        """
        try:
            command = self._tick(now, state, detections, fault) if abs(now) < 1e12 else self._give_up(reasons.BAD_TIME)
        except Exception as error:
            command = self._give_up(reasons.unusable(error))
        if self._parameters.debug.log_commands:
            LOG.info("t=%s steering=%+.4f speed=%.2f acceleration=%+.2f throttle=%.2f brake=%.2f", now, *command[:5])
        return command

    def _tick(self, now: float, sample: VehicleState | None, detections: Detections | None, fault: str) -> Command:
        situation, supervisor, dt = self._situation, self._supervisor, self._elapsed(now)
        steering, longitudinal = self._steering, self._longitudinal
        broken = situation.update(now, sample, detections, self._sent, supervisor.enabled)
        if situation.news is not None:
            if situation.jumped:
                self._restart_control()
            steering.observe(situation.news, situation.in_control and not situation.odometry.contradicted)
        stop = supervisor.verdict(dt, fault or broken)
        state, road, place = situation.state, situation.progress.road, situation.place
        motion = longitudinal.predict(now, state or VehicleState(now, 0.0, 0.0, 0.0, 0.0))
        if state is None or road is None or place is None:
            effort = longitudinal.stop(now, dt, motion, STOPPED, urgent=True)
            return self._send(self._turned_toward(0.0, dt), effort, self._bare_status(stop or Stop(Mode.WAITING, "")))

        demand = self._limits.demand(situation, road, place, state.time, motion, steering.speed_limit)
        angle, heading_error, look_ahead_station = steering.steer(now, dt, state, road, place)
        if situation.lane.reversed:
            angle = self._turned_toward(-angle, dt)  # known to be reversed, it can still keep the road while we stop
        if stop is None:
            effort = longitudinal.follow(now, dt, motion, demand)
            why = supervisor.explain(now, dt, demand, effort[0], state.speed)
        else:
            effort = longitudinal.stop(now, dt, motion, demand, urgent=stop.mode in (Mode.FAULT, Mode.WAITING))
            why = stop.mode, stop.reason, "stop"
        return self._send(angle, effort, self._status(why, demand, road, place, heading_error, look_ahead_station))

    def _elapsed(self, now: float) -> float:
        dt, self._now = now - self._now, now
        if 0.0 <= dt <= LONGEST_TICK:
            return dt
        if dt < 0.0:
            self._situation.rewind(now)
            self._restart_control()
        return 1 / self._parameters.control.rate

    def _restart_control(self) -> None:
        """Time or the vehicle has jumped. What was learned stays."""
        self._steering.restart()
        self._longitudinal.restart()

    def _turned_toward(self, angle: float, dt: float) -> float:
        change = self._parameters.vehicle.max_steering_rate * dt
        return self._within_lock(clamp(angle, self._sent - change, self._sent + change))

    def _within_lock(self, angle: float) -> float:
        return within(angle, self._parameters.vehicle.max_steering_angle)

    def _send(self, angle: float, effort: Effort, status: Status) -> Command:
        speed, acceleration, throttle, brake = effort
        if not math.isfinite(angle + speed + acceleration):
            raise FloatingPointError("the command is not finite")
        self._note_sent(angle)
        return packed(Command, (angle, speed, acceleration, throttle, brake, status))

    def _note_sent(self, angle: float) -> None:
        self._wire[0] = angle
        sent = self._sent = self._wire[0]
        self._steering.sent(self._now, -sent if self._situation.lane.reversed else sent)

    def _status(
        self, why: tuple[str, str, str], demand: Demand, road: Road, place: Place, heading_error: float, ahead: float
    ) -> Status:
        (mode, reason, limit), bumps = why, self._situation.traffic.bumps
        limits = demand.limits._replace(stop=0.0) if limit == "stop" else demand.limits
        # fmt: off
        return packed(Status, (
            mode, reason, limit, limits, self._longitudinal.target, self._steering.learned,
            road.name, place.station, place.offset, heading_error, ahead,
            demand.gap, demand.lead_id, demand.stop_station, tuple([bump.station for bump in bumps]) if bumps else (),
        ))
        # fmt: on

    def _bare_status(self, stop: Stop) -> Status:
        return Status(*stop, "stop", STOPPED.limits, self._longitudinal.target, self._steering.learned)

    def _give_up(self, reason: str) -> Command:
        """Brake with the wheels held, and start afresh on the next tick."""
        self._situation.restart()
        self._restart_control()
        braking, status = self._parameters.hardest_braking, self._bare_status(Stop(Mode.FAULT, reason))
        brake = braking / self._parameters.vehicle.max_deceleration
        return Command(self._within_lock(self._sent), 0.0, -braking, 0.0, brake, status)

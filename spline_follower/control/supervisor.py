"""Decides whether it is safe to drive, and says why. Every stop either clears by itself or names what clears it."""

import math
from typing import NamedTuple

from ..parameters import Parameters
from ..values import Mode, VehicleState
from . import reasons
from .demand import Demand
from .longitudinal import Longitudinal
from .situation import Situation

ATTEMPTS = 3  # a fault that stopping itself clears is retried this often, in case it was a one-off
FORGIVEN_AFTER = 30.0  # s of driving
ALARM_SHOWN = 0.5  # s; an emergency of a few ticks is shown for long enough to be read
STUCK_AFTER = 2.0  # s


class Stop(NamedTuple):
    mode: str
    reason: str


class Supervisor:
    def __init__(self, parameters: Parameters, situation: Situation, longitudinal: Longitudinal) -> None:
        self._situation, self._longitudinal = situation, longitudinal
        self._alarm, self._alarm_at = (Mode.EMERGENCY, "", ""), -math.inf
        self.configure(parameters)
        self.set_enabled(True)

    def configure(self, parameters: Parameters) -> None:
        self._parameters, self._pace = parameters, parameters.vehicle.speed_scale
        self._limit_reasons = reasons.LimitReasons(parameters)

    def set_enabled(self, enabled: bool) -> None:
        """Either way, the faults that wait for a person are forgotten."""
        self.enabled = enabled
        self._halt = ""  # a fault that holds until the vehicle has stopped
        self._halts, self._calm_for, self._stuck_for = 0, 0.0, 0.0
        if enabled and self._situation.lane.reversed:
            self._situation.lane.forget_steering()

    def verdict(self, dt: float, fault: str) -> Stop | None:
        """Why to stop, given what is wrong with the inputs; None to drive."""
        situation = self._situation
        if not self.enabled:
            return Stop(Mode.DISABLED, reasons.DISABLED)
        if fault:
            return Stop(Mode.FAULT, fault)
        if situation.state is None:
            return Stop(Mode.WAITING, reasons.NO_ODOMETRY)
        if situation.place is None or situation.progress.withdrawn:
            return Stop(Mode.WAITING, reasons.no_road(situation.progress.roads, self._parameters))
        if fault := self._vehicle_fault(dt, situation.state):
            return Stop(Mode.FAULT, fault)
        if situation.progress.arrived:
            return Stop(Mode.ARRIVED, reasons.ARRIVED)
        return Stop(Mode.FAULT, reasons.BACKWARDS) if situation.progress.backward else None

    def explain(self, now: float, dt: float, demand: Demand, asked: float, speed: float) -> tuple[str, str, str]:
        """The mode, reason and limit while driving."""
        if self._longitudinal.emergency:
            self._alarm, self._alarm_at = (Mode.EMERGENCY, reasons.emergency(demand), demand.danger), now
        if 0.0 <= now - self._alarm_at < ALARM_SHOWN:
            return self._alarm
        # The commands go on, since only they can end this; the reason is what changes.
        self._stuck_for = self._stuck_for + dt if abs(speed) < 0.05 * self._pace < 0.25 * asked else 0.0
        if self._stuck_for > STUCK_AFTER:
            return Mode.DRIVING, reasons.NOT_MOVING, demand.limit
        reason = self._limit_reasons.sentence(demand, self._longitudinal.held)
        if 0.0 <= now - self._situation.odometry.spiked_at < 3.0:
            reason = reason[:-1] + reasons.SPIKES
        return Mode.DRIVING, reason, demand.limit

    def _vehicle_fault(self, dt: float, state: VehicleState) -> str:
        lane, bad_twist = self._situation.lane, self._situation.odometry.contradicted
        if lane.reversed:
            return reasons.REVERSED
        if not self._halt:
            self._calm_for += dt
            if not (bad_twist or lane.strayed):
                return ""
            self._halt = reasons.BAD_TWIST if bad_twist else reasons.strayed(self._parameters)
            self._halts = 1 if self._calm_for > FORGIVEN_AFTER else self._halts + 1
            self._calm_for = 0.0
        if self._halts >= ATTEMPTS:
            return f"{self._halt}, {ATTEMPTS} times running; mend that, {reasons.RESUME}."
        if self._longitudinal.held and abs(state.speed) < 0.1 and not bad_twist:
            self._halt = ""
            lane.rejoin()
            return ""
        return f"{self._halt}; it tries again once at rest."

"""Decides whether it is safe to drive, and says why. Every stop either clears by itself or names what clears it."""

import math

from ..parameters import Parameters
from ..values import Mode, VehicleState
from ..values.estimate import Estimate, Progress
from ..values.longitudinal import DriveState
from ..values.plan import Decision, Plan
from ..values.tracks import Tracks
from . import reasons

ATTEMPTS = 3  # a fault that stopping itself clears is retried this often, in case it was a one-off
FORGIVEN_AFTER = 30.0  # s of driving in the lane
EMERGENCY_SHOWN = 0.5  # s; an emergency of a few ticks is shown for long enough to be read
STANDSTILL = 0.1  # m/s for a car
STUCK_AFTER = 2.0  # s at a standstill, while at least twice that speed is commanded


class Supervisor:
    def __init__(self, parameters: Parameters) -> None:
        self._emergency = Decision(mode=Mode.EMERGENCY, reason="", limit="")
        self._emergency_at = -math.inf
        self.configure(parameters)
        self.set_enabled(True)

    def configure(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._standstill = STANDSTILL * parameters.vehicle.speed_scale

    def set_enabled(self, enabled: bool) -> None:
        """Either way, the count of failed attempts starts again."""
        self._enabled = enabled
        self._halt = ""  # the cause of a stop that holds until the vehicle is at rest
        self._halts = 0
        self._in_lane_for = self._stuck_for = 0.0

    def decide(self, estimate: Estimate, tracks: Tracks, plan: Plan, fault: str = "") -> Decision:
        """`fault` is a sentence from outside, which stops the vehicle while it is given."""
        if stop := self._stop(estimate, tracks, fault):
            self._stuck_for = 0.0
            return Decision(mode=stop[0], reason=stop[1], limit="stop")
        if plan.emergency is not None:
            self._emergency = Decision(mode=Mode.EMERGENCY, reason=plan.emergency.reason, limit=plan.emergency.limit)
            self._emergency_at = estimate.time
        if 0.0 <= estimate.time - self._emergency_at < EMERGENCY_SHOWN:
            return self._emergency
        return Decision(mode=Mode.DRIVING, reason=self._driving_reason(estimate, plan), limit=plan.limit)

    def _stop(self, estimate: Estimate, tracks: Tracks, fault: str) -> tuple[str, str] | None:
        """The mode and reason of a stop, the most basic cause first; None to drive."""
        state, progress, health = estimate.state, estimate.progress, estimate.health
        if not self._enabled:
            return Mode.DISABLED, reasons.DISABLED
        # A source that is too slow is also stale between its samples, and its own sentence says more.
        if fault := fault or ("" if health.too_seldom and progress else estimate.fault) or tracks.fault:
            return Mode.FAULT, fault
        if state is None:
            return Mode.WAITING, reasons.NO_ODOMETRY
        if health.jumped_off_road:
            return Mode.FAULT, reasons.jumped_off_road(self._parameters)
        if progress is None or progress.withdrawn:
            return Mode.WAITING, reasons.no_road(estimate.roads, self._parameters)
        if fault := self._halt_reason(estimate, state, progress):
            return Mode.FAULT, fault
        if progress.arrived:
            return Mode.ARRIVED, reasons.ARRIVED
        return (Mode.FAULT, reasons.BACKWARD) if progress.backward else None

    def _halt_reason(self, estimate: Estimate, state: VehicleState, progress: Progress) -> str:
        """For the faults that show only on the move: stop, try again, and in the end wait for a person."""
        if estimate.lateral.suspected_reversed:
            return reasons.REVERSED
        cause = self._halt_cause(estimate, progress)
        if cause and not self._halt:
            self._halts = 1 if self._in_lane_for > FORGIVEN_AFTER else self._halts + 1
            self._halt, self._in_lane_for = cause, 0.0
        if self._halts >= ATTEMPTS:
            return reasons.given_up(self._halt, ATTEMPTS)
        held = estimate.sent is not None and estimate.sent.effort.state is DriveState.HOLD
        if held and abs(state.speed) < self._standstill and not cause:
            self._halt = ""
        if self._halt:
            return reasons.retrying(self._halt)
        if abs(progress.place.offset) < self._parameters.path.max_deviation / 2 and not estimate.health.wrong_heading:
            self._in_lane_for += estimate.dt
        return ""

    def _halt_cause(self, estimate: Estimate, progress: Progress) -> str:
        health = estimate.health
        if health.too_seldom:
            return reasons.too_seldom(self._parameters)
        if health.wrong_heading and (health.twist_contradicted or progress.strayed or progress.beside):
            return reasons.wrong_heading(self._parameters, progress.strayed)
        if health.twist_contradicted:
            return reasons.BAD_TWIST
        if progress.strayed:
            return reasons.strayed(self._parameters)
        return reasons.BESIDE if progress.beside else ""

    def _driving_reason(self, estimate: Estimate, plan: Plan) -> str:
        """A vehicle that does not move is still commanded, since only that can end it; the reason is what changes."""
        state, sent = estimate.state, estimate.sent
        stuck = state and sent and abs(state.speed) < self._standstill / 2 and sent.effort.speed > 2 * self._standstill
        self._stuck_for = self._stuck_for + estimate.dt if stuck else 0.0
        if self._stuck_for > STUCK_AFTER:
            return reasons.NOT_MOVING
        return reasons.with_spikes(plan.reason) if estimate.health.twist_spiked else plan.reason

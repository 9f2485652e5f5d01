"""Decides whether it is safe to drive, and says why. Every stop either clears by itself or names what clears it."""

import math

from ..parameters import Parameters
from ..values import Mode, VehicleState, reasons
from ..values.estimate import Estimate, OdometryHealth, Sent
from ..values.frames import Frames
from ..values.longitudinal import DriveState
from ..values.plan import Decision, SpeedPlan
from ..values.route import Progress, Route

ATTEMPTS = 3  # a fault that stopping itself clears is retried this often, in case it was a one-off
FORGIVEN_AFTER = 30.0  # s of driving in the lane
EMERGENCY_SHOWN = 0.5  # s; an emergency of a few ticks is shown for long enough to be read
SPARSE_POSES = 0.3  # s between a car's poses, beyond which they are named as a cause of straying
STUCK_AFTER = 2.0  # s at a standstill, while motion is commanded


class Supervisor:
    def __init__(self, parameters: Parameters) -> None:
        self._emergency = Decision(mode=Mode.EMERGENCY, reason="", limit="")
        self._emergency_at = -math.inf
        self._enabled = parameters.control.start_enabled
        self.configure(parameters)
        self._forget_faults()

    def configure(self, parameters: Parameters) -> None:
        self._parameters = parameters

    def set_enabled(self, enabled: bool) -> None:
        """Enabling clears the faults that wait for a person."""
        self._enabled = enabled
        if enabled:
            self._forget_faults()

    def _forget_faults(self) -> None:
        self._halt = ""  # the cause of a stop that holds until the vehicle is at rest
        self._latched = ""  # the reason for one that holds until a person has looked
        self._halts = 0
        self._in_lane_for = self._stuck_for = 0.0

    def decide(self, estimate: Estimate, route: Route, frames: Frames, plan: SpeedPlan, fault: str = "") -> Decision:
        """`fault` is a sentence from outside, which stops the vehicle while it is given."""
        if stop := self._stop(estimate, route, frames, fault):
            self._stuck_for = 0.0
            return Decision(mode=stop[0], reason=stop[1], limit="stop")
        if plan.emergency is not None:
            self._emergency = Decision(mode=Mode.EMERGENCY, reason=plan.emergency.reason, limit=plan.emergency.limit)
            self._emergency_at = estimate.time
        if 0.0 <= estimate.time - self._emergency_at < EMERGENCY_SHOWN:
            return self._emergency
        reason = self._driving_reason(estimate, plan)
        return Decision(
            mode=Mode.DRIVING, reason=reasons.with_blindness(reason) if frames.blind else reason, limit=plan.limit
        )

    def _stop(self, estimate: Estimate, route: Route, frames: Frames, fault: str) -> tuple[str, str] | None:
        """The mode and reason of a stop, the most basic cause first; None to drive."""
        state, progress, health = estimate.state, route.progress, estimate.health
        if not self._enabled:
            return Mode.DISABLED, reasons.DISABLED
        # A source that is too slow is also stale between its samples, and its own sentence says more.
        if fault := fault or ("" if health.too_seldom and progress else estimate.fault) or frames.fault:
            return Mode.FAULT, fault
        if state is None:
            return Mode.WAITING, reasons.NO_ODOMETRY
        if estimate.jumped_off_road:
            return Mode.FAULT, reasons.jumped_off_road(self._parameters)
        if health.position_deviation > self._parameters.path.max_deviation:
            return Mode.FAULT, reasons.position_in_doubt(self._parameters)
        if progress is None or progress.withdrawn:
            shifting = progress is None and route.shifting
            return Mode.WAITING, reasons.SHIFTING if shifting else reasons.no_road(route.roads, self._parameters)
        if fault := self._halt_reason(estimate, state, progress, route.wrong_way):
            return Mode.FAULT, reasons.with_short_lock(fault, estimate.short_lock) if estimate.short_lock else fault
        if progress.arrived:
            return Mode.ARRIVED, reasons.ARRIVED
        if progress.backward:
            return Mode.FAULT, reasons.BACKWARD
        return (Mode.WAITING, frames.awaited) if frames.holds else None

    def _halt_reason(self, estimate: Estimate, state: VehicleState, progress: Progress, wrong_way: bool) -> str:
        """For the faults that show only on the move: stop, try again, and in the end wait for a person."""
        cause = self._passing_fault(estimate.health, progress)
        if cause or estimate.lateral.suspected_reversed or wrong_way:
            self._latched = self._latched or self._lasting_fault(estimate, wrong_way)
        if cause and not self._halt:
            self._halts = 1 if self._in_lane_for > FORGIVEN_AFTER else self._halts + 1
            self._halt, self._in_lane_for = cause, 0.0
            if self._halts >= ATTEMPTS:
                self._latched = self._latched or reasons.given_up(cause, ATTEMPTS)
        if self._halt and not cause and self._is_held(estimate.sent, state):
            self._halt = ""
        if self._latched or self._halt:
            return self._latched or reasons.retrying(self._halt)
        if abs(progress.place.offset) < self._parameters.path.max_deviation / 2:
            self._in_lane_for += estimate.dt
        return ""

    def _is_held(self, sent: Sent | None, state: VehicleState) -> bool:
        at_rest = abs(state.speed) < self._parameters.vehicle.standstill_speed
        return at_rest and sent is not None and sent.effort.state is DriveState.HOLD

    @staticmethod
    def _lasting_fault(estimate: Estimate, wrong_way: bool) -> str:
        """One that another attempt would only make worse. A wrong heading can look like any of the others."""
        if estimate.health.wrong_heading and not estimate.health.too_seldom:
            return reasons.WRONG_HEADING
        if wrong_way:
            return reasons.wrong_way(estimate.reverse)
        return reasons.REVERSED if estimate.lateral.suspected_reversed else ""

    def _passing_fault(self, health: OdometryHealth, progress: Progress) -> str:
        """The cause of one that may have been a one-off, as a clause."""
        if health.too_seldom:
            return reasons.too_seldom(self._parameters)
        if health.twist_contradicted:
            return reasons.BAD_TWIST
        if not (progress.strayed or progress.beside):
            return ""
        cause = reasons.strayed(self._parameters) if progress.strayed else reasons.BESIDE
        sparse = health.interval > SPARSE_POSES * self._parameters.vehicle.speed_scale
        return reasons.with_sparse_poses(cause, health.interval) if sparse else cause

    def _driving_reason(self, estimate: Estimate, plan: SpeedPlan) -> str:
        """A vehicle that does not move is still commanded, since only that can end it; the reason is what changes."""
        state, sent, standstill = estimate.state, estimate.sent, self._parameters.vehicle.standstill_speed
        commanded = sent and sent.effort.state is DriveState.DRIVE and plan.speed > standstill
        stuck = commanded and state and abs(state.speed) < standstill / 2
        self._stuck_for = self._stuck_for + estimate.dt if stuck else 0.0
        if self._stuck_for > STUCK_AFTER:
            return reasons.NOT_MOVING
        if estimate.lateral.fallback:
            return reasons.with_fallback(plan.reason)
        if estimate.short_lock:
            return reasons.with_short_lock(plan.reason, estimate.short_lock)
        return reasons.with_spikes(plan.reason) if estimate.health.twist_spiked else plan.reason

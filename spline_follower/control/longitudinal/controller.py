"""One jerk-limited reference under four explicit states, and the feedback that makes the vehicle follow it."""

import math

from ...geometry import clamp
from ...parameters import Parameters
from ...values import Mode
from ...values.estimate import Estimate
from ...values.lateral import SteeringCommand
from ...values.longitudinal import DriveState, Effort, LongitudinalEstimate, Reference
from ...values.plan import SpeedPlan
from .outputs import acceleration_of, coasts, pedal_for, stated_acceleration, trimmed_speed

TRACTION_SHARE = 0.65  # of the grip that cornering leaves may be used to accelerate
THROTTLE_HEADROOM = 0.05  # of the pedal: the reference may ask for this much more than there is, or a gain stays low
PEDAL_RATE = 5.0  # a second, for a car; a step in what is learned must not jolt the pedals
FAULT_BRAKING = 0.6  # of the hardest braking stops the vehicle after a fault
AIR_DRAG = 0.0003  # m/s^2 for each (m/s)^2, of a car; it slows the vehicle without taking any grip
STRAIGHT_GRIP = 0.99  # where cornering leaves this share of the grip, the road counts as straight
RESERVE = 1.15  # times the least braking that avoids a contact may be taken beyond the cautious grip
DRIFT_PREVIEW = 0.5  # s, for a car, over which a drift toward the outside of a bend is foreseen
HELD_DRIFT, LOST_DRIFT = 0.1, 0.35  # of path.max_deviation; between them, an emergency gives its grip back to the bend
FIRST_BRAKING = 0.5  # m/s^2 with which a comfortable stop begins
SPEED_LEAD = 0.1  # s by which the commanded speed leads, for a car: its own speed loop needs an error to act on
NO_SPEED = 1 / 6  # of the standstill speed; a lower limit counts as 0
CREEPING = 10  # standstill speeds; a faster vehicle is still being slowed, and not yet held
HOLDING_PEDAL = 0.35
HOLDING_MARGIN = 0.8  # m/s^2 beyond the slope with which the brake bites at once
HOLDING_PATIENCE = 0.3  # s
HOLDING_RATE = 0.7  # pedal a second
NOTICING_TIME = 0.1  # s from moving off to our seeing it
BREAKAWAY_RATE = 0.8  # m/s^2 a second that are added while the vehicle does not move off


class LongitudinalController:
    def __init__(self, parameters: Parameters) -> None:
        self._breakaway = 0.0
        self._hold_acts_at = 0.0  # by when the holding brake should have stopped the vehicle
        self._pressed = 0.0  # the last pedal of normal driving that was down
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        self._rules, self._vehicle = parameters.speed, parameters.vehicle
        self._grip, self._max_deviation = parameters.grip, parameters.path.max_deviation
        self._pedal_rate = PEDAL_RATE / parameters.vehicle.speed_scale
        self._speed_lead = SPEED_LEAD * parameters.vehicle.time_scale

    def follow(self, estimate: Estimate, plan: SpeedPlan, mode: str, steering: SteeringCommand) -> Effort:
        last = estimate.sent.effort if estimate.sent and not estimate.restarted else None
        state = self._state(estimate, plan, mode)
        if state is DriveState.DRIVE:
            return self._drive(estimate, plan, last)
        self._breakaway = 0.0
        if state is DriveState.HOLD:
            return self._hold(estimate, last)
        deceleration = plan.emergency.deceleration if plan.emergency else 0.0
        if state is DriveState.STOPPING:
            deceleration = max(deceleration, self._stopping_braking(estimate, plan, mode))
        if plan.emergency and plan.emergency.least_deceleration:
            plan = plan._replace(spare_grip=self._emergency_grip(estimate, plan, steering))
        return self._brake(estimate, plan, state, deceleration, last)

    def _emergency_grip(self, estimate: Estimate, plan: SpeedPlan, steering: SteeringCommand) -> float:
        """The grip that is planned with is a cautious figure, and must not limit an emergency. Only the bend may.

        So whatever is needed to avoid a contact is taken, for as long as the vehicle is seen to hold its line.
        """
        assert plan.emergency is not None
        vehicle, cautious = self._vehicle, plan.spare_grip
        grip = max(self._grip, vehicle.max_deceleration)
        most = math.sqrt(max(grip**2 - plan.cornering**2, cautious**2))
        if most > STRAIGHT_GRIP * grip:
            return math.inf
        preview = DRIFT_PREVIEW * vehicle.time_scale * estimate.longitudinal.speed
        drift = math.copysign(1.0, plan.cornering) * ((steering.heading_error or 0.0) * preview - plan.offset)
        held = clamp((LOST_DRIFT - drift / self._max_deviation) / (LOST_DRIFT - HELD_DRIFT), 0.0, 1.0)
        wanted = clamp(plan.emergency.least_deceleration * RESERVE, cautious, most)
        return cautious + held * (wanted - cautious)

    def _state(self, estimate: Estimate, plan: SpeedPlan, mode: str) -> DriveState:
        motion, standstill = estimate.longitudinal, self._vehicle.standstill_speed
        driving = mode in (Mode.DRIVING, Mode.EMERGENCY)
        # Once the reference has stopped, a vehicle that still rolls is held too: the feedback alone would let it creep.
        slowed = motion.speed < CREEPING * standstill or not driving
        creeping = motion.reference.speed < standstill and slowed and not plan.emergency
        stopped = motion.predicted_speed < standstill or creeping
        if stopped and (not driving or plan.speed < NO_SPEED * standstill):
            return DriveState.HOLD
        if not driving:
            return DriveState.STOPPING
        return DriveState.EMERGENCY if plan.emergency else DriveState.DRIVE

    def _drive(self, estimate: Estimate, plan: SpeedPlan, last: Effort | None) -> Effort:
        motion, vehicle, dt = estimate.longitudinal, self._vehicle, estimate.dt
        start = motion.reference
        if last and last.state is not DriveState.DRIVE:
            start, last = _resumed(motion, plan, last.state), None
        feedback = self._rules.throttle_gain * (start.speed - motion.predicted_speed)
        wanted, change = self._wanted_acceleration(motion, plan, feedback), plan.jerk * dt
        acceleration = clamp(wanted, start.acceleration - change, start.acceleration + change)
        reference = _advanced(start.speed, acceleration, dt)

        slow = motion.speed < vehicle.standstill_speed
        if slow or self._breakaway:
            self._break_away(estimate, plan, acceleration + feedback * vehicle.max_acceleration)
        asked = pedal_for(acceleration + self._breakaway, motion.model, vehicle) + feedback
        pedal = self._limited_pedal(asked, estimate, plan, last)
        moving_off = slow and wanted > 0  # which coasting would never do
        coasting = not moving_off and coasts(pedal, self._pressed, self._rules.coast_deadzone)
        self._pressed = self._pressed if coasting else pedal

        # The commanded speed leads the reference, and sums what the pedal asks for beyond it.
        stated, trim = stated_acceleration(pedal, vehicle), self._speed_lead * acceleration
        if last:
            trim += last.speed - last.reference.speed - self._speed_lead * start.acceleration
        if pedal == asked:
            trim += (stated - acceleration) * dt
        # A vehicle that is quicker than we know needs the speed later, and so for a moment over a falling limit.
        highest = min(plan.speed - 2 * self._speed_lead * min(acceleration, 0.0), self._rules.max_speed)
        speed = trimmed_speed(reference.speed, trim, highest, vehicle)
        return Effort(
            state=DriveState.DRIVE,
            reference=reference,
            speed=speed,
            acceleration=stated,
            pedal=pedal,
            coasting=coasting,
        )

    def _wanted_acceleration(self, motion: LongitudinalEstimate, plan: SpeedPlan, feedback: float) -> float:
        """The plan's, within the grip. It keeps to what the throttle gives too, or the reference would run away."""
        if plan.acceleration <= 0:
            return max(plan.acceleration, -plan.braking.firm, -plan.spare_grip)
        power = acceleration_of(1 + THROTTLE_HEADROOM - feedback, motion.model, self._vehicle)
        return clamp(power, 0.0, min(plan.acceleration, TRACTION_SHARE * plan.spare_grip))

    def _limited_pedal(self, pedal: float, estimate: Estimate, plan: SpeedPlan, last: Effort | None) -> float:
        """Within its travel, firm braking, the grip, and the rate at which it moves."""
        if pedal < 0:
            firm = pedal_for(-min(plan.braking.firm, plan.spare_grip), estimate.longitudinal.model, self._vehicle)
            pedal = max(pedal, firm, self._locking_pedal(estimate, plan))
        if last:
            travel = self._pedal_rate * estimate.dt
            pedal = clamp(pedal, last.pedal - travel, last.pedal + travel)
        return min(pedal, 1.0)

    def _break_away(self, estimate: Estimate, plan: SpeedPlan, effort: float) -> None:
        """Update what is added to an effort, in m/s^2, for a vehicle that does not move off.

        It may be on a slope, or someone may be holding it. So the effort stays so low that, let go at any moment, the
        vehicle would still be within its limit when our answer to that acts.
        """
        motion, vehicle = estimate.longitudinal, self._vehicle
        stuck = abs(motion.speed) < vehicle.standstill_speed / 2
        # On the move it fades, and the learned drag takes its place.
        breakaway = self._breakaway + BREAKAWAY_RATE * estimate.dt * (1 if stuck else -1)
        if breakaway > 0:  # it has faded to 0 by the time that the vehicle does half its limit
            safe = (plan.speed - 2 * max(motion.speed, 0.0)) / (motion.model.brake_delay + NOTICING_TIME)
            breakaway = min(breakaway, safe - effort)
        self._breakaway = max(breakaway, 0.0)

    def _stopping_braking(self, estimate: Estimate, plan: SpeedPlan, mode: str) -> float:
        """Brisk after a fault, and otherwise comfortable."""
        braking = plan.braking
        if mode in (Mode.FAULT, Mode.WAITING):
            return max(FAULT_BRAKING * min(plan.spare_grip, self._vehicle.max_deceleration), braking.firm)
        built_up = max(-estimate.longitudinal.reference.acceleration, FIRST_BRAKING) + plan.jerk * estimate.dt
        easing = math.sqrt(2 * plan.jerk * max(estimate.longitudinal.speed, 0.0))
        return min(built_up, max(min(braking.comfortable, easing), min(-plan.acceleration, braking.firm)))

    def _brake(
        self, estimate: Estimate, plan: SpeedPlan, state: DriveState, deceleration: float, last: Effort | None
    ) -> Effort:
        """Braking beyond the jerk limit, within the grip that cornering leaves, on every interface."""
        motion, vehicle = estimate.longitudinal, self._vehicle
        straight = plan.spare_grip > min(STRAIGHT_GRIP * estimate.lateral.peak_grip, vehicle.max_deceleration)
        in_full = straight and deceleration >= min(plan.spare_grip, vehicle.max_deceleration)
        deceleration = min(deceleration, 2 * vehicle.max_deceleration)
        by_air = clamp(deceleration - plan.spare_grip, 0.0, AIR_DRAG * motion.predicted_speed**2)
        deceleration = min(deceleration, plan.spare_grip)

        # The reference only falls. In a bend it keeps to its ramp: chasing the vehicle down could ask for too much.
        speed = last.reference.speed if last else math.inf
        if straight or last is None or last.state is not state:
            speed = min(speed, max(motion.predicted_speed, 0.0))
        reference = _advanced(speed, -deceleration - by_air, estimate.dt)

        # What would ease the brake is relied on only once it is proven. What looks like drag may be a weak throttle.
        gain = min((motion.model.brake_gain + motion.most_brake_gain) / 2, self._proven_brake_gain(motion))
        pedal = pedal_for(
            -deceleration, motion.model._replace(brake_gain=gain, drag=min(motion.model.drag, 0.0)), vehicle
        )
        if state is DriveState.STOPPING:  # an emergency has its feedback in the plan
            pedal += self._rules.throttle_gain * min(speed - motion.predicted_speed, 0.0)
        pedal = max(pedal, self._locking_pedal(estimate, plan))
        if in_full and plan.spare_grip > vehicle.max_deceleration:
            pedal = -1.0

        # A vehicle that obeys only the speed takes 0 for its full brake.
        at_once = in_full or (straight and state is DriveState.STOPPING)
        return Effort(
            state=state,
            reference=reference,
            speed=0.0 if at_once else max(reference.speed - self._speed_lead * deceleration, 0.0),
            acceleration=max(stated_acceleration(pedal, vehicle) - by_air, -vehicle.max_deceleration),
            pedal=pedal,
        )

    def _locking_pedal(self, estimate: Estimate, plan: SpeedPlan) -> float:
        """The brake that uses up the spare grip. Brakes that act early look strong, so a deviation is taken off."""
        motion = estimate.longitudinal
        gain = max(2 * motion.model.brake_gain - motion.most_brake_gain, self._proven_brake_gain(motion))
        return max(-plan.spare_grip / (gain * self._vehicle.max_deceleration), -1.0)

    def _proven_brake_gain(self, motion: LongitudinalEstimate) -> float:
        """The given gain, moved only as far as it is known to be wrong."""
        return clamp(self._vehicle.brake_gain, motion.least_brake_gain, motion.most_brake_gain)

    def _hold(self, estimate: Estimate, last: Effort | None) -> Effort:
        """The brake bites at once with what the slope needs, comes on smoothly, and goes on while the vehicle rolls."""
        motion, vehicle = estimate.longitudinal, self._vehicle
        brake = -last.pedal if last else HOLDING_PEDAL
        if last is None or last.state is not DriveState.HOLD:
            self._hold_acts_at = motion.time + HOLDING_PATIENCE
        rolling = estimate.time > self._hold_acts_at and abs(motion.speed) > vehicle.standstill_speed / 2
        if rolling or brake < HOLDING_PEDAL:
            brake += HOLDING_RATE * estimate.dt
        bite = (abs(motion.model.drag) + HOLDING_MARGIN) / (motion.model.brake_gain * vehicle.max_deceleration)
        pedal = -min(max(brake, bite), 1.0)
        return Effort(
            state=DriveState.HOLD,
            reference=Reference(speed=0.0, acceleration=0.0),
            speed=0.0,
            acceleration=stated_acceleration(pedal, vehicle),
            pedal=pedal,
        )


def _resumed(motion: LongitudinalEstimate, plan: SpeedPlan, last_state: DriveState) -> Reference:
    """The reference from which normal driving begins again."""
    if last_state is DriveState.EMERGENCY:  # the danger is over, and so is its braking
        hardest = max(motion.reference.acceleration, -plan.braking.firm)
        return Reference(speed=motion.reference.speed, acceleration=min(max(plan.acceleration, hardest), 0.0))
    return Reference(speed=max(motion.speed, 0.0), acceleration=0.0)  # someone else may have been driving


def _advanced(speed: float, acceleration: float, dt: float) -> Reference:
    return Reference(speed=max(speed + acceleration * dt, 0.0), acceleration=acceleration)

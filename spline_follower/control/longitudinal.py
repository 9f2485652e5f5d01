"""The target speed, and the three ways of making a vehicle follow it: speed, acceleration and pedals."""

import math
from collections import deque

from ..parameters import Parameters
from ..values import VehicleState
from .braking import Braking
from .demand import Demand, Motion
from .pedals import outside_deadzone, pedal
from .resistance import Resistance
from .scalars import clamp, least, most

HOLDING = 0.35  # of full brake, at a standstill
LONGEST_LEAD = 2.0  # m/s that the target may run ahead of a car that does not keep up


Effort = tuple[float, float, float, float]  # speed, acceleration, throttle and brake


class Longitudinal:
    """`target` is the speed that the vehicle should have once this tick's command acts."""

    def __init__(self, parameters: Parameters) -> None:
        self._resistance = Resistance(parameters)
        self._expected = self._jerk = 0.0  # the speed that is coming, and the jerk allowed there; `predict` sets both
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        self._parameters, self._braking = parameters, Braking(parameters)
        self._delay, self._pace = parameters.vehicle.brake_delay, parameters.vehicle.speed_scale
        self._throttle, self._brakes = parameters.vehicle.max_acceleration, parameters.vehicle.max_deceleration
        self._resistance.configure(parameters)

    def restart(self) -> None:
        self.target = 0.0
        self.emergency = self.held = False
        self._anchored = False
        self._speed = self._acceleration = self._pedal = self._held_since = 0.0
        # The running sum of all changes of speed asked for; its values that are on their way, and the last to arrive.
        self._asked = self._arrived = 0.0
        self._on_the_way: deque[tuple[float, float]] = deque()

    def asked_by(self, time: float) -> float:
        """The running sum as far as it has reached the wheels by a time. Times must not go back."""
        on_the_way, sent = self._on_the_way, time - self._delay
        while on_the_way and on_the_way[0][0] <= sent:
            self._arrived = on_the_way.popleft()[1]
        return self._arrived

    def predict(self, now: float, state: VehicleState) -> Motion:
        """Roll the vehicle through the commands that are still on their way."""
        measured, sampled, time, pace = state.speed, state.time, now + self._delay, self._pace
        self._expected = expected = measured + self._asked - self.asked_by(sampled)
        speed = expected if expected > 0.0 else 0.0
        if not self._anchored or (self.held and speed > 0.3 * pace):
            self.target, self._anchored, self.held = speed, True, False
            self._speed = self._speed if self.emergency else speed
        elif self.target > speed + LONGEST_LEAD * pace:
            self.target = speed + LONGEST_LEAD * pace
        # ISO 15622 allows twice the jerk at 5 m/s that it does at 20.
        slowness = clamp((20.0 - self.target / pace) / 15.0, 0.0, 1.0)
        self._jerk = self._parameters.speed.max_jerk * (1.0 + 0.9 * slowness)
        firm = self._braking.firm
        rise = self._acceleration + firm
        slack = 0.5 * rise * rise / (firm * self._jerk) if rise > 0.0 and not self.held else 0.0
        travel = 0.5 * (measured + speed) * (time - sampled) if time > sampled and measured > -speed else 0.0
        return Motion(time, speed, measured, travel, self.target, slack)

    def follow(self, now: float, dt: float, motion: Motion, demand: Demand) -> Effort:
        """Do as the limits ask: in comfort, unless the danger is too great for that."""
        braking, pace, need, was_emergency = self._braking, self._pace, demand.needed, self.emergency
        self.emergency = need > (0.95 if was_emergency else 1.0) * braking.firm and motion.speed > 0.0
        if demand.speed < 0.02 * pace and (self.held or self.target < 0.12 * pace):
            if self.held or motion.speed < 0.12 * pace:
                return self._hold(now, dt, motion)
            if not self.emergency:
                # The target is at rest and the vehicle is not. What was learned as drag must not push it on.
                return self._brake(
                    now, dt, -self._within_jerk(-braking.firm, least(self._acceleration, 0.0), dt), at_once=False
                )
        if self.held:
            self.held, self._acceleration = False, 0.0
        if self.emergency:
            return self._brake_for_danger(now, dt, motion, demand, begins=not was_emergency)

        hardest, error, resistance = braking.hardest(demand.lateral), self.target - self._expected, self._resistance
        # Comfort never waits for danger to grow: it brakes at least as hard as a real threat needs.
        wish = least(demand.acceleration, -need) if need > 0.9 * braking.firm else demand.acceleration
        if wish > 0.0:
            # Leave the feedback room at full throttle, or the target would run away from the car.
            feedback = error * self._parameters.speed.throttle_gain * self._throttle + resistance.value
            acceleration = least(wish, clamp(self._throttle - most(feedback, 0.0), 0.0, 0.8 * hardest))
        elif wish < -braking.comfortable:
            acceleration = most(wish, -clamp(1.15 * need, braking.comfortable, braking.firm))
        else:
            acceleration = wish
        acceleration = self._within_jerk(acceleration, self._acceleration, dt)
        self._advance(now, dt, acceleration if acceleration > -hardest else -hardest)
        resistance.learn(error, motion.measured, self._acceleration, self._pedal, dt)
        # The feedback may not take comfortable braking out of its tier.
        tier = braking.firm - resistance.value if resistance.value < 0.0 else braking.firm
        return self._track(motion, error, wish, tier if tier < hardest else hardest)

    def _brake_for_danger(self, now: float, dt: float, motion: Motion, demand: Demand, begins: bool) -> Effort:
        """At once, and more than is needed, so that the need falls and a slow brake is made up for."""
        firm, hardest = self._braking.firm, self._braking.hardest(demand.lateral)
        excess, error = most(demand.needed - firm, 0.0), least(self.target - self._expected, 0.0)
        acceleration = least(most(demand.acceleration, -firm), -demand.needed - 0.8 * excess)
        grip_to_spare = hardest == self._brakes
        # In a bend the target keeps to its ramp: chasing the prediction down could ask for more than the grip.
        if grip_to_spare or begins:
            self.target = least(self.target, motion.speed)
        if acceleration <= -hardest:
            return self._brake(now, dt, hardest, at_once=grip_to_spare)
        self._advance(now, dt, acceleration)
        last, effort = self._speed, self._track(motion, error, acceleration, hardest)
        if grip_to_spare:
            # A vehicle that is slow to obey the speed is led a little, and is not let off the brake midway.
            self._speed = clamp(self._speed - 0.1 * least(excess, hardest), 0.0, last)
        return self._speed, *effort[1:]

    def _track(self, motion: Motion, error: float, wish: float, hardest: float) -> Effort:
        """Feed the target's acceleration forward, and the speed error back."""
        rules, target, resistance = self._parameters.speed, self.target, self._resistance.value
        if self.emergency:
            resistance = least(resistance, 0.0)  # what looks like drag may be a weak throttle, so it is not relied on
        wanted = pedal(error, self._acceleration + resistance, self._parameters)
        if wanted * self._brakes < -hardest:
            wanted = -hardest / self._brakes
        pressed = outside_deadzone(wanted, self._pedal, rules.coast_deadzone)
        # Coasting would never move off, and is no way to begin firm braking.
        if not pressed and (
            (wish > 0.05 and motion.speed < 0.1 * self._pace) if wanted > 0.0 else wish < -self._braking.comfortable
        ):
            pressed = math.copysign(rules.coast_deadzone, wanted)
        # Vehicles that obey the speed have lag and sag of their own, which the same feedback takes up.
        trimmed = clamp(target + 0.4 * (error + resistance), 0.0, 2.0 * target + 0.1 * self._pace)
        if trimmed > rules.max_speed:
            trimmed = least(trimmed, most(target, rules.max_speed))
        self._speed, self._pedal = trimmed, pressed
        if wanted > 0.0:
            return trimmed, wanted * self._throttle, pressed, 0.0
        return trimmed, wanted * self._brakes, 0.0, abs(pressed)

    def stop(self, now: float, dt: float, motion: Motion, demand: Demand, urgent: bool) -> Effort:
        """Speed 0, and a deceleration that is comfortable or, after a fault, brisk."""
        braking = self._braking
        hardest = braking.hardest(demand.lateral)
        self.emergency, self.target = False, least(self.target, motion.speed)
        if self.held or motion.speed < 0.12 * braking.pace:
            return self._hold(now, dt, motion)
        if urgent:
            deceleration = most(0.6 * hardest, braking.firm)
        else:
            deceleration = -self._within_jerk(-braking.comfortable, least(self._acceleration, -0.5), dt)
        if demand.needed > 0.9 * braking.comfortable:
            deceleration = most(deceleration, demand.needed + 0.8 * most(demand.needed - braking.comfortable, 0.0))
        return self._brake(now, dt, least(deceleration, hardest), at_once=True)

    def _brake(self, now: float, dt: float, deceleration: float, at_once: bool) -> Effort:
        """Open-loop braking. With `at_once`, a vehicle that obeys only the speed stops as fast as it can."""
        self.held, self._anchored = False, not at_once
        self._advance(now, dt, -deceleration)
        deceleration = least(deceleration - least(self._resistance.value, 0.0), self._brakes)
        self._pedal = -deceleration / self._brakes
        self._speed = 0.0 if at_once else most(self.target - 0.05 * deceleration, 0.0)
        return self._speed, -deceleration, 0.0, -self._pedal

    def _hold(self, now: float, dt: float, motion: Motion) -> Effort:
        brakes = self._brakes
        holding = HOLDING * brakes
        if not self.held:
            self._held_since = now
        if now - self._held_since > self._delay + 0.5 and abs(motion.measured) > 0.05 * self._pace:
            holding = least(most(-self._acceleration, holding) + brakes * dt, brakes)  # still rolling: press harder
            self._acceleration = -holding
        elif self.held:
            holding = most(holding, -self._acceleration)
        # On a slope the brake must bite at once; on the flat it comes on smoothly.
        start = min(self._acceleration, -1.3 * abs(self._resistance.value), -0.1 * brakes)
        self._advance(now, dt, self._within_jerk(-holding, start, dt))
        self.target, self.held, self._anchored = 0.0, True, True
        self._pedal = most(self._acceleration / brakes, -1.0)
        return (0.0, self._pedal * brakes, 0.0, -self._pedal)

    def _within_jerk(self, wish: float, start: float, dt: float) -> float:
        change = self._jerk * dt
        if start < -self._braking.firm and not self.held:
            return least(wish, -self._braking.firm + change)  # the emergency is over, and so is its braking
        return clamp(wish, start - change, start + change)

    def _advance(self, now: float, dt: float, acceleration: float) -> None:
        change = acceleration * dt
        if change < -self.target:
            change = -self.target
        self.target += change
        self._asked += change
        self._acceleration = acceleration
        if dt > 0.0:
            self._on_the_way.append((now, self._asked))

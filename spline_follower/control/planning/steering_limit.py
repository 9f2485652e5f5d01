"""The speed that a sluggish steering allows, or a short wheelbase."""

import math

import numpy as np

from ...parameters import Parameters
from ...road.smoothed import STEP_LEAD, STEP_OFFSET, STEP_RATE
from ...values.estimate import Estimate
from ...values.lateral import LateralEstimate
from ...values.route import Progress
from .constraint import Cause, Constraint

# Times and lengths are for a car, and shrink with a smaller vehicle. A lane is no wider for a bus, so they never grow.
TOP_SPEED = 40.0  # m/s; any faster, a vehicle that is shorter than a car yaws more quickly than its steering answers
QUICK = 0.5  # s of delay and lag that are no reason to slow
SLUGGISH = 0.7  # s from which they are
BLIND_WAY = 10.0  # m that may be covered in the time beyond QUICK
ROUNDING = 0.12  # m by which a change of curvature may be rounded off
TIMING_ERROR = 0.4  # m by which a bend may be missed while the steering's timing is in doubt
SLOWING = 1.5  # m/s^2
RECOVERY = 0.15  # 1/s by which the limit may rise; what is learned at the start of a bend often has to be taken back
SETTLING = 2.0  # s before a change of curvature, by which the speed is down

STEERING = Cause(
    "steering", "Slowed because the steering is sluggish, or too slow for so short a wheelbase at more speed."
)


class SteeringLimit:
    def __init__(self, parameters: Parameters) -> None:
        self._vehicle = vehicle = parameters.vehicle
        self._rate = parameters.speed.decel_rate
        self._scale = min(vehicle.speed_scale, 1.0)
        self._top = TOP_SPEED * self._scale if self._scale < 1 else math.inf
        self._speed, self._time = self._top, 0.0

    def constraints(self, estimate: Estimate, progress: Progress) -> tuple[Constraint, ...]:
        """Slow enough to answer a disturbance in time, and to swing the wheels through the bends ahead."""
        if estimate.is_new:
            elapsed, self._time = abs(estimate.time - self._time), estimate.time
            recovered = self._speed * (1 + RECOVERY * elapsed) if self._speed < TOP_SPEED else math.inf
            self._speed = min(self._top, recovered, self._sluggish_speed(estimate.lateral, progress))
        return (Constraint(STEERING, self._speed, rate=self._rate),) if self._speed < math.inf else ()

    def _sluggish_speed(self, lateral: LateralEstimate, progress: Progress) -> float:
        vehicle, scale, wheelbase = self._vehicle, self._scale, self._vehicle.wheelbase
        if lateral.prediction is None:
            return math.inf
        model, speed = lateral.prediction.model, max(lateral.prediction.speed, 0.0)
        late = model.delay + float(model.lag)
        if late - lateral.timing_deviation / 2 < SLUGGISH * scale:
            return math.inf
        top = BLIND_WAY * scale / (late + lateral.timing_deviation - QUICK * scale)

        reachable = min(top, speed + scale)
        horizon = 7 * wheelbase + reachable * (SETTLING + 1 + reachable / SLOWING / 2)
        distances, spacing = np.linspace(-3 * wheelbase, horizon, 61, retstep=True)
        curvatures = np.diff(progress.road.headings(progress.place.station + distances)) / spacing
        swings = np.clip(wheelbase * abs(curvatures[6:] - curvatures[:-6]), 1e-9, 2 * vehicle.max_steering_angle)

        turning = swings / (vehicle.max_steering_rate * min(model.gain, 1.0))  # s at the steering rate
        # Smoothed over a time t, a swing takes a share turning × (STEP_RATE / t + STEP_LEAD × lag / t²) of that rate.
        half = STEP_RATE * turning / 2
        smoothing = half + np.sqrt(half**2 + STEP_LEAD * turning * model.lag)
        errors_per_load = np.maximum(
            STEP_OFFSET * smoothing**2 / ROUNDING, late * lateral.timing_deviation / TIMING_ERROR
        )
        squares = scale * wheelbase / (swings * errors_per_load)
        room = np.maximum(distances[:-7] - SETTLING * speed, 0.0)
        return min(top, math.sqrt(np.min(squares + 2 * SLOWING * room)))

"""The speed at which the vehicle can be steered: by a sluggish steering, by the fallback, or by a doubtful pose."""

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
FALLBACK_SHARE = 0.7  # of the speed at which the learned model failed; that halves the load in a bend
TOWN_SPEED = 14.0  # m/s; a failure at less counts as one at this, so that a start from rest does not end in a crawl
CONFIDENCE = 2.0  # standard deviations of the stated position, that must fit within path.max_deviation at full speed

FALLBACK = Cause("steering", "Slowed until the steering has been learned afresh.")
LOCALISATION = Cause("localisation", "Slowed because odometry's covariance says that the position is in doubt.")
STEERING = Cause(
    "steering", "Slowed because the steering is sluggish, or too slow for so short a wheelbase at more speed."
)


class SteeringLimit:
    def __init__(self, parameters: Parameters) -> None:
        self._vehicle = vehicle = parameters.vehicle
        self._parameters, self._fallback_speed = parameters, math.inf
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
        speeds = (
            (STEERING, self._speed),
            (FALLBACK, self._in_fallback(estimate)),
            (LOCALISATION, self._in_doubt(estimate.health.position_deviation)),
        )
        return tuple(Constraint(cause, speed, rate=self._rate) for cause, speed in speeds if speed < math.inf)

    def _in_fallback(self, estimate: Estimate) -> float:
        if not estimate.lateral.fallback:
            self._fallback_speed = math.inf
        elif self._fallback_speed == math.inf:
            speed = max(estimate.longitudinal.speed, TOWN_SPEED * self._scale)
            self._fallback_speed = FALLBACK_SHARE * min(speed, self._parameters.speed.max_speed)
        return self._fallback_speed

    def _in_doubt(self, deviation: float) -> float:
        """It falls to speed.min_speed as one standard deviation comes to fill the room. There the supervisor stops."""
        room, rules = self._parameters.path.max_deviation, self._parameters.speed
        if CONFIDENCE * deviation <= room:
            return math.inf
        spare = max(room / deviation - 1, 0.0) / (CONFIDENCE - 1)
        return rules.min_speed + spare * (rules.max_speed - rules.min_speed)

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

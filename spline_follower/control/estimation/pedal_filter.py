"""A bank of Kalman filters that learns the pedal model from the measured speed.

With each pedal given as the acceleration that the parameters state for it:

    dv/dt = throttle_gain × throttle(t − delay) − brake_gain × brake(t − delay) − drag

For a known delay this is linear in the state (v, throttle_gain, brake_gain, drag). So there is one filter for each of
several delays, weighted by how well it has predicted. An actuator's lag counts as part of its delay. Drag holds the
slope and all else that the model leaves out, so it may change quickly.
"""

import math

import numpy as np

from ...geometry import Array
from ...parameters import Vehicle
from ...values.longitudinal import PedalModel

SPEED, THROTTLE_GAIN, BRAKE_GAIN, DRAG = range(4)

DELAY_RATIOS = np.arange(11) / 3  # of the hypotheses, to the given delay
SHORTEST_DELAY = 0.12  # s; a shorter given delay still has its hypotheses spread as this one has
MAX_DEFICIT = 12.0  # in log-likelihood; a hypothesis stays this near the best, so that it can come back
TAILS = 6  # degrees of freedom of the Student's t that the innovations are taken to follow
TEMPERING = 0.25  # of each step's log-likelihood counts, since the model's errors last for several steps

# Standard deviations at the start.
GAIN_SPREAD = 0.55  # of the gain; two of these, on a ratio scale, make a factor of 3
DELAY_SPREAD = 0.7  # of the delay, and no less than for twice the shortest
DRAG_SPREAD = 1.0  # m/s^2
MAX_GAIN_RATIO = 4.0  # between a learned gain and the given one
MAX_DRAG = 4.0  # m/s^2

# Random walks, as standard deviations after one second or one m/s.
THROTTLE_DRIFT = 0.1  # of the gain, for each m/s by which the speed changes: gears, and falling power
TRAVEL_AS_SPEED = 5.0  # s; the throttle's slope differs along its travel, so 1 m/s^2 of that counts as so many m/s
BRAKE_DRIFT = 0.007  # of the gain, for each m/s that is braked away: load and heat
MODEL_ERROR = 0.047  # m/s, of the speed
DRAG_DRIFT = 0.07  # m/s^2

FIRM_PEDAL = 1.2  # m/s^2; a lighter pedal may be in its dead travel, and teaches less of its gain
TIMING_ERROR = 0.7  # of the spacing of the delays
NOISE_FLOOR = 0.005  # m/s, of the measured speed
NOISE_ADAPTION = 0.05  # a step
OUTLIER = 9.0  # variances of the innovation; a larger one is scaled down to this

# Times a value for each hypothesis, this gives its change from one to the next.
_GRADIENT = np.gradient(np.eye(len(DELAY_RATIOS)), axis=0)


class PedalFilter:
    """`model` is the weighted mean of the bank. Row i of each array belongs to `delays[i]`."""

    def __init__(self, vehicle: Vehicle, start: PedalModel) -> None:
        self.delays: Array = DELAY_RATIOS * max(start.brake_delay, SHORTEST_DELAY)
        spread = DELAY_SPREAD * max(start.brake_delay, 2 * SHORTEST_DELAY)
        self._log_weights = -0.5 * ((self.delays - start.brake_delay) / spread) ** 2
        state = np.array([0.0, start.throttle_gain, start.brake_gain, start.drag])
        self._prior = np.array([0.0, *(GAIN_SPREAD * state[[THROTTLE_GAIN, BRAKE_GAIN]]), DRAG_SPREAD]) ** 2
        gains = np.array([vehicle.throttle_gain, vehicle.brake_gain])
        self._lowest = np.array([-math.inf, *(gains / MAX_GAIN_RATIO), -MAX_DRAG])
        self._highest = np.array([math.inf, *(gains * MAX_GAIN_RATIO), MAX_DRAG])
        self._states = np.tile(state, (len(self.delays), 1))
        self._transition = np.tile(np.eye(4), (len(self.delays), 1, 1))  # only the row of the speed changes
        self._covariances = np.tile(np.diag(self._prior), (len(self.delays), 1, 1))
        self._given_throttle = vehicle.throttle_gain
        self._weakest = start.brake_gain * math.exp(-2 * GAIN_SPREAD)
        self._publish(start, GAIN_SPREAD * start.brake_gain)
        self.noise, self._last_innovation = 4 * NOISE_FLOOR, 0.0
        self._pressed = 0.0  # the throttle in the last step, in m/s^2

    def place(self, speed: float) -> None:
        """Take a speed as it is, and learn nothing from it."""
        self._states[:, SPEED] = self._speed = speed
        self._covariances[:, SPEED] = self._covariances[:, :, SPEED] = 0.0
        self._covariances[:, SPEED, SPEED] = self.noise**2

    def update(self, speed: float, throttle: Array, brake: Array, dt: float, *, obeyed: bool) -> None:
        """Take a speed. `throttle` and `brake` are the pedals' integrals over the step, as each delay has them.

        Unless they were `obeyed`, only the drag is learned.
        """
        self._predict(throttle, brake, speed, dt)
        shares = np.ones(self._states.shape)
        shares[:, THROTTLE_GAIN], shares[:, BRAKE_GAIN] = throttle / (FIRM_PEDAL * dt), brake / (FIRM_PEDAL * dt)
        shares[:, THROTTLE_GAIN:DRAG] *= obeyed
        self._correct(speed, np.minimum(shares, 1.0) ** 2, evidence=TEMPERING * obeyed)
        weights = np.exp(self._log_weights)
        weights /= weights.sum()
        _, throttle_gain, brake_gain, drag = (weights @ self._states).tolist()
        variances = self._covariances[:, BRAKE_GAIN, BRAKE_GAIN] + (self._states[:, BRAKE_GAIN] - brake_gain) ** 2
        model = PedalModel(
            throttle_gain=throttle_gain, brake_gain=brake_gain, brake_delay=float(weights @ self.delays), drag=drag
        )
        self._publish(model, math.sqrt(weights @ variances))

    def _publish(self, model: PedalModel, brake_deviation: float) -> None:
        """Doubt alone never makes the brakes weaker than they might have been at the start."""
        self.model, gain = model, model.brake_gain
        self.least_brake_gain = max(gain * math.exp(-2 * brake_deviation / gain), min(gain, self._weakest))
        self.most_brake_gain = gain + brake_deviation

    def _predict(self, throttle: Array, brake: Array, speed: float, dt: float) -> None:
        direction, change = math.copysign(1.0, speed), abs(speed - self._speed)
        self._speed = speed
        pressed = float(throttle.sum()) / len(throttle) / dt
        change, self._pressed = change + TRAVEL_AS_SPEED * abs(pressed - self._pressed), pressed
        transition = self._transition
        transition[:, SPEED, THROTTLE_GAIN] = throttle
        transition[:, SPEED, BRAKE_GAIN] = -brake * direction
        transition[:, SPEED, DRAG] = -dt
        self._states = (transition @ self._states[:, :, None])[:, :, 0]
        covariances = self._covariances = transition @ self._covariances @ transition.transpose(0, 2, 1)
        timing = TIMING_ERROR * (_GRADIENT @ (throttle - brake))  # the true delay may lie between two hypotheses
        covariances[:, SPEED, SPEED] += MODEL_ERROR**2 * dt + timing**2
        covariances[:, THROTTLE_GAIN, THROTTLE_GAIN] += (
            THROTTLE_DRIFT * max(self.model.throttle_gain, self._given_throttle)
        ) ** 2 * change
        covariances[:, BRAKE_GAIN, BRAKE_GAIN] += (BRAKE_DRIFT * self.model.brake_gain) ** 2 * brake
        covariances[:, DRAG, DRAG] += DRAG_DRIFT**2 * dt

    def _correct(self, speed: float, shares: Array, evidence: float) -> None:
        """Each state takes its share of the Kalman update, as in a partial-update Schmidt filter."""
        innovations, covariances = speed - self._states[:, SPEED], self._covariances
        expected, best = covariances[:, SPEED, SPEED] + self.noise**2, self._log_weights.argmax()
        self._measure_noise(innovations.item(best))
        variances = np.maximum(expected, innovations**2 / OUTLIER)
        covariances[:, SPEED, SPEED] += variances - expected
        gains = covariances[:, SPEED] / variances[:, None]
        states = self._states + shares * gains * innovations[:, None]
        held = 1 - shares
        covariances -= (1 - held[:, :, None] * held[:, None]) * gains[:, :, None] * covariances[:, None, SPEED]
        # The brake's gain is doubted on a ratio scale. So it falls by a ratio, and one odd braking cannot collapse it.
        before = self._states[:, BRAKE_GAIN]
        ratios = np.exp(np.minimum(states[:, BRAKE_GAIN] / before - 1, 0.0))
        states[:, BRAKE_GAIN] = np.maximum(states[:, BRAKE_GAIN], before) * ratios
        covariances[:, BRAKE_GAIN] *= ratios[:, None]
        covariances[:, :, BRAKE_GAIN] *= ratios[:, None]

        self._log_weights -= (
            evidence * 0.5 * ((TAILS + 1) * np.log1p(innovations**2 / (TAILS * expected)) + np.log(expected))
        )
        self._log_weights = np.maximum(self._log_weights - self._log_weights.max(), -MAX_DEFICIT)

        # No vehicle that obeys lies beyond the bounds, so whatever has reached one is unknown again.
        self._states = np.minimum(np.maximum(states, self._lowest), self._highest)
        for row, index in zip(*np.nonzero(self._states != states), strict=True):
            covariances[row, index] = covariances[row, :, index] = 0.0
            covariances[row, index, index] = self._prior[index]

    def _measure_noise(self, innovation: float) -> None:
        """A wrong model leaves the innovations smooth, so their changes show the sensor's noise."""
        roughness = min(abs(innovation - self._last_innovation) / 2, 3 * self.noise)
        self.noise += NOISE_ADAPTION * (max(roughness, NOISE_FLOOR) - self.noise)
        self._last_innovation = innovation

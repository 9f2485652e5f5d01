"""One step of the model, with its Jacobian."""

import math

from ..scalars import most, within
from .model import LAG_KNEE, MOST_LOAD, Model
from .preview import Array
from .sparse import Sparse

# The estimator's state: the motion, then the fields of Model. SIDE is the position across the vehicle.
SIDE, YAW, TURN, SLIP, LAGGED = range(5)
PUSH, CRAB, OFFSET, GAIN, FRONT, REAR, DELAY, LAG, SATURATION, TRANSFER, LINKAGE = range(5, 16)
SIZE = 16

PUSH_FADING = 2.0  # s


# The Jacobian is a product. First each axle moves by itself, with the front's direction in row TURN.
_APART = (
    (SIDE, (SIDE, YAW, TURN, SLIP, CRAB)),
    (YAW, (YAW, TURN)),
    (TURN, (TURN, SLIP, LAGGED, PUSH, OFFSET, GAIN, FRONT, DELAY, LAG, SATURATION, TRANSFER, LINKAGE)),
    (SLIP, (TURN, SLIP, REAR, SATURATION, TRANSFER)),
    (LAGGED, (LAGGED, DELAY, LAG)),
    (PUSH, (PUSH,)),
)
# Then the body joins them.
_JOINED = ((SIDE, (SIDE, TURN, SLIP)), (YAW, (YAW, TURN, SLIP)), (TURN, (TURN, SLIP)), (SLIP, (TURN, SLIP)))


def _lag_weights(dt: float, lag: float) -> tuple[float, float, float]:
    """A lag's next value is a mix of its last, and of its input at the start and the end. Exact for a ramp."""
    kept = math.exp(-dt / lag)
    mean = (1.0 - kept) * lag / dt
    return kept, mean - kept, 1.0 - mean


class Motion:
    """Where the rear axle is, and how the vehicle is turning."""

    __slots__ = ("_apart", "_joined", "lagged", "load", "slip", "turn", "turn_rate", "wheel_rate", "x", "y", "yaw")

    def __init__(self, x: float, y: float, yaw: float, turn: float, slip: float, lagged: float) -> None:
        self.x, self.y, self.yaw = x, y, yaw
        self.turn = turn  # yaw per wheelbase travelled: the tangent of the wheel angle, if nothing slips
        self.slip = slip  # of the rear axle, outward
        self.lagged = lagged  # the command, after the delay and the lag
        self.load = self.turn_rate = self.wheel_rate = 0.0  # over the last step; the load is the rear axle's, in m/s^2
        self._apart, self._joined = Sparse(SIZE, SIZE, _APART), Sparse(SIZE, SIZE, _JOINED)

    def advance(
        self, model: Model, wheelbase: float, speed: float, acceleration: float, dt: float, ramp: tuple[float, float]
    ) -> Array:
        """Move on under the delayed commands' mean and change. Stable at any speed, however stiff the tyres."""
        push, crab, offset, gain, _, _, _, _, saturation, transfer, linkage = model
        turn0, slip0, lagged0, (mean, change) = self.turn, self.slip, self.lagged, ramp
        yawing, lag = speed / wheelbase, model.lag

        kept, early, late = _lag_weights(dt, lag)
        lagged = kept * lagged0 + (1.0 - kept) * mean + 0.5 * (late - early) * change
        wheel0, wheel = gain * lagged0 + offset + push, gain * lagged + offset + push
        middle = mean - lag * (lagged - lagged0) / dt  # the true mean of `lagged`
        bow = gain * (middle - 0.5 * (lagged0 + lagged))  # of the wheel angle, from a straight line between its ends

        # Each tyre is replaced by its tangent at the present load, which misses the origin by `bias`.
        front, rear = model.compliances(acceleration)
        front_load, rear_load = (
            within(speed * (yawing * turn0 + self.turn_rate), MOST_LOAD),
            within(self.load, MOST_LOAD),
        )
        front_softer, rear_softer = saturation * front_load * front_load, saturation * rear_load * rear_load
        front_time, rear_time = front * (1.0 + 3.0 * front_softer) * speed, rear * (1.0 + 3.0 * rear_softer) * speed
        front_bias, rear_bias = 2.0 * front * front_softer * front_load, 2.0 * rear * rear_softer * rear_load
        front_kept, front_early, front_late = _lag_weights(dt, front_time)
        rear_kept, rear_early, rear_late = _lag_weights(dt, rear_time)
        front_moved, rear_moved = 1.0 - front_kept, 1.0 - rear_kept
        # The slip that a turn needs goes with the speed squared, which differs between the two ends of the step.
        growth = within(acceleration * dt / speed, 0.5)
        before, after = yawing * (1.0 - growth), yawing * (1.0 + growth)
        front_yield0, rear_yield0 = front_time * before, rear_time * before
        front_yield, rear_yield = front_time * after, rear_time * after

        # The front axle's direction lags its aim, less the slip that the turn needs; the rear's slip lags that need.
        drift = (
            front_kept * (turn0 - slip0)
            + front_early * (wheel0 * (1.0 + linkage * wheel0 * wheel0) - front_yield0 * turn0)
            + front_late * wheel * (1.0 + linkage * wheel * wheel)
            + 6.0 * front_time / dt * (front_late - front_early) * bow
            + front_moved * front_bias
        )
        slip = rear_kept * slip0 + rear_early * rear_yield0 * turn0 - rear_moved * rear_bias
        joining = 1.0 / most(1.0 + front_late * front_yield - rear_late * rear_yield, 0.3)
        turn = within((drift + slip) * joining, 10.0)
        slip = within(slip + rear_late * rear_yield * turn, 1.0)

        travel, half = speed * dt, 0.5 * yawing * dt
        # The last step's rate shows how the turn bows away from a straight line between its ends.
        turned = half * (turn0 + turn - (turn - turn0 - self.turn_rate * dt) / 6.0)
        course = self.yaw + crab + half * (2.0 * turn0 + turn) / 3.0 - 0.5 * (slip0 + slip)
        chord = travel * (1.0 - turned * turned / 24.0)
        self.x += chord * math.cos(course)
        self.y += chord * math.sin(course)
        self.yaw += turned
        self.turn, self.slip, self.lagged = turn, slip, lagged
        self.turn_rate, self.wheel_rate = (turn - turn0) / dt, (lagged - lagged0) / dt
        self.load = speed * (turned - slip + slip0) / dt

        front_load = within(speed * (turned / dt + self.turn_rate), MOST_LOAD)
        rear_load, shift = within(self.load, MOST_LOAD), within(transfer * acceleration, 0.4)
        by_front = -front_moved * front_load * (1.0 + front_softer) / (1.0 - shift)
        by_rear = rear_moved * rear_load * (1.0 + rear_softer) / (1.0 + shift)
        by_delay, by_lag = (kept - 1.0) * change / dt, (kept - 1.0) * self.wheel_rate * (lag + LAG_KNEE)
        wheel = 0.5 * (wheel0 + wheel)
        steepness = 1.0 + 3.0 * linkage * wheel * wheel
        by_wheel, by_lagged = front_moved * steepness, front_late * steepness * gain
        # The push counts as part of the command here. Otherwise gain and understeer would creep up together for ever,
        # since at one speed that changes nothing but the weight of the push.
        by_gain = by_wheel * (middle + push / gain)
        pulled = rear_late * rear_yield * joining
        # fmt: off
        self._apart.write(
            1.0, travel, travel * half / 1.5, -0.5 * travel, travel,
            1.0, half,
            front_kept - front_early * front_yield0, -front_kept, front_early * steepness * gain + by_lagged * kept,
            by_wheel, by_wheel, by_gain, by_front, by_lagged * by_delay, by_lagged * by_lag,
            -front_moved * front * front_load**3, by_front * front * acceleration, front_moved * wheel**3,
            rear_early * rear_yield0, rear_kept, by_rear,
            rear_moved * rear * rear_load**3, -by_rear * rear * acceleration,
            kept, by_delay, by_lag,
            math.exp(-dt / PUSH_FADING),
        )
        sideways = travel * (half * joining / 3.0 - 0.5 * pulled)
        self._joined.write(
            1.0, sideways, sideways - 0.5 * travel,
            1.0, half * joining, half * joining,
            joining, joining,
            pulled, 1.0 + pulled,
        )
        # fmt: on
        return self._joined.matrix.dot(self._apart.matrix)

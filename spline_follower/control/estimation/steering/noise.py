"""How far the odometry and the model can be believed. Covariances are seldom filled in, so both are measured."""

import math

import numpy as np

from ....geometry import Array, clamp
from ....values.single_track import turn_per_acceleration
from .state import MEASURED, SIZE, TURN, Y, covariance, vector

# Standard deviations of x and y in m, of the yaw in rad and of the yaw rate in rad/s. Without the floor, exact odometry
# would make every error of the model count as evidence.
FIRST_NOISE = np.array([0.02, 0.02, 0.003, 0.005])
NOISE_FLOOR = np.array([0.01, 1e-3, 2e-4, 5e-4])
NOISE_MEMORY = 1.5  # s in which a variance can change by a factor of e

# A filtered pose wanders. Its error is a Gauss-Markov process, which each step renews by a share of the white noise.
DRIFT_TIME = 1.5  # s over which that error is correlated
LEAST_COLOUR, MOST_COLOUR = 0.01, 2.0  # that share, for white noise and for a pose that only wanders
COLOUR_ADAPTATION = 0.2  # of the share's logarithm, for each unit of the product below
LEAST_DRIFT = 0.004  # m of noise; less is rather the model's own error, and too little to be steered after
WHITE_PRODUCT = 0.1  # of two normalised innovations in a row; at less, the share falls
DRIFT_NOISE = covariance(vector(y=1.0, drift=1.0))

# Process noise: standard deviations after one second, while the model fits.
ALONG_NOISE = 0.03  # share of the speed
SIDE_NOISE = 3e-4  # m, times the root of the speed
DISTURBANCE_NOISE = 0.06  # m/s^2
CORNERING_NOISE = 0.015  # share of the lateral acceleration, added to the disturbance
SLIP_PER_DISTURBANCE = 0.003  # rad/(m/s^2); a force that turns the vehicle also pushes it sideways
YAW_WANDER = covariance(vector(yaw=1e-4, yaw_bias=-5e-5))
BIAS_WANDER = covariance(vector(yaw_bias=3e-4))
TYRE_WANDER = covariance(  # only while the model misfits, and they carry more than LOADED
    vector(front=8e-5, rear=8e-5), vector(front=3e-5), vector(saturation=3e-4), vector(load_transfer=2e-3)
)
LOADED = 1.0  # m/s^2
_UNIT_NOISES = [covariance(vector(**{name: 1.0})) for name in ("x", "y", "disturbance", "yaw_bias")]
_SOURCES = np.reshape([*_UNIT_NOISES, YAW_WANDER, BIAS_WANDER, TYRE_WANDER], (-1, SIZE * SIZE))

# A measurement's process noise is scaled up while its innovations keep one sign, which a jump or white noise does not.
USUAL_PRODUCT = 0.7  # of two normalised innovations in a row
MAX_INNOVATION = 2.5  # standard deviations that count toward that product
ADAPTATION = 0.35  # of the scale's logarithm, for each unit by which the product is more than usual
MAX_SCALE = 300.0

GATE = 3.3  # standard deviations; what an innovation has beyond this is a jump, and teaches the model nothing
_JUMPS = np.reshape(
    [
        covariance(vector(x=1)),
        covariance(vector(y=1)),
        covariance(vector(yaw=1, yaw_bias=-0.8), vector(yaw_bias=0.4)),  # the direction of travel mostly stays
        covariance(vector(turn=1, disturbance=1)),
    ],
    (MEASURED, SIZE * SIZE),
)


class MeasurementNoise:
    """Tracks the median of how the innovations change: a wrong model leaves them smooth, and jumps are few."""

    def __init__(self) -> None:
        self.variances, self._memory = FIRST_NOISE**2, 0.05
        self._colour = MOST_COLOUR  # taken for white, a wandering pose would teach a wrong heading

    @property
    def drift(self) -> float:
        """The variance that a step adds to the wandering error of the position."""
        return self._colour * max(self.variances.item(Y) - LEAST_DRIFT**2, 0.0)

    def adapt_colour(self, product: float) -> None:
        """White noise leaves the position's innovations uncorrelated, and a wandering error does not."""
        self._colour = clamp(
            self._colour * math.exp(COLOUR_ADAPTATION * (product - WHITE_PRODUCT)), LEAST_COLOUR, MOST_COLOUR
        )

    def update(self, change: Array, dt: float, *, has_yaw_rate: bool) -> None:
        self._memory = min(self._memory + dt / 2, NOISE_MEMORY)
        direction = np.sign(change**2 + NOISE_FLOOR**2 - self.variances)
        direction[TURN] *= has_yaw_rate
        self.variances = self.variances * np.exp(direction * min(dt / self._memory, 1.0))


class ProcessNoise:
    """Of several filters. `scales` has a row for each, and a column for each measurement; 1 means that it fits."""

    def __init__(self, count: int) -> None:
        self.scales, self._last = np.ones((count, MEASURED)), np.zeros((count, MEASURED))
        self.products = np.zeros((count, MEASURED))  # of the last two normalised innovations

    def select(self, rows: list[int]) -> None:
        self.scales, self._last = self.scales[rows], self._last[rows]

    def adapt(self, normalised_innovations: Array) -> None:
        counted = np.minimum(np.maximum(normalised_innovations, -MAX_INNOVATION), MAX_INNOVATION)
        self.products = counted * self._last
        scales = self.scales * np.exp(ADAPTATION * (self.products - USUAL_PRODUCT))
        self.scales, self._last = np.minimum(np.maximum(scales, 1.0), MAX_SCALE), counted

    def per_second(self, wheelbase: float, speed: float, load: float, learning: Array, *, by_yaw_rate: bool) -> Array:
        """`load` is the lateral acceleration. Without a good yaw rate, it is the yaw that shows a disturbance."""
        along, side, yaw, turn = self.scales.T
        turning, pace = turn if by_yaw_rate else yaw, abs(speed) + 1
        disturbance = DISTURBANCE_NOISE**2 + (CORNERING_NOISE * load) ** 2
        variances = [
            along * (ALONG_NOISE * pace) ** 2,
            side * (SIDE_NOISE**2 * pace),
            turning * (disturbance * turn_per_acceleration(wheelbase, speed) ** 2),
            turning * (disturbance * SLIP_PER_DISTURBANCE**2),
            yaw,
            side,
            (turning - 1) * learning * (abs(load) > LOADED),
        ]
        return np.array(variances).T.dot(_SOURCES).reshape(-1, SIZE, SIZE)


def jumps(innovations: Array, variances: Array) -> Array:
    """The covariance to add to each filter, so that what lies beyond the gate moves only the motion."""
    return (np.maximum(innovations**2 - GATE**2 * variances, 0.0) @ _JUMPS).reshape(-1, SIZE, SIZE)

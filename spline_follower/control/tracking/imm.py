"""The motion of many objects at once, each by an interacting multiple model (IMM) filter.

An object stands, moves steadily, or manoeuvres, and there is a Kalman filter for each. The state is position, velocity
and acceleration, each as x + iy. The two axes have the same noise, so they share one real covariance.
"""

from typing import NamedTuple

import numpy as np

from ...geometry import Array
from ...road.swept_path import Points
from ...values.frames import Table

STANDING, STEADY, MANOEUVRING = range(3)
POSITION, VELOCITY, ACCELERATION = range(3)

# Lengths, speeds and times are those for a car. They shrink with a smaller vehicle, whose traffic is smaller too.
SWITCHING_RATES = np.array([[0.0, 0.0, 0.03], [0.1, 0.0, 0.1], [0.3, 1.0, 0.0]])  # 1/s, from each mode to each other
STOPPING_SPEED = 1.0  # m/s; nothing that is faster can be standing by the next frame
JERK_DENSITIES = np.array([0.0, 0.05, 40.0])  # m^2/s^5
BOX_DRIFT = 0.002  # m^2/s by which a box slides over its object, as the view of that changes
NEW_SPEEDS = np.array([0.0, 2.5, 18.0])  # m/s, the standard deviation of a new object's velocity, whatever is reported
NEW_ACCELERATION = 0.3  # m/s^2, likewise
NEW_MODES = np.array([0.5, 0.25, 0.25])
NEW_MOVING_MODES = np.array([0.05, 0.7, 0.25])  # of one that is reported to move
VEHICLE_SIZE = 2.0  # m
TAILS = 8  # degrees of freedom of the Student's t that the innovations are taken to follow
OUTLIER = 16.0  # variances of an innovation in position, beyond which it is a jump
MANOEUVRE = 5.0  # m/s^2 that may have led to one

FILTER = [("modes", float, 3), ("states", complex, (3, 3)), ("covariances", float, (3, 3, 3))]  # by mode first


class Motion(NamedTuple):
    """The modes of each object, merged."""

    moving: Array  # the probability that it does not stand
    position: Points
    velocity: Points  # if it moves
    acceleration: Points
    deviations: Array  # a column for each of the three


def start(tracks: Table, position: Points, velocity: Points, variance: Array, moves: Table, scale: float) -> None:
    """A new object's velocity is unknown. The modes differ in how fast it may be, and small things are seldom fast."""
    modes = np.where(moves[:, None], NEW_MOVING_MODES, NEW_MODES)
    modes[:, MANOEUVRING] *= np.clip(tracks["box"]["length"] / (VEHICLE_SIZE * scale), 0.4, 1.0) ** 2
    tracks["modes"] = modes / modes.sum(axis=1, keepdims=True)
    states, covariances = tracks["states"], tracks["covariances"]
    states[:, :, POSITION], states[:, STEADY:, VELOCITY] = position[:, None], velocity[:, None]
    covariances[:, :, POSITION, POSITION] = variance[:, None]
    covariances[:, :, VELOCITY, VELOCITY] = NEW_SPEEDS**2 * scale
    covariances[:, STEADY:, ACCELERATION, ACCELERATION] = NEW_ACCELERATION**2


def predict(tracks: Table, dt: float, scale: float) -> None:
    time_scale = scale**0.5
    switching = -np.expm1(SWITCHING_RATES * (-dt / time_scale)) / 2 + 1e-9
    switching += np.diag(1 - switching.sum(axis=1))
    joint = tracks["modes"][:, None, :] * switching.T  # by the mode that it has next, and then by the last
    speeds = abs(tracks["states"][:, :, VELOCITY])
    joint[:, STANDING] *= 1e-30 + (speeds < STOPPING_SPEED * time_scale)
    modes = joint.sum(axis=2)
    tracks["modes"] = modes / modes.sum(axis=1, keepdims=True)
    states, covariances = _mixed(joint / modes[:, :, None], tracks["states"], tracks["covariances"])

    moving = [[1, dt, dt * dt / 2], [0, 1, dt], [0, 0, 1]]
    transitions = np.array([[[1, 0, 0], [0, 0, 0], [0, 0, 0]], moving, moving])
    step = transitions[STEADY, :, ACCELERATION]  # what a step in acceleration does to the state
    noise = (JERK_DENSITIES * (dt / time_scale))[:, None, None] * (step[:, None] * step)
    noise[:, POSITION, POSITION] += BOX_DRIFT * scale**1.5 * dt
    predicted = (transitions @ states[..., None])[..., 0]
    turned_back = (predicted[:, :, VELOCITY] * states[:, :, VELOCITY].conj()).real < 0
    predicted[turned_back, VELOCITY:] = 0  # braking ends at rest
    tracks["states"] = predicted
    tracks["covariances"] = transitions @ covariances @ transitions.transpose(0, 2, 1) + noise


def correct(tracks: Table, quantity: int, measured: Points, variance: Array) -> None:
    """With a measured POSITION or VELOCITY. A huge variance stands for no measurement."""
    states, covariances = tracks["states"], tracks["covariances"]
    innovation, cross = measured[:, None] - states[:, :, quantity], covariances[:, :, quantity]
    expected, squared = cross[:, :, quantity] + variance[:, None], abs(innovation) ** 2
    modes = tracks["modes"] * (1 + squared / (TAILS * expected)) ** -(TAILS / 2 + 1) / expected
    tracks["modes"] = modes / modes.sum(axis=1, keepdims=True)
    if quantity == POSITION and (jumped := (squared > OUTLIER * expected).all(axis=1)).any():
        # No mode explains it. Either the box has jumped, or the velocity is wrong: the next frame will tell.
        covariances[jumped, :, POSITION, POSITION] += 10 * squared[jumped]
        covariances[jumped, MANOEUVRING, VELOCITY, VELOCITY] += 2 * MANOEUVRE * np.sqrt(squared[jumped, MANOEUVRING])
        expected = cross[:, :, quantity] + variance[:, None]
    gains = cross / expected[:, :, None]
    states += gains * innovation[:, :, None]
    covariances -= gains[..., None] * cross[:, :, None, :]


def merged(tracks: Table) -> Motion:
    modes, states = tracks["modes"], tracks["states"]
    moving = modes[:, STEADY] + modes[:, MANOEUVRING] + 1e-300
    weights = modes[:, :, None].repeat(3, axis=2)
    weights[:, STANDING, VELOCITY:] = 0.0
    weights[:, :, VELOCITY:] /= moving[:, None, None]
    mean = (weights * states).sum(axis=1)
    spread = tracks["covariances"].diagonal(axis1=2, axis2=3) + abs(states - mean[:, None]) ** 2
    return Motion(
        moving=moving,
        position=mean[:, POSITION],
        velocity=mean[:, VELOCITY],
        acceleration=mean[:, ACCELERATION],
        deviations=np.sqrt(abs((weights * spread).sum(axis=1))),
    )


def turn(tracks: Table, centre: complex, rotation: complex) -> None:
    states = tracks["states"]
    states *= rotation
    states[:, :, POSITION] += centre * (1 - rotation)


def _mixed(weights: Array, states: Points, covariances: Array) -> tuple[Points, Array]:
    """The mean and the covariance from which each mode goes on: a mixture of all, by these weights."""
    means = weights @ states
    apart = states[:, None] - means[:, :, None]
    spread = ((weights[..., None] * apart).swapaxes(2, 3) @ apart.conj()).real
    return means, (weights @ covariances.reshape(-1, 3, 9)).reshape(spread.shape) + spread

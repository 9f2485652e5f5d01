"""The speed that a sluggish steering allows, or a short wheelbase."""

import math

import numpy as np

from ...parameters import Vehicle
from ...values import NO_LIMIT
from ..scalars import least
from .preview import Preview
from .response import Response

QUICK = 0.5  # s of delay and lag, for a car, that are no reason to slow
SLUGGISH = 0.7  # s from which they are
BLIND_WAY = 10.0  # m that a car may cover in the time beyond QUICK
TOLERANCE = 0.12  # m by which a car may round off a change of curvature
GAMBLE = 0.4  # m by which a car may miss its first bends
FASTEST = 40.0  # m/s for a car
SLOWING = 1.5  # m/s^2


def short_vehicle_speed(vehicle: Vehicle) -> float:
    """Any faster, a vehicle that is shorter than a car yaws more quickly than its steering answers."""
    return FASTEST * vehicle.speed_scale if vehicle.speed_scale < 1.0 else NO_LIMIT


def sluggish_speed(vehicle: Vehicle, response: Response, preview: Preview, station: float, doubt: float) -> float:
    """Slow enough to answer a disturbance in time, and to swing the wheels through the bends ahead."""
    # A lane is no wider for a bus, so it gets no more leeway than a car.
    model, pace, wheelbase = response.model, least(vehicle.speed_scale, 1.0), vehicle.wheelbase
    late = model.delay + response.lag
    if late < SLUGGISH * pace:
        return NO_LIMIT
    top = BLIND_WAY * pace / (late - QUICK * pace)
    speed = min(top, response.speed + pace)
    distances, curvatures = preview.curvatures(
        station - 3 * wheelbase, 10 * wheelbase + speed * (3 + speed / SLOWING / 2)
    )
    swings = np.minimum(wheelbase * np.abs(curvatures[6:] - curvatures[:-6]), 2 * vehicle.max_steering_angle) + 1e-9
    # A step in curvature, smoothed over a time t, takes a rate of swing × (0.6/t + 0.55 × lag/t²), and leaves the road
    # by 0.07 × the step × (speed × t)².
    quick = 0.3 * swings / response.wheel_rate(vehicle)
    times = quick + np.sqrt(quick * (quick + 0.55 / 0.3 * model.lag))
    squares = TOLERANCE * pace * wheelbase / (0.07 * swings * times**2)
    # While the timing is in doubt, a step in cornering of a costs about a × doubt × late.
    squares = np.minimum(squares, GAMBLE * pace * wheelbase / (swings * late * max(doubt, 1e-3)))
    room = np.maximum(distances[:-6] - 3 * wheelbase - 2 * response.speed, 0.0)
    return min(top, math.sqrt(float(np.min(squares + 2 * SLOWING * room))))

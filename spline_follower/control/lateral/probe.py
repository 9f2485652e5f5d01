"""A small sine in the steering as the vehicle first moves off, which shows the steering's timing and play.

A straight asks for no steering and so teaches nothing. Without the probe, a vehicle can reach full speed on a wrong
model, and a long delay or some play then makes the first gust or bend a weave. It moves a car by about a centimetre.
"""

import math

import numpy as np

from ...parameters import Vehicle
from ...values.plan import Line
from ...values.single_track import turn_per_acceleration

ACCELERATION = 0.17  # m/s^2 sideways; at walking pace that is about a degree
PERIOD, DURATION = 1.2, 2.4  # s
PROBED_TIMING = 0.15  # s of deviation, at which it has done its work
LEAST_SPEED = 2.0  # m/s, and less for a small vehicle; any slower, the answer is too small to measure


class Probe:
    def __init__(self) -> None:
        self._elapsed = self._side = 0.0

    def angle(self, vehicle: Vehicle, line: Line, speed: float, timing_deviation: float, dt: float) -> float:
        if self._elapsed > DURATION or timing_deviation < PROBED_TIMING or speed < LEAST_SPEED * vehicle.time_scale:
            return 0.0
        self._elapsed, self._side = self._elapsed + dt, self._side or _side_of_first_bend(line)
        amplitude = self._side * ACCELERATION * turn_per_acceleration(vehicle.wheelbase, speed)
        return amplitude * math.sin(math.tau * self._elapsed / PERIOD)


def _side_of_first_bend(line: Line) -> float:
    """1 for left, and for none. The probe begins that way, so that a mirrored road gets mirrored steering."""
    headings = line.road.headings(line.station + np.geomspace(0.1, 2000, 60))
    return next((math.copysign(1.0, turn) for turn in headings - headings[0] if abs(turn) > 0.01), 1.0)

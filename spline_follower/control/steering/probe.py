"""A straight teaches nothing of delay and lag, and a first bend at speed is too late to find that they are long.

So while they are unknown and a bend is coming, the steering gives one small wiggle.
"""

import math

from ...parameters import Vehicle
from .model import wheel_angle_for_one_m_s2
from .preview import Preview

DURATION = 1.0  # s
SIZE = 0.3  # m/s^2; it moves a quick vehicle aside by 1.5 cm, and back
BEND = 0.7  # m/s^2 of cornering that is worth preparing for
NOTICE = 4.0  # s before the bend, beyond the time that it takes to brake
MOST_TRIES = 3


class Probe:
    def __init__(self) -> None:
        self._tries, self._size, self._left = 0, 0.0, 0.0
        self.running = False

    def consider(self, vehicle: Vehicle, preview: Preview, station: float, speed: float) -> bool:
        """Call while the steering is unknown and idle. True if the wiggle starts."""
        if self.running or self._tries == MOST_TRIES or speed < vehicle.speed_scale:
            return False
        unit = wheel_angle_for_one_m_s2(vehicle.wheelbase, speed)
        _, curvatures = preview.curvatures(station, speed * (NOTICE + speed / 6))
        angle = vehicle.wheelbase * max(curvatures.tolist(), key=abs)
        if abs(angle) > BEND * unit:
            self._tries, self._left, self.running = self._tries + 1, DURATION, True
            # Toward the bend, so that a mirrored road gets mirrored steering.
            self._size = math.copysign(min(SIZE * unit, vehicle.max_steering_rate * DURATION / 25), angle)
        return self.running

    def angle(self, dt: float) -> float:
        """What to add to the wheel angle. Both its integrals end at 0, so direction and offset end as they were."""
        self._left = max(self._left - dt, 0.0)
        self.running = self._left > 0
        phase = math.tau * self._left / DURATION
        return self._size * (math.cos(phase) - math.cos(2 * phase))

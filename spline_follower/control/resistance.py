"""Drag and slope, learned from the speed error."""

from ..parameters import Parameters
from .scalars import clamp, least, most


class Resistance:
    """`value` is the acceleration that it takes to hold the speed."""

    def __init__(self, parameters: Parameters) -> None:
        self.value = 0.0
        self._on_trial = 0.0  # the part of it that was added to move off, and is taken back if it proves too much
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        vehicle = parameters.vehicle
        self._pace, self._low, self._high = (
            vehicle.speed_scale,
            -0.3 * vehicle.max_deceleration,
            0.8 * vehicle.max_acceleration,
        )
        quick = most(vehicle.brake_delay / 0.3, 0.4)
        self._gain = 0.7 * least(parameters.speed.throttle_gain * vehicle.max_acceleration, 0.7 / quick) ** 2

    def learn(self, error: float, speed: float, acceleration: float, pedal: float, dt: float) -> None:
        """From the speed that is missing, the measured one, and what has been commanded."""
        if abs(speed) < 0.05 * self._pace:
            # It may be a slope, or someone may be holding the car: press harder, but store up no lunge.
            change = 0.8 * dt if error > 0.05 * self._pace and pedal < 0.75 else 0.0
            self._on_trial += change
        elif self._on_trial > 0.0 and error < -0.1 * self._pace:
            change = -least(self._on_trial, 4.0 * dt)
            self._on_trial += change
        else:
            if self._on_trial:
                self._on_trial = most(self._on_trial - 0.2 * dt, 0.0)
            # While the speed changes quickly, an error more likely comes from a wrong `brake_delay`.
            change = self._gain / (1.0 + acceleration * acceleration) * clamp(error, -1.0, 1.0) * dt
        self.value = clamp(self.value + change, self._low, self._high)

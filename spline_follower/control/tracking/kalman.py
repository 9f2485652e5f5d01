"""The Kalman filter of one object: position, velocity and acceleration, driven by white jerk.

Each is a complex number, x + iy. The two axes have the same noise, so they share one real covariance, whose entries
are named by the initials of the two quantities: `pv` is the covariance of position and velocity.
"""

import cmath
from dataclasses import dataclass


@dataclass(slots=True)
class Kalman:
    position: complex
    velocity: complex
    acceleration: complex = 0j
    pp: float = 0.0
    pv: float = 0.0
    pa: float = 0.0
    vv: float = 0.0
    va: float = 0.0
    aa: float = 0.0

    def predict(self, dt: float, turn_rate: float, jerk_density: float) -> None:
        """The velocity turns at `turn_rate`, beside what the acceleration does to it. Braking ends at rest."""
        half_turn = cmath.rect(1.0, turn_rate * dt / 2)
        velocity, acceleration = self.velocity * half_turn, self.acceleration * half_turn
        final = velocity + acceleration * dt
        if (final * velocity.conjugate()).real < 0:
            final = acceleration = 0j
        self.position += (velocity + final) * dt / 2
        self.velocity, self.acceleration = final * half_turn, acceleration * half_turn

        # F P F' + Q, where F = [[1, dt, dt²/2], [0, 1, dt], [0, 0, 1]]. First, the first row of F P.
        half_square, q = dt * dt / 2, jerk_density * dt
        with_p = self.pp + dt * self.pv + half_square * self.pa
        with_v = self.pv + dt * self.vv + half_square * self.va
        with_a = self.pa + dt * self.va + half_square * self.aa
        self.pp = with_p + dt * with_v + half_square * with_a + q * dt**4 / 20
        self.pv = with_v + dt * with_a + q * dt**3 / 8
        self.pa = with_a + q * dt**2 / 6
        self.vv += 2 * dt * self.va + dt**2 * self.aa + q * dt**2 / 3
        self.va += dt * self.aa + q * dt / 2
        self.aa += q

    def measure_position(self, position: complex, variance: float) -> None:
        self._update(position - self.position, self.pp + variance, self.pp, self.pv, self.pa)

    def measure_velocity(self, velocity: complex, variance: float) -> None:
        self._update(velocity - self.velocity, self.vv + variance, self.pv, self.vv, self.va)

    def _update(self, innovation: complex, variance: float, with_p: float, with_v: float, with_a: float) -> None:
        """The innovation has this variance, and these covariances with the state."""
        gain_p, gain_v, gain_a = with_p / variance, with_v / variance, with_a / variance
        self.position += gain_p * innovation
        self.velocity += gain_v * innovation
        self.acceleration += gain_a * innovation
        self.pp -= gain_p * with_p
        self.pv -= gain_p * with_v
        self.pa -= gain_p * with_a
        self.vv -= gain_v * with_v
        self.va -= gain_v * with_a
        self.aa -= gain_a * with_a

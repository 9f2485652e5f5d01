"""Rigid transforms in plain floats: a scipy rotation costs more than a whole tick's conversion."""

import math
from typing import Any, NamedTuple

Vector = tuple[float, float, float]


def forward_axis(rotation: Any) -> Vector:
    """Where a quaternion turns the x axis, times its squared length."""
    x, y, z, w = rotation.x, rotation.y, rotation.z, rotation.w
    return w * w + x * x - y * y - z * z, 2 * (x * y + w * z), 2 * (x * z - w * y)


def yaw_of(rotation: Any) -> float:
    cos, sin, _ = forward_axis(rotation)
    return math.atan2(sin, cos)


class Transform(NamedTuple):
    """One frame's axes and origin, as another frame sees them."""

    forward: Vector
    left: Vector
    up: Vector
    origin: Vector

    @classmethod
    def of(cls, position: Any, rotation: Any) -> "Transform":
        """From the parts of a Pose or Transform message. A quaternion of no length gives NaN."""
        x, y, z, w = rotation.x, rotation.y, rotation.z, rotation.w
        twice = 2 / (x * x + y * y + z * z + w * w or math.nan)
        return cls(
            (1 - twice * (y * y + z * z), twice * (x * y + w * z), twice * (x * z - w * y)),
            (twice * (x * y - w * z), 1 - twice * (x * x + z * z), twice * (y * z + w * x)),
            (twice * (x * z + w * y), twice * (y * z - w * x), 1 - twice * (x * x + y * y)),
            (position.x, position.y, position.z),
        )

    @classmethod
    def arc(cls, distance: float, turn: float) -> "Transform":
        """A short drive forward."""
        turn = turn if math.isfinite(turn) else math.nan
        cos, sin = math.cos(turn), math.sin(turn)
        return cls((cos, sin, 0.0), (-sin, cos, 0.0), (0.0, 0.0, 1.0), (distance, distance * turn / 2, 0.0))

    def turn(self, x: float, y: float, z: float) -> Vector:
        """A direction or velocity of the inner frame, in the outer."""
        forward, left, up, _ = self
        return (
            forward[0] * x + left[0] * y + up[0] * z,
            forward[1] * x + left[1] * y + up[1] * z,
            forward[2] * x + left[2] * y + up[2] * z,
        )

    def move(self, x: float, y: float, z: float) -> Vector:
        """A point of the inner frame, in the outer."""
        x, y, z = self.turn(x, y, z)
        return x + self.origin[0], y + self.origin[1], z + self.origin[2]

    def __matmul__(self, inner: "Transform") -> "Transform":
        forward, left, up, origin = inner
        return Transform(self.turn(*forward), self.turn(*left), self.turn(*up), self.move(*origin))

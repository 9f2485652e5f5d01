"""Checks odometry against itself, and moves it to the rear axle."""

import math

from ..parameters import Parameters
from ..values import VehicleState
from .feeds import LARGEST_VALUE, MALFORMED
from .progress import angle_between
from .scalars import clamp, least, most

FASTEST = 150.0  # m/s
SHARPEST_CHANGE = 30.0  # m/s^2; no tyre gives this much


def sound_stamp(state: VehicleState) -> float | None:
    """None for a sample that holds NaN, infinity, text, or a value that no vehicle on Earth has."""
    try:
        _, x, y, yaw, speed, yaw_rate, _ = state
        return state.time if math.hypot(x, y, yaw, speed, yaw_rate or 0.0) < LARGEST_VALUE else None
    except MALFORMED:
        return None


class Odometry:
    """`state` is the last good sample, with a speed that never lies far below what the pose shows."""

    def __init__(self, parameters: Parameters) -> None:
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        vehicle = parameters.vehicle
        self._offset, self._scale, self._pace = vehicle.odometry_offset, vehicle.scale, vehicle.speed_scale
        self._averaging = 0.3 * clamp(vehicle.speed_scale, 0.6, 1.0)  # s

    def restart(self) -> None:
        self.state: VehicleState | None = None
        self.contradicted = False  # the twist has for some time told another story than the pose
        self.spiked_at = -math.inf
        self._twist = self._believed_at = 0.0
        self._scatter = 0.4 * self._scale  # of the pose from one sample to the next
        self._drift = self._excess = self._ripple = self._doubted_for = 0.0

    def update(self, sample: VehicleState) -> bool:
        """Take a sound sample that is newer than `state`. True if the vehicle has jumped."""
        time, x, y, yaw, reported, yaw_rate, z = sample
        cos, sin = math.cos(yaw), math.sin(yaw)
        if self._offset:
            x, y = x - self._offset * cos, y - self._offset * sin
        last, twist, jumped = self.state, reported, False
        if last is not None:
            dt, dx, dy = time - last.time, x - last.x, y - last.y
            jumped = self._has_jumped(last, math.hypot(dx, dy), yaw, dt)
        if last is None or jumped:
            twist = twist if abs(twist) < FASTEST else 0.0
            self._drift = self._excess = 0.0
            self._believed_at = time
        else:
            forward = dx * cos + dy * sin
            if (abs(twist - self._twist) > self._pace or abs(twist) > FASTEST) and self._is_spike(
                twist, time, forward / dt
            ):
                twist, self.spiked_at = self._twist, time
            else:
                self._believed_at = time
            self._compare(forward - 0.5 * (twist + self._twist) * dt, twist, dt)
        self._twist = speed = twist
        if self.contradicted:
            speed += self._excess
        elif (beyond_noise := self._excess - 0.05 * self._pace - 2.0 * self._ripple) > 0.0:
            speed += 2.0 * beyond_noise  # doubled, because the averages lag behind a twist that is going wrong
        unchanged = speed == reported and not self._offset
        self.state = sample if unchanged else VehicleState(time, x, y, yaw, speed, yaw_rate, z)
        return jumped

    def _has_jumped(self, last: VehicleState, moved: float, yaw: float, dt: float) -> bool:
        if moved > self._scale:
            # Some sources repeat a position for a tenth of a second, and then catch up.
            allowed = most(abs(last.speed), abs(self._twist)) * (dt + 0.15) + 5.0 * dt * dt
            if moved > allowed + self._scale + 5.0 * self._scatter:
                return True
        return abs(angle_between(last.yaw, yaw)) > 0.6 + 3.0 * dt

    def _is_spike(self, twist: float, time: float, pose_speed: float) -> bool:
        since, change = time - self._believed_at, abs(twist - self._twist)
        sudden = change > self._pace + SHARPEST_CHANGE * least(since, 0.1)
        # A real collision or reset shows in the pose too, and any new speed that lasts is left to `_compare`.
        backed = abs(twist - pose_speed) < 0.2 * change and pose_speed != 0.0
        return abs(twist) > FASTEST or (sudden and not backed and since < 0.3)

    def _compare(self, unexplained: float, twist: float, dt: float) -> None:
        """Average, twice over, how much faster the pose moves than the twist says."""
        size, bound = abs(unexplained), 0.05 * self._scale + 6.0 * self._scatter
        if size > bound:
            unexplained *= bound / size
        self._scatter += (size - self._scatter) * (2.0 * dt if dt < 0.1 else 0.2)
        share = dt / self._averaging if dt < self._averaging else 1.0
        drift = self._drift = self._drift + (unexplained / dt - self._drift) * share
        excess = self._excess = self._excess + (drift - self._excess) * share
        self._ripple += (abs(drift - excess) - self._ripple) * (dt / 3.0 if dt < 3.0 else 1.0)
        wrong = abs(excess) > 0.5 * self._pace + 0.12 * abs(twist) + self._ripple
        if wrong or self._doubted_for:
            self._doubted_for = clamp(self._doubted_for + (dt if wrong else -0.25 * dt), 0.0, 0.5)
            self.contradicted = self._doubted_for >= 0.3 or (self.contradicted and self._doubted_for > 0.0)

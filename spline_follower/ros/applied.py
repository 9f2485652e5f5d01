"""The topic `applied`, on which a vehicle or a multiplexer may say which command is in force."""

import math
from collections import deque
from typing import Any

from ..io.bag_messages import DRIVE
from ..values import Command
from .node import ManagedNode
from .sensors import DetectorSubscription

ECHO_TIME = 1.0  # s within which a command comes back, and for which another's is remembered
ANGLE_TOLERANCE, SPEED_TOLERANCE = 0.005, 0.2  # rad, m/s


class AppliedCommands:
    """A command is ours if it lies within the range of our latest, so it may have been delayed or smoothed."""

    def __init__(self, node: ManagedNode) -> None:
        self.is_open_loop: bool = node.setting("open_loop", False, "No vehicle obeys, as in replay: learn nothing.")
        self._subscription = DetectorSubscription(node, "applied", [DRIVE])
        self._sent: deque[tuple[float, float, float]] = deque()  # the time, the angle and the speed
        self._overruled_at = -math.inf

    def look_for_publisher(self) -> None:
        self._subscription.match_publishers()

    def note_sent(self, now: float, command: Command) -> None:
        while self._sent and not 0 <= now - self._sent[0][0] <= ECHO_TIME:
            self._sent.popleft()
        self._sent.append((now, command.steering_angle, command.speed))

    def are_ours(self, now: float) -> bool:
        """True unless there is evidence that they are not."""
        for message in self._subscription.poll():
            if self._sent and not self._is_ours(message.drive):
                self._overruled_at = now
        return not (self.is_open_loop or 0 <= now - self._overruled_at <= ECHO_TIME)

    def _is_ours(self, drive: Any) -> bool:
        _, angles, speeds = zip(*self._sent, strict=True)
        is_our_angle = min(angles) - ANGLE_TOLERANCE <= drive.steering_angle <= max(angles) + ANGLE_TOLERANCE
        return bool(is_our_angle and min(speeds) - SPEED_TOLERANCE <= drive.speed <= max(speeds) + SPEED_TOLERANCE)

"""A signal that arrives after a dead time."""

from collections import deque
from typing import Generic, TypeVar

Value = TypeVar("Value")

EPSILON = 1e-9  # s; times that are sums of ticks are equal within it


class DelayLine(Generic[Value]):
    def __init__(self, delay: float, initial: Value) -> None:
        self._delay, self._value = delay, initial
        self._in_transit: deque[tuple[float, Value]] = deque()

    def send(self, time: float, value: Value) -> None:
        self._in_transit.append((time + self._delay - EPSILON, value))

    def at(self, time: float) -> Value:
        """The newest value that has arrived; the same object until the next one does."""
        while self._in_transit and self._in_transit[0][0] <= time:
            self._value = self._in_transit.popleft()[1]
        return self._value

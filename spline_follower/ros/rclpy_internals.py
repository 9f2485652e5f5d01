"""The only file that reaches below rclpy's public interface.

In `benchmarks/node.py cpu`, the two measures together save 0.08 of the empty node's CPU, which that goal needs.
"""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription


class PollingNode(Node):
    """Can have subscriptions that are read with `poll`. Waking for each message costs more than using it."""

    _polled: tuple[Subscription, ...] = ()

    @property
    def subscriptions(self) -> Iterator[Subscription]:
        """Those that an executor is to serve."""
        return (each for each in super().subscriptions if each not in self._polled)

    def create_polled(self, message_type: Any, topic: str, qos: QoSProfile) -> Subscription:
        subscription = self.create_subscription(message_type, topic, lambda message: None, qos)
        self._polled += (subscription,)
        return subscription

    def destroy_polled(self, subscription: Subscription) -> None:
        self.destroy_subscription(subscription)
        self._polled = tuple(each for each in self._polled if each is not subscription)


def poll(subscription: Subscription, raw: bool = False) -> Iterator[Any]:
    """The messages that have come since the last call; if `raw`, as bytes."""
    with subscription.handle:
        while taken := subscription.handle.take_message(subscription.msg_type, raw):
            yield taken[0]


def skip_inspection(timer_callback: Callable[[], None]) -> None:
    """EventsExecutor works out a timer callback's signature on every call, unless it is told."""
    timer_callback.__signature__ = inspect.Signature()  # type: ignore[attr-defined]

"""What every node here shares: a clean start and end, timers, and settings that are fixed at start."""

import gc
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from rclpy.timer import Timer

from ..io.parameter_files import OF_ROS
from ..parameters import ParameterError, unknown_parameter
from .rclpy_internals import PollingNode, skip_inspection

try:
    from rclpy.experimental import EventsExecutor as Executor  # half the CPU of the default
except ImportError:  # Humble
    Executor = SingleThreadedExecutor

WATCH_PERIOD = 0.25  # s of wall time
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # matches every kind of publisher


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def wall_clock() -> Clock:
    return Clock(clock_type=ClockType.STEADY_TIME)


def is_own(node: Node, end: Any) -> bool:
    """For one end of a topic, as the graph describes it."""
    return (end.node_name, end.node_namespace) == (node.get_name(), node.get_namespace())


def other_publishers(node: Node, topic: str) -> list[Any]:
    return [end for end in node.get_publishers_info_by_topic(topic) if not is_own(node, end)]


def flush(*publishers: Publisher) -> None:
    """Give the last messages a moment to arrive before the node ends."""
    for publisher in publishers:
        publisher.wait_for_all_acked(Duration(seconds=0.15))


class ManagedNode(PollingNode):
    """A node for `run`. Setting `exit_code` ends it."""

    exit_code: int | None = None

    def __init__(self, name: str) -> None:
        self.given: dict[str, Any] = {}  # by files and the command line, the misspelt ones included
        self._is_constructing = True
        super().__init__(name, automatically_declare_parameters_from_overrides=True)

    def declare_parameters(self, namespace: str, parameters: Sequence[Any], ignore_override: bool = False) -> Any:
        """The constructor's call is rclpy's only public list of what was given. It is kept, to be checked first."""
        if not self._is_constructing:
            return super().declare_parameters(namespace, parameters, ignore_override)
        self._is_constructing = False
        self.given = {name: value for name, value, _ in parameters if not name.startswith(OF_ROS)}
        return []

    def now(self) -> float:
        return self.get_clock().now().nanoseconds / 1e9

    def watch(self) -> None:
        """Called every WATCH_PERIOD, even while simulated time stands still."""

    def finish(self) -> None:
        """Called once at the end, however that comes, while messages can still be sent."""

    def every(self, period: float, callback: Callable[[], None], clock: Clock | None = None) -> Timer:
        """A timer, on the node's clock unless another is given."""

        def call() -> None:
            # With two /clock messages queued, EventsExecutor calls twice at one time and would then skip a period.
            if timer.time_until_next_call() > nanoseconds:
                timer.reset()
            else:
                callback()

        skip_inspection(call)
        timer = self.create_timer(period, call, clock=clock)
        nanoseconds = timer.timer_period_ns
        return timer

    def setting(self, name: str, default: Any, description: str) -> Any:
        """Declare a parameter that is fixed at start, and give its value. It takes 5 for 5.0."""
        given = self.given.get(name, default)
        value = float(given) if isinstance(default, float) and type(given) is int else given
        if type(value) is not type(default):
            kind = {bool: "true or false", float: "a number", int: "a whole number"}.get(type(default), "text")
            raise ParameterError(f"{name} must be {kind}, not {given!r}")
        self.declare_parameter(name, value, ParameterDescriptor(description=description, read_only=True), True)
        return value

    def refuse_unknown_parameters(self) -> None:
        """ROS ignores a misspelt key in silence, and the vehicle would then drive on a default."""
        for name in self.given:
            if not self.has_parameter(name):
                raise unknown_parameter(name, self.get_parameters_by_prefix(""))


def run(make_node: Callable[[], ManagedNode], arguments: Sequence[str] | None = None) -> int:
    """Spin a node until Ctrl-C, SIGTERM or its own end. Bad parameters or files are one line and exit code 2."""
    signals: list[int] = []
    # rclpy's own handlers would shut ROS down before the node could send its last message.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: signals.append(number))
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        print(f"Cannot start: {error}", file=sys.stderr)
        return 2
    try:
        try:
            node = make_node()
            node.refuse_unknown_parameters()
        except (ValueError, OSError) as error:
            get_logger("spline_follower").fatal(f"Cannot start: {error}")
            return 2
        _spin(node, lambda: bool(signals) or node.exit_code is not None)
        return node.exit_code or 0
    finally:
        rclpy.try_shutdown()


def _spin(node: ManagedNode, is_over: Callable[[], bool]) -> None:
    executor = Executor()
    ended = Future(executor=executor)

    def watch() -> None:
        if not is_over():
            node.watch()
        elif not ended.done():
            ended.set_result(None)

    node.every(WATCH_PERIOD, watch, wall_clock())
    executor.add_node(node)
    gc.freeze()  # a full collection over scipy's objects would outlast a tick
    try:
        while not is_over():
            # With no time-out, the wheels' EventsExecutor spins the CPU and runs nothing.
            executor.spin_until_future_complete(ended, 3600.0)
    finally:
        node.finish()
        executor.shutdown()
        node.destroy_node()

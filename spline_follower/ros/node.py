"""What every node here shares: a clean start and end, and the follower's parameters, live."""

import gc
import inspect
import signal
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import rclpy
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.subscription import Subscription
from rclpy.task import Future
from rclpy.timer import Timer

from ..parameter_files import PRESETS, load_parameters
from ..parameters import DECLARATIONS, ParameterError, Parameters, flatten, unknown_parameter
from ..road.files import read_yaml

try:
    from rclpy.experimental import EventsExecutor as Executor  # half the CPU of the default
except ImportError:  # Humble
    Executor = SingleThreadedExecutor

WATCH_PERIOD = 0.25  # s of wall time
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # hears every kind of publisher


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def wall_clock() -> Clock:
    return Clock(clock_type=ClockType.STEADY_TIME)


def poll(subscription: Subscription) -> Iterator[bytes]:
    """The messages that have come since the last call, still serialised."""
    with subscription.handle:
        while taken := subscription.handle.take_message(subscription.msg_type, True):
            yield taken[0]


class ManagedNode(Node):
    """A node for `run`. Setting `exit_code` ends it."""

    exit_code: int | None = None
    _polled: tuple[Subscription, ...] = ()

    @property
    def subscriptions(self) -> Iterator[Subscription]:
        """Those that an executor is to serve."""
        return (each for each in super().subscriptions if each not in self._polled)

    def create_polled(self, message_type: Any, topic: str, qos: QoSProfile) -> Subscription:
        """A subscription that is read with `poll`. Waking for each message would cost more than using it."""
        subscription = self.create_subscription(message_type, topic, lambda data: None, qos, raw=True)
        self._polled += (subscription,)
        return subscription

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

        # It also works out the callback's signature on every call, unless it is told.
        call.__signature__ = inspect.Signature()  # type: ignore[attr-defined]
        timer = self.create_timer(period, call, clock=clock)
        nanoseconds = timer.timer_period_ns
        return timer

    def setting(self, name: str, default: Any, description: str) -> Any:
        """Declare a parameter that is fixed at start, and give its value. It takes 5 for 5.0."""
        given = self.given().get(name, default)
        value = float(given) if isinstance(default, float) and type(given) is int else given
        if type(value) is not type(default):
            kind = {bool: "true or false", float: "a number", int: "a whole number"}.get(type(default), "text")
            raise ParameterError(f"{name} must be {kind}, not {given!r}")
        self.declare_parameter(name, value, ParameterDescriptor(description=description, read_only=True), True)
        return value

    def refuse_unknown_parameters(self) -> None:
        """ROS ignores a misspelt key in silence, and the vehicle would then drive on a default."""
        for name in self.given():
            if not self.has_parameter(name) and not _belongs_to_ros(name):
                raise unknown_parameter(name, self.get_parameters_by_prefix(""))

    def given(self) -> dict[str, Any]:
        """From files and the command line. rclpy has no public way to list those that nobody has declared."""
        return {name: parameter.value for name, parameter in self._parameter_overrides.items()}


class TunedNode(ManagedNode):
    """Declares `preset` and all of `Parameters`. What was given or set by name wins over the preset."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        given = self.given()
        self._preset = given.get("preset", "car")
        self._chosen = {name: value for name, value in given.items() if name in DECLARATIONS}
        self.parameters = _load(self._preset, self._chosen)
        about = ParameterDescriptor(
            description="Values for all that is not set by name.", additional_constraints=", ".join(PRESETS)
        )
        values = _for_ros(self.parameters.as_mapping())
        declared = [(name, value, _descriptor(name)) for name, value in values.items()]
        self.declare_parameters("", [("preset", self._preset, about), *declared], ignore_override=True)

    def parameters_changed(self) -> None:
        """Called once `parameters` holds the new set."""

    def set_parameters_atomically(self, parameter_list: Sequence[Parameter]) -> SetParametersResult:
        """Both parameter services come through here.

        A callback would be too late: by then rclpy has refused 5 for 5.0, and a bad value without naming its unit.
        """
        others = [item for item in parameter_list if self._is_of_the_node(item.name)]
        # A dump holds the read-only ones too, and loading it must not fail on those.
        others = [item for item in others if item.value != self.get_parameter(item.name).value]
        changes = {item.name: item.value for item in parameter_list if not self._is_of_the_node(item.name)}
        if not changes:
            return super().set_parameters_atomically(others) if others else SetParametersResult(successful=True)
        asked, preset = set(changes), changes.pop("preset", self._preset)
        chosen = {**self._chosen, **changes}
        try:
            parameters = _load(preset, chosen)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        values = {"preset": preset, **_for_ros(parameters.as_mapping())}
        result = super().set_parameters_atomically(others + self._differing(values, asked))
        if result.successful:
            self._preset, self._chosen = preset, chosen
            if parameters != self.parameters:
                self.parameters = parameters
                self.parameters_changed()
        return result

    def _is_of_the_node(self, name: str) -> bool:
        return self.has_parameter(name) and name not in DECLARATIONS and name != "preset"

    def refuse_files_for_other_nodes(self) -> None:
        """ROS passes over a file written for another name or namespace in silence, as with a dump from a twin."""
        for flag, path in pairwise(sys.argv):
            if flag == "--params-file" and (names := _names_in(path)) and names.isdisjoint(self.given()):
                name = self.get_fully_qualified_name()
                raise ParameterError(f"{path} holds parameters, but none of it applies to {name}; put them under /**")

    def _differing(self, values: Mapping[str, Any], asked: Collection[str]) -> list[Parameter]:
        return [
            Parameter(name, value=value)
            for name, value in values.items()
            if name in asked or value != self.get_parameter(name).value
        ]


def _load(preset: Any, chosen: Mapping[str, Any]) -> Parameters:
    if preset not in PRESETS:
        raise ParameterError(f"preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    return load_parameters(preset, settings=chosen)


def _names_in(path: str) -> set[str]:
    """The follower's parameters that a file sets for any node."""
    try:
        keys = flatten(read_yaml(path))
    except ValueError:  # ROS has read it, and is the judge of its form
        return set()
    return {key.partition("ros__parameters.")[2] for key in keys} & {"preset", *DECLARATIONS}


def _belongs_to_ros(name: str) -> bool:
    """A dump from one distribution may hold names that another does not declare."""
    return name == "start_type_description_service" or name.startswith("qos_overrides.")


def _for_ros(values: Mapping[str, Any]) -> dict[str, Any]:
    """ROS cannot load an empty list again once it has dumped it."""
    return {name: list(value or [""]) if isinstance(value, tuple) else value for name, value in values.items()}


def _descriptor(name: str) -> ParameterDescriptor:
    declared = DECLARATIONS[name]
    descriptor = ParameterDescriptor(description=declared.description, additional_constraints=declared.allowed)
    if isinstance(declared.default, float):
        descriptor.floating_point_range = [FloatingPointRange(from_value=declared.low, to_value=declared.high)]
    return descriptor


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

"""Looks at the ROS graph for what DDS passes over in silence, and puts each finding in words with its fix."""

import time
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from rclpy.duration import Duration
from rclpy.qos import QoSCompatibility, QoSProfile, qos_check_compatible

from ..parameters import ParameterError
from ..runtime.conversion import stamp_nanoseconds
from ..runtime.object_types import CONVERTERS
from ..runtime.pipeline import Pipeline, with_status
from ..runtime.sensors import SENSORS
from ..runtime.settings import Wiring
from ..values import Command, Mode
from .node import NEWEST, ManagedNode, is_own, other_publishers
from .sensors import Sensors, message_class

_FOR_EVER = 10**18  # ns
_SECOND_COMMANDER_TIMEOUT = 2.0  # s of wall time for which its last command stops us


class _Peers(NamedTuple):
    """Who is at the other end of one of our topics."""

    matched: list[str]
    mismatch: str  # why one of the others cannot be reached


class _Finding(NamedTuple):
    text: str  # empty if all is well
    stops: bool = False


class GraphMonitor:
    """`wiring` goes into each tick. `warnings` holds every finding, also those that it is safe to drive on with."""

    def __init__(
        self, node: ManagedNode, pipeline: Pipeline, sensors: Sensors, roads: Sequence[Any], drive: Any, pedals: Any
    ) -> None:
        self.warnings: list[str] = []
        self._node, self._pipeline = node, pipeline
        self._sensors, self._roads, self._drive, self._pedals = sensors, roads, drive, pedals
        self._required = _required_sensors(node)
        self._wiring = Wiring(awaited=self._required)
        self._why_no_odometry = self._why_no_road = ""
        self._listeners, self._detectors = 0, [0] * len(SENSORS)
        self._drive_monitor: Any = None
        self._sent: deque[int] = deque(maxlen=1000)
        self._second_commander_at = -_SECOND_COMMANDER_TIMEOUT

    def wiring(self) -> Wiring:
        """Call on every tick. The check of each second is too late to hold a start, or to see a fix at once."""
        listeners_changed = self.warnings and self._listeners != self._count_listeners()
        detectors_changed = not self._is_moving() and self._detectors != self._count_detectors()
        if listeners_changed or detectors_changed or any(map(self._pipeline.has_received, self._wiring.awaited)):
            self.check()
        return self._wiring

    def note_sent(self, stamp: int) -> None:
        if self._drive_monitor:
            self._sent.append(stamp)

    def check(self) -> None:
        sensors, pipeline = self._sensors, self._pipeline
        self._listeners, self._detectors = self._count_listeners(), self._count_detectors()
        for detector in sensors.detectors.values():
            detector.match_publishers()
        odometry = self._publishers(sensors.odometry)
        detectors = {name: self._publishers(detector) for name, detector in sensors.detectors.items()}
        topics = {name: sensors.detectors[name].topic_name for name, peers in detectors.items() if peers.matched}
        expected = [name for name in SENSORS if name in topics or name in self._required]
        awaited = tuple(name for name in expected if not pipeline.has_received(name))
        roads = [self._publishers(subscription) for subscription in self._roads]
        findings = [
            _Finding(odometry.mismatch),
            # A detector that cannot be reached does not show a clear road.
            *(_Finding(detector.mismatch, stops=not detector.matched) for detector in detectors.values()),
            *(self._why_awaited(name, detectors[name]) for name in awaited),
            *(_Finding(road.mismatch) for road in roads),
            self._second_commander(),
            self._second_odometry(odometry),
            *self._outputs(),
        ]
        self.warnings = list(dict.fromkeys(finding.text for finding in findings if finding.text))
        self._wiring = Wiring(
            fault=next((f"Stopped because {text}." for text, stops in findings if text and stops), ""),
            topics=topics,
            awaited=awaited,
        )
        self._why_no_odometry = "" if pipeline.has_odometry else self._why_silent([sensors.odometry], [odometry])
        self._why_no_road = "" if pipeline.roads.offered else self._why_silent(self._roads, roads)

    def explained(self, command: Command) -> Command:
        """The command, with what the graph shows in its reason."""
        has_odometry, roads = self._pipeline.has_odometry, self._pipeline.roads
        if command.status.mode == Mode.WAITING:
            if self._why_no_odometry and not has_odometry:
                return with_status(command, reason=f"Waiting for odometry: {self._why_no_odometry}.")
            if self._why_no_road and has_odometry and not (roads.offered or roads.warnings):
                return with_status(command, reason=f"Waiting for a road: {self._why_no_road}.")
        if self.warnings and not self._wiring.fault:
            return with_status(command, reason=f"{command.status.reason.rstrip('.')} (and {self.warnings[0]}).")
        return command

    def _count_listeners(self) -> int:
        return self._drive.get_subscription_count() + self._pedals.get_subscription_count()

    def _count_detectors(self) -> list[int]:
        return [self._node.count_publishers(each.topic_name) for each in self._sensors.detectors.values()]

    def _is_moving(self) -> bool:
        state = self._pipeline.state
        return state is not None and abs(state.speed) > self._pipeline.settings.parameters.vehicle.standstill_speed

    def _why_awaited(self, name: str, peers: _Peers) -> _Finding:
        topic = self._sensors.detectors[name].topic_name
        if not peers.matched:
            return _Finding(peers.mismatch or f"nothing publishes {topic}; start its source, or check the name")
        way_out = "" if name in self._required else "; stop that to drive without it"
        return _Finding(f"the first message on {topic} has not come, though it has a publisher{way_out}")

    def _publishers(self, subscription: Any) -> _Peers:
        return _match(subscription, other_publishers(self._node, subscription.topic_name), "publisher")

    def _subscribers(self, publisher: Any) -> _Peers:
        ends = self._node.get_subscriptions_info_by_topic(publisher.topic_name)
        return _match(publisher, [end for end in ends if not is_own(self._node, end)], "subscriber")

    def _outputs(self) -> list[_Finding]:
        drive, pedals = self._subscribers(self._drive), self._subscribers(self._pedals)
        unheard = not (drive.matched or pedals.matched)
        findings = [_Finding(output.mismatch, stops=unheard) for output in (drive, pedals)]
        if unheard:
            outputs = f"{self._drive.topic_name} or {self._pedals.topic_name}"
            findings.append(_Finding(f"nothing subscribes to {outputs}; remap one to the vehicle's command topic"))
        return findings

    def _second_odometry(self, odometry: _Peers) -> _Finding:
        if len(odometry.matched) < 2:
            return _Finding("")
        topic, wheelbase = self._sensors.odometry.topic_name, self._pipeline.settings.parameters.vehicle.wheelbase
        text = f"{topic} has a second publisher ({', '.join(odometry.matched)}); keep only one"
        return _Finding(text, stops=self._pipeline.placement.odometry_alternates(wheelbase))

    def _second_commander(self) -> _Finding:
        """An idle joystick, or a follower that was killed, is a publisher too. Only one that sends stops us."""
        node, topic = self._node, self._drive.topic_name
        if node.count_publishers(topic) < 2:
            if self._drive_monitor:
                node.destroy_subscription(self._drive_monitor)
                self._drive_monitor = None
            return _Finding("")
        if not self._drive_monitor:
            self._sent.clear()
            self._drive_monitor = node.create_subscription(self._drive.msg_type, topic, self._on_drive, NEWEST)
        others = [_name(end) for end in other_publishers(node, topic)]
        who = ", ".join(sorted(others)) or "another follower of this name"
        text = f"{topic} has a second publisher ({who}); stop it, or put a multiplexer between"
        return _Finding(text, stops=time.monotonic() - self._second_commander_at < _SECOND_COMMANDER_TIMEOUT)

    def _on_drive(self, message: Any) -> None:
        stamp = stamp_nanoseconds(message.header.stamp)
        if stamp in self._sent:
            self._sent.remove(stamp)
        else:
            self._second_commander_at = time.monotonic()

    def _why_silent(self, subscriptions: Sequence[Any], peers: Sequence[_Peers]) -> str:
        if mismatch := next((each.mismatch for each in peers if each.mismatch), ""):
            return mismatch
        if any(each.matched for each in peers):
            return ""
        names = [subscription.topic_name for subscription in subscriptions]
        elsewhere = [
            f"remap {subscription.topic} to {topic}"
            for topic, types in sorted(self._node.get_topic_names_and_types())
            for subscription in subscriptions
            if _type_name(subscription) in types and topic not in names and self._node.count_publishers(topic)
        ]
        fix = elsewhere[0] if elsewhere else "start its source, or check ROS_DOMAIN_ID and the remapping"
        return f"nothing publishes {' or '.join(names)}; {fix}"


def _required_sensors(node: ManagedNode) -> tuple[str, ...]:
    given = node.setting("required_sensors", "", "Sensors without which it does not set off, with commas between.")
    names = set(given.replace(",", " ").split())
    if unknown := sorted(names - SENSORS.keys()):
        raise ParameterError(f"required_sensors names {unknown[0]!r}; choose from {', '.join(SENSORS)}")
    return tuple(name for name in SENSORS if name in names)


def _match(ours: Any, ends: Sequence[Any], role: str) -> _Peers:
    matched, mismatch, wanted = [], "", _type_name(ours)
    for end in ends:
        who = f"{ours.topic_name} has a {role} ({_name(end)})"
        offered, requested = (end, ours) if role == "publisher" else (ours, end)
        verdict, why = qos_check_compatible(_comparable(offered.qos_profile), _comparable(requested.qos_profile))
        if end.topic_type != wanted:
            mismatch = f"{who} of type {end.topic_type}, {_type_fix(end.topic_type, wanted)}"
        elif verdict == QoSCompatibility.ERROR:
            clash = why.split(";")[0].removeprefix("ERROR: ").lower()
            mismatch = f"{who} with incompatible QoS, {clash}; make it reliable, and the rest default"
        else:
            matched.append(_name(end))
    return _Peers(sorted(matched), mismatch)


def _type_fix(found: str, wanted: str) -> str:
    if found in CONVERTERS and wanted in CONVERTERS and not message_class(found):
        return f"which is not installed here; install {found.partition('/')[0]}, and start the follower again"
    return f"not {wanted}; remap it, or put an adapter between"


def _comparable(qos: QoSProfile) -> QoSProfile:
    """The graph writes "no deadline" as infinity and rclpy as 0, and the check takes those for a clash."""
    for policy in ("deadline", "liveliness_lease_duration"):
        if getattr(qos, policy).nanoseconds > _FOR_EVER:
            setattr(qos, policy, Duration())
    return qos


def _name(end: Any) -> str:
    return f"{end.node_namespace.rstrip('/')}/{end.node_name}"


def _type_name(endpoint: Any) -> str:
    return f"{endpoint.msg_type.__module__.split('.')[0]}/msg/{endpoint.msg_type.__name__}"

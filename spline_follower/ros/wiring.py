"""Looks at the ROS graph for what DDS passes over in silence, and puts each finding in words with its mend."""

import time
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, QoSProfile, qos_check_compatible

from ..runtime.conversion import stamp_nanoseconds
from ..runtime.inputs import Inputs, with_reason
from ..values import Command, Mode
from .node import NEWEST

_FOR_EVER = 10**18  # ns
_RIVAL_MEMORY = 2.0  # s of wall time


class _Peers(NamedTuple):
    """Who is at the other end of one of our topics."""

    good: list[str]
    trouble: str  # about the first that cannot be heard


class Wiring:
    """`fault` stops the vehicle. `doubts` are findings that it is safe to drive on with."""

    def __init__(
        self, node: Node, inputs: Inputs, odometry: Any, roads: Sequence[Any], objects: Any, drive: Any, pedals: Any
    ) -> None:
        self.fault = ""
        self.doubts: list[str] = []
        self._node, self._inputs = node, inputs
        self._odometry, self._roads, self._objects, self._drive, self._pedals = odometry, roads, objects, drive, pedals
        self._why_no_odometry = self._why_no_road = ""
        self._listeners = 0
        self._eavesdropper: Any = None
        self._sent: deque[int] = deque(maxlen=1000)
        self._rival_heard = -_RIVAL_MEMORY

    def note_sent(self, stamp: int) -> None:
        if self._eavesdropper:
            self._sent.append(stamp)

    def check(self) -> None:
        self._listeners = self._count_listeners()
        odometry, objects = self._publishers(self._odometry), self._publishers(self._objects)
        roads = [self._publishers(subscription) for subscription in self._roads]
        drive, pedals = self._subscribers(self._drive), self._subscribers(self._pedals)
        heeded = bool(drive.good or pedals.good)
        findings = [
            (odometry.trouble, False),
            (objects.trouble, not objects.good),  # a detector that cannot be heard is not a clear road
            (drive.trouble, not heeded),
            (pedals.trouble, not heeded),
            *((road.trouble, False) for road in roads),
            self._rival(),
        ]
        if len(odometry.good) > 1:
            sources = f"{self._odometry.topic_name} has a second publisher ({', '.join(odometry.good)}); keep only one"
            findings.append((sources, self._inputs.odometry_alternates()))
        if not heeded:
            outputs = f"{self._drive.topic_name} or {self._pedals.topic_name}"
            findings.append((f"nothing subscribes to {outputs}; remap one to the vehicle's command topic", False))
        self.fault = next((f"Stopped because {text}." for text, stops in findings if text and stops), "")
        self.doubts = [text for text, _ in findings if text]
        self._why_no_odometry = "" if self._inputs.has_odometry else self._why_silent([self._odometry], [odometry])
        self._why_no_road = "" if self._inputs.roads.offered else self._why_silent(self._roads, roads)

    def explained(self, command: Command) -> Command:
        """The command, with what is known of the wiring in its reason."""
        if self.doubts and self._listeners != self._count_listeners():  # the mend may just have been made
            self.check()
        mode, reason = command.status.mode, command.status.reason
        if mode == Mode.WAITING:
            inputs = self._inputs
            if self._why_no_odometry and not inputs.has_odometry:
                return with_reason(command, f"Waiting for odometry: {self._why_no_odometry}.")
            if self._why_no_road and inputs.has_odometry and not (inputs.roads.offered or inputs.roads.warnings):
                return with_reason(command, f"Waiting for a road: {self._why_no_road}.")
        if self.doubts and not self.fault:
            return with_reason(command, f"{reason.rstrip('.')} (and {self.doubts[0]}).")
        return command

    def _count_listeners(self) -> int:
        return self._drive.get_subscription_count() + self._pedals.get_subscription_count()

    def _publishers(self, subscription: Any) -> _Peers:
        ends = self._node.get_publishers_info_by_topic(subscription.topic_name)
        return self._sorted(subscription, ends, "publisher")

    def _subscribers(self, publisher: Any) -> _Peers:
        ends = self._node.get_subscriptions_info_by_topic(publisher.topic_name)
        return self._sorted(publisher, [end for end in ends if not self._is_ours(end)], "subscriber")

    def _is_ours(self, end: Any) -> bool:
        return (end.node_name, end.node_namespace) == (self._node.get_name(), self._node.get_namespace())

    def _sorted(self, ours: Any, ends: Sequence[Any], role: str) -> _Peers:
        good, trouble, wanted = [], "", _type_name(ours)
        for end in ends:
            who = f"{ours.topic_name} has a {role} ({_name(end)})"
            offered, asked = (end, ours) if role == "publisher" else (ours, end)
            verdict, why = qos_check_compatible(_comparable(offered.qos_profile), _comparable(asked.qos_profile))
            if end.topic_type != wanted:
                trouble = f"{who} of type {end.topic_type}, not {wanted}; remap it, or put an adapter between"
            elif verdict == QoSCompatibility.ERROR:
                clash = why.split(";")[0].removeprefix("ERROR: ").lower()
                trouble = f"{who} with incompatible QoS, {clash}; make it reliable, and the rest default"
            else:
                good.append(_name(end))
        return _Peers(sorted(good), trouble)

    def _why_silent(self, subscriptions: Sequence[Any], peers: Sequence[_Peers]) -> str:
        if trouble := next((end.trouble for end in peers if end.trouble), ""):
            return trouble
        if any(end.good for end in peers):
            return ""
        names = [subscription.topic_name for subscription in subscriptions]
        elsewhere = [
            f"remap {subscription.topic} to {topic}"
            for topic, types in sorted(self._node.get_topic_names_and_types())
            for subscription in subscriptions
            if _type_name(subscription) in types and topic not in names and self._node.count_publishers(topic)
        ]
        mend = elsewhere[0] if elsewhere else "start its source, or check ROS_DOMAIN_ID and the remapping"
        return f"nothing publishes {' or '.join(names)}; {mend}"

    def _rival(self) -> tuple[str, bool]:
        """An idle joystick, or the ghost of a killed follower, is a publisher too; only one that speaks stops us."""
        node, topic = self._node, self._drive.topic_name
        if node.count_publishers(topic) < 2:
            if self._eavesdropper:
                node.destroy_subscription(self._eavesdropper)
                self._eavesdropper = None
            return "", False
        if not self._eavesdropper:
            self._sent.clear()
            self._eavesdropper = node.create_subscription(self._drive.msg_type, topic, self._overhear, NEWEST)
        others = [_name(end) for end in node.get_publishers_info_by_topic(topic) if not self._is_ours(end)]
        who = ", ".join(sorted(others)) or "another follower of this name"
        text = f"{topic} has a second publisher ({who}); stop it, or put a multiplexer between"
        return text, time.monotonic() - self._rival_heard < _RIVAL_MEMORY

    def _overhear(self, message: Any) -> None:
        try:
            self._sent.remove(stamp_nanoseconds(message.header.stamp))
        except ValueError:
            self._rival_heard = time.monotonic()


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

"""Says what the follower is doing and why: on ~/status, on /diagnostics and in the log."""

import logging

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ..msg import FollowerStatus, LearnedValues
from ..runtime.conversion import fill_header, fill_learned, fill_status
from ..values import Mode, Status

_STATUS_PERIOD = 95_000_000  # ns: 10 Hz, even from a tick that comes a little early. A change is sent at once.
_CALM = 1_000_000_000  # ns between log lines about limits that take turns
_LEVELS = {
    Mode.FAULT: DiagnosticStatus.ERROR,
    Mode.EMERGENCY: DiagnosticStatus.WARN,
    Mode.WAITING: DiagnosticStatus.WARN,
}


def _headline(status: Status) -> tuple[str, str, str]:
    return status.mode, status.reason, status.limit


class _ToRosLog(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        # The formatted text holds any traceback. rclpy wants each severity logged from a line of its own.
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        else:
            self._logger.info(self.format(record))


class Reporter:
    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._name = node.get_fully_qualified_name()
        self._publisher = node.create_publisher(FollowerStatus, "~/status", 10)
        self._learned_publisher = node.create_publisher(LearnedValues, "~/status/learned", 10)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._message = FollowerStatus()
        self._status: Status | None = None
        self._warnings: list[str] = []
        self._logged = ("", "")
        self._now = self._sent_at = self._logged_at = 0
        core_log = logging.getLogger("spline_follower")
        core_log.setLevel(logging.INFO)
        core_log.addHandler(_ToRosLog(node))

    def report(self, now: int, frame: str, status: Status, enabled: bool, warnings: list[str]) -> None:
        """Call on every tick."""
        last, self._status, self._now = self._status, status, now
        changed = last is None or _headline(status) != _headline(last) or warnings != self._warnings
        if changed or not 0 < now - self._sent_at < _STATUS_PERIOD:
            self._sent_at = now
            self._publish(frame, status, enabled, warnings)
        if changed:
            for warning in warnings:
                if warning not in self._warnings:
                    self._logger.warning(warning)
            self._warnings = warnings
        if (status.mode, status.reason) != self._logged:
            self._log(status)

    def diagnose(self) -> None:
        """Call once a second."""
        status = self._status
        if status is None or not self._diagnostics.get_subscription_count():
            return
        level = _LEVELS.get(status.mode, DiagnosticStatus.WARN if self._warnings else DiagnosticStatus.OK)
        entry = DiagnosticStatus(level=level, name=self._name, message=status.reason, hardware_id=self._name)
        facts = [("mode", status.mode), ("limit", status.limit), *(("warning", text) for text in self._warnings)]
        facts += [(f"learned {name}", f"{value:.4g}") for name, value in status.learned._asdict().items()]
        entry.values = [KeyValue(key=key, value=value) for key, value in facts]
        message = DiagnosticArray(status=[entry])
        fill_header(message.header, self._now, "")
        self._diagnostics.publish(message)

    def _publish(self, frame: str, status: Status, enabled: bool, warnings: list[str]) -> None:
        message = self._message
        fill_header(message.header, self._now, frame)
        if self._publisher.get_subscription_count():
            fill_status(message, status)
            message.enabled, message.warnings = enabled, warnings
            self._publisher.publish(message)
        if self._learned_publisher.get_subscription_count():
            learned = LearnedValues(header=message.header)
            fill_learned(learned, status.learned)
            self._learned_publisher.publish(learned)

    def _log(self, status: Status) -> None:
        if status.mode == self._logged[0] == Mode.DRIVING and 0 <= self._now - self._logged_at < _CALM:
            return
        self._logged, self._logged_at = (status.mode, status.reason), self._now
        if status.mode in (Mode.FAULT, Mode.EMERGENCY):
            self._logger.warning(status.reason)
        else:
            self._logger.info(status.reason)
        self.diagnose()

"""The follower node: messages in, one command out on every tick. It makes no driving decision of its own.

An odometry message goes from its bytes (`wire`) to a state in the road's frame (`inputs`), through `Follower.step`,
and out as `drive` and `pedals` (`conversion`). `wiring` adds what the ROS graph shows, and `reporter` says why.
"""

import sys
import time

from ackermann_msgs.msg import AckermannDriveStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from std_srvs.srv import SetBool

from ..control.follower import Follower
from ..io.parameter_files import to_yaml
from ..msg import DetectedObjectArray, PedalCommand
from ..runtime import conversion, wire
from ..runtime.inputs import Inputs, with_reason
from ..values import Command, Limits, Mode
from .markers import Markers
from .node import NEWEST, WATCH_PERIOD, flush, poll, run
from .recording import NO_RECORDER, Recording
from .reporter import Reporter
from .road_feed import RoadFeed
from .tf import Transforms
from .tuned_node import TunedNode
from .wiring import Wiring

CLOCK_PATIENCE = 1.0  # s of wall time without a tick
NO_CLOCK = "Stopped because use_sim_time is set but /clock is not running; start the simulator, or unset use_sim_time."
SHUT_DOWN = "Stopped because the follower has shut down; start it again to drive."


class FollowerNode(TunedNode):
    def __init__(self) -> None:
        super().__init__("spline_follower")
        self.refuse_files_for_other_nodes()
        self._follower = Follower(self.parameters)
        self._transforms = Transforms(self)
        self._inputs = inputs = Inputs(self._follower, self._transforms.lookup)
        self._enabled, self._watches = True, 0
        self._now, self._ticked_at = 0, time.monotonic()
        self._command: Command | None = None

        self._odometry = odometry = self.create_polled(Odometry, "odom", qos_profile_sensor_data)
        self._objects = objects = self.create_polled(DetectedObjectArray, "objects", NEWEST)
        self._roads = RoadFeed(self, inputs)
        self.create_service(SetBool, "~/enable", self._on_enable)

        self._drive_message, self._pedal_message = AckermannDriveStamped(), PedalCommand()
        self._drive = self.create_publisher(AckermannDriveStamped, "drive", 10)
        self._pedals = self.create_publisher(PedalCommand, "pedals", 10)
        self._reporter, self._markers = Reporter(self), Markers(self, inputs)
        self._recording = Recording(self, inputs, odometry)
        self._wiring = Wiring(self, inputs, odometry, self._roads.subscriptions, objects, self._drive, self._pedals)

        self._start_ticking()
        self.parameters_changed()

    def _tick(self) -> None:
        now = self.get_clock().now().nanoseconds
        if now < self._now:
            self._transforms.forget()
        self._now, self._ticked_at = now, time.monotonic()
        seconds = conversion.seconds(now)
        self._take_inputs(seconds)
        command = self._command = self._inputs.step(seconds, self._wiring.fault)
        self._send(with_reason(command, NO_RECORDER) if self._recording.awaited else self._wiring.explained(command))
        self._recording.note_tick(now)
        self._markers.draw(now, command.status)

    def _take_inputs(self, now: float) -> None:
        for data in poll(self._odometry):
            if not self._recording.awaited:
                self._inputs.on_odometry(wire.odometry(data), now)
        for data in poll(self._objects):
            self._inputs.on_objects(wire.objects(data), now)
        self._roads.deliver()

    def _send(self, command: Command) -> None:
        now, roads, wiring = self._now, self._inputs.roads, self._wiring
        conversion.fill_header(self._drive_message.header, now, self._inputs.vehicle_frame)
        conversion.fill_drive(self._drive_message.drive, command)
        self._drive.publish(self._drive_message)
        wiring.note_sent(now)
        if self._pedals.get_subscription_count():
            self._pedal_message.header = self._drive_message.header
            conversion.fill_pedals(self._pedal_message, command, self.parameters)
            self._pedals.publish(self._pedal_message)
        warnings = self._parameter_warnings + roads.warnings + wiring.doubts
        self._reporter.report(now, roads.frame, command.status, self._enabled, warnings)

    def parameters_changed(self) -> None:
        self._follower.set_parameters(self.parameters)
        self._parameter_warnings = self.parameters.warnings()
        if self.parameters.control.rate != self._rate:
            self.destroy_timer(self._timer)
            self._start_ticking()
        self._recording.note_settings(self.parameters, self._enabled)

    def watch(self) -> None:
        self._watches += 1
        self._recording.watch()
        if time.monotonic() - self._ticked_at > CLOCK_PATIENCE and self.get_parameter("use_sim_time").value:
            self._roads.deliver()
            self._send_stop(NO_CLOCK)
        on_the_second = self._watches % round(1 / WATCH_PERIOD) == 0
        if on_the_second or not self._inputs.roads.offered:
            self._roads.look_for_latched()
        if on_the_second:
            self._wiring.check()
            self._reporter.diagnose()

    def finish(self) -> None:
        stop = self._send_stop(SHUT_DOWN, Mode.DISABLED)
        flush(self._drive, self._pedals)
        learned = {f"vehicle.{name}": float(f"{value:.4g}") for name, value in stop.status.learned._asdict().items()}
        self.get_logger().info(f"Learned so far; give this as a parameter file to start from it:\n{to_yaml(learned)}")

    def _start_ticking(self) -> None:
        self._rate = self.parameters.control.rate
        self._timer = self.every(1 / self._rate, self._tick)

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._enabled = request.data
        self._follower.set_enabled(request.data)
        self._recording.note_settings(self.parameters, request.data)
        response.success, response.message = True, "Enabled." if request.data else "Disabled: coming to a stop."
        return response

    def _send_stop(self, reason: str, mode: str = Mode.FAULT) -> Command:
        """Outside a tick, under the last one's stamp. No more may follow, so it holds the wheels and brakes."""
        last = self._command or Follower(self.parameters).step(0.0, None)
        status = last.status._replace(mode=mode, reason=reason, limit="stop", limits=Limits(stop=0.0), target_speed=0.0)
        stop = self._command = Command(last.steering_angle, 0.0, -self.parameters.hardest_braking, 0.0, 1.0, status)
        self._send(stop)
        return stop


def main() -> int:
    return run(FollowerNode)


if __name__ == "__main__":
    sys.exit(main())

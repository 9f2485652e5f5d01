"""The follower node: messages in, one command out on every tick. It makes no driving decision of its own.

`runtime.pipeline` turns the messages into the command. `graph` adds what the ROS graph shows, `reporter` says why the
vehicle is slow or stopped, and `recording` publishes what replay needs.
"""

import sys
import time

from ackermann_msgs.msg import AckermannDriveStamped
from std_srvs.srv import SetBool

from ..io.knowledge_files import load_knowledge
from ..io.parameter_files import to_yaml
from ..msg import PedalCommand
from ..parameters import ParameterError, Parameters
from ..runtime import conversion
from ..runtime.goal import Ending
from ..runtime.pipeline import Pipeline, with_status
from ..runtime.rules import load_rules
from ..runtime.settings import Halt, Settings
from ..values import Command, Mode
from .applied import AppliedCommands
from .graph import GraphMonitor
from .learned_file import LearnedFile
from .markers import Markers
from .node import WATCH_PERIOD, flush, run
from .recording import NO_RECORDER, Recording
from .reporter import Reporter
from .road_feed import RoadFeed
from .sensors import Sensors
from .tf import Transforms
from .tuned_node import TunedNode

try:
    from .follow_path import FollowPathServer
except ModuleNotFoundError:  # nav2_msgs is optional
    FollowPathServer = None  # type: ignore[assignment, misc]

CLOCK_TIMEOUT = 1.0  # s of wall time without a tick
NO_CLOCK = "Stopped because use_sim_time is set but /clock is not running; start the simulator, or unset use_sim_time."
SHUT_DOWN = "Stopped because the follower has shut down; start it again to drive."


class FollowerNode(TunedNode):
    def __init__(self) -> None:
        super().__init__("spline_follower")
        self.refuse_files_for_other_nodes()
        self._transforms = Transforms(self)
        control, self._applied = self.parameters.control, AppliedCommands(self)
        knowledge = load_knowledge(control.learned_file, self.parameters.vehicle) if control.learned_file else None
        self._learned_file = LearnedFile(
            "" if self._applied.is_open_loop else control.learned_file, self.parameters.vehicle
        )
        settings = Settings(self.parameters, enabled=control.start_enabled, knowledge=knowledge)
        self._pipeline = pipeline = Pipeline(settings, self._transforms.lookup)
        self._now, self._ticked_at, self._watches = 0, time.monotonic(), 0

        self._sensors, self._roads = Sensors(self, pipeline), RoadFeed(self, pipeline)
        self._goals = FollowPathServer(self, pipeline) if FollowPathServer is not None else None
        self.create_service(SetBool, "~/enable", self._on_enable)
        self._drive_message, self._pedal_message = AckermannDriveStamped(), PedalCommand()
        self._drive = self.create_publisher(AckermannDriveStamped, "drive", 10)
        self._pedals = self.create_publisher(PedalCommand, "pedals", 10)
        self._reporter, self._markers = Reporter(self), Markers(self, pipeline)
        self._recording = Recording(self, pipeline, self._sensors.odometry.topic_name)
        self._graph = GraphMonitor(self, pipeline, self._sensors, self._roads.subscriptions, self._drive, self._pedals)

        self._start_ticking()
        self.parameters_changed()
        self._recording.note_settings()

    def _tick(self) -> None:
        now = self.get_clock().now().nanoseconds
        if now < self._now:
            self._transforms.forget()
        self._now, self._ticked_at = now, time.monotonic()
        self._sensors.deliver(conversion.seconds(now), with_odometry=not self._recording.awaited)
        self._deliver_roads()
        settings, wiring = self._pipeline.settings, self._graph.wiring()
        obeyed = self._applied.are_ours(conversion.seconds(now))
        if settings.halt or settings.wiring != wiring or settings.obeyed != obeyed:
            self._apply(settings._replace(wiring=wiring, obeyed=obeyed, halt=None))
        command = self._pipeline.step(conversion.seconds(now))
        awaited = self._recording.awaited
        self._send(with_status(command, reason=NO_RECORDER) if awaited else self._graph.explained(command))
        self._markers.draw(now, command.status)

    def _deliver_roads(self) -> None:
        for built in self._roads.deliver():
            if self._goals:
                self._goals.on_road(built)

    def _halt(self, mode: str, reason: str) -> Command:
        """A stop between ticks, under the last one's stamp."""
        self._apply(self._pipeline.settings._replace(halt=Halt(mode=mode, reason=reason)))
        command = self._pipeline.step(conversion.seconds(self._now))
        self._send(command)
        return command

    def _send(self, command: Command) -> None:
        now, pipeline = self._now, self._pipeline
        conversion.fill_header(self._drive_message.header, now, pipeline.placement.vehicle_frame)
        conversion.fill_drive(self._drive_message.drive, command)
        self._drive.publish(self._drive_message)
        self._graph.note_sent(now)
        self._applied.note_sent(conversion.seconds(now), command)
        if self._pedals.get_subscription_count():
            self._pedal_message.header = self._drive_message.header
            conversion.fill_pedals(self._pedal_message, command, self.parameters)
            self._pedals.publish(self._pedal_message)
        warnings = self._parameter_warnings + pipeline.roads.warnings + self._graph.warnings
        warnings += self._learned_file.warnings
        if self._goals:
            self._goals.update(now, command.status)
            warnings += self._goals.warnings
        self._reporter.report(now, pipeline.roads.frame, command.status, pipeline.settings.enabled, warnings)
        self._recording.note_tick(now)

    def _apply(self, settings: Settings) -> None:
        """The one way to change what the pipeline does, so that every change is in the bag."""
        if settings != self._pipeline.settings:
            self._pipeline.apply(settings)
            self._recording.note_settings()

    def check_parameters(self, parameters: Parameters) -> None:
        if parameters.speed.rules != self.parameters.speed.rules:
            load_rules(parameters)
        if parameters.control.learned_file != self.parameters.control.learned_file:
            raise ParameterError("control.learned_file is read at the start; give it when you launch")

    def parameters_changed(self) -> None:
        self._apply(self._pipeline.settings._replace(parameters=self.parameters))
        self._parameter_warnings = self.parameters.warnings()
        if self.parameters.control.rate != self._rate:
            self.destroy_timer(self._timer)
            self._start_ticking()

    def watch(self) -> None:
        self._watches += 1
        self._recording.watch()
        if time.monotonic() - self._ticked_at > CLOCK_TIMEOUT and self.get_parameter("use_sim_time").value:
            self._deliver_roads()
            self._halt(Mode.FAULT, NO_CLOCK)
        on_the_second = self._watches % round(1 / WATCH_PERIOD) == 0
        if on_the_second or not self._pipeline.roads.offered:
            self._roads.look_for_latched()
        if on_the_second:
            self._graph.check()
            self._applied.look_for_publisher()
            self._learned_file.offer(self._pipeline.follower.knowledge)
            self._reporter.diagnose()

    def finish(self) -> None:
        stop = self._halt(Mode.DISABLED, SHUT_DOWN)
        if self._goals:
            self._goals.end(Ending("UNKNOWN", SHUT_DOWN))
        flush(self._drive, self._pedals)
        self._learned_file.close(self._pipeline.follower.knowledge)
        learned = {f"vehicle.{name}": float(f"{value:.4g}") for name, value in stop.status.learned._asdict().items()}
        self.get_logger().info(f"Learned so far; give this as a parameter file to start from it:\n{to_yaml(learned)}")

    def _start_ticking(self) -> None:
        self._rate = self.parameters.control.rate
        self._timer = self.every(1 / self._rate, self._tick)

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._apply(self._pipeline.settings.with_enabled(request.data))
        response.success, response.message = True, "Enabled." if request.data else "Disabled: coming to a stop."
        return response


def main() -> int:
    return run(FollowerNode)


if __name__ == "__main__":
    sys.exit(main())

"""The node without ROS: messages and settings in, one command a tick out. The node and replay both drive this."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..control.follower import BUG, LOG, Follower
from ..geometry import Array
from ..values import Command, Detections, Limits, Mode, VehicleState
from . import objects
from .conversion import NEVER, Sample, frame_name, stamp_nanoseconds, timed
from .frames import quiet
from .fusion import Fusion
from .known_roads import BuiltRoad, KnownRoads
from .object_types import CONVERTERS, OWN_TYPE
from .placement import Lookup, MissingTransform, Placement
from .scans import read_scan
from .settings import Halt, Settings

UNDER_WAY = 1.0  # m/s for a car. A faster one is not stopped for a detector that is only starting up.
SCAN_PERIOD = 0.09  # s for a car; of a faster scanner, the scans in between add cost and little else
BAD_SCAN = (
    "Stopped because the scan has no valid range, or impossible angles or limits; driving resumes on a sound one."
)


class Stamps(NamedTuple):
    """The header stamp of the newest message of each kind, in ns, or NEVER."""

    odometry: int
    objects: int
    scan: int
    road: int


class Pipeline:
    """Give it each message as it comes, with the time of its arrival, and call `step` on each tick."""

    def __init__(self, settings: Settings, lookup: Lookup | None = None) -> None:
        self.settings, self.roads = settings, KnownRoads()
        self.follower = self._new_follower()
        self.placement = Placement(lookup)
        self.state: VehicleState | None = None  # as the follower was last given it
        self.detections: Detections | None = None
        self._fusion = Fusion()
        self._newest: dict[str, Sample] = {}  # by input: odometry, objects and scan
        self._unread: set[str] = set()
        self._objects_type = OWN_TYPE
        self._scan_fault = self._logged_bug = ""
        self._scan_read_at = -math.inf  # the stamp of the last one that was read
        self._command: Command | None = None

    @property
    def has_odometry(self) -> bool:
        return self.has_received("odometry")

    @property
    def is_under_way(self) -> bool:
        if not (self._command and self.state and self._command.status.mode in (Mode.DRIVING, Mode.EMERGENCY)):
            return False
        return abs(self.state.speed) > UNDER_WAY * self.settings.parameters.vehicle.speed_scale

    @property
    def stamps(self) -> Stamps:
        def stamp(name: str) -> int:
            return stamp_nanoseconds(self._newest[name].message.header.stamp) if name in self._newest else NEVER

        return Stamps(odometry=stamp("odometry"), objects=stamp("objects"), scan=stamp("scan"), road=self.roads.stamp)

    def has_received(self, name: str) -> bool:
        """Any message of odometry, objects or scan."""
        return name in self._newest

    def apply(self, settings: Settings) -> None:
        last, self.settings = self.settings, settings
        if settings.parameters != last.parameters:
            self.follower.set_parameters(settings.parameters)
        if (settings.enabled, settings.enable_calls) != (last.enabled, last.enable_calls):
            self.follower.set_enabled(settings.enabled)

    def on_road(self, built: BuiltRoad) -> bool:
        """Takes what `roads.build` gave. False for a repeat."""
        offered = self.roads.offered
        is_new = self.roads.accept(built, self.follower.road)
        if self.roads.offered != offered:
            self.follower.set_roads(self.roads.offered)
        return is_new

    def on_odometry(self, message: Any, now: float) -> None:
        if not self.has_odometry:
            self.follower = self._new_follower()  # a bag seldom holds all of the wait, so that must leave no trace
        self._receive("odometry", message, now)
        self.placement.odometry.append(self._newest["odometry"])

    def on_objects(self, message: Any, now: float, message_type: str = OWN_TYPE) -> None:
        self._receive("objects", message, now)
        self._objects_type = message_type

    def on_scan(self, message: Any, now: float) -> None:
        self._receive("scan", message, now)

    def step(self, now: float) -> Command:
        if self.settings.halt:
            return self._halt(self.settings.halt)
        try:
            input_fault = self.read_inputs(now)
        except Exception as error:  # bad data is refused further on, so this is our bug
            if repr(error) != self._logged_bug:
                LOG.exception("An input could not be read. This is a bug in spline_follower; please report it.")
            self._logged_bug = repr(error)
            input_fault = BUG.format(self._logged_bug[:120])
        fault = self.settings.wiring.fault or self.roads.fault(self.follower.road) or input_fault
        hold = "" if fault else self._hold_for_detector()
        command = self.follower.step(now, self.state, self.detections, fault or hold)
        if hold and command.status.reason == hold:
            command = with_status(command, mode=Mode.WAITING)
        elif command.status.mode == Mode.WAITING and self.roads.warnings and not self.roads.offered:
            command = with_status(command, reason=self.roads.warnings[-1])
        self._command = command
        return command

    def _new_follower(self) -> Follower:
        follower = Follower(self.settings.parameters)
        follower.set_enabled(self.settings.enabled)
        follower.set_roads(self.roads.offered)
        return follower

    def _receive(self, name: str, message: Any, now: float) -> None:
        self._newest[name] = timed(message, now)
        self._unread.add(name)

    def read_inputs(self, now: float) -> str:
        """Brings the new ones into the road's frame, and gives any fault. One that has no transform stays new."""
        if not self.has_odometry:
            return ""
        if self.placement.frame != self.roads.frame:
            self.placement.frame, self._unread, self._fusion = self.roads.frame, set(self._newest), Fusion()
        try:
            if "odometry" in self._unread:
                self.state = self.placement.state()
                self._unread.remove("odometry")
            for name, read in (("objects", self._read_objects), ("scan", self._read_scan)):
                if name in self._unread and (name != "scan" or self._scan_is_due()):
                    with quiet():
                        self._fusion.add(name, read(self._newest[name]))
                    self._unread.remove(name)
        except MissingTransform as missing:
            return str(missing)
        self.detections = self._fusion.latest(now, self.settings.parameters)
        return self._scan_fault or self._fusion.fault(now, self.settings.parameters)

    def _read_objects(self, sample: Sample) -> Detections:
        converter = CONVERTERS[self._objects_type]
        boxes = converter.boxes(sample.message)
        if not converter.labels_are_tags:
            boxes = objects.tagged(boxes, self.settings.parameters)
        if not boxes:
            return Detections(time=sample.time)
        frame = frame_name(sample.message.header.frame_id or boxes[0].frame)
        to_road = self.placement.sensor_to_road("objects", frame, sample.time, self._ground_height())
        return Detections(time=sample.time, objects=objects.placed(boxes, to_road))

    def _scan_is_due(self) -> bool:
        """Beside a detector every scan is, since the two are matched by their stamps."""
        if self._scan_fault or "objects" in self._newest:
            return True
        period = SCAN_PERIOD * self.settings.parameters.vehicle.time_scale
        return not 0 < self._newest["scan"].time - self._scan_read_at < period

    def _read_scan(self, sample: Sample) -> Detections:
        scan, ground = sample.message, self._ground_height()
        to_road: Array | None
        if frame := frame_name(scan.header.frame_id):
            to_road = self.placement.sensor_to_road("scan", frame, sample.time, ground)
        else:
            to_road = self.placement.vehicle_to_road(sample.time, ground)
        to_road = np.eye(4) if to_road is None else to_road
        detections = read_scan(
            sample.time,
            scan.ranges,
            angle_min=scan.angle_min,
            angle_increment=scan.angle_increment,
            range_min=scan.range_min,
            range_max=scan.range_max,
            origin=to_road[:3, 3],
            rotation=to_road[:3, :3],
            parameters=self.settings.parameters,
        )
        self._scan_read_at = sample.time
        self._scan_fault = BAD_SCAN if math.isnan(detections.time) and np.isfinite(to_road[:2]).all() else ""
        return detections

    def _ground_height(self) -> float:
        road, station = self.follower.road, self._command and self._command.status.station
        return road.height(station) if road and station is not None else 0.0

    def _hold_for_detector(self) -> str:
        """A detector that is still starting up does not show a clear road."""
        silent = self.settings.wiring.silent_topic
        if self.is_under_way or not (silent and self.state and self.roads.offered):
            return ""
        return f"Waiting for the first message on {silent}, which has a publisher; stop that to drive without it."

    def _halt(self, halt: Halt) -> Command:
        """No further command may follow, so this one holds the wheels and brakes in full."""
        parameters = self.settings.parameters
        last = self._command or Follower(parameters).step(0.0, None)
        status = last.status._replace(
            mode=halt.mode, reason=halt.reason, limit="stop", limits=Limits({"stop": 0.0}), target_speed=0.0
        )
        return last._replace(
            speed=0.0,
            acceleration=-parameters.hardest_braking,
            throttle=0.0,
            brake=1.0,
            status=status,
            steering_rate=0.0,
        )


def with_status(command: Command, **changes: Any) -> Command:
    return command._replace(status=command.status._replace(**changes))

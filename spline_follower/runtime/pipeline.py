"""The node without ROS: messages and settings in, one command a tick out. The node and replay both drive this."""

import math
from collections.abc import Iterator
from typing import Any

from ..control.follower import BUG, LOG, Follower
from ..values import Command, DetectedObject, Detections, Limits, Mode, VehicleState, reasons
from ..values.knowledge import data_sheet
from .conversion import NEVER, Sample, stamp_nanoseconds, timed
from .frames import quiet
from .known_roads import BuiltRoad, KnownRoads
from .placement import Lookup, MissingTransform, Placement
from .readers import UnusableMessage
from .rules import load_rules, make_follower
from .sensors import SENSORS, Reader
from .settings import Halt, Settings

ODOMETRY = "odometry"
Sensed = dict[str, Detections | None]


class Pipeline:
    """Give it each message as it comes, with the time of its arrival, and call `step` on each tick."""

    def __init__(self, settings: Settings, lookup: Lookup | None = None) -> None:
        self.settings, self.roads = settings, KnownRoads()
        self.follower = self._new_follower()
        self.placement = Placement(lookup)
        self.state: VehicleState | None = None  # as the follower was last given it
        self.frames: dict[str, Detections] = {}  # the newest of each sensor, likewise
        self._newest: dict[str, Sample] = {}  # of odometry, and of each sensor
        self._unread: set[str] = set()
        self._readers: dict[str, Reader] = {}  # for the type of each sensor's newest message
        self._refusals: dict[str, str] = {}  # why that could not be used
        self._logged_bug = ""
        self._command: Command | None = None

    @property
    def has_odometry(self) -> bool:
        return self.has_received(ODOMETRY)

    @property
    def objects(self) -> Iterator[DetectedObject]:
        """Of all sensors."""
        return (item for frame in self.frames.values() for item in frame.objects)

    def stamp(self, name: str) -> int:
        """In the header of the newest message of odometry or of a sensor, in ns, or NEVER."""
        return stamp_nanoseconds(self._newest[name].message.header.stamp) if name in self._newest else NEVER

    def has_received(self, name: str) -> bool:
        """Any message of odometry or of a sensor."""
        return name in self._newest

    def apply(self, settings: Settings) -> None:
        last, self.settings = self.settings, settings
        if settings.parameters.speed.rules != last.parameters.speed.rules:
            self.follower.set_rules(load_rules(settings.parameters))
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
        self._receive(ODOMETRY, message, now)
        self.placement.odometry.append(self._newest[ODOMETRY])

    def on_sensor(self, name: str, message: Any, now: float, message_type: str = "") -> None:
        sensor = SENSORS[name]
        self._readers[name] = sensor.readers[message_type or sensor.usual_type]
        self._receive(name, message, now)

    def step(self, now: float) -> Command:
        if self.settings.halt:
            return self._halt(self.settings.halt)
        try:
            input_fault = self.read_inputs()
        except Exception as error:  # bad data is refused further on, so this is our bug
            if repr(error) != self._logged_bug:
                LOG.exception("An input could not be read. This is a bug in spline_follower; please report it.")
            self._logged_bug = repr(error)
            input_fault = BUG.format(self._logged_bug[:120])
        fault = self.settings.wiring.fault or self.roads.fault(self.follower.road) or input_fault
        detections = self._detections()
        # The follower takes any frame for a sign that the road is watched, which a map's is not.
        if is_blind := bool(detections) and not any(SENSORS[name].watches for name in detections):
            detections = self._unwatched(detections)
        command = self.follower.step(now, self.state, detections, fault)
        if not self.settings.obeyed:
            self.follower.note_overruled()
        if command.status.mode == Mode.WAITING and self.roads.warnings and not self.roads.offered:
            command = with_status(command, reason=self.roads.warnings[-1])
        elif command.status.mode == Mode.DRIVING and is_blind:
            command = with_status(command, reason=reasons.with_blindness(command.status.reason))
        self._command = command
        return command

    def _new_follower(self) -> Follower:
        parameters, knowledge = self.settings.parameters, self.settings.knowledge
        is_of_this_vehicle = knowledge and knowledge.data_sheet == data_sheet(parameters.vehicle)
        follower = make_follower(parameters, knowledge if is_of_this_vehicle else None)
        follower.set_enabled(self.settings.enabled)
        follower.set_roads(self.roads.offered)
        return follower

    def _receive(self, name: str, message: Any, now: float) -> None:
        self._newest[name] = timed(message, now)
        self._unread.add(name)

    def read_inputs(self) -> str:
        """Brings the new ones into the road's frame, and gives any fault. One that has no transform stays new."""
        if not self.has_odometry:
            return ""
        if self.placement.frame != self.roads.frame:
            self.placement.frame, self._unread, self.frames = self.roads.frame, set(self._newest), {}
        if ODOMETRY in self._unread:
            try:
                self.state = self.placement.state()
            except MissingTransform as missing:
                return str(missing)
            self._unread.remove(ODOMETRY)
        for name in SENSORS:
            if name in self._unread:
                self._read(name)
        return next(iter(self._refusals.values()), "")

    def _read(self, name: str) -> None:
        self.placement.ground = self._ground_height()
        try:
            with quiet():
                self.frames[name] = self._readers[name](self._newest[name], self.placement, self.settings.parameters)
            self._refusals.pop(name, None)
        except MissingTransform as missing:
            self._refusals[name] = str(missing)
            return
        except UnusableMessage as refusal:
            self.frames[name], self._refusals[name] = Detections(time=math.nan), str(refusal)
        self._unread.remove(name)

    def _detections(self) -> Sensed:
        """None for a sensor that is expected and has shown nothing yet."""
        awaited = self.settings.wiring.awaited
        return {name: self.frames.get(name) for name in SENSORS if name in self._newest or name in awaited}

    def _unwatched(self, detections: Sensed) -> Sensed:
        """As with no detector at all: the vehicle waits if one is required, and else no range limits its speed."""
        rules = self.settings.parameters.objects
        if rules.required or rules.range or rules.rear_range:
            return {**detections, "a detector": None}
        for name, frame in self.frames.items():
            if frame.range != math.inf:
                self.frames[name] = frame._replace(range=math.inf)
        return self._detections()

    def _ground_height(self) -> float:
        road, station = self.follower.road, self._command and self._command.status.station
        return road.height(station) if road and station is not None else 0.0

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

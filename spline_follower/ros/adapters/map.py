"""Adds a map's stop signs, bumps and lights to the detector's objects. Autoware's light groups give the colours."""

import math
import sys

from ...io.road_files import survey
from ...msg import DetectedObject, DetectedObjectArray
from ...parameters import ParameterError
from ...runtime.conversion import fill_header, fill_object
from ...runtime.map_features import AutowareLights, Passed, as_objects, features_on
from ...runtime.pipeline import Pipeline
from ...runtime.settings import Settings
from ...values import Detections, VehicleState
from ..node import NEWEST, other_publishers, run
from ..road_feed import RoadFeed
from ..road_publisher import declared_file
from ..sensors import Sensors, message_class
from ..tf import Transforms
from ..tuned_node import TunedNode

PERIOD = 0.02  # s; a detector's frame waits this long at most
ALONE_PERIOD = 0.095  # s between frames when there is no detector
REACH = 300.0  # m for a car, within which features are sent
LIGHTS = "/perception/traffic_light_recognition/traffic_signals"


class MapAdapter(TunedNode):
    """The follower takes what a frame lacks as gone, so the lines must come in the detector's own frames."""

    def __init__(self) -> None:
        super().__init__("map_adapter")
        path, options = declared_file(self)
        if (lane_map := survey(path, **options | {"route": None}).lane_map) is None:
            raise ParameterError(f"road must be an OpenDRIVE or a Lanelet2 map, and {path} is neither")
        if not self.setting("lights", True, "Add the map's lights; false if the detector's objects hold them."):
            lane_map.features = [feature for feature in lane_map.features if feature.kind != "light"]
        self._map, self._lights = lane_map, AutowareLights()
        self._inputs = inputs = Pipeline(Settings(self.parameters), Transforms(self).lookup)
        self._sensors, self._roads = Sensors(self, inputs), RoadFeed(self, inputs, logs=False)
        self._features: list[Passed] = []
        self._sent: Detections | None = None
        self._objects = self.create_publisher(DetectedObjectArray, "objects_with_map", 10)
        if groups := message_class("autoware_perception_msgs/msg/TrafficLightGroupArray"):
            self.create_subscription(groups, LIGHTS, lambda message: self._lights.receive(message, self.now()), NEWEST)
        self.every(PERIOD, self._relay)

    def parameters_changed(self) -> None:
        self._inputs.apply(Settings(self.parameters))

    def watch(self) -> None:
        self._sensors.objects.match_publishers()
        self._roads.look_for_latched()
        topic = self._sensors.objects.topic_name
        if other_publishers(self, topic) and not self._inputs.has_received("objects"):
            self._warn(f"The follower waits for a usable message on {topic}, which has a publisher.")
        has_lights = any(passed.feature.kind == "light" for passed in self._features)
        if has_lights and not self.count_publishers(self.resolve_topic_name(LIGHTS)):
            self.get_logger().warning(f"Nothing publishes {LIGHTS}, so the map's lights are not obeyed.", once=True)

    def _warn(self, text: str) -> None:
        self.get_logger().warning(text, skip_first=True, throttle_duration_sec=5)

    def _relay(self) -> None:
        now, inputs = self.now(), self._inputs
        self._sensors.deliver(now, with_odometry=True)
        if self._roads.deliver():
            self._features = [passed for road in inputs.roads.offered for passed in features_on(road, self._map)]
        if fault := inputs.read_inputs(now):
            self._warn(fault)
        elif inputs.state and inputs.roads.offered and (frame := self._next_frame(now)):
            self._send(frame, inputs.state, now)

    def _next_frame(self, now: float) -> Detections | None:
        """While a detector is silent so are we, for the follower to notice."""
        if self._inputs.has_received("objects") or self.count_publishers(self._sensors.objects.topic_name):
            return None if self._inputs.detections is self._sent else self._inputs.detections
        return None if self._sent and 0 <= now - self._sent.time < ALONE_PERIOD else Detections(now)

    def _send(self, frame: Detections, state: VehicleState, now: float) -> None:
        self._sent, reach = frame, REACH * self._map.scale
        near = [
            each for each in self._features if math.hypot(each.feature.x - state.x, each.feature.y - state.y) < reach
        ]
        # A height means nothing beside the map's unless odometry has one.
        found = [item if state.z is not None else item._replace(z=None) for item in frame.objects]
        found += as_objects(near, self._lights, now, self.parameters)
        message = DetectedObjectArray(objects=[fill_object(DetectedObject(), item) for item in found])
        fill_header(message.header, round(frame.time * 1e9), self._inputs.roads.frame)
        self._objects.publish(message)


def main() -> int:
    return run(MapAdapter)


if __name__ == "__main__":
    sys.exit(main())

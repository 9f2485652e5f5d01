"""Sends a map's stop signs, bumps and lights on `map_objects`. Autoware's light groups give the colours."""

import math
import sys

from ...io.road_files import survey
from ...msg import DetectedObject, DetectedObjectArray
from ...parameters import ParameterError, Parameters
from ...runtime.conversion import fill_header, fill_object
from ...runtime.map_features import AutowareLights, Passed, as_objects, features_on
from ...runtime.pipeline import Pipeline
from ...runtime.settings import Settings
from ...values import VehicleState
from ..node import NEWEST, run
from ..road_feed import RoadFeed
from ..road_publisher import declared_file
from ..sensors import Sensors, message_class
from ..tf import Transforms
from ..tuned_node import TunedNode

PERIOD = 0.05  # s
REACH = 300.0  # m for a car, within which features are sent
LIGHTS = "/perception/traffic_light_recognition/traffic_signals"


class MapAdapter(TunedNode):
    """It is no detector: the follower knows that its frames say nothing of what is on the road."""

    def __init__(self) -> None:
        super().__init__("map_adapter")
        path, options = declared_file(self)
        if (lane_map := survey(path, **options | {"route": None}).lane_map) is None:
            raise ParameterError(f"road must be an OpenDRIVE or a Lanelet2 map, and {path} is neither")
        if not self.setting("lights", True, "Add the map's lights; false if the detector's objects hold them."):
            lane_map.features = [feature for feature in lane_map.features if feature.kind != "light"]
        self._map, self._lights = lane_map, AutowareLights()
        self._inputs = inputs = Pipeline(Settings(Parameters()), Transforms(self).lookup)
        self._sensors, self._roads = Sensors(self, inputs), RoadFeed(self, inputs, logs=False)
        self._features: list[Passed] = []
        self._objects = self.create_publisher(DetectedObjectArray, "map_objects", 10)
        if groups := message_class("autoware_perception_msgs/msg/TrafficLightGroupArray"):
            self.create_subscription(groups, LIGHTS, lambda message: self._lights.receive(message, self.now()), NEWEST)
        self.every(PERIOD, self._on_timer)

    def watch(self) -> None:
        self._roads.look_for_latched()
        has_lights = any(passed.feature.kind == "light" for passed in self._features)
        if has_lights and not self.count_publishers(self.resolve_topic_name(LIGHTS)):
            self.get_logger().warning(f"Nothing publishes {LIGHTS}, so no light has a known colour.", once=True)

    def _on_timer(self) -> None:
        now, inputs = self.now(), self._inputs
        self._sensors.deliver(now, with_odometry=True)
        if self._roads.deliver():
            self._features = [passed for road in inputs.roads.offered for passed in features_on(road, self._map)]
        if fault := inputs.read_inputs():
            self.get_logger().warning(fault, skip_first=True, throttle_duration_sec=5)
        elif inputs.state and inputs.roads.offered:
            self._send(inputs.state, now)

    def _send(self, state: VehicleState, now: float) -> None:
        reach = REACH * self._map.scale
        near = [
            each for each in self._features if math.hypot(each.feature.x - state.x, each.feature.y - state.y) < reach
        ]
        found = as_objects(near, self._lights, now, self.parameters)
        message = DetectedObjectArray(objects=[fill_object(DetectedObject(), item) for item in found])
        fill_header(message.header, round(now * 1e9), self._inputs.roads.frame)
        self._objects.publish(message)


def main() -> int:
    return run(MapAdapter)


if __name__ == "__main__":
    sys.exit(main())

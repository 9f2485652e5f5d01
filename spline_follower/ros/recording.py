"""What a bag needs beside the inputs, so that replay can give the very same commands."""

from sensor_msgs.msg import TimeReference
from std_msgs.msg import String

from ..msg import TickInputs
from ..runtime.conversion import fill_stamp
from ..runtime.pipeline import ODOMETRY, Pipeline
from ..runtime.sensors import SENSORS
from .node import WATCH_PERIOD, ManagedNode, latched

NO_RECORDER = "Waiting for odometry and the recorder, so that the bag holds the whole drive; or drop record:=."
_HEAD_START = 1.5  # s of wall time for the recorder to find the other topics


class Recording:
    """Publishes `~/settings` and `~/inputs`. While `awaited`, the follower is to be given no odometry."""

    def __init__(self, node: ManagedNode, pipeline: Pipeline, odometry_topic: str) -> None:
        self.awaited: bool = node.setting("wait_for_recorder", False, "Stand still until a bag is recording.")
        self._node, self._pipeline, self._odometry_topic = node, pipeline, odometry_topic
        self._settings = node.create_publisher(String, "~/settings", latched(10))
        self._tick_inputs = node.create_publisher(TickInputs, "~/inputs", 100)
        # Topics of their own, because a new field in TickInputs would keep earlier bags from playing.
        self._tick_sensors = {
            name: node.create_publisher(TimeReference, f"~/inputs/{name}", 100)
            for name in SENSORS
            if not hasattr(TickInputs, name)
        }
        self._revision, self._recorded_for = 0, 0.0

    def watch(self) -> None:
        if self.awaited:
            ready = self._tick_inputs.get_subscription_count() and self._node.count_publishers(self._odometry_topic)
            self._recorded_for = self._recorded_for + WATCH_PERIOD if ready else 0.0
            self.awaited = self._recorded_for < _HEAD_START

    def note_settings(self) -> None:
        self._revision += 1
        self._settings.publish(String(data=self._pipeline.settings.to_json(self._revision)))

    def note_tick(self, now: int) -> None:
        if not self._tick_inputs.get_subscription_count():
            return
        pipeline, used = self._pipeline, TickInputs(settings=self._revision)
        for name in SENSORS:
            if name not in self._tick_sensors:
                fill_stamp(getattr(used, name), pipeline.stamp(name))
            elif pipeline.has_received(name):
                reference = TimeReference()
                fill_stamp(reference.header.stamp, now)
                fill_stamp(reference.time_ref, pipeline.stamp(name))
                self._tick_sensors[name].publish(reference)
        fill_stamp(used.stamp, now)
        fill_stamp(used.odometry, pipeline.stamp(ODOMETRY))
        fill_stamp(used.road, pipeline.roads.stamp)
        self._tick_inputs.publish(used)

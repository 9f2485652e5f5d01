"""What a bag needs beside the inputs, so that replay can give the very same commands."""

from rclpy.subscription import Subscription
from std_msgs.msg import String

from ..msg import TickInputs
from ..parameters import Parameters
from ..runtime.conversion import fill_stamp, settings_text
from ..runtime.inputs import Inputs
from .node import WATCH_PERIOD, ManagedNode, latched

NO_RECORDER = "Waiting for odometry and the recorder, so that the bag holds the whole drive; or drop record:=."
_HEAD_START = 1.5  # s of wall time for the recorder to find the other topics


class Recording:
    """Publishes `~/settings` and `~/inputs`. While `awaited`, the follower is to be given no odometry."""

    def __init__(self, node: ManagedNode, inputs: Inputs, odometry: Subscription) -> None:
        self.awaited: bool = node.setting("wait_for_recorder", False, "Stand still until a bag is recording.")
        self._node, self._inputs, self._odometry = node, inputs, odometry.topic_name
        self._settings = node.create_publisher(String, "~/settings", latched(10))
        self._tick_inputs = node.create_publisher(TickInputs, "~/inputs", 100)
        self._revision, self._recorded_for = 0, 0.0

    def watch(self) -> None:
        if self.awaited:
            ready = self._tick_inputs.get_subscription_count() and self._node.count_publishers(self._odometry)
            self._recorded_for = self._recorded_for + WATCH_PERIOD if ready else 0.0
            self.awaited = self._recorded_for < _HEAD_START

    def note_settings(self, parameters: Parameters, enabled: bool) -> None:
        self._revision += 1
        self._settings.publish(String(data=settings_text(parameters, enabled, self._revision)))

    def note_tick(self, now: int) -> None:
        if self._tick_inputs.get_subscription_count():
            used = TickInputs(settings=self._revision)
            stamps = used.stamp, used.odometry, used.objects, used.road
            for stamp, nanoseconds in zip(stamps, (now, *self._inputs.stamps), strict=True):
                fill_stamp(stamp, nanoseconds)
            self._tick_inputs.publish(used)

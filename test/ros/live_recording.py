"""Records topics over real DDS, as `ros2 bag record` would."""

import time

from bag_helpers import Record
from rclpy.qos import DurabilityPolicy, QoSProfile

from spline_follower.io import bag_messages as messages
from spline_follower.ros.sensors import message_class

LATCHED = {"/road": messages.ROAD, "/spline_follower/settings": messages.SETTINGS}
STREAMED = {"/odom": messages.ODOMETRY, "/objects": messages.OBJECTS, "/drive": messages.DRIVE}
AWAITED = "/spline_follower/inputs"


def record(ros, records, topic, kind):
    """Append each message's bytes, with the wall time of its arrival."""
    durability = DurabilityPolicy.TRANSIENT_LOCAL if topic in LATCHED else DurabilityPolicy.VOLATILE

    def keep(data):
        records.append(Record(topic, kind, time.time_ns(), data))

    qos = QoSProfile(depth=2000, durability=durability)
    ros.node.create_subscription(message_class(kind), topic, keep, qos, raw=True)


def record_follower(loop, more):
    """Of a `closed_loop.Loop` whose follower waits for its recorder. Gives the list that fills."""
    records = []
    for topic, kind in {**LATCHED, **STREAMED, **more}.items():
        record(loop.ros, records, topic, kind)
    loop.hold_until(lambda: {*LATCHED, "/drive"} <= {item.topic for item in records}, "the recorder")
    record(loop.ros, records, AWAITED, messages.TICK_INPUTS)  # last, so that slow discovery cannot outlast the wait
    return records

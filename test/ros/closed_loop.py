"""A follower process whose vehicle and clock are the test's own, stepped one tick at a time over DDS."""

import time

import numpy as np
from ackermann_msgs.msg import AckermannDriveStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from spline_follower.msg import DetectedObject, DetectedObjectArray, FollowerStatus, RoadSpline
from std_srvs.srv import SetBool

from spline_follower import Parameters, Road
from spline_follower.runtime import conversion
from spline_follower.sim.world import Conditions, World

PERIOD = 20_000_000  # ns


def straight(length=2000):
    return Road([(x, 0) for x in np.linspace(0, length, 21)])


def circle(radius=60):
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    return Road(np.c_[radius * np.sin(angles), radius * (1 - np.cos(angles))], closed=True)


def road_message(road, frame="map"):
    message = RoadSpline()
    message.header.frame_id = frame
    conversion.fill_road(message, road)
    return message


class Loop:
    """`spoil_odometry` and `spoil_objects` may change each message, and hold it back by returning False."""

    def __init__(self, ros, road=None, actors=(), settings=None, send_road=True, own_objects=True, **conditions):
        self.ros, self.road, settings = ros, road or straight(), settings or {}
        tuning = {name: value for name, value in settings.items() if "." in name}
        self.world = World([self.road], actors, Parameters.from_mapping(tuning), Conditions(**conditions))
        self.process = ros.start("follower", {"use_sim_time": True, **settings})
        self.now, self.steering_sign, self.obeys = 100 * 10**9, 1, True
        self.spoil_odometry = self.spoil_objects = self.before_tick = lambda message: None
        self.drives = ros.listen(AckermannDriveStamped, "drive")
        self.statuses = ros.listen(FollowerStatus, "spline_follower/status")
        self._odometry = ros.publisher(Odometry, "odom")
        self._objects = ros.publisher(DetectedObjectArray, "objects") if own_objects else None
        self._clock = ros.publisher(Clock, "/clock")
        if send_road:
            self.roads = ros.publisher(RoadSpline, "road", latched=True)
            self.roads.publish(road_message(self.road))
        publishers = list(filter(None, (self._odometry, self._objects, self._clock)))
        ros.wait_for(lambda: all(publisher.get_subscription_count() for publisher in publishers), "the follower")

    @property
    def status(self):
        return self.statuses[-1] if self.statuses else FollowerStatus()

    @property
    def speed(self):
        return self.world.vehicle.speed

    def start(self):
        """Holds the world still until the follower drives, and has stopped doubting its wiring."""
        self.hold_until(lambda: self.status.mode == "driving" and "(and" not in self.status.reason, "driving")
        return self

    def hold_until(self, condition, what=""):
        """Ticks with the world frozen, for what happens by the wall clock."""
        self.ros.wait_for(lambda: self._exchange() or time.sleep(0.02) or condition(), what)

    def step(self):
        self._exchange()
        if self.obeys:
            drive = self.drives[-1].drive
            self.world.vehicle.drive(self.steering_sign * drive.steering_angle, drive.speed, drive.acceleration)
        self.world.advance(PERIOD / 1e9)

    def run(self, seconds):
        for _ in range(round(seconds * 1e9 / PERIOD)):
            self.step()

    def run_until(self, condition, seconds):
        """Fails unless the condition comes true within this much simulated time."""
        for _ in range(round(seconds * 1e9 / PERIOD)):
            self.step()
            if condition():
                return
        raise AssertionError(f"not within {seconds} s, at {self.speed:.2f} m/s: {self.status.reason}")

    def tick_without_waiting(self):
        self.now += PERIOD
        self._clock.publish(Clock(clock=time_message(self.now)))
        time.sleep(0.1)  # or the next value of the clock would replace this one

    def enable(self, enabled):
        assert self.ros.call(SetBool, "spline_follower/enable", data=enabled).success

    def _exchange(self):
        self.now += PERIOD
        world, odometry = self.world, Odometry(child_frame_id="base_link")
        conversion.fill_header(odometry.header, self.now, "map")
        conversion.fill_odometry(odometry, world.odometry())
        if self.spoil_odometry(odometry) is not False:
            self._odometry.publish(odometry)
        if self.now % (5 * PERIOD) == 0:
            boxes = [conversion.fill_object(DetectedObject(), actor.box) for actor in world.actors]
            objects = DetectedObjectArray(objects=boxes)
            conversion.fill_header(objects.header, self.now, "map")
            if self.spoil_objects(objects) is not False and self._objects:
                self._objects.publish(objects)
        self.before_tick(odometry)
        heard, patience = len(self.drives), time.monotonic() + 2
        self._clock.publish(Clock(clock=time_message(self.now)))

        def answered():
            stamps = (conversion.stamp_nanoseconds(message.header.stamp) for message in self.drives[heard:])
            return self.now in stamps or time.monotonic() > patience  # discovery can lose the first few

        self.ros.wait_for(answered)
        self.ros.drain()


def time_message(nanoseconds):
    stamp = Clock().clock
    conversion.fill_stamp(stamp, nanoseconds)
    return stamp

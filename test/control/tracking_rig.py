"""Feeds the tracking stage alone, from a vehicle that rides its road at a steady speed."""

import cmath

from spline_follower import DetectedObject, Detections, Parameters, Road, VehicleState
from spline_follower.control.estimation import Estimator
from spline_follower.control.tracking import Tracker
from spline_follower.values.estimate import Progress

STRAIGHT = Road([(0, 0), (2000, 0)])


def thing(x, y=0.0, tag="NPCVehicle", length=4.5, width=1.8, **more):
    return DetectedObject(id=0, tag=tag, x=x, y=y, length=length, width=width, **more)


def post(x, y, tag="Post", **more):
    return thing(x, y, tag, 0.4, 0.4, **more)


def watch(see, seconds, speed=15.0, road=STRAIGHT, period=0.1, yaw_bias=0.0, grade=None, **settings):
    """The tracks after each frame. `see(time, station)` gives objects or Detections; `road` may depend on time."""
    parameters = Parameters.from_mapping(settings)
    first = Estimator(parameters).update(0.0, VehicleState(0.0, 0.0, 0.0, 0.0, speed), None)
    first = first._replace(restarted=False, lateral=first.lateral._replace(yaw_bias=yaw_bias, yaw_deviation=0.0005))
    tracker, results = Tracker(parameters), []
    for frame in range(round(seconds / period)):
        time = frame * period
        x, y, heading, _ = (STRAIGHT if callable(road) else road).pose(speed * time)
        state = VehicleState(time, x, y, heading - yaw_bias, speed, z=None if grade is None else grade * speed * time)
        now = road(time) if callable(road) else road
        progress = Progress(now, now.project(x, y, 0.0 if callable(road) else speed * time), 1e3, 0.0)
        seen = see(time, speed * time)
        detections = seen if isinstance(seen, Detections) else Detections(time, seen)
        results.append(tracker.update(detections, first._replace(time=time, state=state, progress=progress)))
    return results


def likelihoods(results):
    """Of the likeliest track in each frame."""
    return [max((track.probability for track in tracks.ahead + tracks.bumps), default=0.0) for tracks in results]


def through_bias(item, station, yaw_bias):
    """As a sensor on the straight would put it on the map."""
    place = station + complex(item.x - station, item.y) * cmath.rect(1, -yaw_bias)
    return item._replace(x=place.real, y=place.imag, yaw=item.yaw - yaw_bias)

"""Feeds sensing, tracking and the search for conflicts, from a vehicle that rides its road at a steady speed."""

import cmath
from typing import NamedTuple

from spline_follower import DetectedObject, Detections, Parameters, Road, VehicleState
from spline_follower.control.estimation import Estimator
from spline_follower.control.planning.conflicts import Conflicts, find_conflicts
from spline_follower.control.sensing import Sensing
from spline_follower.control.tracking import Tracker
from spline_follower.road.levels import Level
from spline_follower.road.swept_path import SweptPath
from spline_follower.values.route import Route
from spline_follower.values.tracks import Tracks

STRAIGHT = Road([(0, 0), (2000, 0)])
REACH = 300.0
HARD = 0.9  # the risk from which a conflict counts in full


class Seen(NamedTuple):
    tracks: Tracks
    conflicts: Conflicts
    fault: str

    @property
    def ahead(self):
        return self.conflicts.ahead


def thing(x, y=0.0, tag="NPCVehicle", length=4.5, width=1.8, **more):
    return DetectedObject(id=0, tag=tag, x=x, y=y, length=length, width=width, **more)


def post(x, y, tag="Post", **more):
    return thing(x, y, tag, 0.4, 0.4, **more)


def watch(see, seconds, speed=15.0, road=STRAIGHT, period=0.1, yaw_bias=0.0, grade=None, **settings):
    """What is known after each frame. `see(time, station)` gives objects or Detections."""
    parameters = Parameters.from_mapping(settings)
    first = Estimator(parameters).update(0.0, VehicleState(0.0, 0.0, 0.0, 0.0, speed), None, Route())
    first = first._replace(restarted=False, lateral=first.lateral._replace(yaw_bias=yaw_bias, yaw_deviation=0.0005))
    sensing, tracker, results = Sensing(parameters), Tracker(parameters), []
    for frame in range(round(seconds / period)):
        time, station = frame * period, frame * period * speed
        x, y, heading, _ = road.pose(station)
        state = VehicleState(time, x, y, heading - yaw_bias, speed, z=None if grade is None else grade * station)
        estimate, seen = first._replace(time=time, state=state), see(time, station)
        frames = sensing.update(seen if isinstance(seen, Detections) else Detections(time, seen), estimate)
        tracks = tracker.update(frames, estimate)
        path = SweptPath(parameters, road, road.project(x, y, station), complex(x, y), heading, speed)
        level = Level(parameters, road, station, state.z, frames.grade)
        results.append(Seen(tracks, find_conflicts(tracks.objects, path, level, time, REACH), frames.fault))
    return results


def counted(results):
    """For each frame, whether anything draws comfortable braking."""
    return [bool(seen.ahead or seen.conflicts.bumps) for seen in results]


def risks(results):
    """For each frame, the highest risk of what is confirmed, and so may draw hard braking."""
    return [
        max((each.risk for each in seen.ahead + seen.conflicts.bumps if each.confirmed), default=0.0)
        for seen in results
    ]


def through_bias(item, station, yaw_bias):
    """As a sensor on the straight would put it on the map."""
    place = station + complex(item.x - station, item.y) * cmath.rect(1, -yaw_bias)
    return item._replace(x=place.real, y=place.imag, yaw=item.yaw - yaw_bias)

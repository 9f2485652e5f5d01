"""What the follower sees and plans, for RViz. Nothing is built unless somebody listens."""

import colorsys
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ..road.spline import Road
from ..runtime.conversion import fill_header, fill_pose
from ..runtime.pipeline import Pipeline
from ..values import DetectedObject, Status
from ..values.tracks import STOP_LINE_TAGS, Signal
from .tf import as_transform, tf2_ros

VIEW_FRAME = "follower_view"
_SIGNALS = {
    Signal.UNKNOWN: (0.5, 0.5, 0.5),
    Signal.RED: (1.0, 0.0, 0.0),
    Signal.AMBER: (1.0, 0.7, 0.0),
    Signal.GREEN: (0.0, 1.0, 0.0),
    Signal.SIGN: (1.0, 1.0, 1.0),
}
_PERIOD = 100_000_000  # ns
_ROAD_POINTS = 400  # more would hold up a tick, so a long road is drawn only around the vehicle
_ROAD_SPACING = 3.0  # m at most, for a car
_KINDS = ("vehicle", "look_ahead", "lead", "bumps", "stop", "stop_lines")

Colour = tuple[float, float, float]


class Markers:
    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._node, self._pipeline = node, pipeline
        self._broadcaster: Any = None
        self._publisher = node.create_publisher(MarkerArray, "~/markers", 10)
        self._looked_at = 0
        self._drawn: tuple[object, ...] = ()
        self._planned_for: tuple[object, ...] = ()
        self._speeds: np.ndarray = np.empty(0)

    def draw(self, now: int, status: Status) -> None:
        """Call on every tick."""
        if self._pipeline.settings.parameters.debug.view_frame:
            self._place_camera(now)
        if 0 < now - self._looked_at < _PERIOD:
            return
        self._looked_at = now
        listeners = self._publisher.get_subscription_count()
        if not listeners:
            self._drawn = ()
            return
        follower = self._pipeline.follower
        road, station = follower.road, status.station or 0.0
        shown = {marker.ns: marker for marker in self._plans(road, status)} if road else {}
        markers = [shown.get(kind) or self._removal(kind) for kind in _KINDS]
        # A listener may miss what was sent while it connected, so the road is sent again now and then.
        drawn = road, follower.parameters, listeners, now // (20 * _PERIOD)
        if drawn != self._drawn:
            self._drawn = drawn
            markers.append(self._road(road, station) if road else self._removal("road"))
        self._publisher.publish(MarkerArray(markers=markers))

    def _place_camera(self, now: int) -> None:
        """RViz's camera can only follow a frame of TF, and simulators and bags often give none for the vehicle."""
        state, pose, header = self._pipeline.state, Pose(), Header()
        if tf2_ros and state and math.isfinite(state.x + state.y + state.yaw + (state.z or 0)):
            self._broadcaster = self._broadcaster or tf2_ros.TransformBroadcaster(self._node)
            fill_header(header, now, self._pipeline.roads.frame or "map")
            fill_pose(pose, state.x, state.y, state.z, state.yaw)
            self._broadcaster.sendTransform(as_transform(header, VIEW_FRAME, pose))

    def _marker(self, kind: str, shape: int, colour: Colour, *size: float) -> Marker:
        marker = Marker(ns=kind, type=shape, color=_colour(colour), scale=Vector3(x=size[0], y=size[1], z=size[2]))
        marker.header.frame_id = self._pipeline.roads.frame or "map"
        return marker

    def _removal(self, kind: str) -> Marker:
        marker = self._marker(kind, Marker.CUBE, (0.0, 0.0, 0.0), 1.0, 1.0, 1.0)
        marker.action = Marker.DELETE
        return marker

    def _road(self, road: Road, station: float) -> Marker:
        """Red at a standstill, through yellow, to green at top speed."""
        follower = self._pipeline.follower
        vehicle, top = follower.parameters.vehicle, follower.parameters.speed.max_speed
        if self._planned_for != (road, follower.parameters):
            self._planned_for, self._speeds = (road, follower.parameters), follower.planned_speeds()
        span = min(road.length, _ROAD_POINTS * _ROAD_SPACING * vehicle.scale)
        start = station - span / 4 if road.closed else min(max(station - span / 4, 0), road.length - span)
        stations = np.linspace(start, start + span, _ROAD_POINTS)
        rows = np.rint((stations % road.length if road.closed else stations) / road.step).astype(int)
        shares = np.minimum(self._speeds[rows] / max(top, 1e-3), 1)
        marker = self._marker("road", Marker.LINE_STRIP, (1.0, 1.0, 1.0), vehicle.width / 3, 0.0, 0.0)
        places = np.column_stack([road.x[rows], road.y[rows], road.z[rows]])
        marker.points = [Point(x=x, y=y, z=z) for x, y, z in places.tolist()]
        marker.colors = [_colour(colorsys.hsv_to_rgb(share / 3, 1.0, 1.0)) for share in shares.tolist()]
        return marker

    def _plans(self, road: Road, status: Status) -> Iterator[Marker]:
        pipeline, vehicle = self._pipeline, self._pipeline.follower.parameters.vehicle
        size, bumper = vehicle.scale, self._bumper(road, status)
        ground = _beside(road, status.station or 0.0)[2]
        if (state := pipeline.state) and math.isfinite(state.x + state.y + state.yaw):
            ahead = (vehicle.nose - vehicle.rear_overhang) / 2 - vehicle.odometry_offset
            x, y = state.x + ahead * math.cos(state.yaw), state.y + ahead * math.sin(state.yaw)
            body = vehicle.nose + vehicle.rear_overhang, vehicle.width, size
            yield _at(self._marker("vehicle", Marker.CUBE, (0.2, 0.5, 1.0), *body), x, y, ground + size / 2, state.yaw)
        if status.look_ahead_station is not None:
            ball = self._marker("look_ahead", Marker.SPHERE, (0.0, 1.0, 1.0), size, size, size)
            yield _at(ball, *_beside(road, status.look_ahead_station))
        if status.stop_station is not None and math.isfinite(status.stop_station):
            wall = self._marker("stop", Marker.CUBE, (1.0, 0.0, 0.0), size / 5, 2 * vehicle.width, 2 * size)
            yield _at(wall, *_ahead(road, status, status.stop_station + bumper))
        if status.bump_stations:
            bumps = self._marker("bumps", Marker.SPHERE_LIST, (1.0, 0.8, 0.0), 1.5 * size, 1.5 * size, 1.5 * size)
            places = (_beside(road, station) for station in status.bump_stations)
            bumps.points = [Point(x=x, y=y, z=z) for x, y, z, _ in places]
            yield bumps
        if (lines := self._stop_lines(ground + size / 5, size / 2)).points:
            yield lines
        if status.gap is not None and (item := self._lead(road, status)):
            box = max(item.length, size / 2), max(item.width, size / 2), size
            lead = self._marker("lead", Marker.CUBE, (1.0, 0.4, 0.0), *box)
            yield _at(lead, item.x, item.y, ground + size / 2, item.yaw)

    def _stop_lines(self, height: float, thickness: float) -> Marker:
        marker = self._marker("stop_lines", Marker.LINE_LIST, (1.0, 1.0, 1.0), thickness, 0.0, 0.0)
        for item in self._pipeline.objects:
            if (signal := STOP_LINE_TAGS.get(item.tag.casefold())) and math.isfinite(
                item.x + item.y + item.yaw + item.width
            ):
                for side in (-item.width / 2, item.width / 2):
                    x, y = item.x - side * math.sin(item.yaw), item.y + side * math.cos(item.yaw)
                    marker.points.append(Point(x=x, y=y, z=height))
                    marker.colors.append(_colour(_SIGNALS[signal]))
        return marker

    def _bumper(self, road: Road, status: Status) -> float:
        """From the rear axle to the bumper that leads."""
        vehicle = self._pipeline.follower.parameters.vehicle
        return vehicle.rear_overhang if road.leg_at(status.station or 0.0).reverse else vehicle.nose

    def _lead(self, road: Road, status: Status) -> DetectedObject | None:
        """Many detectors give every object the same id, so of those it is the one nearest to where the gap ends."""
        bumper = self._bumper(road, status)
        end = _ahead(road, status, (status.station or 0.0) + bumper + (status.gap or 0.0))[:2]
        candidates = [
            item
            for item in self._pipeline.objects
            if item.id == status.lead_id and math.isfinite(item.x + item.y + item.yaw + item.length + item.width)
        ]
        return min(candidates, key=lambda item: math.dist((item.x, item.y), end) - item.length / 2, default=None)


def _colour(colour: Colour) -> ColorRGBA:
    return ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=1.0)


def _beside(road: Road, station: float) -> tuple[float, float, float, float]:
    """x, y, z and heading."""
    x, y, heading, _ = road.pose(station)
    return x, y, road.height(station), heading


def _ahead(road: Road, status: Status, station: float) -> tuple[float, float, float, float]:
    """The same along the leg that is being driven, which runs straight on past its end."""
    leg = road.leg_at(status.station or 0.0)
    x, y, heading, _ = (column.item() for column in leg.shape(np.array([station - leg.start])))
    return x, y, leg.height(station - leg.start), heading


def _at(marker: Marker, x: float, y: float, z: float, yaw: float) -> Marker:
    fill_pose(marker.pose, x, y, z, yaw)
    return marker

"""Sends the roads of a file, latched. On a map it sends the route, and a new one for each goal."""

import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..io.road_files import Scene, load_scene, survey
from ..io.road_files.options import Options
from ..msg import RoadSpline
from ..parameters import ParameterError
from ..runtime.conversion import fill_header, fill_road
from ..runtime.known_roads import check_count
from ..sim import road_file
from .node import ManagedNode, latched, run
from .router import Router

_OF_TYPE: dict[object, object] = {bool: False, bool | None: False, float: 0.0, float | None: 0.0}


def declared_file(node: ManagedNode, default: str = "") -> tuple[Path, dict[str, Any]]:
    """Declare `road` and every option of the road reader, and give the file and the options."""
    path = node.setting("road", default, "A road file, or 'demo' for the built-in road.")
    if not path:
        raise ParameterError("road must name a road file, as in -p road:=track.csv")
    options = {}
    for option in fields(Options):
        # A ROS parameter cannot be None, so what is optional is declared only as the type that it was given in.
        about, given = option.metadata["help"], node.given.get(option.name, "")
        if given == "":
            node.setting(option.name, "", about)
        else:
            options[option.name] = node.setting(option.name, _OF_TYPE.get(option.type, ""), about)
    return road_file(path), options


def declared_scene(node: ManagedNode, default: str = "") -> Scene:
    path, options = declared_file(node, default)
    return load_scene(path, **options)


class RoadPublisher(ManagedNode):
    def __init__(self) -> None:
        super().__init__("road_publisher")
        self._frame = self.setting("frame", "map", "The frame that the file's coordinates are in.")
        path, options = declared_file(self)
        scene = survey(path, **options)
        check_count(scene.roads)
        self._publisher = self.create_publisher(RoadSpline, "road", latched(len(scene.roads) or 1))
        self._publish(scene)
        if scene.lane_map:
            self._router = Router(self, scene, self._frame, options, self._publish)
            self.get_logger().info(f"A goal on {self.resolve_topic_name('goal_pose')} gives a route from the vehicle.")

    def _publish(self, scene: Scene) -> None:
        for note in scene.notes:
            if note in scene.warnings:
                self.get_logger().warning(note)
            else:
                self.get_logger().info(note)
        now = self.get_clock().now().nanoseconds
        for index, road in enumerate(scene.roads):
            message = RoadSpline()
            fill_header(message.header, now + index, self._frame)  # replay tells the roads apart by their stamps
            fill_road(message, road)
            self._publisher.publish(message)
            self.get_logger().info(f"Sent road {road.name!r}: {road.length:.1f} m, in {self._frame!r}.")


def main() -> int:
    return run(RoadPublisher)


if __name__ == "__main__":
    sys.exit(main())

"""Sends the roads of a file, latched."""

import sys
from dataclasses import fields

from ..io.road_files import Scene, load_scene
from ..io.road_files.options import Options
from ..msg import RoadSpline
from ..parameters import ParameterError
from ..runtime.conversion import fill_header, fill_road
from ..runtime.known_roads import check_count
from ..sim import road_file
from .node import ManagedNode, latched, run

_OF_TYPE: dict[object, object] = {bool: False, bool | None: False, float: 0.0, float | None: 0.0}


def declared_scene(node: ManagedNode, default: str = "") -> Scene:
    """Declare `road` and every option of the road reader, and read that file."""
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
    return load_scene(road_file(path), **options)


class RoadPublisher(ManagedNode):
    def __init__(self) -> None:
        super().__init__("road_publisher")
        frame = self.setting("frame", "map", "The frame that the file's coordinates are in.")
        scene = declared_scene(self)
        check_count(scene.roads)
        for note in scene.notes:
            if note in scene.warnings:
                self.get_logger().warning(note)
            else:
                self.get_logger().info(note)
        self._publisher = self.create_publisher(RoadSpline, "road", latched(len(scene.roads)))
        now = self.get_clock().now().nanoseconds
        for index, road in enumerate(scene.roads):
            message = RoadSpline()
            fill_header(message.header, now + index, frame)  # replay tells the roads apart by their stamps
            fill_road(message, road)
            self._publisher.publish(message)
            self.get_logger().info(f"Sent road {road.name!r}: {road.length:.1f} m, in {frame!r}.")


def main() -> int:
    return run(RoadPublisher)


if __name__ == "__main__":
    sys.exit(main())

"""`spline-follower check`: what was read from a road file, and what this vehicle cannot drive."""

import argparse
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..io.road_files import load_scene, survey
from ..io.road_files.writing import SUFFIXES, write_scene
from ..parameters import Parameters
from ..road.drivable import problems
from ..road.lane_map import Kind, LaneMap
from ..road.spline import Road
from ..wording import counted
from .outputs import check_output
from .road_options import road_options
from .terminal import print_figures, print_json, say

_NOUNS: dict[Kind | None, str] = {"light": "traffic light", "stop": "stop sign", "bump": "bump", None: "vehicle"}
_STRAIGHT = 1e-6  # 1/m


def run(arguments: argparse.Namespace, parameters: Parameters) -> int:
    check_output(arguments.plot, (".png",), arguments.overwrite)
    check_output(arguments.write, SUFFIXES, arguments.overwrite, remade=False)
    read = load_scene if arguments.write else survey
    scene, vehicle = read(arguments.road, **road_options(arguments)), parameters.vehicle
    faults = [each for road in scene.roads for each in problems(road, vehicle)]
    warnings, notes = [*scene.warnings, *faults], [note for note in scene.notes if note not in scene.warnings]
    if arguments.write:
        write_scene(scene, arguments.write)
    if arguments.plot:
        from .check_picture import write_picture  # matplotlib takes longer to import than the rest takes to run

        write_picture(scene, vehicle, arguments.road.name, arguments.plot)

    roads = [_measures(road) for road in scene.roads]
    lane_map = _map_measures(scene.lane_map) if scene.lane_map else None
    if arguments.json:
        # The figures at the top are those of the road that would be driven or, with no route, of the map.
        main = min(roads, key=lambda road: not road["use_for_autopilot"], default=lane_map or {})
        print_json(
            main | {"warnings": warnings, "notes": notes, "roads": roads, "actors": len(scene.actors), "map": lane_map}
        )
        return 0
    if lane_map:
        say(f"The map {lane_map['name']}", "bold")
        print_figures(_map_figures(lane_map))
    for road in roads:
        title = "The route" if lane_map else road["name"]
        say(title if road["use_for_autopilot"] else f"{title} (not for autopilot)", "bold")
        print_figures(_figures(road))
    outputs = (("Picture", arguments.plot), ("Cleaned road", arguments.write))
    print_figures([(label, str(path)) for label, path in outputs if path])
    if scene.actors:
        say(f"On the road: {_listed(Counter(actor.kind for actor in scene.actors))}.")
    for note in notes:
        say(note)
    for warning in warnings:
        say(f"Warning: {warning}", "yellow")
    if not roads:
        say('Add --route "X,Y;X,Y" for a route through those places.', "green")
    elif not faults:
        say("This vehicle can drive all of it.", "green")
    return 0


def _listed(kinds: Mapping[Kind | None, int]) -> str:
    return ", ".join(counted(kinds[kind], noun) for kind, noun in _NOUNS.items() if kinds.get(kind)) or "none"


def _map_measures(lane_map: LaneMap) -> dict[str, Any]:
    """`length` is that of all lanes together. A line that governs several turns counts once."""
    points = np.concatenate([lane.points for lane in lane_map.lanes])
    lines = {(feature.kind, round(feature.x, 1), round(feature.y, 1)) for feature in lane_map.features}
    return {
        "name": lane_map.name,
        "length": lane_map.length,
        "closed": False,
        "min_radius": 1 / max(*(np.abs(lane.curvatures).max() for lane in lane_map.lanes), _STRAIGHT),
        "lanes": len(lane_map.lanes),
        "x": [points[:, 0].min(), points[:, 0].max()],
        "y": [points[:, 1].min(), points[:, 1].max()],
        "features": Counter(kind for kind, _, _ in lines),
    }


def _map_figures(lane_map: dict[str, Any]) -> list[tuple[str, str]]:
    return [
        ("Lanes", f"{lane_map['length'] / 1000:.2f} km in all"),
        ("Extent", ", ".join("{} from {:.0f} to {:.0f} m".format(axis, *lane_map[axis]) for axis in "xy")),
        ("On its lanes", _listed(lane_map["features"])),
    ]


def _measures(road: Road) -> dict[str, Any]:
    """The figures of --json, in SI units. A straight road's radius is capped, as JSON has no infinity."""
    row, limits = int(np.argmax(np.abs(road.curvature))), road.speed_limits[np.isfinite(road.speed_limits)]
    return {
        "name": road.name,
        "length": road.length,
        "closed": road.closed,
        "min_radius": 1 / max(abs(float(road.curvature[row])), _STRAIGHT),
        "min_radius_station": row * road.step,
        "cusps": [leg.start for leg in road.legs[1:]],
        "reversing": sum(leg.length for leg in road.legs if leg.reverse),
        "points": len(road.points),
        "use_for_autopilot": road.use_for_autopilot,
        "speed_limits": [float(limits.min()), float(limits.max())] if len(limits) else None,
    }


def _figures(road: dict[str, Any]) -> list[tuple[str, str]]:
    bend = f"radius {road['min_radius']:.2f} m, at station {road['min_radius_station']:.1f} m"
    limits = " to ".join(dict.fromkeys(f"{limit:.1f}" for limit in road["speed_limits"] or ()))
    cusps = ", ".join(f"{station:.1f}" for station in road["cusps"])
    reversing = f"{road['reversing']:.1f} m" + (f", with a stop at station {cusps} m" if cusps else "")
    return [
        ("Length", f"{road['length']:.1f} m, {'closed' if road['closed'] else 'open'}"),
        ("Tightest bend", bend if road["min_radius"] < 1e5 else "none"),
        ("Speed limit", f"{limits} m/s" if limits else "none"),
        *[("In reverse", reversing)] * bool(road["reversing"]),
    ]

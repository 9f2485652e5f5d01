"""`spline-follower check`: what was read from a road file, and what this vehicle cannot drive."""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ..io.road_files import Scene, load_scene
from ..io.road_files.writing import SUFFIXES, write_scene
from ..parameters import Parameters, Vehicle
from ..road.drivable import full_lock, problems, tight_bends
from ..road.spline import Road
from .outputs import check_output
from .road_options import road_options
from .terminal import print_figures, print_json, say


def run(arguments: argparse.Namespace, parameters: Parameters) -> int:
    check_output(arguments.plot, (".png",), arguments.overwrite)
    check_output(arguments.write, SUFFIXES, arguments.overwrite, remade=False)
    scene, vehicle = load_scene(arguments.road, **road_options(arguments)), parameters.vehicle
    faults = [each for road in scene.roads for each in problems(road, vehicle)]
    warnings, notes = [*scene.warnings, *faults], [note for note in scene.notes if note not in scene.warnings]
    if arguments.write:
        write_scene(scene, arguments.write)
    if arguments.plot:
        _draw(scene, vehicle, arguments.road.name, arguments.plot)

    roads = [_measures(road) for road in scene.roads]
    if arguments.json:
        main = next((road for road in roads if road["use_for_autopilot"]), roads[0])
        print_json({**main, "warnings": warnings, "notes": notes, "roads": roads, "actors": len(scene.actors)})
        return 0
    for road in roads:
        say(road["name"] + ("" if road["use_for_autopilot"] else " (not for autopilot)"), "bold")
        print_figures(_figures(road))
    outputs = (("Picture", arguments.plot), ("Cleaned road", arguments.write))
    print_figures([(label, str(path)) for label, path in outputs if path])
    if scene.actors:
        say(", ".join(f"{tag}: {count}" for tag, count in _tags(scene).items()) + ".")
    for note in notes:
        say(note)
    for warning in warnings:
        say(f"Warning: {warning}", "yellow")
    if not faults:
        say("This vehicle can drive all of it.", "green")
    return 0


def _tags(scene: Scene) -> Counter[str]:
    return Counter("Light" if actor.cycle else actor.tag for actor in scene.actors)


def _measures(road: Road) -> dict[str, Any]:
    """The figures of --json, in SI units. A straight road's radius is capped, as JSON has no infinity."""
    row, limits = int(np.argmax(np.abs(road.curvature))), road.speed_limits[np.isfinite(road.speed_limits)]
    return {
        "name": road.name,
        "length": road.length,
        "closed": road.closed,
        "min_radius": 1 / max(abs(float(road.curvature[row])), 1e-6),
        "min_radius_station": row * road.step,
        "points": len(road.points),
        "use_for_autopilot": road.use_for_autopilot,
        "speed_limits": [float(limits.min()), float(limits.max())] if len(limits) else None,
    }


def _figures(road: dict[str, Any]) -> list[tuple[str, str]]:
    bend = f"radius {road['min_radius']:.2f} m, at station {road['min_radius_station']:.1f} m"
    limits = " to ".join(dict.fromkeys(f"{limit:.1f}" for limit in road["speed_limits"] or ()))
    return [
        ("Length", f"{road['length']:.1f} m, {'closed' if road['closed'] else 'open'}"),
        ("Tightest bend", bend if road["min_radius"] < 1e5 else "none"),
        ("Speed limit", f"{limits} m/s" if limits else "none"),
    ]


def _draw(scene: Scene, vehicle: Vehicle, title: str, path: Path) -> None:
    """The given points and the road from above, and its curvature against full lock."""
    # matplotlib takes longer to import than the rest takes to run.
    from .plots import BLUE, FAINT, GREEN, INK, RED, drawing, save_picture

    with drawing(10, 9) as figure:
        above, along = figure.subplots(2, 1, gridspec_kw={"height_ratios": (3, 1)})
        for road in scene.roads:
            rows, given = slice(None, None, len(road.x) // 50_000 + 1), road.points[:: len(road.points) // 20_000 + 1]
            colour = BLUE if road.use_for_autopilot else FAINT
            above.plot(given[:, 0], given[:, 1], ".", color=INK, markersize=2.5, alpha=0.5, label="given points")
            above.plot(road.x[rows], road.y[rows], color=colour, label="road")
            above.plot(
                road.x[0],
                road.y[0],
                marker=(3, 0, np.degrees(road.heading[0]) - 90),
                color=GREEN,
                label="start",
                markersize=10,
                linestyle="",
            )
            along.plot(np.arange(len(road.x))[rows] * road.step, road.curvature[rows], color=colour)
            bends = [bend.station for bend in tight_bends(road, vehicle)]
            gaps = [station + length / 2 for station, length in road.gaps]
            for stations, marker, label in ((bends, "o", "too tight"), (gaps, "x", "gap")):
                if stations:
                    x, y = np.array([road.pose(station)[:2] for station in stations]).T
                    above.plot(x, y, marker, color=RED, fillstyle="none", markersize=9, label=label)
        lock = full_lock(vehicle)
        along.axhline(lock, color=RED, linestyle="--", label="full lock")
        along.axhline(-lock, color=RED, linestyle="--")
        handles, labels = above.get_legend_handles_labels()
        legend = dict(zip(labels, handles, strict=True))
        above.legend(legend.values(), legend, loc="lower right", bbox_to_anchor=(1, 1), ncol=5)
        above.set(xlabel="x (m)", ylabel="y (m)")
        above.set_aspect("equal", "datalim")
        along.set(xlabel="station (m)", ylabel="curvature (1/m)")
        along.legend(loc="lower right", bbox_to_anchor=(1, 1))
        save_picture(figure, title, path)

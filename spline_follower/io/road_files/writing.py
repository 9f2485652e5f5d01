"""Cleaned roads as files that read back as the same roads."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ...road.errors import RoadError
from ...road.spline import Road
from ..actors import Actor
from ..atomic import atomic_output
from ..yaml_files import MAX_MEGABYTES
from .loading import Scene

SUFFIXES = (".csv", ".yaml", ".yml")
_MAX_YAML_POINTS = MAX_MEGABYTES * 1_000_000 // 80  # with its speed and yaw, a point takes up to 80 bytes


def write_scene(scene: Scene, path: Path) -> None:
    """A table if the name ends in .csv, and a YAML scene otherwise."""
    if path.suffix.lower() != ".csv":
        document: dict[str, Any] = {"roads": [_entry(road) for road in scene.roads]}
        for actor in scene.actors:
            document.setdefault(_list_of(actor), []).append(_changed(actor))
        if sum(len(road["points"]) for road in document["roads"]) > _MAX_YAML_POINTS:
            raise RoadError(
                f"{path}: a scene of over {_MAX_YAML_POINTS:,} points is too large to read back; write a .csv file"
            )
        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        with atomic_output(path) as draft:
            draft.write_text(yaml.dump(document, Dumper=dumper, sort_keys=False, default_flow_style=None), "utf-8")
        return
    road = scene.roads[0]
    if len(scene.roads) > 1 or scene.actors:
        raise RoadError(f"{path}: a table holds one road and no bumps, lights, signs or vehicles; write a .yaml file")
    points, speeds = road.waypoints()
    columns = {
        **dict(zip(("x_m", "y_m", "z_m"), points.T, strict=False)),
        "speed_mps": speeds,
        "yaw_rad": road.waypoint_yaws(),
    }
    table = {title: values for title, values in columns.items() if values is not None}
    header = f"# closed: {str(road.closed).lower()}\n{','.join(table)}"
    with atomic_output(path) as draft:
        np.savetxt(draft, np.column_stack(list(table.values())), "%.7f", ",", header=header, comments="")


def _entry(road: Road) -> dict[str, Any]:
    points, speeds = road.waypoints()
    entry: dict[str, Any] = {"name": road.name, "closed": road.closed, "use_for_autopilot": road.use_for_autopilot}
    if road.speed_limit:
        entry["speed_limit"] = float(road.speed_limit)
    if speeds is not None:
        entry["speeds"] = speeds.round(3).tolist()
    if (yaws := road.waypoint_yaws()) is not None:
        entry["yaws"] = np.degrees(yaws).round(4).tolist()
    return {**entry, "points": points.round(7).tolist()}


def _list_of(actor: Actor) -> str:
    return "lights" if actor.cycle else {"SpeedBump": "bumps", "StopSign": "stop_signs"}.get(actor.tag, "vehicles")


def _changed(part: Any) -> dict[str, Any]:
    """The fields of an actor or a move that differ from their defaults, and an actor's size in any case."""
    values = {field.name: getattr(part, field.name) for field in fields(part)}
    kept = {field.name for field in fields(part) if values[field.name] != field.default} | {"length", "width"}
    if isinstance(part, Actor):
        values |= {"script": [_changed(move) for move in part.script], "cycle": part.cycle and asdict(part.cycle)}
    return {name: value for name, value in values.items() if name in kept}

"""The one reader behind the road publisher, the launch files and every command."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...road.errors import RoadError
from ...road.spline import Road
from ..actors import Actor, scaled_actor
from .checking import build
from .documents import read_yaml
from .geographic import project, read_gpx
from .options import Options
from .recordings import read_bag
from .scenes import read_scene
from .tables import read_table
from .waypoints import Remarks, Waypoints


class Scene(NamedTuple):
    """All that a road file holds."""

    roads: list[Road]
    actors: list[Actor]
    notes: list[str]  # what was read and assumed, a sentence each
    doubts: Sequence[str] = ()  # those of the notes that may call for an option


def load_roads(path: str | os.PathLike[str], **options: Any) -> list[Road]:
    """The roads of a table, GPX file, YAML scene or bag. The keywords are the fields of `Options`."""
    return load_scene(path, **options).roads


def load_scene(path: str | os.PathLike[str], **options: Any) -> Scene:
    """The same roads, with the file's bumps and vehicles and the reader's notes."""
    path, chosen, remarks = Path(path).expanduser(), build(Options, options, "road options"), Remarks()
    suffix = path.suffix.lower()
    if path.is_dir() or path.name == "metadata.yaml" or suffix in (".mcap", ".db3", ".bag"):
        reader, kind, foreign = read_bag, "a bag", ["columns"]
    elif suffix in (".yaml", ".yml", ".json"):
        return scene_from_mapping(read_yaml(path), str(path), **options)
    elif suffix in (".gpx", ".xml"):
        reader, kind, foreign = read_gpx, "a GPX file", ["columns", "unit", "speed_unit", "topic"]
    else:
        reader, kind, foreign = read_table, "a table", ["topic"]
    _refuse_options(chosen, foreign, kind, str(path))
    try:
        found = reader(path, chosen, remarks)
    except RoadError as error:
        raise _placed(error, str(path)) from None
    return _scene(found, [], chosen, remarks, str(path))


def scene_from_mapping(mapping: Any, where: str, **options: Any) -> Scene:
    """A scene from a document with `roads`, `bumps` and `vehicles`. Errors start with `where`."""
    chosen = build(Options, options, "road options")
    _refuse_options(chosen, ["columns", "unit", "speed_unit", "topic"], "a scene, which is in m and m/s", where)
    roads, actors = read_scene(mapping, where)
    if chosen.scale != 1:
        actors = [scaled_actor(actor, chosen.scale, math.sqrt(chosen.scale), chosen.scale) for actor in actors]
    return _scene(roads, actors, chosen, Remarks(), where)


def _refuse_options(options: Options, names: list[str], kind: str, where: str) -> None:
    for name in names:
        if getattr(options, name):
            raise RoadError(f"{where}: --{name.replace('_', '-')} does not apply to {kind}")


def _placed(error: RoadError, where: str) -> RoadError:
    text = str(error)
    return error if text.startswith(where) else RoadError(f"{where}{',' if text.startswith('line ') else ':'} {text}")


def _scene(found: list[Waypoints], actors: list[Actor], options: Options, remarks: Remarks, where: str) -> Scene:
    foreign = ["left_handed"] if found[0].geographic else ["origin"]
    _refuse_options(options, foreign, "latitudes and longitudes" if found[0].geographic else "x and y", where)
    try:
        if found[0].geographic:
            project(found, options.origin, remarks)
        roads = []
        for each in found:
            try:
                roads.append(_road(each, options, remarks, named=len(found) > 1))
            except RoadError as error:
                # A GPS unit keeps every outing in one file, and not all of them were drives.
                if not each.geographic or (each is found[-1] and not roads):
                    raise
                remarks.doubt(f"Left out a track: {error}.")
    except RoadError as error:
        raise _placed(error, where) from None
    return Scene(roads, actors, remarks.notes, remarks.doubts)


def _road(found: Waypoints, options: Options, remarks: Remarks, named: bool) -> Road:
    if found.lines is not None and not found.geographic:
        _question_units(found.points, options, remarks)
    order = slice(None, None, -1 if options.reverse else 1)
    points = found.points[order] * options.scale
    points[:, 1] *= -1 if options.left_handed else 1
    # Cornering is as hard on the scaled road as on the original.
    pace = math.sqrt(options.scale)
    speeds = None if found.speeds is None or options.ignore_speeds else found.speeds[order] * pace
    limit = None if found.speed_limit is None or options.ignore_speeds else found.speed_limit * pace
    closed = found.closed if options.closed is None else options.closed
    about: dict[str, Any] = {"name": found.name, "use_for_autopilot": found.use_for_autopilot, "speed_limit": limit}
    try:
        road = Road(points, closed, speeds=speeds, noise=options.noise, **about)
    except RoadError as error:
        if error.point is None or found.lines is None:
            raise
        raise RoadError(f"line {found.lines[order][error.point]}: {error}") from None
    for sentence in road.notes:
        remarks.note(f"{found.name}: {sentence}" if named else sentence)
    if closed is None:
        apart = math.dist(points[0, :2], points[-1, :2])
        remarks.note(
            f"{found.name} is taken as a loop; --open keeps it open."
            if road.closed
            else f"{found.name} is taken as open, with its ends {apart:.1f} m apart; --closed joins them."
        )
    if options.noise is None:
        return road
    # A message carries points and no options, so the points themselves have to be the ones that were asked for.
    points, speeds = road.waypoints()
    return Road(points, road.closed, speeds=speeds, **about)


def _question_units(points: np.ndarray, options: Options, remarks: Remarks) -> None:
    """A table does not say what its numbers are, but some are unlikely to be metres in a level plane."""
    if len(points) < 3 or not np.isfinite(points).all() or options.unit or options.scale != 1:
        return
    sizes, spacing = np.ptp(points, axis=0), float(np.median(np.hypot(*np.diff(points[:, :2], axis=0).T)))
    middle = np.abs(points[0, :2])
    if 0 < sizes[:2].max() < 0.5 and 1 < middle.max() <= 180 and middle.min() <= 90:
        raise RoadError(
            f"as metres these points span only {sizes[:2].max():.2g} m; if they are degrees, "
            "add --columns lat,lon or --columns lon,lat, and if not, --unit m"
        )
    if spacing >= 50 and len(points) > 20:
        remarks.doubt(f"The points lie {spacing:.0f} m apart; if they are in centimetres, add --unit cm.")
    if len(sizes) == 3 and sizes[2] > 0.3 * sizes[:2].max() > 3 * sizes[1]:
        remarks.doubt("z varies far more than y; if y is the height, add --columns x=z,y=x or the like.")

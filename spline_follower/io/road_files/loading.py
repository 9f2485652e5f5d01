"""The one way from a file to roads, behind the road publisher, the launch files and every command."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...road.errors import RoadError
from ...road.lane_map import Feature, LaneMap
from ...road.polylines import with_straight_legs
from ...road.spline import Road
from ...wording import counted
from ..actors import Actor, scaled_actor
from ..validation import build
from .formats import RESTRICTED_OPTIONS, SCENE, Format, format_of
from .headings import backwards_of
from .options import Options
from .projection import project
from .routes import CORNER_NOISE, features_along, routed
from .scenes import read_scene
from .source import Source
from .waypoints import Contents, Remarks, Waypoints


class Scene(NamedTuple):
    """All that a road file holds."""

    roads: list[Road]
    actors: list[Actor]
    notes: list[str]  # what was read and assumed, a sentence each
    warnings: Sequence[str] = ()  # those of the notes that may call for an option
    lane_map: LaneMap | None = None  # if the road is a route on a map
    features: Sequence[Feature] = ()  # of that map, one for each of the actors


def load_roads(path: str | os.PathLike[str], **options: Any) -> list[Road]:
    """The roads of a road file or a bag. The keywords are the fields of `Options`."""
    return load_scene(path, **options).roads


def load_scene(path: str | os.PathLike[str], **options: Any) -> Scene:
    """The same roads, with the file's bumps, lights, signs and vehicles, and the reader's notes."""
    scene = survey(path, **options)
    if not scene.roads:
        raise RoadError(
            f'{path}: a map needs the places to drive through, as in --route "X,Y;X,Y"; '
            "`spline-follower check MAP --plot map.png` draws it with its coordinates"
        )
    return scene


def survey(path: str | os.PathLike[str], **options: Any) -> Scene:
    """As `load_scene`, but a map needs no route, and then gives a scene with no roads."""
    source = Source(Path(path).expanduser(), _options(options))
    with _errors_starting_with(str(source.path)):
        file_format = format_of(source)
        _refuse_foreign_options(source.options, file_format)
        contents = file_format.read(source)
        if lane_map := contents.lane_map:
            source.remarks.notes.insert(0, f"Read {counted(len(lane_map.lanes), 'lane')} from {file_format.name}.")
            return _scene_on_map(lane_map.scaled(source.options.scale), source.options, source.remarks)
        if file_format is not SCENE:
            count = counted(sum(len(road.points) for road in contents.roads), "point")
            source.remarks.notes.insert(0, f"Read {count} from {file_format.name}.")
        if "columns" in file_format.options:
            _check_table(contents.roads[0], source)
        return _scene(contents, source.options, source.remarks)


def is_map(path: str | os.PathLike[str]) -> bool:
    """Whether a file is an OpenDRIVE or a Lanelet2 map."""
    return format_of(Source(Path(path).expanduser(), Options())).is_map


def load_map(path: str | os.PathLike[str], **options: Any) -> LaneMap:
    """The lanes of a map, already scaled."""
    lane_map = survey(path, **options | {"route": None}).lane_map
    if lane_map is None:
        raise RoadError(f"{path}: this is neither an OpenDRIVE nor a Lanelet2 map")
    return lane_map


def scene_on_map(lane_map: LaneMap, places: Any, **options: Any) -> Scene:
    """A route on a map that has been loaded. Of the options, only `closed`, `noise` and `ignore_speeds` still count."""
    return _scene_on_map(lane_map, _options(options | {"route": places}), Remarks())


def scene_from_mapping(mapping: Any, where: str, **options: Any) -> Scene:
    """A scene from a document with `roads`, `bumps` and `vehicles`. Errors start with `where`."""
    chosen = _options(options)
    with _errors_starting_with(where):
        _refuse_foreign_options(chosen, SCENE)
        return _scene(read_scene(mapping, where), chosen, Remarks())


def _options(keywords: dict[str, Any]) -> Options:
    return build(Options, keywords, "road options")


@contextmanager
def _errors_starting_with(where: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        text = str(error)
        separator = "," if text.startswith("line ") else ":"
        raise RoadError(text if text.startswith(where) else f"{where}{separator} {text}") from None


def _refuse_foreign_options(options: Options, file_format: Format) -> None:
    _refuse_options(options, (name for name in RESTRICTED_OPTIONS if name not in file_format.options), file_format.name)


def _refuse_options(options: Options, names: Iterable[str], subject: str) -> None:
    for name in names:
        if getattr(options, name):
            raise RoadError(f"--{name.replace('_', '-')} does not apply to {subject}")


def _check_table(found: Waypoints, source: Source) -> None:
    """A table does not say what its numbers are, but some are unlikely to be metres in a level plane."""
    points, options = found.points, source.options
    if options.speed_unit and found.speeds is None and not options.ignore_speeds:
        raise RoadError("--speed-unit is given, but no column is known to hold speeds; name it with --columns")
    if found.geographic or len(points) < 3 or not np.isfinite(points).all() or options.unit or options.scale != 1:
        return
    spans, spacing = np.ptp(points, axis=0), float(np.median(np.hypot(*np.diff(points[:, :2], axis=0).T)))
    start = np.abs(points[0, :2])
    if 0 < spans[:2].max() < 0.5 and 1 < start.max() <= 180 and start.min() <= 90:
        raise RoadError(
            f"as metres these points span only {spans[:2].max():.2g} m; if they are degrees, "
            "add --columns lat,lon or --columns lon,lat, and if not, --unit m"
        )
    if spacing >= 50 and len(points) > 20:
        source.remarks.warn(f"The points lie {spacing:.0f} m apart; if they are in centimetres, add --unit cm.")
    if len(spans) == 3 and spans[2] > 0.3 * spans[:2].max() > 3 * spans[1]:
        source.remarks.warn("z varies far more than y; if y is the height, add --columns x=z,y=x or the like.")


def _scene(contents: Contents, options: Options, remarks: Remarks) -> Scene:
    if contents.roads[0].geographic:
        _refuse_options(options, ["left_handed"], "latitudes and longitudes")
        project(contents.roads, options.origin, remarks)
    else:
        _refuse_options(options, ["origin"], "x and y")
    roads: list[Road] = []
    for found in contents.roads:
        try:
            roads.append(_road(_adjusted(found, options), options.noise, remarks, named=len(contents.roads) > 1))
        except RoadError as error:
            # A GPS unit keeps every outing in one file, and not all of them were drives.
            if not found.optional or (found is contents.roads[-1] and not roads):
                raise
            remarks.warn(f"Left out a track: {error}.")
    if any(road.speeds is not None for road in roads):
        remarks.note("The file's speeds are the road's speed limits; --ignore-speeds leaves them unused.")
    actors = [scaled_actor(actor, options.scale, math.sqrt(options.scale), options.scale) for actor in contents.actors]
    return Scene(roads, actors, remarks.notes, remarks.warnings)


def _scene_on_map(lane_map: LaneMap, options: Options, remarks: Remarks) -> Scene:
    _refuse_options(options, ["reverse"], "a map, whose lanes have a direction")
    if options.route is None:
        return Scene([], [], remarks.notes, remarks.warnings, lane_map)
    route = routed(lane_map, options.route, bool(options.closed), remarks)
    limited = np.isfinite(route.speeds).any() and not options.ignore_speeds
    found = Waypoints(lane_map.name, route.points, route.speeds if limited else None, bool(options.closed))
    noise = CORNER_NOISE * lane_map.scale if route.has_corners and options.noise is None else options.noise
    road = _road(found, noise, remarks, named=False)
    placed = features_along(road, route.features, lane_map.scale)
    features, actors = [feature for feature, _ in placed], [actor for _, actor in placed]
    return Scene([road], actors, remarks.notes, remarks.warnings, lane_map, features)


def _adjusted(found: Waypoints, options: Options) -> Waypoints:
    """The waypoints with the options applied."""
    points, speeds, lines = found.points, None if options.ignore_speeds else found.speeds, found.lines
    backwards = found.backwards if found.backwards is not None else backwards_of(points, found.headings)
    if backwards is not None and options.reverse:
        backwards = np.roll(backwards[::-1], 1)  # each stretch keeps its gear, and now ends at its other point
    if found.polyline:
        points, speeds = with_straight_legs(points, speeds)
    order = slice(None, None, -1 if options.reverse else 1)
    points = points[order] * options.scale
    points[:, 1] *= -1 if options.left_handed else 1
    speed_scale = math.sqrt(options.scale)  # cornering is as hard on the scaled road as on the original
    return replace(
        found,
        points=points,
        speeds=None if speeds is None else speeds[order] * speed_scale,
        speed_limit=None if found.speed_limit is None or options.ignore_speeds else found.speed_limit * speed_scale,
        closed=found.closed if options.closed is None else options.closed,
        backwards=None if options.ignore_headings else backwards,
        lines=None if lines is None else lines[order],
    )


def _road(found: Waypoints, noise: float | None, remarks: Remarks, named: bool) -> Road:
    about: dict[str, Any] = {
        "name": found.name,
        "use_for_autopilot": found.use_for_autopilot,
        "speed_limit": found.speed_limit,
    }
    try:
        road = Road(found.points, found.closed, speeds=found.speeds, backwards=found.backwards, noise=noise, **about)
    except RoadError as error:
        if error.point is None or found.lines is None:
            raise
        raise RoadError(f"{found.place_of(error.point)}: {error}") from None
    for sentence in road.notes:
        remarks.note(f"{found.name}: {sentence}" if named else sentence)
    if road.backwards is not None:
        reversing = sum(leg.length for leg in road.legs if leg.reverse)
        if len(road.legs) == 1 and found.headings:
            remarks.warn(
                f"By its headings, all of {found.name} is driven in reverse; --ignore-headings drives forward."
            )
        else:
            remarks.note(f"{found.name} has {counted(len(road.legs), 'leg')}, with {reversing:.1f} m in reverse.")
    if found.closed is None and len(road.legs) == 1:
        apart = math.dist(found.points[0, :2], found.points[-1, :2])
        remarks.note(
            f"{found.name} is taken as a loop; --open keeps it open."
            if road.closed
            else f"{found.name} is taken as open, with its ends {apart:.1f} m apart; --closed joins them."
        )
    if noise is None:
        return road
    # A message carries points and no options, so the points themselves have to be the ones that were asked for.
    points, speeds = road.waypoints()
    return Road(points, road.closed, speeds=speeds, yaws=road.waypoint_yaws(), **about)

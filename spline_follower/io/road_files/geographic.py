"""GPX tracks, and latitudes and longitudes as metres east and north."""

from pathlib import Path

import numpy as np

from ...road.errors import MOST_POINTS, RoadError
from .options import Options
from .text import MOST_MEGABYTES, read_text
from .waypoints import Remarks, Waypoints

_FARTHEST = 1e6  # m from the origin, at which the projection stretches lengths by over 1%


def read_gpx(path: Path, options: Options, remarks: Remarks) -> list[Waypoints]:
    """Each track and each route; failing those, the waypoints in their order."""
    import gpxpy
    from gpxpy.gpx import GPXException

    text = read_text(path, MOST_MEGABYTES).lstrip()
    if text.count("lat=") > MOST_POINTS:
        raise RoadError(f"the file has more than {MOST_POINTS:,} points, which is the limit")
    try:
        gpx = gpxpy.parse(text)
    except (GPXException, ValueError) as error:
        raise RoadError(f"this is no valid GPX: {error}") from None
    ways: list[tuple[str | None, list]] = [
        *((track.name, [point for segment in track.segments for point in segment.points]) for track in gpx.tracks),
        *((route.name, route.points) for route in gpx.routes),
    ]
    ways = [way for way in ways if len(way[1]) > 1] or [(None, gpx.waypoints)]
    if len(ways[0][1]) < 2:
        raise RoadError("the file has no track, route or waypoints with at least two points")
    roads = []
    for number, (name, fixes) in enumerate(ways, 1):
        points = np.array([(fix.longitude, fix.latitude, fix.elevation) for fix in fixes], dtype=float)
        name = path.stem if len(ways) == 1 else f"{number} {name or path.stem}"
        roads.append(Waypoints(name, points[:, :2] if np.isnan(points[:, 2]).any() else points, geographic=True))
    remarks.note(f"Read {sum(len(road.points) for road in roads):,} points of GPX.")
    return roads


def project(roads: list[Waypoints], origin: str | None, remarks: Remarks) -> None:
    """Turn the points of these roads into metres, in place."""
    import pyproj

    for road in roads:
        _refuse(road, ~(np.abs(road.points[:, :2]) <= [360, 90]).all(axis=1), "is no place on earth")
    if origin and origin.strip().upper().startswith("EPSG:"):
        try:
            plane = pyproj.CRS(origin)
        except pyproj.exceptions.CRSError:
            raise RoadError(f"--origin {origin} is no known projection") from None
        if not plane.is_projected or plane.axis_info[0].unit_name != "metre":
            raise RoadError(f"--origin {origin} is no projection in metres")
        farthest = np.inf
        remarks.note(f"x is east and y north in {plane.name}.")
    else:
        latitude, longitude = _parsed(origin) if origin else roads[0].points[0, 1::-1]
        plane, farthest = pyproj.CRS(proj="tmerc", lat_0=latitude, lon_0=longitude, datum="WGS84"), _FARTHEST
        source = "" if origin else " (the first point; --origin LAT,LON sets another)"
        remarks.note(f"x is east and y north of the origin {latitude:.8f},{longitude:.8f}{source}.")
    transformer = pyproj.Transformer.from_crs("EPSG:4326", plane, always_xy=True)
    for road in roads:
        flat = np.column_stack(transformer.transform(road.points[:, 0], road.points[:, 1]))
        _refuse(road, ~(np.hypot(*flat.T) < farthest), f"lies over {_FARTHEST / 1000:,.0f} km from the origin")
        road.points[:, :2] = flat


def _parsed(origin: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, origin.replace(",", " ").split())
        if abs(latitude) <= 90 and abs(longitude) <= 360:
            return latitude, longitude
    except ValueError:
        pass
    raise RoadError(f"--origin takes degrees, as in 48.137,11.575, or a projection such as EPSG:32633; not {origin!r}")


def _refuse(road: Waypoints, faulty: np.ndarray, cause: str) -> None:
    if faulty.any():
        point = int(np.argmax(faulty))
        place = f"point {point}" if road.lines is None else f"line {road.lines[point]}"
        raise RoadError(f"{place}: latitude {road.points[point, 1]:.9g}, longitude {road.points[point, 0]:.9g} {cause}")

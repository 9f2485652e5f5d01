"""GPX, KML and GeoJSON: lines of longitudes and latitudes."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...road.errors import MAX_POINTS, RoadError
from .source import Source
from .tables import speeds_of
from .waypoints import Contents, Waypoints

_GEOJSON_TYPES = ("FeatureCollection", "Feature", "GeometryCollection", "LineString", "MultiLineString", "Polygon")


class _Line(NamedTuple):
    name: str | None
    places: list[Any]  # rows of longitude, latitude and perhaps height
    polyline: bool = True
    speeds: np.ndarray | None = None


def read_gpx(source: Source) -> Contents:
    """Each track and each route; failing those, the waypoints in their order."""
    import gpxpy
    from gpxpy.gpx import GPXException

    if source.text.count("lat=") > MAX_POINTS:
        raise RoadError(f"the file has more than {MAX_POINTS:,} points, which is the limit")
    try:
        gpx = gpxpy.parse(source.text.lstrip())
    except (GPXException, ValueError) as error:
        raise RoadError(f"this is no valid GPX: {error}") from None
    tracks = [_gpx_line(each.name, [fix for part in each.segments for fix in part.points]) for each in gpx.tracks]
    routes = [_gpx_line(each.name, each.points)._replace(polyline=True) for each in gpx.routes]
    return _contents(tracks + routes, _gpx_line(None, gpx.waypoints), source, "track, route or waypoints")


def _gpx_line(name: str | None, fixes: list[Any]) -> _Line:
    speeds = np.array([getattr(fix, "speed", None) or 0.0 for fix in fixes])  # m/s, on the track points of GPX 1.0
    places = [(fix.longitude, fix.latitude, fix.elevation) for fix in fixes]
    return _Line(name, places, polyline=False, speeds=speeds if speeds.any() else None)


def read_kml(source: Source) -> Contents:
    """Each line, polygon outline and recorded track; failing those, the points in their order."""
    lines: list[_Line] = []
    points: list[Any] = []
    for placemark in source.xml.iterfind(".//{*}Placemark"):
        name = placemark.findtext("{*}name")
        for path in (".//{*}LineString/{*}coordinates", ".//{*}outerBoundaryIs//{*}coordinates"):
            lines += [_Line(name, _kml_places(element.text)) for element in placemark.iterfind(path)]
        track = [(element.text or "").split()[:2] for element in placemark.iterfind(".//{*}Track/{*}coord")]
        lines.append(_Line(name, [place for place in track if place], polyline=False))
        points += _kml_places(placemark.findtext(".//{*}Point/{*}coordinates"))
    return _contents(lines, _Line(None, points), source, "line, track or placemarks")


def _kml_places(text: str | None) -> list[list[str]]:
    """Heights are left out: unless told otherwise, KML clamps a line to the ground."""
    return [place.split(",")[:2] for place in re.sub(r",\s+", ",", text or "").split()]


def is_geojson(source: Source) -> bool:
    return source.has_key("type") and source.document["type"] in _GEOJSON_TYPES


def read_geojson(source: Source) -> Contents:
    """Each line and polygon outline; failing those, the points in their order."""
    system = str(source.document.get("crs") or "CRS84")  # files from before RFC 7946 may name another
    if not re.search("CRS84|4326", system):
        raise RoadError(f"this GeoJSON file is not in degrees of WGS 84, but in {system[:120]}; export it as EPSG:4326")
    lines: list[_Line] = []
    points: list[Any] = []
    properties_of_points: list[dict[str, Any]] = []
    try:
        for kind, coordinates, properties in _geometries(source.document, {}):
            if kind in ("Point", "MultiPoint"):
                places = [coordinates] if kind == "Point" else coordinates
                points += places
                properties_of_points += [properties] * len(places)
            for places in _geojson_lines(kind, coordinates):
                speed = speeds_of([properties], source)
                speeds = None if speed is None else np.repeat(speed, len(places))
                lines.append(_Line(properties.get("name"), places, speeds=speeds))
    except (LookupError, TypeError, AttributeError) as error:
        raise RoadError(f"this is no valid GeoJSON ({error})") from None
    speeds = None if lines else speeds_of(properties_of_points, source)
    return _contents(lines, _Line(None, points, speeds=speeds), source, "line or points")


def _geometries(item: dict[str, Any], properties: dict[str, Any]) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    if "coordinates" in item:
        yield item["type"], item["coordinates"], properties
    for part in item.get("features") or item.get("geometries") or filter(None, [item.get("geometry")]):
        yield from _geometries(part, item.get("properties") or properties)


def _geojson_lines(kind: str, coordinates: Any) -> list[Any]:
    if kind == "MultiPolygon":
        return [polygon[0] for polygon in coordinates]
    return {"LineString": [coordinates], "MultiLineString": coordinates, "Polygon": coordinates[:1]}.get(kind, [])


def _contents(lines: list[_Line], points: _Line, source: Source, wanted: str) -> Contents:
    lines = _joined([line for line in lines if len(line.places) > 1]) or [points]
    if len(lines[0].places) < 2:
        raise RoadError(f"the file has no {wanted} with at least two points")
    roads = []
    for number, line in enumerate(lines, 1):
        name = source.path.stem if len(lines) == 1 else f"{number} {line.name or source.path.stem}"
        try:
            places = np.array([(place[0], place[1], (*place, None)[2]) for place in line.places], dtype=float)
        except (LookupError, TypeError, ValueError):
            raise RoadError(f"{name!r} has a point that is not a longitude and a latitude") from None
        places = places[:, :2] if np.isnan(places[:, 2]).any() else places
        roads.append(Waypoints(name, places, line.speeds, geographic=True, polyline=line.polyline, optional=True))
    return Contents(roads)


def _joined(lines: list[_Line]) -> list[_Line]:
    """Route planners write a line for each stretch of a route. One that starts where the last one ends continues it."""
    routes: list[list[_Line]] = []
    for line in lines:
        if routes and line.polyline and routes[-1][-1].places[-1] == line.places[0] != routes[-1][0].places[0]:
            routes[-1].append(line)
        else:
            routes.append([line])
    joined = []
    for parts in routes:
        speeds = np.concatenate([np.zeros(len(part.places)) if part.speeds is None else part.speeds for part in parts])
        places = [place for part in parts for place in part.places]
        joined.append(parts[0]._replace(places=places, speeds=speeds if speeds.any() else None))
    return joined

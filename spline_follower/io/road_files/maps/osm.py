"""The nodes, ways and relations of a Lanelet2 file, in the map's frame."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ....geometry import Array
from ....road.errors import RoadError
from ...yaml_files import read_yaml
from ..projection import parsed_origin, project
from ..source import Source
from ..waypoints import Waypoints
from .elements import number

_PROJECTOR_FILE = "map_projector_info.yaml"  # Autoware's, beside the map
_MGRS_SQUARE = 100_000.0  # m
_UTM_SCALE = 0.9996


class Way(NamedTuple):
    id: str
    nodes: list[str]
    points: Array  # (N, 3)
    tags: dict[str, str]
    inverted: bool = False  # from the order in the file

    @property
    def places(self) -> np.ndarray:
        return self.points[:, 0] + 1j * self.points[:, 1]

    def reversed(self) -> "Way":
        return Way(self.id, self.nodes[::-1], self.points[::-1], self.tags, not self.inverted)


class Relation(NamedTuple):
    id: str
    tags: dict[str, str]
    members: list[tuple[str, str, str]]  # type, role and id

    def ids(self, kind: str, role: str) -> list[str]:
        return [member[2] for member in self.members if member[:2] == (kind, role)]


class _Projector(NamedTuple):
    name: str  # Autoware's, or EPSG
    origin: tuple[float, float] | None = None  # latitude and longitude
    scale_factor: float = _UTM_SCALE


class Osm:
    """A way with a node that the file lacks is left out."""

    def __init__(self, source: Source) -> None:
        self.relations = {name: _relation(name, element) for name, element in _elements(source.xml, "relation")}
        if not any(relation.tags.get("type") == "lanelet" for relation in self.relations.values()):
            raise RoadError(
                "this is an OpenStreetMap map with no lanelets, which cannot be read as a road; "
                "convert it to OpenDRIVE or Lanelet2, or export one route as GPX"
            )
        nodes = dict(_elements(source.xml, "node"))
        points, rows = _points(list(nodes.values()), source), {name: row for row, name in enumerate(nodes)}
        self._ways = {}
        for name, element in _elements(source.xml, "way"):
            names = [node.get("ref", "") for node in element.findall("nd")]
            if names and all(node in rows for node in names):
                self._ways[name] = Way(name, names, points[[rows[node] for node in names]], _tags(element))

    def ways(self, relation: Relation, role: str) -> list[Way]:
        return [self._ways[name] for name in relation.ids("way", role) if name in self._ways]


def _elements(root: Element, tag: str) -> Iterator[tuple[str, Element]]:
    """JOSM keeps what was deleted in the file."""
    return ((each.get("id", ""), each) for each in root.findall(tag) if each.get("action") != "delete")


def _tags(element: Element) -> dict[str, str]:
    return {tag.get("k", ""): tag.get("v", "") for tag in element.findall("tag")}


def _relation(name: str, element: Element) -> Relation:
    members = [(each.get("type", ""), each.get("role", ""), each.get("ref", "")) for each in element.findall("member")]
    return Relation(name, _tags(element), members)


def _points(nodes: list[Element], source: Source) -> Array:
    if not nodes:
        raise RoadError("this map has no nodes")
    for node in nodes:
        node.attrib.update(_tags(node))
    projector = _projector(nodes, source)
    points = np.array([_point(node, projector.name == "Local") for node in nodes])
    if projector.name == "Local":
        source.remarks.note("x and y are the map's local_x and local_y.")
    elif projector.name == "EPSG":
        project([Waypoints("map", points)], source.options.origin, source.remarks)
    else:
        latitude, longitude = projector.origin or points[0, 1::-1]
        points[:, :2] = _projected(points, projector, latitude, longitude)
        if projector.name == "MGRS":
            source.remarks.note("x is east and y north in the map's MGRS square.")
        else:
            which = "" if projector.origin else " (the first node; --origin LAT,LON sets another)"
            source.remarks.note(f"x and y are {projector.name} from the origin {latitude:.8f},{longitude:.8f}{which}.")
    return points


def _point(node: Element, local: bool) -> tuple[float, float, float]:
    try:
        x, y = (number(node, name) for name in (("local_x", "local_y") if local else ("lon", "lat")))
        return x, y, number(node, "ele", 0.0)
    except RoadError as error:
        raise RoadError(f"node {node.get('id')}: {error}") from None


def _projector(nodes: list[Element], source: Source) -> _Projector:
    """--origin sets the frame, as for Lanelet2's own UtmProjector; or else Autoware's file; or else the nodes' tags."""
    if origin := source.options.origin:
        return (
            _Projector("EPSG") if "EPSG" in origin.upper() else _Projector("LocalCartesianUTM", parsed_origin(origin))
        )
    if (path := source.path.with_name(_PROJECTOR_FILE)).exists():
        return _read_projector(path)
    for tag, name in (("local_x", "Local"), ("mgrs_code", "MGRS")):
        if sum(tag in node.attrib for node in nodes) > len(nodes) / 2:
            return _Projector(name)
    return _Projector("LocalCartesianUTM")


def _read_projector(path: Path) -> _Projector:
    document = read_yaml(path)
    try:
        name = {"local": "Local"}.get(document["projector_type"], document["projector_type"])
        if name in ("Local", "MGRS"):
            return _Projector(name)
        if name in ("LocalCartesianUTM", "LocalCartesian", "TransverseMercator"):
            origin = float(document["map_origin"]["latitude"]), float(document["map_origin"]["longitude"])
            scale = 1.0 if name == "LocalCartesian" else float(document.get("scale_factor", _UTM_SCALE))
            return _Projector(name, origin, scale)
    except (LookupError, TypeError, ValueError):
        pass
    raise RoadError(
        f"{path.name} needs a projector_type of Local or MGRS, "
        "or one of LocalCartesianUTM, LocalCartesian and TransverseMercator with a map_origin"
    )


def _projected(points: Array, projector: _Projector, latitude: float, longitude: float) -> Array:
    """All of Autoware's projectors are transverse Mercator, or differ from it by under a millimetre across a town."""
    import pyproj

    if not (np.abs([*points[:, :2], (longitude, latitude)]) <= [360, 90]).all() or not projector.scale_factor > 0:
        raise RoadError("a node or the origin is no place on earth, or the scale factor is not above 0")
    if projector.name in ("MGRS", "LocalCartesianUTM"):
        in_west_norway = 56 <= latitude < 64 and 3 <= longitude < 6  # where zone 32 is widened
        plane = pyproj.Proj(
            proj="utm", zone=32 if in_west_norway else int(longitude + 180) // 6 % 60 + 1, ellps="WGS84"
        )
    else:
        plane = pyproj.Proj(proj="tmerc", lon_0=longitude, k_0=projector.scale_factor, ellps="WGS84")
    flat, zero = np.column_stack(plane(points[:, 0], points[:, 1])), np.array(plane(longitude, latitude))
    if not (np.abs(flat - zero) < 10 * _MGRS_SQUARE).all():
        raise RoadError(f"the map lies over 1,000 km from its origin, {latitude:.6f},{longitude:.6f}")
    return flat - (zero // _MGRS_SQUARE * _MGRS_SQUARE if projector.name == "MGRS" else zero)

"""The table of road file formats. The first that recognises a file reads it, or refuses it by name."""

from collections.abc import Callable
from typing import NamedTuple

from ...road.errors import RoadError
from . import arrays, bags, carla, documents, gis, missions, scenes, text_tables, topic_echo
from .maps.lanelet2 import read_lanelet2
from .maps.opendrive import read_opendrive
from .source import Source
from .waypoints import Contents

# Options that only some formats take.
_UNITS = ("unit", "speed_unit")
_OF_TABLES = ("columns", *_UNITS, "left_handed")
RESTRICTED_OPTIONS = (*_OF_TABLES, "topic", "route")

_EXPORT = "export the road's points as CSV"


class Format(NamedTuple):
    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Contents]
    options: tuple[str, ...] = ()  # those of RESTRICTED_OPTIONS that apply

    @property
    def is_map(self) -> bool:
        return self.read in (read_opendrive, read_lanelet2)


def _refused(name: str, recognises: Callable[[Source], bool], advice: str) -> Format:
    def refuse(source: Source) -> Contents:
        raise RoadError(f"this is {name}, which cannot be read as a road; {advice}")

    return Format(name, recognises, refuse, RESTRICTED_OPTIONS)


def _suffix(*suffixes: str) -> Callable[[Source], bool]:
    return lambda source: source.has_suffix(*suffixes)


def _magic(*starts: bytes) -> Callable[[Source], bool]:
    return lambda source: source.first_bytes.startswith(starts)


def _xml(*roots: str) -> Callable[[Source], bool]:
    return lambda source: source.xml_root in roots


def _line(pattern: str) -> Callable[[Source], bool]:
    return lambda source: source.has_line(pattern)


def _key(*keys: str) -> Callable[[Source], bool]:
    return lambda source: source.has_key(*keys)


SCENE = Format("a scene", _key("roads", "bumps", "vehicles"), scenes.read_scene_file, ("left_handed",))
FORMATS = (
    # Binary files
    Format("a bag", bags.is_bag, bags.read_bag, (*_UNITS, "left_handed", "topic")),
    Format("a NumPy array", _magic(b"\x93NUMPY"), arrays.read_npy, _OF_TABLES),
    _refused("a NumPy archive", _suffix(".npz"), "save the array of points with numpy.save"),
    _refused("a KMZ archive", _suffix(".kmz"), "unzip it, and give the KML file inside"),
    _refused("a spreadsheet", _suffix(".xlsx", ".xlsm", ".ods"), "save it as CSV"),
    _refused("a spreadsheet", _magic(b"\xd0\xcf\x11\xe0"), "save it as CSV"),
    _refused("a Python pickle", _suffix(".pkl", ".pickle"), _EXPORT),
    _refused("a MATLAB file", _magic(b"MATLAB "), _EXPORT),
    _refused("a shapefile", _suffix(".shp"), "export it as GeoJSON"),
    _refused("a FIT activity", _suffix(".fit"), "export it as GPX"),
    _refused("a PX4 log", _magic(b"ULog"), "export its positions with ulog2csv"),
    _refused("an image", _suffix(".png", ".pgm", ".jpg", ".jpeg", ".bmp", ".svg"), _EXPORT),
    _refused("a point cloud", _suffix(".pcd", ".ply", ".las"), _EXPORT),
    _refused("a compressed archive", _magic(b"PK\x03\x04", b"\x1f\x8b"), "unpack it, or save a spreadsheet as CSV"),
    _refused("a binary file", lambda source: "\0" in source.text[:4096], _EXPORT),
    # XML
    Format("a GPX file", _xml("gpx"), gis.read_gpx),
    Format("a KML file", _xml("kml"), gis.read_kml),
    Format("a CARLA route file", _xml("routes", "route"), carla.read_routes),
    Format("an OpenDRIVE map", _xml("opendrive"), read_opendrive, ("route",)),
    Format("a Lanelet2 map", _xml("osm"), read_lanelet2, ("route",)),
    _refused("an OpenSCENARIO file", _xml("openscenario"), _EXPORT),
    _refused("a TCX activity", _xml("trainingcenterdatabase"), "export it as GPX"),
    _refused("a web page", _xml("html"), "download the raw file"),
    _refused("XML of an unknown kind", lambda source: source.xml_root is not None, _EXPORT),
    # Text with a signature
    Format("a MAVLink mission", _line("QGC WPL "), missions.read_waypoint_list),
    Format("the output of `ros2 topic echo`", topic_echo.is_yaml, topic_echo.read_yaml, _OF_TABLES),
    Format("the output of `ros2 topic echo --csv`", topic_echo.is_csv, topic_echo.read_csv, _OF_TABLES),
    _refused("an NMEA log", _line(r".{0,40}\$G[A-Z](GGA|RMC),"), "convert it to GPX"),
    _refused("a Git LFS pointer", _line("version .*git-lfs"), "fetch the file itself with git lfs pull"),
    # JSON and YAML
    SCENE,
    Format("a QGroundControl plan", missions.is_plan, missions.read_plan),
    Format("a GeoJSON file", gis.is_geojson, gis.read_geojson, ("speed_unit",)),
    _refused("an occupancy grid's description", _key("occupied_thresh"), _EXPORT),
    Format("a list of points", lambda source: source.document is not None, documents.read_points, _OF_TABLES),
    # Any other text
    Format("a table", lambda source: True, text_tables.read_table, _OF_TABLES),
)


def format_of(source: Source) -> Format:
    return next(each for each in FORMATS if each.recognises(source))

"""One road in every format, and the formats that are refused by name."""

import io
import json

import numpy as np
import pytest
import yaml
from road_shapes import length_of, sampled, tightest, worst_miss

from spline_follower import RoadError, load_roads
from spline_follower.io.road_files import load_scene

pyproj = pytest.importorskip("pyproj")

BEND = ((50, 0), (15 * np.pi, 1 / 30), (33, 0))
POINTS = sampled(BEND, 5)
XY = POINTS.tolist()


def degrees(points):
    """Longitudes and latitudes of points east and north of one place."""
    plane = pyproj.Proj(proj="tmerc", lat_0=-35.3, lon_0=149.1, datum="WGS84")
    return np.column_stack(plane(*np.transpose(points), inverse=True)).tolist()


PLACES = degrees(POINTS)


def waypoint_list(places, *first_items):
    items = [(0, 16, 0, -35.2, 149.0), *first_items, *((3, 16, 0, lat, lon) for lon, lat in places)]
    rows = (
        f"{n}\t0\t{frame}\t{command}\t0\t{p2}\t0\t0\t{lat}\t{lon}\t20\t1\n"
        for n, (frame, command, p2, lat, lon) in enumerate(items)
    )
    return "QGC WPL 110\n" + "".join(rows)


def plan(*items):
    return json.dumps({"fileType": "Plan", "mission": {"cruiseSpeed": 15, "items": list(items)}})


def plan_item(command, *params):
    return {"type": "SimpleItem", "command": command, "frame": 3, "params": list(params)}


def kml(geometry):
    return f'<?xml version="1.0"?><kml xmlns="kml/2.2" xmlns:gx="gx"><Document>{geometry}</Document></kml>'


def feature(kind, coordinates, **properties):
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


def collection(*features):
    return json.dumps({"type": "FeatureCollection", "features": features})


def npy(array):
    np.save(data := io.BytesIO(), array)
    return data.getvalue()


def pose(x, y):
    return {"position": {"x": x, "y": y, "z": 0.0}, "orientation": {"x": 0.0, "y": 0.0, "z": 0.0, "w": 1.0}}


def echo(*messages):
    header = {"header": {"stamp": {"sec": 1, "nanosec": 0}, "frame_id": "map"}}
    return "".join(yaml.safe_dump(header | message, sort_keys=False) + "---\n" for message in messages)


def lines(form, rows=XY):
    return "".join(form.format(*row, i=index) + "\n" for index, row in enumerate(rows))


GO_TO = [plan_item(16, 0, 0, 0, None, lat, lon, 10) for lon, lat in PLACES]
SURVEY = {"type": "ComplexItem", "TransectStyleComplexItem": {"Items": GO_TO[3:]}}
COVARIANCE = ",0.0" * 36
TWIST = {"twist": {"linear": {"x": 2.0, "y": 0.0, "z": 0.0}, "angular": {"x": 0.0, "y": 0.0, "z": 0.3}}}
# By name: the content, and the speed that it sets.
FILES = {
    "mission.waypoints": (waypoint_list(PLACES, (3, 22, 0, 0, 0), (3, 178, 2, 0, 0), (3, 201, 0, -35, 149)), 2),
    "mission.plan": (plan(plan_item(178, 1, 2, -1, 0, 0, 0, 0), *GO_TO[:3], SURVEY), 2),
    "line.kml": (
        kml(f"<Placemark><LineString><coordinates>{lines('{},{},0', PLACES)}</coordinates></LineString></Placemark>"),
        None,
    ),
    "track.kml": (
        kml(f"<Placemark><gx:Track>{lines('<gx:coord>{} {} 9</gx:coord>', PLACES)}</gx:Track></Placemark>"),
        None,
    ),
    "pins.kml": (kml(lines("<Placemark><Point><coordinates>{},{}</coordinates></Point></Placemark>", PLACES)), None),
    "line.geojson": (collection(feature("Point", PLACES[5]), feature("LineString", PLACES, maxspeed="7.2")), 2),
    "stretches.json": (json.dumps(feature("MultiLineString", [PLACES[:9], PLACES[8:]])), None),
    "points.geojson": (collection(*(feature("Point", place, speed_mps=2) for place in PLACES)), 2),
    "leaderboard1.xml": (
        "<routes><route id='0'>" + lines('<waypoint x="{}" y="{}" z="0"/>', POINTS * [1, -1]) + "</route></routes>",
        None,
    ),
    "leaderboard2.xml": (
        "<!-- <b> --><routes><route id='0'><waypoints>"
        + lines('<position x="{}" y="{}"/>', POINTS * [1, -1])
        + "</waypoints></route></routes>",
        None,
    ),
    "nav2.yaml": (
        yaml.safe_dump({"waypoints": [{"latitude": lat, "longitude": lon, "yaw": 0} for lon, lat in PLACES]}),
        None,
    ),
    "nav2_panel.yaml": (
        yaml.safe_dump(
            {"waypoints": {f"waypoint{n}": {"pose": [*at, 0], "orientation": [1, 0, 0, 0]} for n, at in enumerate(XY)}},
            sort_keys=False,
        ),
        None,
    ),
    "poses.yaml": (yaml.safe_dump({"poses": [{"pose": pose(*at)} for at in XY], "max_speed_mps": 2}), 2),
    "samples.traj": (
        json.dumps(
            {
                "trajectory": {
                    "samples": [{"t": 2.5 * n, "x": x, "y": y, "vx": 1.2, "vy": 1.6} for n, (x, y) in enumerate(XY)]
                }
            }
        ),
        2,
    ),
    "pairs.json": (json.dumps(XY), None),
    "columns.json": (json.dumps({"x": POINTS[:, 0].tolist(), "y": POINTS[:, 1].tolist(), "v": [7.2] * len(XY)}), 2),
    "rows.npy": (npy(POINTS), None),
    "columns.npy": (npy(POINTS.T), None),
    "fields.npy": (npy(np.array([(y, x) for x, y in XY], [("y", float), ("x", float)])), None),
    "odometry.txt": (
        "WARNING: topic [/odom] does not appear to be published yet\n"
        + echo(*({"pose": {"pose": pose(*at)}, "twist": TWIST} for at in XY))
        + "header:\n  sta",
        2,
    ),
    "path.yaml": (echo({"poses": [{"pose": pose(*at)} for at in XY]}, {"poses": []}), None),
    "odometry.csv": (
        lines(f"{{i}},500000000,odom,base_link,{{}},{{}},0,0,0,0,1{COVARIANCE},2.0,0,0,0,0,0.3{COVARIANCE}"),
        2,
    ),
    "pose.csv": (lines("{i},0,map,{},{},0,0,0,0,1"), None),
    "path.csv": ("7,0,map" + lines(",7,0,map,{},{},0,0,0,0,1").replace("\n", ""), None),
    "fix.csv": (lines("{i},250000000,gps,0,1,{1},{0},600" + ",0" * 10, PLACES), None),
    "phone.csv": (
        "loggingTime,locationLatitude(WGS84),locationLongitude(WGS84),locationSpeed(m/s)\n10:00,0,0,-1\n"
        + lines("10:01,{1},{0},2\n10:01,,,", PLACES),
        2,
    ),
}


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_road_and_keeps_its_speed(tmp_path, name):
    content, speed = FILES[name]
    (road,) = load_roads(write(tmp_path / name, content))
    assert not road.closed and road.length == pytest.approx(length_of(BEND), abs=0.2)
    assert worst_miss(road, POINTS) < 0.002
    assert road.speed_limits == pytest.approx(speed or np.inf)


@pytest.mark.parametrize("name", ["mission.waypoints", "mission.plan", "line.kml", "line.geojson", "rows.npy"])
def test_a_format_is_known_by_its_content(tmp_path, name):
    (road,) = load_roads(write(tmp_path / "road.txt", FILES[name][0]))
    assert worst_miss(road, POINTS) < 0.002


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_short_gives_part_of_the_road_or_an_error(tmp_path, name):
    content = FILES[name][0]
    for share in (0.02, 0.31, 0.77):
        try:
            (road,) = load_roads(write(tmp_path / name, content[: int(share * len(content))]))
        except RoadError as error:
            assert str(error).startswith(str(tmp_path / name))
        else:
            assert worst_miss(road, POINTS[:2]) < 0.01


def test_a_mission_keeps_to_its_long_legs_and_changes_speed_at_a_waypoint(tmp_path):
    corners = degrees([(0, 0), (300, 0), (300, 200)])
    items = [plan_item(16, 0, 0, 0, 0, lat, lon, 0) for lon, lat in corners]
    fast, slow = (plan_item(178, 1, speed, -1, 0, 0, 0, 0) for speed in (6, 2))
    scene = load_scene(write(tmp_path / "a.plan", plan(fast, *items[:2], slow, items[2], plan_item(20, *[0] * 7))))
    (road,) = scene.roads
    assert road.length == pytest.approx(500, rel=0.01) and tightest(road) > 4
    assert worst_miss(road, [(150, 0), (300, 0), (300, 100)]) < 0.05
    assert np.interp([150, 305, 450], np.arange(len(road.x)) * road.step, road.speed_limits) == pytest.approx([6, 2, 2])
    assert "return to launch is not followed" in scene.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", "<?xml version='1.0'?>\n<OpenDRIVE><header/></OpenDRIVE>", "no lane that a car may drive"),
        ("a.osm", "<osm version='0.6'></osm>", "Lanelet2"),
        ("a.xml", "<robot name='car'/>", "XML of an unknown kind"),
        ("a.csv", "<!DOCTYPE html>\n<html lang='en'>1,2\n3,4", "a web page"),
        ("a.log", "$GPGGA,123519,4807.038,N,01131.000,E,1,08\n" * 3, "an NMEA log"),
        ("a.xlsx", b"PK\x03\x04", "a spreadsheet"),
        ("a.kmz", b"PK\x03\x04", "a KMZ archive"),
        ("a.dat", b"\x01\x02\x03\x04\x05\0\0\0", "a binary file"),
        ("a.yaml", "image: map.pgm\norigin: [1, 2, 0]\noccupied_thresh: 0.65", "an occupancy grid"),
        ("a.yaml", "road: 5", "neither a scene, which has the key 'roads', nor a list of points"),
        ("a.npy", npy(np.array([{}, {}])), "Python objects"),
        ("a.npy", npy(np.zeros((3, 5, 5))), "a row of numbers for each point"),
        ("a.txt", echo({"poses": [{"pose": pose(0, 0)}, "..."]}), "--full-length"),
        ("a.txt", echo({"range": 1.5}, {"range": 2.5}), "`ros2 topic echo` holds no positions"),
        ("a.csv", "1,500000000,imu,0.1,0.2,0.3,0.4\n" * 3, "`ros2 topic echo --csv` has 7 cells"),
        ("a.waypoints", "QGC WPL 110\n0 1 0 16 0 0\n", "line 2: an item of a MAVLink mission"),
        ("a.waypoints", waypoint_list([], (1, 16, 0, 5, 5)), "frame 1"),
        ("a.plan", plan({"type": "ComplexItem", "complexItemType": "StructureScan"}), "StructureScan"),
        ("a.geojson", '{"type": "Feature", "crs": {"properties": {"name": "EPSG:3857"}}}', "not in degrees"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, name, content, cause):
    with pytest.raises(RoadError, match=cause):
        load_roads(write(tmp_path / name, content))


def test_a_gpx_route_has_straight_legs_and_tracks_far_away_are_left_out(tmp_path):
    def line(kind, places):
        return "".join(f'<{kind}pt lat="{lat}" lon="{lon}"/>' for lat, lon in places)

    near, far = line("rte", [(48, 11), (48, 11.01), (48.01, 11.01)]), line("rte", [(10, 11), (10, 11.01)])
    (path := tmp_path / "plan.gpx").write_text(f'<gpx version="1.1"><rte>{near}</rte><rte>{far}</rte></gpx>')
    scene = load_scene(path)
    (road,) = scene.roads
    assert abs(road.pose(300)[1]) < 0.1
    assert "Left out 1 track, over 1,000 km from the origin" in scene.warnings[0]
    assert [road.name for road in load_scene(path, origin="10,11").roads] == ["2 plan"]

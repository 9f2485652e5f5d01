"""GPX, latitudes and longitudes, bags, and the public files."""

import numpy as np
import pytest
from road_shapes import OVAL, length_of, sampled, worst_miss

from spline_follower import RoadError, load_roads
from spline_follower.io.road_files import load_scene

pyproj = pytest.importorskip("pyproj")
pytest.importorskip("gpxpy")
pytest.importorskip("rosbags")

POINTS = sampled(OVAL, 2)
START = np.ones(len(POINTS))
LONGITUDES, LATITUDES, _ = pyproj.Geod(ellps="WGS84").fwd(
    11 * START, 48 * START, np.degrees(np.arctan2(*POINTS.T)), np.hypot(*POINTS.T)
)


def gpx(*tracks):
    body = "".join(
        "<trk><trkseg>" + "".join(f'<trkpt lat="{lat:.9f}" lon="{lon:.9f}"/>' for lat, lon in fixes) + "</trkseg></trk>"
        for fixes in tracks
    )
    return f'<?xml version="1.0"?><gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>'


def test_gpx_and_a_table_of_degrees_give_metres_from_a_stated_origin(tmp_path):
    (tmp_path / "lap.GPX").write_text(gpx(zip(LATITUDES, LONGITUDES, strict=True)))
    np.savetxt(tmp_path / "lap.csv", np.c_[LONGITUDES, LATITUDES], delimiter=",", header="Longitude (deg),Lat")
    for name in ("lap.GPX", "lap.csv"):
        scene = load_scene(tmp_path / name)
        assert scene.roads[0].closed and scene.roads[0].points == pytest.approx(POINTS, abs=0.001)
        assert any("origin 48.00000000,11.00000000" in note for note in scene.notes)
    (moved,) = load_roads(tmp_path / "lap.csv", origin=f"{LATITUDES[10]},{LONGITUDES[10]}")
    assert moved.points == pytest.approx(POINTS - POINTS[10], abs=0.005)
    (zoned,) = load_roads(tmp_path / "lap.csv", origin="EPSG:32632")
    assert zoned.points[0] == pytest.approx(pyproj.Proj(proj="utm", zone=32, datum="WGS84")(11, 48))


def test_one_undrivable_track_does_not_spoil_the_others(tmp_path):
    (tmp_path / "two.gpx").write_text(gpx([(48, 11), (48.001, 11), (48, 11)], zip(LATITUDES, LONGITUDES, strict=True)))
    scene = load_scene(tmp_path / "two.gpx")
    assert [road.name for road in scene.roads] == ["2 two"] and "doubles back" in scene.warnings[0]


@pytest.mark.parametrize(
    ("name", "text", "options", "cause"),
    [
        ("a.gpx", gpx([(48, 11), (48.1, 11)])[:-20], {}, "no valid GPX.*line 1"),
        ("a.gpx", gpx(), {}, "no track"),
        ("a.gpx", gpx([(48, 11), (48.1, 11)]), {"origin": "Munich"}, "--origin takes degrees"),
        ("a.gpx", gpx([(48, 11), (48.1, 11)]), {"origin": "EPSG:4326"}, "no projection in metres"),
        ("a.csv", "lat,lon\n48,11\n148,11\n", {}, "line 3: .*no place on earth"),
        ("a.csv", "lat,lon\n48,11\n48.001,11\n1,1\n", {}, "line 4: .*km from the origin"),
    ],
)
def test_broken_geography_is_refused(tmp_path, name, text, options, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(RoadError, match=cause):
        load_roads(tmp_path / name, **options)


@pytest.fixture
def bag(tmp_path):
    """A lap and a quarter of odometry, a plan that shrinks as it is driven, and 100 m of satellite fixes."""
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS2_JAZZY)

    def new(kind, *values):
        return store.types[kind.replace("/", "/msg/")](*values)

    def pose(x, y):
        return new(
            "geometry_msgs/Pose", new("geometry_msgs/Point", x, y, 0), new("geometry_msgs/Quaternion", 0, 0, 0, 1)
        )

    header = new("std_msgs/Header", new("builtin_interfaces/Time", 0, 0), "map")
    twist = new("geometry_msgs/Twist", new("geometry_msgs/Vector3", 7, 0, 0), new("geometry_msgs/Vector3", 0, 0, 0))
    twist = new("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
    records = [
        (
            "/odom",
            new(
                "nav_msgs/Odometry",
                header,
                "base",
                new("geometry_msgs/PoseWithCovariance", pose(*point), np.zeros(36)),
                twist,
            ),
        )
        for point in sampled(OVAL, 1, laps=1.25)
    ]
    poses = [new("geometry_msgs/PoseStamped", header, pose(x, 3.0)) for x in range(40)]
    records += [("/plan", new("nav_msgs/Path", header, poses[first:])) for first in (0, 20, 40)]
    fixed = new("sensor_msgs/NavSatStatus", 0, 1)
    records += [
        ("/fix", new("sensor_msgs/NavSatFix", header, fixed, 48 + north / 1e4, 11.0, 0.0, np.zeros(9), 0))
        for north in range(10)
    ]
    with Writer(tmp_path / "lap", version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        kinds = {topic: message.__msgtype__ for topic, message in records}
        connections = {topic: writer.add_connection(topic, kind, typestore=store) for topic, kind in kinds.items()}
        for time, (topic, message) in enumerate(records):
            writer.write(connections[topic], time, store.serialize_cdr(message, kinds[topic]))
    return tmp_path / "lap"


def test_a_bag_gives_one_lap_of_its_odometry_or_its_whole_path(bag):
    for path in (bag, bag / "lap.mcap", bag / "metadata.yaml"):
        scene = load_scene(path)
        assert scene.roads[0].closed and scene.roads[0].length == pytest.approx(length_of(OVAL), abs=0.05)
        assert scene.roads[0].speed_limits == pytest.approx(7) and "--topic chooses /plan" in scene.warnings[0]
    assert load_roads(bag, ignore_speeds=True)[0].speeds is None
    assert load_roads(bag, topic="plan")[0].length == pytest.approx(39)
    with pytest.raises(RoadError, match="the nearest that does is /odom"):
        load_roads(bag, topic="/odm")


def test_a_unit_scales_the_positions_in_a_bag_but_never_its_degrees(bag):
    assert load_roads(bag, topic="plan", unit="ft")[0].length == pytest.approx(39 * 0.3048)
    assert load_roads(bag, topic="fix")[0].length == pytest.approx(100, abs=0.2)
    with pytest.raises(RoadError, match="/fix holds degrees"):
        load_roads(bag, topic="fix", unit="cm")


@pytest.mark.parametrize(
    ("name", "length", "closed", "miss"),
    [
        ("circuits/Monza.csv", 5790, True, 0.01),
        ("circuits/Suzuka.csv", 5803, True, 0.01),
        ("f1tenth_tracks/Spielberg_raceline.csv", 338.1, True, 0.01),
        ("f1tenth_tracks/YasMarina_centerline.csv", 398.0, True, 0.01),
        ("f1tenth_waterloo/e7_floor5.csv", 62.2, True, 0.05),
        ("f1tenth_logs/levine-waypoints.csv", 62, False, 0.3),
        ("autoware_mini/waypoints_erm_utm_10cm.csv", 716, False, 0.03),
        ("autoware_mini/wp_utm_raadi_to_delta.csv", 3088, False, 0.03),
        ("gpx/around-visnjan-with-car.gpx", 2660, False, 25),  # 2736 m with the parking at both ends
        ("bags_f1tenth/ekf_testdata_steady_lap", 92.1, False, 0.03),
    ],
)
def test_public_files_are_read_at_their_true_length(shared_data, name, length, closed, miss):
    (road,) = load_roads(shared_data / name)
    assert road.closed == closed and road.length == pytest.approx(length, rel=0.02)
    assert worst_miss(road, road.points) < miss

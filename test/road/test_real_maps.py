"""Real maps, held against the libraries of their own makers."""

import numpy as np
import pytest

from spline_follower.io.road_files import load_map, survey
from spline_follower.road.approach import distances_to, segments_of
from spline_follower.road.lane_map import LEFT, RIGHT

TOWNS = ["Town01", "Town04", "Town07", "Town10HD"]
AUTOWARE = ["dense_centerline", "intersection", "left_hand", "loop", "overlap", "sample"]
LANELET_MAPS = {f"autoware/{name}.osm": (35.9, 139.9) if name == "sample" else (35.2, 138.8) for name in AUTOWARE}
LANELET_MAPS["lanelet2/mapping_example.osm"] = (49.0, 8.4)


def test_every_map_loads_with_all_its_links(shared_data):
    paths = [*shared_data.glob("maps/*/*.xodr"), *shared_data.glob("maps/*/*.osm")]
    assert len(paths) >= 25
    assert [(path.name, scene.warnings) for path in paths if (scene := survey(path)).warnings] == []


@pytest.mark.parametrize("town", TOWNS)
def test_lanes_and_links_are_carlas(shared_data, town):
    carla = pytest.importorskip("carla", reason="needs CARLA's client library: pip install carla")
    path = shared_data / "maps" / "carla" / f"{town}.xodr"
    theirs, ours = carla.Map(town, path.read_text()), load_map(path)
    by_name = {lane.name: lane for lane in ours.lanes}

    def place(waypoint):
        return complex(waypoint.transform.location.x, -waypoint.transform.location.y)

    def lane_of(waypoint):
        starts = {name: float(name.split()[-1]) for name in names[waypoint.road_id, waypoint.lane_id]}
        return by_name[max((name for name in starts if starts[name] <= waypoint.s + 1e-3), key=starts.get)]

    names = {}
    for name in by_name:
        names.setdefault(tuple(int(word.strip(",")) for word in name.split()[1:4:2]), []).append(name)
    waypoints = theirs.generate_waypoints(3.0)
    for waypoint in waypoints:
        lane = lane_of(waypoint)
        distances = distances_to(segments_of(lane.places), np.array([place(waypoint)]))[:, 0]
        assert distances.min() < 0.02
        assert np.cos(lane.headings[np.argmin(distances)] + np.radians(waypoint.transform.rotation.yaw)) > 0.9
    assert ours.length == pytest.approx(3.0 * len(waypoints), rel=0.1)

    def key(lane):
        return tuple(lane.name.split(", ")[:2])

    links = {(key(lane), key(ours.lanes[after])) for lane in ours.lanes for after in lane.successors}
    their_links = {
        tuple((f"road {each.road_id}", f"lane {each.lane_id}") for each in pair) for pair in theirs.get_topology()
    }
    assert {link for link in links if link[0] != link[1]} == {link for link in their_links if link[0] != link[1]}


@pytest.mark.parametrize("town", TOWNS)
def test_stop_lines_are_on_the_lanes_that_carla_names(shared_data, town):
    carla = pytest.importorskip("carla", reason="needs CARLA's client library: pip install carla")
    path = shared_data / "maps" / "carla" / f"{town}.xodr"
    theirs, ours = carla.Map(town, path.read_text()), load_map(path)
    governed = {
        (mark.id, f"road {mark.road_id}", f"lane {lane}")
        for mark in theirs.get_all_landmarks()
        if mark.type in ("1000001", "206")
        for low, high in mark.get_lane_validities()
        for lane in range(low, high + 1)
        if lane
    }
    assert {(each.id, *ours.lanes[each.lane].name.split(", ")[:2]) for each in ours.features} == governed


@pytest.mark.parametrize(("name", "origin"), LANELET_MAPS.items())
def test_lanelets_are_lanelet2s(shared_data, name, origin):
    lanelet2 = pytest.importorskip("lanelet2", reason="needs the Lanelet2 library: pip install lanelet2")
    path, rules_of = shared_data / "maps" / name, lanelet2.traffic_rules
    theirs, _ = lanelet2.io.loadRobust(str(path), lanelet2.projection.UtmProjector(lanelet2.io.Origin(*origin)))
    rules = rules_of.create(rules_of.Locations.Germany, rules_of.Participants.Vehicle)
    graph, ours = lanelet2.routing.RoutingGraph(theirs, rules), load_map(path, origin="{},{}".format(*origin))
    passable = [way for each in theirs.laneletLayer for way in (each, each.invert()) if rules.canPass(way)]
    assert len(passable) == len(ours.lanes)

    def names(lanelets):
        return sorted(f"lanelet {each.id}" for each in lanelets if each is not None)

    deviations = []
    for lanelet in passable:
        centre = np.array([complex(point.x, point.y) for point in lanelet.centerline])
        twins = [lane for lane in ours.lanes if lane.name == f"lanelet {lanelet.id}"]
        lane = min(twins, key=lambda each: abs(each.places[0] - centre[0]))
        assert lane.places[[0, -1]] == pytest.approx(centre[[0, -1]], abs=0.01)
        deviations.append(distances_to(segments_of(centre), lane.places).min(axis=0).mean())
        assert lane.limits * 3.6 == pytest.approx(rules.speedLimit(lanelet).speedLimit)
        assert sorted(ours.lanes[after].name for after in lane.successors) == names(graph.following(lanelet))
        for side, beside in ((LEFT, graph.left(lanelet)), (RIGHT, graph.right(lanelet))):
            neighbour = lane.neighbours.get(side)
            assert ([ours.lanes[neighbour.lane].name] if neighbour and neighbour.allowed.any() else []) == names(
                [beside]
            )
        lights = {each.id for each in ours.features if ours.lanes[each.lane] in twins and each.kind == "light"}
        assert lights == {str(each.id) for each in lanelet.trafficLights()}
    # The format defines no centre line, and the library's zigzags between bounds that have few points.
    assert np.median(deviations) < 0.05

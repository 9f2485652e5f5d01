"""Lanelet2, on small files."""

import numpy as np
import pytest
from map_files import Lanelets, kmh_at

from spline_follower import RoadError, load_roads
from spline_follower.io.road_files import load_map, load_scene


def found_on(path, route):
    scene = load_scene(path, route=route)
    return [
        (each.kind, each.id, round(actor.station, 1)) for each, actor in zip(scene.features, scene.actors, strict=True)
    ]


@pytest.mark.parametrize("left_order", [1, -1])
@pytest.mark.parametrize("right_order", [1, -1])
def test_traffic_runs_with_the_left_bound_on_its_left_however_the_ways_run(tmp_path, left_order, right_order):
    osm = Lanelets()
    osm.lanelet(osm.way(*[(0, 3), (50, 3)][::left_order]), osm.way(*[(0, 0), (50, 0)][::right_order]))
    (lane,) = load_map(osm.write(tmp_path)).lanes
    assert lane.places[[0, -1]] == pytest.approx([1.5j, 50 + 1.5j])


@pytest.mark.parametrize(
    ("tags", "lanes"),
    [
        ({"one_way": "no"}, 2),
        ({"subtype": "crosswalk"}, 0),
        ({"subtype": "road_shoulder"}, 0),
        ({"participant__bicycle": "yes"}, 0),
        ({"subtype": "walkway", "participant__vehicle": "yes"}, 1),
    ],
)
def test_which_lanelets_are_for_cars(tmp_path, tags, lanes):
    osm = Lanelets()
    osm.street(0, 50)
    osm.street(50, 100, **tags)
    assert len(load_map(osm.write(tmp_path)).lanes) == 1 + lanes


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("tags", "to_left", "to_right"),
    [
        ({"subtype": "dashed"}, True, True),
        ({"subtype": "solid"}, False, False),
        ({"subtype": "solid_dashed"}, True, False),
        ({"subtype": "dashed", "lane_change": "no"}, False, False),
        ({"subtype": "solid", "lane_change__right": "yes"}, False, True),
    ],
)
def test_which_lines_may_be_crossed(tmp_path, order, tags, to_left, to_right):
    osm = Lanelets()
    middle = osm.way(*[(0, 0), (100, 0)][::order], type="line_thin", **tags)
    osm.lanelet(osm.way((0, 3), (100, 3)), middle)
    osm.lanelet(middle, osm.way((0, -3), (100, -3)))
    path = osm.write(tmp_path)

    def is_joined(route):
        try:
            return bool(load_roads(path, route=route))
        except RoadError:
            return False

    assert [is_joined("0,-1.5;100,1.5"), is_joined("0,1.5;100,-1.5")][::order] == [to_left, to_right]


def test_limits_come_from_tags_and_signs_and_the_kind_of_road(tmp_path):
    osm = Lanelets()
    osm.street(0, 50, speed_limit="40")
    osm.street(50, 100, speed_limit="20 mph")
    osm.street(100, 150, osm.rule("speed_limit", ("refers", osm.way((100, -3), subtype="de274-60"))))
    osm.street(150, 200, osm.rule("speed_limit", sign_type="5 mps"), speed_limit="40")
    osm.street(200, 250)
    osm.street(250, 300, location="nonurban")
    (road,) = load_roads(osm.write(tmp_path), route="0,0;300,0")
    assert kmh_at(road, *range(25, 300, 50)) == [40, 32.2, 60, 18, 50, 100]


def test_lights_stop_signs_and_bumps_stand_at_their_lines(tmp_path):
    osm = Lanelets()
    light = osm.rule("traffic_light", ("ref_line", osm.way((47, -2), (47, 2))))
    sign = osm.rule(
        "traffic_sign", ("refers", osm.way((130, -3), subtype="stop_sign")), ("ref_line", osm.way((130, -2), (130, 2)))
    )
    all_way = osm.rule("all_way_stop")
    bump = osm.rule("speed_bump", ("refers", osm.way((220, -2), (222, -2), (222, 2), (220, 2), slow_down_speed="7")))
    other_sign = osm.rule("traffic_sign", ("refers", osm.way((260, -3), subtype="de205")))
    for number, rules in enumerate([[light], [light], [sign], [all_way], [bump], [other_sign]]):
        osm.street(50 * number, 50 * number + 50, *rules)
    path = osm.write(tmp_path)
    expected = [("light", light, 47), ("stop", sign, 130), ("stop", all_way, 200), ("bump", bump, 221)]
    assert found_on(path, "0,0;300,0") == [(kind, str(number), station) for kind, number, station in expected]
    assert kmh_at(load_roads(path, route="0,0;300,0")[0], 210, 220, 222, 230) == [50, 7, 7, 50]
    assert found_on(path, "49,0;120,0") == []


def test_on_a_two_way_street_a_light_governs_the_traffic_that_leaves_it(tmp_path):
    osm = Lanelets()
    osm.street(0, 50, light := osm.rule("traffic_light", ("ref_line", osm.way((45, -2), (45, 2)))), one_way="no")
    assert found_on(osm.write(tmp_path), "0,0;50,0") == [("light", str(light), 45)]
    assert found_on(osm.write(tmp_path), "50,0;0,0") == []


# On zone 32's central meridian at 45° north, the northing is 4,982,950.4 m, and 0.001° is 111.13 m on the ground.
@pytest.mark.parametrize(
    ("projector", "origin", "start"),
    [
        (None, None, 7 + 1.5j),
        ("projector_type: Local", None, 7 + 1.5j),
        (None, "44.999,9", 111.087j),
        (None, "EPSG:32632", 500_000 + 4_982_950.4j),
        ("{projector_type: MGRS, mgrs_grid: 32TNQ}", None, 82_950.4j),
        ("{projector_type: LocalCartesianUTM, map_origin: {latitude: 44.999, longitude: 9}}", None, 111.087j),
        ("{projector_type: LocalCartesian, map_origin: {latitude: 44.999, longitude: 9}}", None, 111.132j),
    ],
)
def test_the_frame_is_that_of_the_maps_users(tmp_path, projector, origin, start):
    pytest.importorskip("pyproj")
    osm = Lanelets(lambda x, y: (45 + y * 1e-5, 9 + x * 1e-5, {"local_x": x + 7, "local_y": y + 1.5}))
    osm.street(0, 50)
    if projector:
        (tmp_path / "map_projector_info.yaml").write_text(projector)
    assert load_map(osm.write(tmp_path), origin=origin).lanes[0].places[0] == pytest.approx(start, abs=0.01)


def test_a_broken_lanelet_is_left_out_and_a_broken_limit_is_refused(tmp_path):
    osm = Lanelets()
    osm.street(0, 50)
    broken = osm.lanelet(998, 999)
    assert load_scene(osm.write(tmp_path), route="0,0;50,0").warnings == [
        f"Left out 1 lanelet without two bounds, such as {broken}."
    ]
    osm.street(50, 100, speed_limit="slow")
    with pytest.raises(RoadError, match="has the speed limit 'slow'"):
        load_map(osm.write(tmp_path))


def test_the_centre_line_keeps_to_the_middle_of_a_bend_after_a_long_straight(tmp_path):
    osm, turn = Lanelets(), np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 40))
    inner, outer = ([(-30, -radius), *zip(radius * turn.real, radius * turn.imag, strict=True)] for radius in (4, 8))
    osm.lanelet(osm.way(*inner), osm.way(*outer))
    (lane,) = load_map(osm.write(tmp_path)).lanes
    assert np.abs(lane.places[lane.places.real > 0]) == pytest.approx(6, abs=0.03)


def test_one_node_without_local_coordinates_does_not_change_the_frame(tmp_path):
    osm = Lanelets(lambda x, y: (45, 9, {"local_x": x, "local_y": y} if x + y < 51 else {}))
    osm.street(0, 50)
    with pytest.raises(RoadError, match="node 2: <node> needs a finite number for local_x"):
        load_map(osm.write(tmp_path))

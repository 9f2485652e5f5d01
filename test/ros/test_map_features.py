"""Which of a map's lines govern a road, and what Autoware's light groups make them show."""

from types import SimpleNamespace

import pytest
from junction import LEFT_LIGHT, STRAIGHT_LIGHT, write_junction

from spline_follower import Parameters, Road
from spline_follower.io.road_files import load_map, scene_on_map
from spline_follower.runtime.map_features import AutowareLights, as_objects, features_on

STRAIGHT_ON, TO_THE_LEFT = (100, 0), (52, 60)


class Element(SimpleNamespace):
    RED, AMBER, GREEN = 1, 2, 3
    CIRCLE, LEFT_ARROW, RIGHT_ARROW, UP_ARROW, UP_LEFT_ARROW, UP_RIGHT_ARROW = range(1, 7)
    SOLID_OFF, SOLID_ON, FLASHING = 1, 2, 3


def lamp(color, shape="CIRCLE", status="SOLID_ON"):
    return Element(color=getattr(Element, color, 0), shape=getattr(Element, shape), status=getattr(Element, status))


@pytest.fixture(scope="module")
def junction(tmp_path_factory):
    return load_map(write_junction(tmp_path_factory.mktemp("map")))


def passed(junction, goal):
    return features_on(scene_on_map(junction, [(0, 0), goal]).roads[0], junction)


def test_a_light_governs_only_its_own_way_through_the_junction(junction):
    assert [(each.feature.id, round(each.station)) for each in passed(junction, STRAIGHT_ON)] == [("901", 40)]
    assert [(each.feature.id, each.feature.kind) for each in passed(junction, TO_THE_LEFT)] == [
        ("902", "light"),
        ("903", "stop"),
    ]
    assert features_on(Road([(100, 0), (0, 0)]), junction) == []


def test_a_path_that_ends_before_the_ways_part_is_governed_by_both(junction):
    assert {each.feature.id for each in features_on(Road([(0, 0), (42, 0)]), junction)} == {"901", "902"}


@pytest.mark.parametrize(
    ("lamps", "age", "straight_on", "to_the_left"),
    [
        (None, 0, ["UnknownLight"], ["UnknownLight"]),
        ([lamp("GREEN")], 0.5, ["GreenLight"], ["GreenLight"]),
        ([lamp("GREEN")], 2, ["RedLight"], ["RedLight"]),
        ([lamp("AMBER"), lamp("RED", status="SOLID_OFF")], 0, ["AmberLight"], ["AmberLight"]),
        ([lamp("RED"), lamp("GREEN", "LEFT_ARROW")], 0, ["RedLight"], ["GreenLight"]),
        ([lamp("GREEN"), lamp("RED", "LEFT_ARROW")], 0, ["GreenLight"], ["RedLight"]),
        ([lamp("RED", status="FLASHING")], 0, ["StopSign"], ["StopSign"]),
        ([lamp("UNKNOWN")], 0, ["RedLight"], ["RedLight"]),
        ([], 0, ["RedLight"], ["RedLight"]),
    ],
)
def test_the_colour_for_each_way(junction, lamps, age, straight_on, to_the_left):
    lights = AutowareLights()
    groups = [SimpleNamespace(traffic_light_group_id=n, elements=lamps) for n in (STRAIGHT_LIGHT, LEFT_LIGHT)]
    lights.receive(SimpleNamespace(traffic_light_groups=[] if lamps is None else groups), 10.0)

    def tags(goal):
        return [item.tag for item in as_objects(passed(junction, goal), lights, 10.0 + age, Parameters())]

    assert (tags(STRAIGHT_ON), tags(TO_THE_LEFT)) == (straight_on, [*to_the_left, "StopSign"])


@pytest.mark.parametrize(("tagged", "shown"), [(None, "RedLight"), ("right", "GreenLight"), ("sideways", "RedLight")])
def test_the_lanelets_turn_direction_picks_the_arrow_whatever_its_shape(tmp_path, tagged, shown):
    lane_map, lights = load_map(write_junction(tmp_path, straight_on_is_tagged=tagged)), AutowareLights()
    group = SimpleNamespace(traffic_light_group_id=STRAIGHT_LIGHT, elements=[lamp("RED"), lamp("GREEN", "RIGHT_ARROW")])
    lights.receive(SimpleNamespace(traffic_light_groups=[group]), 10.0)
    assert [item.tag for item in as_objects(passed(lane_map, STRAIGHT_ON), lights, 10.0, Parameters())] == [shown]

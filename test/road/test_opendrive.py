"""OpenDRIVE, on small files whose right answers follow from the standard."""

import math

import numpy as np
import pytest
from map_files import fork, kmh_at, lane, limit, link, opendrive, road, section, signal
from scipy.special import fresnel

from spline_follower import RoadError, load_roads
from spline_follower.io.road_files import load_map, load_scene

ON_THE_LINE = '<laneOffset s="0" a="1.75"/>' + section(lane(-1))
PARABOLA = 25 * math.sqrt(2) + 25 * math.asinh(1)  # the length of v = u² / 100 up to u = 50
SINE, COSINE = fresnel(1.0)


def lanes_of(folder, *parts):
    return load_map(opendrive(folder, *parts)).lanes


def stops_of(path, route):
    return [(actor.kind, round(actor.station, 1)) for actor in load_scene(path, route=route).actors]


@pytest.mark.parametrize(
    ("shape", "length", "end"),
    [
        ("<line/>", 50, 50),
        ('<arc curvature="0"/>', 50, 50),
        ('<arc curvature="-0.05"/>', 10 * math.pi, 20 - 20j),
        ('<spiral curvStart="0.05" curvEnd="0.05000000000000001"/>', 10 * math.pi, 20 + 20j),
        (f'<spiral curvStart="0" curvEnd="{math.pi / 50}"/>', 50, 50 * complex(COSINE, SINE)),
        ('<poly3 a="0" b="0" c="0.01" d="0"/>', PARABOLA, 50 + 25j),
        ('<paramPoly3 bU="50" cV="25" pRange="normalized"/>', PARABOLA, 50 + 25j),
        (f'<paramPoly3 bU="{50 / PARABOLA}" cV="{25 / PARABOLA**2}" pRange="arcLength"/>', PARABOLA, 50 + 25j),
    ],
)
def test_each_shape_ends_where_its_formula_does(tmp_path, shape, length, end):
    (found,) = lanes_of(tmp_path, road(1, length, ON_THE_LINE, at=(5, 7, math.pi / 2), shape=shape))
    assert found.places[-1] == pytest.approx(5 + 7j + 1j * end, abs=1e-3)
    assert np.diff(found.stations) == pytest.approx(length / (len(found.points) - 1), rel=1e-3)


def test_a_lane_lies_beyond_the_lanes_inside_it_by_widths_or_by_borders(tmp_path):
    by_widths = section(lane(-1, kind="median", width='a="1" b="0.02"'), lane(-2))
    borders = '<border sOffset="0" a="-1" b="-0.02"/>', '<border sOffset="0" a="-4.5" b="-0.02"/>'
    by_borders = section(lane(-1, borders[0], "median", None), lane(-2, borders[1], width=None))
    for lanes in (by_widths, by_borders):
        (found,) = lanes_of(tmp_path, road(1, 50, lanes))
        assert found.places[[0, -1]] == pytest.approx([-2.75j, 50 - 3.75j])


def test_banking_tilts_the_lanes_about_the_reference_line(tmp_path):
    profiles = '<elevationProfile><elevation s="0" a="2" b="0.1"/></elevationProfile>'
    profiles += f'<lateralProfile><superelevation s="0" a="{math.pi / 6}"/></lateralProfile>'
    (found,) = lanes_of(tmp_path, road(1, 50, section(lane(-1, width='a="4"')), inner=profiles))
    assert found.points[-1] == pytest.approx([50, -math.sqrt(3), 6])


@pytest.mark.parametrize(
    ("rule", "about", "starts"),
    [
        ("RHT", {}, [0]),
        ("LHT", {}, [50]),
        ("RHT", {"direction": "reversed"}, [50]),
        ("RHT", {"kind": "bidirectional"}, [0, 50]),
    ],
)
def test_the_direction_of_a_lane(tmp_path, rule, about, starts):
    assert [
        each.points[0, 0] for each in lanes_of(tmp_path, road(1, 50, section(lane(-1, **about)), rule=rule))
    ] == starts


def test_a_turning_lane_in_the_middle_of_a_street_is_left_out(tmp_path):
    lanes = lanes_of(tmp_path, road(1, 50, section(lane(1), lane(-1, kind="bidirectional"), lane(-2))))
    assert [each.points[0, 1] for each in lanes] == [1.75, -5.25]


def test_a_section_for_one_side_leaves_the_other_running_on(tmp_path):
    sections = section(lane(1), lane(-1, link(successor=-1))), section(lane(-1), s=20, singleSide="true")
    assert [each.length for each in lanes_of(tmp_path, road(1, 50, *sections))] == pytest.approx([50, 20, 30])


def test_a_lane_offset_that_jumps_with_the_sections_moves_no_lane(tmp_path):
    offsets = '<laneOffset s="0" a="0"/><laneOffset s="49.9999" a="3.5"/>'
    sections = section(lane(-1, link(successor=-2))), section(lane(-1), lane(-2), s=50)
    (route,) = load_roads(opendrive(tmp_path, road(1, 100, offsets, *sections)), route="0,-2;100,-2")
    assert route.y == pytest.approx(-1.75)


def test_a_reference_line_with_a_corner_gives_lanes_without_a_jump(tmp_path):
    text = road(1, 40).replace('length="40"><line/></geometry>', 'length="20"><line/></geometry>{}')
    second = '<geometry s="20" x="20" y="0" hdg="0.5" length="20"><line/></geometry>'
    (route,) = load_roads(opendrive(tmp_path, text.format(second)), route="0,-2;38,8")
    assert np.abs(route.curvature).max() < 1 / 5


def test_a_limit_is_carried_through_a_junction_even_from_a_start_within_it(tmp_path):
    (route,) = load_roads(fork(tmp_path), route="0,-2;220,-2")
    assert kmh_at(route, 50, 110, 119.9, 122) == [50, 50, 50, 70]
    assert kmh_at(load_roads(fork(tmp_path), route="115,-2;220,-2")[0], 0, 10) == [50, 70]


def test_lanes_and_signs_have_limits_of_their_own(tmp_path):
    signs = signal(274, 100, value=30) + signal(274, 50, "-", value=10) + signal(278, 150)
    lanes = section(lane(-1, '<speed sOffset="200" max="25" unit="mph"/>'))
    inner = f'{limit(80)}<type s="40"><speed max="no limit"/></type>{limit(60, 80)}<signals>{signs}</signals>'
    (route,) = load_roads(opendrive(tmp_path, road(1, 300, lanes, inner=inner)), route="0,-2;300,-2")
    assert kmh_at(route, 20, 60, 90, 100, 160, 210) == [80, math.inf, 60, 30, 60, 40.2]


def test_a_signal_governs_its_own_direction_and_lanes(tmp_path):
    both_sides, nowhere = '<validity fromLane="-1" toLane="1"/>', '<validity fromLane="0" toLane="0"/>'
    signals = signal(1000001, 30) + signal(1000001, 30, id=8) + signal(206, 60, "-", both_sides)
    signals += signal(1000001, 70, inner=nowhere) + signal(1000002, 80) + signal(205, 90)
    path = opendrive(tmp_path, road(1, 100, inner=f"<signals>{signals}</signals>"))
    assert stops_of(path, "0,-2;100,-2") == [("light", 30)]
    assert stops_of(path, "100,2;0,2") == [("stop", 40)]


@pytest.mark.parametrize(
    ("objects", "signals", "station"),
    [
        ("", "", 100),
        ("", signal(294, 96, id=9), 96),
        ('<object id="3" name="StopLine" s="94" t="-1.7" hdg="1.5708" length="3.4" width="0"/>', "", 94),
        ('<object id="3" name="StopLine" s="94" t="1.7" hdg="1.5708" length="3.4" width="0"/>', "", 100),
    ],
)
def test_the_light_of_one_turn_stands_at_its_painted_line_or_the_junctions_entry(tmp_path, objects, signals, station):
    head = signal(1000001, 99, inner='<validity fromLane="0" toLane="0"/>')
    reference = (
        '<signalReference id="7" s="4" t="0" orientation="-"><validity fromLane="-1" toLane="-1"/></signalReference>'
    )
    path = fork(
        tmp_path, f"<signals>{head}{signals}</signals><objects>{objects}</objects>", f"<signals>{reference}</signals>"
    )
    assert stops_of(path, "0,-2;108,-100") == [("light", station)]
    assert stops_of(path, "0,-2;220,-2") == []


def test_a_bump_is_on_the_lanes_that_it_covers(tmp_path):
    bump = '<object id="1" type="roadSurface" subtype="speedbump" s="40" t="-1.75" length="2" width="3.5"/>'
    path = opendrive(tmp_path, road(1, 100, inner=f"<objects>{bump}</objects>"))
    assert [(actor.tag, actor.length) for actor in load_scene(path, route="0,-2;100,-2").actors] == [("SpeedBump", 2)]
    assert stops_of(path, "100,2;0,2") == []


def test_a_link_between_lanes_that_do_not_meet_is_left_out_with_a_warning(tmp_path):
    onward = '<link><successor elementType="road" elementId="2" contactPoint="start"/></link>'
    path = opendrive(
        tmp_path, road(1, 50, section(lane(-1, link(successor=-1))), inner=onward), road(2, 50, at=(70, 0, 0))
    )
    assert load_scene(path, route="0,-2;40,-2").warnings == ["Left out 1 link between lanes that do not meet."]


def test_a_namespace_changes_nothing(tmp_path):
    path = fork(tmp_path)
    path.write_text(path.read_text().replace("<OpenDRIVE>", '<OpenDRIVE xmlns="urn:example">'))
    assert len(load_map(path).lanes) == 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (road("a", 50, at=("NaN", 0, 0)), "road a: <geometry> needs a finite number for x, and has 'NaN'"),
        (road("a", 50, shape="<bezier/>"), "road a: the <geometry> at s = 0 is no line, arc"),
        (road("a", 50, inner=limit(50).replace("km/h", "furlongs")), "road a: <speed> has a speed in 'furlongs'"),
        (road("a", 5e8), "more than 2,000 km of lanes"),
        (road("a", 50, section(lane(-1, kind="sidewalk"))), "no lane that a car may drive"),
        (road("a", 50) + road("a", 60), "two roads have the id 'a'"),
        ("<road", "not valid XML"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(RoadError, match=cause):
        load_map(opendrive(tmp_path, text))

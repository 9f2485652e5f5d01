"""Routes on maps, whatever their format."""

import math

import numpy as np
import pytest
from map_files import fork, lane, limit, link, opendrive, road, section, signal
from tool_helpers import cli, refused

from spline_follower import RoadError, load_roads
from spline_follower.io.road_files import is_map, load_map, load_scene, scene_on_map
from spline_follower.road.lane_map import Lane, LaneMap
from spline_follower.road.via import Via

BROKEN = '<roadMark sOffset="0" type="broken" laneChange="both"/>'


def motorway(folder, length=600, kmh=100, marks=BROKEN):
    return opendrive(folder, road(1, length, section(lane(-1, marks), lane(-2, marks), lane(-3)), inner=limit(kmh)))


def ring(folder):
    """Both ways round a circle of 30 m about the origin."""
    onward = '<link><successor elementType="road" elementId="1" contactPoint="start"/></link>'
    lanes = section(lane(1, link(successor=1)), lane(-1, link(successor=-1)))
    return opendrive(
        folder, road(1, 60 * math.pi, lanes, at=(0, -30, 0), shape=f'<arc curvature="{1 / 30}"/>', inner=onward)
    )


@pytest.mark.parametrize(("length", "kmh"), [(600, 100), (600, 30), (40, 100)])
def test_changes_of_lane_are_gentle_at_the_routes_own_speed(tmp_path, length, kmh):
    scene = load_scene(motorway(tmp_path, length, kmh), route=[(0, -1.75), (length, -8.75)])
    (route,) = scene.roads
    assert "with 2 lane changes" in scene.notes[1]
    assert route.y[[0, -1]] == pytest.approx([-1.75, -8.75])
    assert (route.y - np.minimum.accumulate(route.y)).max() < 0.001  # it never swings back
    assert np.max(route.speed_limits**2 * np.abs(route.curvature)) < 1.6
    assert (route.speed_limits.min() == pytest.approx(kmh / 3.6)) == (length == 600)


def test_a_change_of_lane_keeps_to_the_stretch_where_it_is_allowed(tmp_path):
    marks = '<roadMark sOffset="0" type="solid"/><roadMark sOffset="200" type="broken" laneChange="decrease"/>'
    path = motorway(tmp_path, marks=marks + '<roadMark sOffset="280" type="solid"/>')
    (route,) = load_roads(path, route="0,-1.75;600,-5.25")
    assert np.interp([200, 280], route.x, route.y) == pytest.approx([-1.75, -5.25], abs=0.01)
    with pytest.raises(RoadError, match=r"place 2 of the route, 600,-1\.75, cannot be reached from place 1"):
        load_roads(path, route="0,-5.25;600,-1.75")


def test_no_change_of_lane_slips_past_a_light(tmp_path):
    lights = f"<signals>{signal(1000001, 35)}</signals>"
    path = opendrive(tmp_path, road(1, 70, section(lane(-1, BROKEN), lane(-2)), inner=lights))
    assert [round(actor.station) for actor in load_scene(path, route="0,-1.75;70,-5.25").actors] == [35]


def test_a_lane_that_narrows_to_nothing_merges_smoothly(tmp_path):
    solid = '<roadMark sOffset="0" type="solid"/>'
    taper = section(lane(-1, solid + link(successor=-1)), lane(-2, link(successor=-1), width='a="3.5" b="-0.035"'))
    (route,) = load_roads(opendrive(tmp_path, road(1, 200, taper, section(lane(-1), s=100))), route="0,-5.25;200,-1.75")
    assert np.abs(route.curvature).max() < 1 / 80
    assert route.y[-1] == pytest.approx(-1.75, abs=0.01)


def test_places_are_passed_in_order_and_a_heading_picks_the_lane(tmp_path):
    lane_map, lap = load_map(ring(tmp_path)), math.tau * 31.75

    def length(places, **options):
        return scene_on_map(lane_map, places, **options).roads[0].length

    assert length("32,0;0,32") == pytest.approx(lap / 4, abs=0.5)
    assert length("32,0;0,-32;0,32") == pytest.approx(lap * 5 / 4, abs=0.5)
    assert length("32,0;0,32", closed=True) == pytest.approx(lap, abs=0.01)
    assert length("32,0@-90;0,32@0") == pytest.approx(math.tau * 28.25 * 3 / 4, abs=0.5)
    assert length([Via(32, 0, yaw=-1.6), Via(0, 32, yaw=0)]) == length("32,0@-90;0,32@0")
    assert length(np.array([[32, 0, 0], [0, 32, 0]])) == length("32,0;0,32")


def test_a_height_tells_a_bridge_from_the_road_under_it(tmp_path):
    bridge = road(2, 100, inner='<elevationProfile><elevation s="0" a="6"/></elevationProfile>')
    path = opendrive(tmp_path, road(1, 100), bridge)
    assert [load_roads(path, route=[(0, -2, z), (90, -2, z)])[0].z.max() for z in (0.5, 6.5)] == [0, 6]


def test_a_scaled_map_takes_its_places_in_the_scaled_frame(tmp_path):
    (small,) = load_roads(motorway(tmp_path), route="0,-0.175;60,-0.525", scale=0.1)
    assert (small.y[-1], small.speed_limits.min()) == pytest.approx((-0.525, 100 / 3.6 * 0.1**0.5))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], 'a map needs the places to drive through, as in --route "X,Y;X,Y"'),
        (["--route", "-50,-2;90,-2"], "place 1 of the route, -50,-2, is off the map: the nearest lane is 50.0 m away"),
        (["--route", "200,-2;10,-2"], "place 2 of the route, 10,-2, cannot be reached from place 1, 200,-2"),
        (["--route", "10,-2;10,-2"], "all the same place"),
        (["--route", "10,-2"], "route takes two or more places"),
        (["--route", "10,-2;nan,4"], "'nan,4' is no place"),
        (["--route", "10,-2;90,-2", "--reverse"], "--reverse does not apply to a map"),
        (["--route", "10,-2;90,-2", "--unit", "cm"], "--unit does not apply to an OpenDRIVE map"),
    ],
)
def test_a_route_that_cannot_be_made_is_refused_with_the_cause(tmp_path, words, cause):
    assert cause in refused("drive", fork(tmp_path), *words)


def test_only_a_map_takes_a_route(tmp_path):
    (table := tmp_path / "road.csv").write_text("x,y\n0,0\n50,0\n")
    assert (is_map(table), is_map(fork(tmp_path))) == (False, True)
    assert "--route does not apply to a table" in refused("check", table, "--route", "0,0;50,0")


def test_check_describes_and_draws_a_map_with_or_without_a_route(tmp_path):
    path = fork(tmp_path, west=f"<signals>{signal(206, 95)}</signals>")
    whole = cli("check", path, "--json", "--plot", tmp_path / "map.png").json
    assert (whole["map"]["lanes"], whole["map"]["features"], whole["roads"]) == (8, {"stop": 1}, [])
    assert whole["min_radius"] == pytest.approx(8.25, abs=0.1)
    route = cli("check", path, "--route", "0,-2;108.25,-110", "--json", "--plot", tmp_path / "route.png").json
    assert route["length"] == pytest.approx(200 + 8.25 * math.pi / 2, abs=0.01)
    assert (tmp_path / "map.png").read_bytes() != (tmp_path / "route.png").read_bytes()


def test_a_route_is_driven_and_waits_at_its_red_light(tmp_path):
    path = fork(tmp_path, west=f"<signals>{signal(1000001, 95)}</signals>")
    result = cli("drive", path, "--route", "50,-2;108,-30", "--json", "--plot", tmp_path / "drive.png").json
    assert (result["completed"], result["problems"]) == (True, [])
    assert 25 < result["time"] < 40  # the light is red for the first 20 s
    assert result["max_speed"] < 50 / 3.6


def test_a_u_turn_that_no_car_can_drive_is_the_last_choice():
    def lane_of(places):
        return Lane("", np.c_[places.real, places.imag, 0 * places.real], 3.5 + 0 * places.real, np.nan * places.real)

    street, angles = np.linspace(0, 50, 101), np.linspace(0, math.pi, 400)
    u_turn = 50 - 1.75j * np.exp(1j * angles[::21])
    round_the_block = (
        50 + 120 * np.sin(angles) - 1j * (1.75 * np.cos(angles) + 30 * np.sin(2 * angles) * np.sin(angles))
    )
    for turns, reach in (([u_turn], 51.75), ([u_turn, round_the_block], 170)):
        lane_map = LaneMap("", list(map(lane_of, [street - 1.75j, street[::-1] + 1.75j, *turns])), scale=1.0)
        assert all(lane_map.join(0, turn) and lane_map.join(turn, 1) for turn in range(2, len(lane_map.lanes)))
        assert scene_on_map(lane_map, "0,-2;0,2").roads[0].x.max() == pytest.approx(reach, abs=0.1)


def test_a_sweep_takes_its_values_after_the_route(tmp_path):
    runs = cli("sweep", fork(tmp_path), "--route", "0,-2;20,-2", "speed.max_speed=4,5", "--json").json["runs"]
    assert [(run["settings"], run["completed"]) for run in runs] == [({"speed.max_speed": v}, True) for v in (4, 5)]

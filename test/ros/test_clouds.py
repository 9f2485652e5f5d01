"""Point clouds, from their bytes to the objects that the follower is given."""

import math

import numpy as np
import pytest
from lidar import Block, Lidar, street
from plain_messages import cloud, odometry, quaternion, vector, with_road

from spline_follower import VehicleState
from spline_follower.runtime.frames import transform_of
from spline_follower.runtime.placement import StampedTransform
from spline_follower.values.frames import WALL_TAG

LIDAR = Lidar()
SPARSE = Lidar(rings=16, columns=900, lowest=-15, highest=15)
STAMP = 1_700_000_000.0


def person(x, y=0.0):
    return Block(x, y, 0.3, 0.5, 1.7)


def given(message, lookup=None, settings=None, **state):
    pipeline = with_road(lookup, settings)
    pipeline.on_odometry(odometry(VehicleState(STAMP, 0, 0, 0, 0, 0)._replace(**state)), STAMP)
    pipeline.on_sensor("points", message, STAMP)
    return pipeline, pipeline.step(STAMP).status


def read(points, **options):
    return given(cloud(STAMP, "base_link", points), **options)[0].frames["points"]


def outside(item, x, y):
    """How far a place is from a box."""
    local = complex(x - item.x, y - item.y) * np.exp(-1j * item.yaw)
    return math.hypot(max(abs(local.real) - item.length / 2, 0), max(abs(local.imag) - item.width / 2, 0))


def at(frame, x, y=0.0):
    return [item for item in frame.objects if outside(item, x, y) < 0.3]


@pytest.mark.parametrize("grade", [0, 0.15, -0.15])
@pytest.mark.parametrize("lidar", [LIDAR, SPARSE], ids=["32 beams", "16 beams"])
def test_a_hill_is_no_obstacle_and_a_person_on_it_is_found_all_through_the_stated_range(lidar, grade):
    empty = read(lidar.sweep(grade=grade, foot=8))
    assert (list(empty.objects), 0.6 * lidar.rings < empty.range < 2.5 * lidar.rings) == ([], True)
    for x in np.linspace(4.5, 3.6 + empty.range, 9):
        assert at(read(lidar.sweep([person(x)], grade, foot=8)), x), f"lost at {x:.1f} m"


def test_a_car_is_one_box_of_its_size_and_height_in_the_roads_frame():
    frame = read(LIDAR.sweep([Block(8, 4, 4.5, 1.8, 1.5, 0.2)]), x=50, y=7, yaw=math.pi / 2)
    (car,) = frame.objects
    assert (car.tag, car.score) == ("", pytest.approx(1))
    assert (car.x, car.y, car.length, car.width, car.height) == pytest.approx((46, 15, 1.8, 4.5, 1.5), abs=0.25)


@pytest.mark.parametrize("x", [12, 20, 30])
def test_a_cars_boot_and_cabin_are_one_box_but_the_posts_of_a_gate_are_not(x):
    car = [Block(x, 0, 4.5, 1.8, 0.9, 0.2), Block(x, 0, 1.8, 1.5, 1.45, 0.9)]
    assert [item.height > 0.9 for item in read(LIDAR.sweep(car)).objects] == [True]
    gate = read(LIDAR.sweep([Block(x, side * 1.3, 0.3, 0.3, 1.8) for side in (-1, 1)]))
    assert (len(gate.objects), at(gate, x)) == (2, [])


def test_people_in_line_with_a_wall_behind_are_no_part_of_it_or_of_each_other():
    frame = read(LIDAR.sweep([Block(16.3, 0, 0.2, 20, 3), person(15, -2), person(15, 2)]))
    assert [(item.tag, item.width < 1) for y in (-2, 2) for item in at(frame, 15, y)] == [("", True)] * 2


@pytest.mark.parametrize("clearance", [0.0, 0.3, 1.2])
def test_a_person_beside_a_wall_is_inside_a_box_and_the_wall_is_cut_into_thin_pieces(clearance):
    y = 3.75 - clearance
    frame = read(LIDAR.sweep([Block(10, 4.1, 40, 0.2, 3), person(12, y)]))
    (holder, *_) = at(frame, 12, y - 0.3)
    pieces = [item for item in frame.objects if item.tag == WALL_TAG]
    assert (holder.tag == WALL_TAG) == (clearance < 1)
    assert len(pieces) > 5
    assert max(max(item.length, item.width) for item in pieces) < 3.5
    assert min(outside(item, x, 0) for item in frame.objects for x in range(30)) > y - 0.6


def test_the_pieces_of_a_wall_stand_still_while_the_vehicle_moves():
    def middles(x):
        frame = read(LIDAR.sweep([Block(-x, 4, 40, 0.2, 3)]), x=x)
        return sorted(item.x for item in frame.objects if -3 < item.x < 10)

    assert middles(1.3) == pytest.approx(middles(0), abs=0.15)


def test_a_street_leaves_the_lane_free_whatever_the_order_of_the_points():
    points = LIDAR.sweep(street())
    frame, shuffled = read(points), read(np.random.default_rng(0).permutation(points))
    assert min(outside(item, x, 0) for item in frame.objects for x in range(0, 60, 2)) > 3
    assert np.array([item[2:9] for item in shuffled.objects]) == pytest.approx(
        np.array([item[2:9] for item in frame.objects]), abs=1e-3
    )


@pytest.mark.parametrize("x", [8, 20, 45, 70])
def test_a_bridge_is_passed_under_but_a_barrier_is_not(x):
    assert list(read(SPARSE.sweep([Block(x, 0, 8, 40, 6, bottom=4.2)])).objects) == []
    if x < 30:
        assert at(read(LIDAR.sweep([Block(x, 0, 0.1, 4, 1.5, bottom=1.0)])), x)


def test_what_is_overhead_follows_the_vehicles_height():
    points = LIDAR.sweep([Block(15, 0, 0.5, 6, 3.2, bottom=2.6)])
    assert [bool(at(read(points, settings={"vehicle.height": top}), 15)) for top in (2, 3)] == [False, True]


def test_our_own_body_is_ignored_but_not_a_person_at_the_bumper():
    body = [Block(1.35, 0, 4.5, 1.8, 1.0, 0.3), Block(2.2, 1.0, 0.1, 0.2, 1.1, 0.9)]
    assert list(read(LIDAR.sweep(body)).objects) == []
    assert at(read(LIDAR.sweep([*body, person(3.95)])), 3.95)


def test_a_kerb_and_a_reflection_under_the_road_are_no_obstacles():
    mirrored = [(x, y, -3.0) for x in (9, 9.5, 10) for y in np.linspace(-1, 1, 20)]
    assert list(read(np.vstack([LIDAR.sweep([Block(0, 6, 200, 6, 0.13)]), mirrored])).objects) == []


def test_raindrops_score_low_and_a_distant_person_does_not():
    drops = [(6, 0.2, 1.2), (9, -0.5, 1.0), (12, 0.4, 1.5)]
    frame = read(np.vstack([LIDAR.sweep([person(40)]), drops]))
    scores = [item.score for item in sorted(frame.objects, key=lambda item: item.x)]
    assert (len(scores), max(scores[:3]) < 0.25, scores[3] > 0.5) == (4, True, True)


def test_the_ranges_are_those_of_the_directions_in_which_the_cloud_shows_ground():
    points = LIDAR.sweep([Block(9, 0, 4.5, 1.8, 3)])  # a van ahead does not shorten the sensor's reach
    whole, front, rear = read(points), read(points[points[:, 0] > 1]), read(points[points[:, 0] < -1])
    assert (whole.range, whole.rear_range) == pytest.approx((42, 42), abs=5)
    assert (front.range, front.rear_range, rear.range) == (whole.range, 0, 0)
    assert read(LIDAR._replace(reach=20).sweep()).range == pytest.approx(15, abs=3)


def test_a_lidar_that_is_tilted_on_its_mount_or_is_odometrys_own_point_sees_the_same():
    points = LIDAR.sweep([person(20, 1)])
    mount = transform_of(vector(1.35, 0, 1.9), quaternion(0.05, 0.1, 0.7, 0.7))
    own = np.nan_to_num((points - mount[:3, 3]) @ mount[:3, :3])  # with zeros for no return, as Ouster sends
    mounted, _ = given(cloud(STAMP, "lidar", own), lambda *question: StampedTransform(0, mount))
    for frame in (mounted.frames["points"], read(points - (0, 0, 1.9))):
        (found,) = frame.objects
        assert (found.x, found.y) == pytest.approx((19.85, 1), abs=0.1)
        assert frame.range == pytest.approx(44, abs=5)


DELAYS = LIDAR.delays
TIMES = {
    "Ouster": ("t", "u4", DELAYS * 1e9, 0),
    "Velodyne": ("time", "f4", DELAYS, 0),
    "Velodyne, stamped at the end": ("time", "f4", DELAYS - 0.1, 0.1),
    "Hesai": ("timestamp", "f8", STAMP + DELAYS - 0.1, 0.1),
    "Livox": ("timestamp", "f8", (STAMP + DELAYS) * 1e9, 0),
    "another clock": ("timestamp", "f8", 512 + DELAYS, 0),
}


@pytest.mark.parametrize(("name", "kind", "times", "late"), TIMES.values(), ids=TIMES)
def test_a_sweep_is_corrected_for_our_motion(name, kind, times, late):
    posts = [Block(x, y, 0.3, 0.3, 1.8) for x, y in ((20, 0), (0, 12), (-15, 3))]
    points, turn = LIDAR.sweep(posts, speed=20, yaw_rate=0.4), 0.4 * late
    state = {"x": 50 * math.sin(turn), "y": 50 * (1 - math.cos(turn)), "yaw": turn, "speed": 20, "yaw_rate": 0.4}
    for extra, expected in (({name: (kind, times)}, [3]), ({}, [0, 1, 2])):
        frame = given(cloud(STAMP, "base_link", points, extra), **state)[0].frames["points"]
        assert sum(bool(at(frame, post.x, post.y)) for post in posts) in expected


def test_a_cloud_in_a_fixed_frame_is_taken_as_corrected_already():
    points = LIDAR.sweep([person(20)]) + np.array([30, 5, 0])
    message = cloud(STAMP, "map", points, {"time": ("f4", DELAYS)})
    (found,) = given(message, x=30, y=5, speed=20)[0].frames["points"].objects
    assert (found.x, found.y) == pytest.approx((49.85, 5), abs=0.1)


@pytest.mark.parametrize(
    "layout", [{"height": 16}, {"height": 16, "row_padding": 12}, {"order": ">"}, {"kind": "f8"}, {"padding": 3}]
)
def test_every_layout_gives_the_same_objects(layout):
    points = SPARSE.sweep([person(10, 2)])
    (plain,), (other,) = (
        given(cloud(STAMP, "base_link", points, **each))[0].frames["points"].objects for each in ({}, layout)
    )
    assert other[2:9] == pytest.approx(plain[2:9], abs=1e-4)


def spoilt(**changes):
    message = cloud(STAMP, "base_link", [(10, 0, 0)] * 4)
    for name, value in changes.items():
        setattr(message.fields[2] if name in ("name", "datatype", "offset") else message, name, value)
    return message


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (spoilt(width=0), "is empty"),
        (spoilt(name="height"), "has no field z"),
        (spoilt(datatype=9), "unknown datatype 9 in its field z"),
        (spoilt(offset=10), "field z beyond its point_step of 12"),
        (spoilt(width=5), "48 bytes of data, where its 5 × 1 points need 60"),
        (cloud(STAMP, "base_link", np.full((9, 3), np.nan)), "no valid point"),
        (cloud(STAMP, "base_link", [(np.inf, 0, 0), (3e38, 3e38, 0), (1, 0, 1.8)]), "no valid point"),
        (cloud(STAMP, "map", [(0, 0, 0)] * 9), "no valid point"),
        (cloud(STAMP, "base_link", [(10, 0, 90), (20, 3, 90)]), "wholly above the vehicle"),
    ],
)
def test_a_cloud_that_shows_nothing_is_no_clear_road_and_the_reason_says_why(message, words):
    pipeline, status = given(message, x=20)
    assert (status.mode, words in status.reason) == ("fault", True), status.reason
    pipeline.on_sensor("points", cloud(STAMP + 0.02, "base_link", SPARSE.sweep()), STAMP + 0.02)
    assert pipeline.step(STAMP + 0.02).status.mode == "driving"


def test_a_range_that_the_user_states_holds_for_a_cloud_with_no_ground():
    points = LIDAR.sweep([person(12, 5)])
    filtered = points[points[:, 2] > 0.3]
    assert [read(filtered, settings={"objects.range": stated}).range for stated in (0, 70)] == [
        pytest.approx(9, abs=1),
        70,
    ]

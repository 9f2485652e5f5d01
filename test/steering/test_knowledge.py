"""What is learned survives a restart, and a file that is stale, foreign or broken does no harm."""

import json

import pytest
from pytest import approx
from steering_rig import WINDING, WORN, Trip

from spline_follower import Follower, Parameters, load_knowledge, save_knowledge

TOWN = {"speed.max_speed": 12}
CHASSIS = {**WORN, "brake_gain": 0.7}
VEHICLE = Parameters().vehicle


@pytest.fixture(scope="module")
def knowledge():
    trip = Trip(WINDING, TOWN, chassis=CHASSIS, interface="pedals")
    trip.go(45)
    return trip.follower.knowledge


@pytest.fixture
def file(knowledge, tmp_path):
    save_knowledge(tmp_path / "new folder/learned.json", knowledge)
    return tmp_path / "new folder/learned.json"


def test_a_restart_goes_on_from_the_file_and_tracks_better_from_the_first_bend(knowledge, file):
    assert load_knowledge(file, VEHICLE) == knowledge
    fresh, resumed = (Trip(WINDING, TOWN, chassis=CHASSIS, knowledge=known) for known in (None, knowledge))
    assert resumed.follower.knowledge == knowledge  # so a start with no drive loses nothing
    resumed.go(0.1)
    assert resumed.learned.steering_offset == approx(WORN["steering_offset"], abs=0.002)
    assert resumed.commands[-1].status.learned.brake_gain == approx(knowledge.pedals.brake_gain)
    assert resumed.go(20).max_error < fresh.go(20).max_error / 2


@pytest.mark.parametrize(
    "chassis", [{}, {"steering_gain": 1.3, "steering_offset": -0.03}, {"steering_delay": 0.4, "steering_lag": 0.5}]
)
def test_a_vehicle_that_changed_overnight_keeps_its_lane_and_is_learned_again(knowledge, chassis):
    trip = Trip(WINDING, TOWN, chassis=chassis, knowledge=knowledge)
    assert trip.go(35).max_error < 0.25
    assert trip.go(10).max_error < 0.1


def test_nothing_is_learned_from_commands_that_were_overruled():
    trip = Trip(WINDING, TOWN, chassis=CHASSIS, interface="pedals")
    start = trip.follower.knowledge
    trip.go(20, steer=lambda world, command: trip.follower.note_overruled() or command.steering_angle)
    assert trip.world.vehicle.speed > 5 and trip.follower.knowledge == start


def test_another_vehicles_is_refused(knowledge, file):
    van = Parameters.from_mapping({"vehicle.wheelbase": 3.4})
    with pytest.raises(ValueError, match=r"learned\.json.*vehicle\.wheelbase at 2\.7, which is now 3\.4"):
        load_knowledge(file, van.vehicle)
    with pytest.raises(ValueError, match="wheelbase"):
        Follower(van, knowledge=knowledge)


def test_no_file_yet_is_no_error(tmp_path):
    assert load_knowledge(tmp_path / "learned.json", VEHICLE) is None


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda document: document.update(format="something else"), "format"),
        (lambda document: document["pedals"].update(brake_gain=0), "brake_gain"),
        (lambda document: document["steering"]["model"].update(gain=float("nan")), "gain"),
        (lambda document: document["steering"]["model"].pop("delay"), "'delay' is missing"),
        (lambda document: document["steering"]["covariance"]["gain"].update(gain=-1), "negative variance"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause_and_left_as_it_is(file, spoil, cause):
    document = json.loads(file.read_text())
    spoil(document)
    file.write_text(text := json.dumps(document))
    with pytest.raises(ValueError, match=cause):
        load_knowledge(file, VEHICLE)
    assert file.read_text() == text

"""Parameters, their files, and the pages made from their one declaration."""

import math
from pathlib import Path

import pytest
from parameter_pages import pages

from spline_follower import ParameterError, Parameters
from spline_follower.io.parameter_files import (
    PRESETS,
    load_parameters,
    parse_setting,
    preset_file,
    read_parameter_file,
    to_yaml,
)

ROOT = Path(__file__).resolve().parents[2]


def read(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return read_parameter_file(tmp_path / "mine.yaml")


def test_5_is_taken_for_5_0_and_names_may_be_nested():
    speed = Parameters.from_mapping({"speed": {"max_speed": 5}}).speed.max_speed
    assert (speed, type(speed)) == (5, float)


@pytest.mark.parametrize("value", [-1, 101, math.nan, math.inf, "fast", True, None, [5]])
def test_a_bad_value_is_refused_with_its_range_and_unit(value):
    with pytest.raises(ParameterError, match=r"speed.max_speed must be a number from 0 to 100 m/s"):
        Parameters.from_mapping({"speed.max_speed": value})


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"speed.max_sped": 5}, "nearest is speed.max_speed"),
        ({"wheelbase": 5}, "nearest is vehicle.wheelbase"),
        ({"following.stop_gap": 9}, "must not be over following.min_follow_gap"),
        ({"following.tag": "speedbump"}, "must differ"),
        ({"control.rate": 5, "control.odometry_timeout": 0.1}, "at least one period"),
    ],
)
def test_unknown_names_and_conflicts_are_refused(values, words):
    with pytest.raises(ParameterError, match=words):
        Parameters.from_mapping(values)


def test_values_that_change_together_are_judged_together():
    assert Parameters.from_mapping({"following.stop_gap": 9, "following.min_follow_gap": 12}).following.stop_gap == 9


@pytest.mark.parametrize(
    "values",
    [
        {"speed.decel_rate": 3},
        {"following.time_gap": 0},
        {"steering.look_ahead_base": 1},
        {"vehicle.odometry_offset": 9},
        {"curvature.grip_usage": 1},
    ],
)
def test_what_is_physically_doubtful_is_flagged_by_name(values):
    (warning,) = Parameters.from_mapping(values).warnings()
    assert next(iter(values)) in warning


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_are_sound_and_hold_only_what_differs(preset):
    defaults = Parameters().as_mapping()
    assert load_parameters(preset).warnings() == []
    values = read_parameter_file(preset_file(preset))
    assert all((value == defaults[name]) == (preset == "car") for name, value in values.items())


def sized(wheelbase, **values):
    return Parameters.from_mapping({"vehicle.wheelbase": wheelbase, **values})


def differences(one, other):
    return {name for name, value in one.as_mapping().items() if other.as_mapping()[name] != value}


def test_what_is_not_set_follows_the_wheelbase():
    rover = sized(0.675, **{"vehicle.width": 0.5})
    assert (rover.steering.look_ahead_base, rover.following.stop_gap, rover.speed.max_speed) == (3.75, 1, 15)
    buggy = rover.updated({"speed.max_speed": 15}).updated({"vehicle.wheelbase": 1.35})
    assert (buggy.steering.look_ahead_base, buggy.vehicle.width, buggy.speed.max_speed) == (7.5, 0.5, 15)
    assert differences(rover.updated({"vehicle.wheelbase": 2.7}), Parameters()) == {"vehicle.width"}


@pytest.mark.parametrize("wheelbase", [1.87, 2.4, 3.1, 3.7])
def test_a_passenger_car_keeps_the_defaults(wheelbase):
    assert differences(sized(wheelbase), Parameters()) == {"vehicle.wheelbase"}


def test_a_bus_grows_but_keeps_a_cars_gaps_and_top_speed():
    body = {f"vehicle.{name}" for name in ("wheelbase", "front_overhang", "rear_overhang", "width", "height")}
    assert (differences(sized(6), Parameters()), sized(6).vehicle.width) == (
        body | {"steering.look_ahead_base", "steering.crosstrack_gain", "speed.min_speed"},
        2.55,
    )


def test_the_f1tenth_preset_sets_all_that_it_had_before_sizes_scaled():
    newer = {"speed.max_reverse_speed", "follow_path.lateral_tolerance", "objects.sight_clearance"}
    assert load_parameters("f1tenth").derived == newer


@pytest.mark.parametrize("wheelbase", [0.05, 0.25, 1.6, 4.2, 15])
def test_every_size_is_sound(wheelbase):
    parameters = sized(wheelbase)
    assert Parameters.from_mapping(parameters.as_mapping()).warnings() == []


def test_a_scaled_follow_gap_makes_room_for_the_stop_gap_that_is_set():
    assert sized(0.65).updated({"following.stop_gap": 3}).following.min_follow_gap == 6


def test_the_default_file_pins_nothing_that_follows_the_wheelbase():
    values = read_parameter_file(ROOT / "config" / "follower.yaml")
    assert Parameters.from_mapping(values | {"vehicle.wheelbase": 0.65}) == sized(0.65)


def test_a_setting_wins_over_a_file_and_a_file_over_a_preset(tmp_path):
    read(tmp_path, "speed: {max_speed: 3, min_speed: 2}")
    parameters = load_parameters("f1tenth", tmp_path / "mine.yaml", dict([parse_setting("speed.max_speed = 4")]))
    assert (parameters.speed.max_speed, parameters.speed.min_speed, parameters.vehicle.wheelbase) == (4, 2, 0.33)


@pytest.mark.parametrize(
    "text",
    [
        "/**:\n  ros__parameters:\n    speed:\n      max_speed: 7\n",
        "spline_follower:\n  ros__parameters:\n    speed.max_speed: 7.0\n    use_sim_time: true\n",
        "car1:\n  spline_follower:\n    ros__parameters: {speed: {max_speed: 7e0}}\n",
        "/car1/renamed:\n  ros__parameters: {speed.max_speed: 7}\nrviz:\n  ros__parameters: {colour: red}\n",
        "/spline_follower:\n  ros__parameters: {speed.max_speed: 7}\n/**:\n  ros__parameters: {speed.max_speed: 9}\n",
        "\ufeffspeed.max_speed: 7\r\n",
    ],
)
def test_files_as_people_write_them(tmp_path, text):
    assert read(tmp_path, text) == {"speed.max_speed": 7}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("/**:\n  ros__parameters:\n    speed: {max_sped: 7}\n", "nearest is speed.max_speed"),
        ("/**:\n  ros_parameters:\n    speed: {max_speed: 7}\n", "ros__parameters"),
        ("a:\n  ros__parameters: {speed.max_speed: 7}\nb:\n  ros__parameters: {speed.max_speed: 8}\n", "several"),
        ("speed.max_speed: 7\nspeed: {max_speed: 8}\n", "twice"),
        ("- 1\n", "must be a mapping"),
        ("preset: bus\n", "choose from"),
    ],
)
def test_a_bad_file_names_itself_and_the_cause(tmp_path, text, words):
    with pytest.raises(ValueError, match=f"mine.yaml.*{words}"):
        read(tmp_path, text)


def test_what_is_written_reads_back(tmp_path):
    values = {"objects.ignored_tags": ["a: b", "né"], "following.tag": "yes", "vehicle.understeer": 1e-5}
    for parameters in (Parameters(), Parameters.from_mapping(values)):
        assert Parameters.from_mapping(read(tmp_path, to_yaml(parameters.as_mapping()))) == parameters


def test_settings_are_read_by_their_parameters_type():
    texts = "following.tag=123", "objects.ignored_tags=[Leaf, Fog]", "debug.log_commands=True"
    assert [parse_setting(text)[1] for text in texts] == ["123", ("Leaf", "Fog"), True]


@pytest.mark.parametrize("path", pages())
def test_the_generated_files_are_up_to_date(path):
    assert (ROOT / path).read_text() == pages()[path], "run python scripts/parameter_pages.py"

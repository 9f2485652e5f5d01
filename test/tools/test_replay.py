"""Replay, from bags as `drive --record` writes them and as other recorders do."""

import json
import math
import random
import shutil
from copy import deepcopy

import numpy as np
import pytest
from bag_helpers import SECOND, Record, message, read_records, without, write_bag
from plain_messages import ranges_to
from tool_helpers import cli, refused, write_scene

from spline_follower import Parameters, load_roads
from spline_follower.io import bag_messages as messages
from spline_follower.runtime import conversion
from spline_follower.runtime.settings import Settings, Wiring
from spline_follower.sim.run import drive
from spline_follower.sim.world import Conditions
from spline_follower.tools.bags.playback import replay_bag
from spline_follower.tools.bags.record import recording
from spline_follower.tools.replay import assert_replay_matches

SETTINGS = "/spline_follower/settings"
GAIN = "steering.crosstrack_gain"


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"))


@pytest.fixture(scope="module")
def recorded(scene):
    result = cli("drive", scene, "--record", scene.parent / "bag", "--set", "speed.max_speed=12", "--json")
    assert result.code == 0, result
    return scene.parent / "bag", result.json


@pytest.fixture(scope="module")
def bag(recorded):
    return recorded[0]


@pytest.fixture(scope="module")
def opening(bag):
    """Its first six seconds, for tests to rearrange. They copy what they change."""
    records = read_records(bag)
    last = [record for record in records if record.topic == "/drive"][299]
    return [record for record in records if record.received <= last.received]


def replayed(path, overrides=None, **options):
    return replay_bag(path, Parameters(), overrides or {}, **options)


def test_a_recorded_drive_replays_to_exactly_its_commands_every_time(recorded):
    bag, driven = recorded
    first, second = cli("replay", bag, "--compare", "--json"), cli("replay", bag, "--json")
    assert (first.code, first.json["comparison"]["exact"], first.json["problems"]) == (0, True, [])
    assert first.json["digest"] == second.json["digest"] == driven["digest"]
    assert first.json["ticks"] == driven["ticks"]
    assert "open loop" in first.json["notes"][0]


def test_recording_does_not_change_the_drive(scene, recorded):
    plain = cli("drive", scene, "--set", "speed.max_speed=12", "--json").json
    for key in ("distance", "rms_error", "max_error", "time"):
        assert recorded[1][key] == pytest.approx(plain[key], rel=0.005, abs=0.001)


def test_a_changed_gain_is_caught_and_the_first_divergence_shown(bag):
    result = cli("replay", bag, "--compare", "--set", f"{GAIN}=0.2", "--json")
    first = result.json["comparison"]["first_divergence"]
    assert (result.code, first["field"]) == (1, "steering_angle")
    assert first["replayed"] != first["expected"]
    with pytest.raises(AssertionError, match=f"diverge from the bag at {first['time']:.2f} s"):
        assert_replay_matches(bag, settings={GAIN: 0.2}, end=first["time"] + 1)
    assert assert_replay_matches(bag, settings={GAIN: 0.2}, end=first["time"] - 0.03).passed
    assert cli("replay", bag, "--compare", "--set", f"{GAIN}=0.2", "--end", 6, "--steering-tolerance", 0.1).code == 0


def test_a_saved_run_is_a_reference_too(bag, tmp_path):
    saved, part = tmp_path / "run.csv", ["--end", 5, "--set", "speed.accel_rate=0.3"]
    assert cli("replay", bag, *part, "--save", saved).code == 0
    assert "match the saved run exactly" in cli("replay", bag, *part, "--compare", saved).out
    assert cli("replay", bag, "--end", 5, "--compare", saved).code == 1
    assert "ticks, and this one has" in cli("replay", bag, "--end", 1, "--compare", saved).out
    assert "exists already" in refused("replay", bag, "--save", saved)

    lines = saved.read_text().splitlines()
    saved.write_bytes(("\ufeff" + "\r\n".join(lines) + "\r\n\r\n").encode())
    assert assert_replay_matches(bag, saved, settings={"speed": {"accel_rate": 0.3}}, end=5).exact
    saved.write_text("\n".join([*lines[:3], "0.04,nan,0,0,0,0", *lines[4:]]))
    assert cli("replay", bag, *part, "--compare", saved).code == 1
    saved.write_text("\n".join([*lines[:3], "0.06,oops"]))
    assert "line 4" in refused("replay", bag, "--compare", saved)


def test_parameters_come_from_the_preset_then_the_bag_then_the_file_then_set(bag, tmp_path):
    config = tmp_path / "mine.yaml"
    config.write_text("/**: {ros__parameters: {speed: {max_speed: 2.0}}}")

    def top(*words):
        assert cli("replay", bag, "--end", 1, "--report", tmp_path / "report.html", *words).code == 0
        return (tmp_path / "report.html").read_text().split("<td>speed.max_speed</td><td>")[1].split()[0]

    assert top("--preset", "f1tenth") == "12"
    assert top("--config", config) == "2"
    assert top("--config", config, "--set", "speed.max_speed=3") == "3"


def test_from_the_middle_the_earlier_road_parameters_and_enabling_apply(scene, tmp_path):
    parameters = Parameters()

    class Tuner:
        def __getattr__(self, name):
            return getattr(recorder, name)

        def step(self, now, *inputs):
            if round(now, 3) == 2:
                recorder.set_parameters(parameters.updated({"speed.max_speed": 5}))
            if round(now, 3) in (6, 7):
                recorder.set_enabled(now > 6.5)
            return recorder.step(now, *inputs)

    with recording(tmp_path / "bag", parameters) as recorder:
        drive(load_roads(scene), [], parameters, Tuner(), Conditions(pose_noise=0.02), duration=9)
    assert assert_replay_matches(tmp_path / "bag", start=4).exact
    outcome = replayed(tmp_path / "bag", start=4).outcome
    assert outcome.elapsed[[0, -1]] == pytest.approx([4, 9], abs=0.05)
    assert set(outcome.trace["limits.max_speed"]) == {5}
    assert set(outcome.trace.labels("mode")) == {"driving", "disabled"}
    assert set(replayed(tmp_path / "bag", {"speed.max_speed": 7}).outcome.trace["limits.max_speed"]) == {7}


def test_parameter_events_serve_where_settings_were_not_recorded(opening, tmp_path):
    def event(node, speed):
        value = message("rcl_interfaces/msg/ParameterValue", type=3, double_value=speed)
        changed = [message("rcl_interfaces/msg/Parameter", name="speed.max_speed", value=value)]
        item = message(messages.PARAMETER_EVENT, node=node, changed_parameters=changed)
        return Record("/parameter_events", messages.PARAMETER_EVENT, opening[0].received + SECOND, item)

    records = [*without(opening, SETTINGS), event("/spline_follower", 6.0), event("/other", 1.0)]
    limits = replayed(write_bag(tmp_path / "bag", records)).outcome.trace["limits.max_speed"]
    assert (limits[0], limits[-1]) == (30, 6)


@pytest.mark.parametrize(
    ("options", "file"),
    [
        ({"storage": "mcap"}, "bag.mcap"),
        ({"storage": "mcap", "compression": "storage"}, "metadata.yaml"),
        ({"storage": "sqlite3"}, ""),
        ({"storage": "sqlite3", "definitions": False}, ""),
        ({"storage": "sqlite3", "definitions": False}, "bag.db3"),
        ({"storage": "sqlite3", "compression": "file"}, ""),
        ({"storage": "sqlite3", "compression": "message"}, ""),
    ],
)
def test_every_kind_of_storage_gives_the_same_commands(opening, tmp_path, options, file):
    assert assert_replay_matches(write_bag(tmp_path / "bag", opening, **options) / file).exact


def test_a_split_bag_whose_recorder_was_killed_is_read_in_order(opening, tmp_path):
    (tmp_path / "bag").mkdir()
    for number in range(12):
        part = write_bag(tmp_path / f"part_{number}", opening[number * 60 : number * 60 + 60], "sqlite3")
        shutil.move(next(part.glob("*.db3")), tmp_path / "bag")
    result = cli("replay", tmp_path / "bag", "--compare", "--json").json
    assert (result["comparison"]["exact"], result["ticks"]) == (True, 300)
    assert "metadata.yaml is missing" in result["problems"][0]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_truncated_bag_gives_what_can_be_read_or_one_clear_line(opening, tmp_path, storage):
    folder = write_bag(tmp_path / "bag", opening, storage)
    file = next(folder.glob("bag.*"))
    whole, ticks = file.read_bytes(), []
    for share in (0.9, 0.5):
        file.write_bytes(whole[: int(len(whole) * share)])
        result = cli("replay", folder, "--compare", "--json").json
        assert result["comparison"]["exact"]
        assert "cut short" in result["problems"][0]
        ticks.append(result["ticks"])
    assert 300 > ticks[0] > ticks[1] > 90
    for size in (100, 0):
        file.write_bytes(whole[:size])
        assert "none of it can be read" in refused("replay", folder)


def test_a_compressed_file_that_lost_only_its_index_is_read_whole(opening, tmp_path):
    file = write_bag(tmp_path / "bag", opening, "mcap", "storage") / "bag.mcap"
    file.write_bytes(file.read_bytes()[:-200])
    assert len(replayed(file).outcome.trace) == 300


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_damage_anywhere_in_a_bag_never_gives_a_traceback(opening, tmp_path, storage):
    file = next(write_bag(tmp_path / "bag", opening[:60], storage).glob("bag.*"))
    whole, chance = file.read_bytes(), random.Random(1)
    for _ in range(12):
        at = chance.randrange(len(whole))
        file.write_bytes(whole[:at] + chance.randbytes(200) + whole[at + 200 :])
        assert cli("replay", file).code in (0, 2)


def test_topics_that_the_follower_was_not_given_are_not_decoded(opening, tmp_path):
    kinds = {"/camera": "sensor_msgs/msg/Image", "/scan": "sensor_msgs/msg/LaserScan", "/tf": messages.TRANSFORMS}
    junk = [Record(topic, kind, opening[50].received, b"not even CDR") for topic, kind in kinds.items()]
    assert assert_replay_matches(write_bag(tmp_path / "bag", opening + junk)).exact


def test_a_scan_is_used_if_it_is_named_or_the_bag_is_not_the_followers(opening, tmp_path):
    def post_ahead(odometry):
        scan = message(messages.SCAN, ranges=ranges_to([(7, 0)]), range_min=0.1, range_max=30.0)
        scan.angle_min, scan.angle_increment = -math.pi / 2, math.pi / 360
        conversion.fill_header(scan.header, conversion.stamp_nanoseconds(odometry.message.header.stamp), "base_link")
        return Record("/front/scan", messages.SCAN, odometry.received, scan)

    records = [*opening[:60], *(post_ahead(record) for record in opening[:60] if record.topic == "/odom")]
    ours, theirs = write_bag(tmp_path / "ours", records), write_bag(tmp_path / "theirs", without(records, SETTINGS))
    unnamed = replayed(ours).outcome
    assert ("--scan-topic" in unnamed.notes[-1], np.isnan(unnamed.trace["gap"]).all()) == (True, True)
    for outcome in (replayed(ours, topics={"scan": "front/scan"}).outcome, replayed(theirs).outcome):
        assert outcome.trace["gap"][-1] == pytest.approx(7 - 0.3 - 3.6, abs=0.2)


def test_a_fault_in_the_graph_replays_and_a_detector_that_was_not_recorded_is_named(opening, tmp_path):
    wiring = Wiring(fault="Stopped because /odom has a second publisher.", topics={"scan": "/scan"})
    change = message(messages.SETTINGS, data=Settings(Parameters(), wiring=wiring).to_json(2))
    records = [*opening[:200], Record(SETTINGS, messages.SETTINGS, opening[100].received, change)]
    outcome = replayed(write_bag(tmp_path / "bag", records)).outcome
    assert (outcome.trace.events[-1].mode, outcome.trace.events[-1].reason) == ("fault", wiring.fault)
    assert "listened to /scan" in outcome.notes[-1]


def test_an_interrupted_recording_or_saved_run_leaves_the_old_one_as_it_was(bag, scene, tmp_path, monkeypatch):
    def interrupted(file, *arguments, **options):
        file.write_text("half")
        raise KeyboardInterrupt

    copy, saved = shutil.copytree(bag, tmp_path / "bag"), tmp_path / "run.csv"
    saved.write_text("the old run")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    with pytest.raises(KeyboardInterrupt), recording(copy, Parameters(), overwrite=True) as recorder:
        drive(load_roads(scene), [], Parameters(), recorder, duration=0.1)
        raise KeyboardInterrupt
    monkeypatch.setattr(np, "savetxt", interrupted)
    assert cli("replay", bag, "--end", 0.1, "--save", saved, "--overwrite").code == 130
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


@pytest.mark.parametrize("left_out", [(), ("/drive",)])
def test_receive_times_may_be_on_another_clock_that_runs_at_another_pace(opening, tmp_path, left_out):
    records = without(opening, *left_out)
    on_wall_time = [record._replace(received=1_750_000_000 * SECOND + 3 * record.received) for record in records]
    same, other = (
        replayed(write_bag(tmp_path / name, chosen)).outcome for name, chosen in (("a", records), ("b", on_wall_time))
    )
    assert (len(other.trace), other.problems) == (300, [])
    assert other.trace.digest() == same.trace.digest()
    assert other.trace["commanded_speed"].max() > 5


def test_with_no_recorded_commands_nothing_is_learned_and_silence_is_a_stop(opening, tmp_path):
    late = opening[0].received + 4 * SECOND
    records = [record for record in without(opening, "/drive") if record.topic != "/odom" or record.received < late]
    path = write_bag(tmp_path / "bag", records)
    outcome = replayed(path).outcome
    assert len(outcome.trace) == pytest.approx(300, abs=6)
    assert [np.ptp(outcome.trace[f"learned.{name}"]) for name in ("steering_gain", "drag")] == [0, 0]
    assert [problem[:8] for problem in outcome.problems if "no odometry" in problem] == ["At 4.5 s"]
    assert "no commands to compare" in refused("replay", path, "--compare")


def test_learning_uses_the_recorded_steering_not_the_replayed(bag):
    usual, other = (replayed(bag, overrides, end=10).outcome.trace for overrides in ({}, {GAIN: 1.5}))
    assert np.abs(usual["steering_angle"] - other["steering_angle"]).max() > 0.003
    assert np.ptp(usual["learned.steering_lag"]) > 0
    assert other["learned.steering_lag"] == pytest.approx(usual["learned.steering_lag"], abs=1e-6)


def test_the_pedals_are_learned_from_the_recorded_commands_not_the_replayed(bag):
    usual, other = (replayed(bag, overrides, end=10).outcome.trace for overrides in ({}, {"speed.max_speed": 5}))
    assert np.abs(usual["acceleration"] - other["acceleration"]).max() > 2
    for name in ("throttle_gain", "brake_gain", "drag"):
        assert other[f"learned.{name}"][-1] == pytest.approx(usual[f"learned.{name}"][-1], abs=0.1)


def test_replayed_steering_is_free_to_leave_the_recorded(bag, scene, tmp_path):
    """Were each command rate-limited from the recorded one, no change could ever exceed the looser tolerance."""
    records = read_records(bag)
    records[0].message.data = Settings(Parameters.from_mapping({"speed.max_speed": 12})).to_json()
    words = "replay", write_bag(tmp_path / "live", records), "--compare", "--json"
    comparison = cli(*words, "--road", scene, "--left-handed").json["comparison"]
    assert (comparison["tolerances"]["slack"], comparison["passed"]) == (2, False)
    assert comparison["largest"]["steering_angle"] > 0.03


def test_stamps_that_jump_or_were_never_set_give_a_bounded_run(opening, tmp_path):
    records = deepcopy(without(opening, "/drive", "/objects"))
    odometry = [record.message for record in records if record.topic == "/odom"]
    odometry[100].header.stamp.sec = 2_000_000_000
    assert 300 <= len(replayed(write_bag(tmp_path / "jump", records)).outcome.trace) <= 810
    for item in odometry:
        conversion.fill_header(item.header, 0, "map")
    outcome = replayed(write_bag(tmp_path / "unset", records)).outcome
    assert (len(outcome.trace), outcome.problems) == (pytest.approx(300, abs=1), [])


def test_another_rate_can_be_asked_for(bag):
    assert len(replayed(bag, {"control.rate": 20}, end=5).outcome.trace) == pytest.approx(100, abs=1)


def test_a_road_may_come_from_a_file_or_a_path(opening, scene, tmp_path):
    roadless = without(opening, "/road")
    waiting = cli("replay", write_bag(tmp_path / "none", roadless), "--json").json
    assert (waiting["ticks"], "--road" in waiting["notes"][-1]) == (300, True)
    assert assert_replay_matches(tmp_path / "none", road=scene).exact

    path = message(messages.PATH)
    for x, y in load_roads(scene)[0].points[:, :2]:
        path.poses.append(message("geometry_msgs/msg/PoseStamped"))
        conversion.fill_pose(path.poses[-1].pose, x, y, 0, 0)
    plan = Record("/plan", messages.PATH, opening[0].received, path)
    assert assert_replay_matches(write_bag(tmp_path / "path", [*roadless, plan])).exact


def test_a_road_that_was_withdrawn_is_still_shown_with_its_bends(opening, tmp_path):
    withdrawal = Record("/road", messages.ROAD, opening[-20].received, message(messages.ROAD, name="bends"))
    outcome = replayed(write_bag(tmp_path / "bag", [*opening, withdrawal])).outcome
    assert (outcome.trace.events[-1].mode, [road.name for road in outcome.roads]) == ("waiting", ["bends"])
    assert np.abs(outcome.curvatures).max() > 0.01


def test_odometry_in_another_frame_goes_through_the_bags_tf(opening, tmp_path):
    records, turn = deepcopy(opening), 0.7
    for item in (record.message for record in records if record.topic == "/odom"):
        state = conversion.read_odometry(item, 0)
        place = complex(state.x - 30, state.y + 8) * complex(math.cos(turn), -math.sin(turn))
        conversion.fill_pose(item.pose.pose, place.real, place.imag, 0, state.yaw - turn)
        item.header.frame_id = "odom"
    assert "TF has no transform" in replayed(write_bag(tmp_path / "alone", records)).outcome.problems[0]

    junk = Record("/tf", messages.TRANSFORMS, records[0].received, b"not even CDR")
    assert (
        "a message on /tf is no valid" in replayed(write_bag(tmp_path / "junk", [*records, junk])).outcome.problems[0]
    )

    link, pose = message("geometry_msgs/msg/TransformStamped", child_frame_id="odom"), message("geometry_msgs/msg/Pose")
    conversion.fill_pose(pose, 30, -8, 0, turn)
    link.header.frame_id, link.transform.translation, link.transform.rotation = "map", pose.position, pose.orientation
    static = Record(
        "/tf_static", messages.TRANSFORMS, records[0].received, message(messages.TRANSFORMS, transforms=[link])
    )
    assert assert_replay_matches(write_bag(tmp_path / "linked", [*records, static])).passed


def test_topics_are_found_by_type_and_several_cars_are_told_apart(opening, tmp_path):
    renamed = {"/odom": "/ekf/filtered", "/drive": "/vesc/input", "/road": "/lane", "/objects": "/seen"}
    records = [record._replace(topic=renamed.get(record.topic, record.topic)) for record in opening]
    assert assert_replay_matches(write_bag(tmp_path / "renamed", records)).exact

    cars = {"/one": opening[:200], "/two": opening}
    records = [record._replace(topic=name + record.topic) for name, own in cars.items() for record in own]
    both = write_bag(tmp_path / "both", records)
    assert "/one/odom and /two/odom; choose with --odom-topic" in refused("replay", both)
    assert "it has that on /one/odom, /two/odom" in refused("replay", both, "--odom-topic", "/three/odom")
    second = replayed(both, topics={"odom": "two/odom"})
    assert (len(second.outcome.trace), second.outcome.node) == (300, "/two/spline_follower")
    assert assert_replay_matches(both, topics={"drive": "/one/drive"}).exact


def test_the_nodes_own_account_of_its_inputs_beats_the_order_of_arrival(opening, tmp_path):
    """The recorder hears each message up to 50 ms late, and the first tick comes before any input."""
    chance, records, heard = random.Random(2), [], dict.fromkeys(("odometry", "objects", "road"), -SECOND)
    fields = {"/odom": "odometry", "/objects": "objects", "/road": "road"}
    roads = load_roads(write_scene(tmp_path))

    class LateStarter:
        def set_roads(self, roads):
            recorder.set_roads(roads)

        def step(self, now, state, detections):
            return recorder.step(now, *((state, detections) if now > 0.1 else (None, None)))

    with recording(tmp_path / "orderly", Parameters()) as recorder:
        drive(roads, [], Parameters(), LateStarter(), Conditions(pose_noise=0.02), duration=6)
    latest = {}
    for record in read_records(tmp_path / "orderly"):
        if record.topic == SETTINGS:
            record.message.data = Settings(Parameters()).to_json()
        elif record.topic in fields:
            heard[fields[record.topic]] = conversion.stamp_nanoseconds(record.message.header.stamp)
        else:
            named = message(messages.TICK_INPUTS, stamp=record.message.header.stamp)
            for name, stamp in heard.items():
                getattr(named, name).sec, getattr(named, name).nanosec = divmod(stamp, SECOND)
            records.append(Record("/spline_follower/inputs", messages.TICK_INPUTS, record.received, named))
        latest[record.topic] = max(record.received + chance.randrange(SECOND // 20), latest.get(record.topic, 0) + 1)
        records.append(record._replace(received=latest[record.topic]))

    # The node passed over the first odometry, and the recorder missed its first command and its first accounts.
    early = deepcopy(next(record for record in records if record.topic == "/odom"))
    conversion.fill_header(early.message.header, 100 * SECOND, "map")
    missed = [[record for record in records if record.kind == kind] for kind in (messages.DRIVE, messages.TICK_INPUTS)]
    records = [record for record in records if not any(record is other for other in missed[0][:1] + missed[1][:3])]
    records.append(early._replace(received=100 * SECOND))

    comparison = assert_replay_matches(write_bag(tmp_path / "named", records))
    assert (comparison.exact, comparison.tolerances.slack) == (True, 0)
    unnamed = write_bag(tmp_path / "unnamed", without(records, "/spline_follower/inputs"))
    comparison = cli("replay", unnamed, "--compare", "--json").json["comparison"]
    assert (comparison["exact"], comparison["tolerances"]["slack"]) == (False, 2)
    last = [record for record in records if record.kind == messages.TICK_INPUTS][-1]
    assert replayed(write_bag(tmp_path / "cut", [record for record in records if record is not last])).faithful
    lost = [record for record in records if record.topic == "/odom"][100]
    assert not replayed(write_bag(tmp_path / "lossy", [record for record in records if record is not lost])).faithful


def test_a_bag_from_another_version_says_which_parameters_are_unknown(opening, tmp_path):
    records = deepcopy(opening[:50])
    settings = json.loads(records[0].message.data)
    records[0].message.data = json.dumps({**settings, "parameters": {**settings["parameters"], "speed.warp": 9}})
    assert "does not have: speed.warp" in replayed(write_bag(tmp_path / "bag", records)).outcome.notes[-1]


def test_bad_input_gets_one_line_that_names_the_cause(bag, opening, scene, tmp_path):
    assert "does not exist" in refused("replay", tmp_path / "nothing")
    assert "no .mcap or .db3 file" in refused("replay", tmp_path)
    assert "is no bag" in refused("replay", scene)
    assert "s long" in refused("replay", bag, "--start", 500)
    assert "must come after" in refused("replay", bag, "--start", 5, "--end", 2)
    assert "it holds /drive" in refused("replay", write_bag(tmp_path / "blind", without(opening, "/odom")))


def test_a_real_bag_replays_and_its_report_points_out_the_flaws_of_its_odometry(shared_data, tmp_path):
    bag, report = shared_data / "bags_f1tenth" / "ekf_testdata_steady_lap", tmp_path / "report.html"
    result = cli("replay", bag, "--preset", "f1tenth", "--report", report, "--json")
    assert (result.code, result.json["ticks"]) == (0, pytest.approx(48.6 * 50, abs=2))
    assert "91% of positions repeat" in report.read_text()
    assert "up to 31.2 m/s" in report.read_text()

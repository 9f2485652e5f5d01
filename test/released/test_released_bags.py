"""Bags of a released commit still replay whole, and `ros2 bag play` can still publish every input in them.

`drive` is from `drive --record`, and `run.csv` from `replay --save` on it. `live` is the node's own topics over DDS,
through a change of speed.max_speed, disabling, enabling and Ctrl-C.
"""

from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import yaml
from bag_helpers import read_records, store, write_bag
from tool_helpers import cli

from spline_follower import Parameters
from spline_follower.tools.bags.compare import read_run
from spline_follower.tools.bags.playback import replay_bag

A3CCB71 = Path(__file__).with_name("a3ccb71")


def without_definitions(name, folder):
    """The same bytes, as Humble's recorder stores them."""
    return write_bag(folder / name, read_records(A3CCB71 / name, decoded=False), "sqlite3", definitions=False)


def test_no_released_message_type_has_changed_but_the_pedals_which_gained_a_gear():
    metadata = yaml.safe_load((A3CCB71 / "live" / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    topics = [entry["topic_metadata"] for entry in metadata["topics_with_message_count"]]
    released = {topic["type"]: topic["type_description_hash"] for topic in topics}
    changed = [kind for kind, digest in released.items() if store().hash_rihs01(kind) != digest]
    assert changed == ["spline_follower/msg/PedalCommand"]
    assert sum(kind.startswith("spline_follower/") for kind in released) == 5


@pytest.mark.parametrize("embedded", [True, False])
def test_a_recorded_drive_replays_every_tick_with_its_road_and_its_lead(tmp_path, embedded):
    replay = replay_bag(A3CCB71 / "drive" if embedded else without_definitions("drive", tmp_path), Parameters(), {})
    outcome = replay.outcome
    assert (len(outcome.trace), outcome.problems, outcome.parameters.speed.max_speed) == (87, [], 6)
    assert (outcome.trace.events[-1].mode, outcome.trace.events[-1].road) == ("arrived", "bend")
    assert np.nanmin(outcome.trace["gap"]) == pytest.approx(8.15, abs=0.1)


@pytest.mark.parametrize("embedded", [True, False])
def test_a_live_recording_replays_with_its_changes_of_settings(tmp_path, embedded):
    bag = A3CCB71 / "live" if embedded else without_definitions("live", tmp_path)
    replay = replay_bag(bag, Parameters(), {})
    trace = replay.outcome.trace
    assert (len(trace), replay.faithful, replay.outcome.parameters.speed.max_speed) == (52, True, 4)
    recorded = [item.message.mode for item in read_records(A3CCB71 / "live") if item.topic.endswith("/status")]
    assert [mode for mode, _ in groupby(trace.labels("mode"))] == ["waiting", "driving", "disabled", "driving"]
    assert [mode for mode, _ in groupby(recorded)][-5:-1] == ["waiting", "driving", "disabled", "driving"]


def test_a_saved_run_is_read_and_compared():
    recorded = replay_bag(A3CCB71 / "drive", Parameters(), {}).recorded
    assert np.array_equal(read_run(A3CCB71 / "run.csv")[:, :2], recorded[:, :2])
    comparison = cli("replay", A3CCB71 / "drive", "--compare", A3CCB71 / "run.csv", "--json").json["comparison"]
    assert list(comparison["largest"]) == ["steering_angle", "speed", "acceleration", "throttle", "brake"]

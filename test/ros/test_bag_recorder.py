"""The command line of `record:=`."""

import re

import pytest

from spline_follower.ros.bag_recorder import record_command


def test_exactly_the_given_topics_tf_and_the_clock_are_recorded_into_a_new_folder(tmp_path):
    *words, pattern = record_command(str(tmp_path / "my lap"), ["/car.1/odom", "scan"])
    assert words == ["ros2", "bag", "record", "--output", str(tmp_path / "my lap"), "--regex"]
    wanted, others = ["/car.1/odom", "/scan", "/tf", "/tf_static", "/clock"], ["/carX1/odom", "/scan2", "/rear/scan"]
    assert [topic for topic in wanted + others if re.search(pattern, topic)] == wanted
    with pytest.raises(ValueError, match="exists already"):
        record_command(str(tmp_path), [])

"""Fixtures for every area: outside data that may be absent, and real ROS nodes on a domain of their own."""

import logging
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[1].parent / "shared" / "data"

# Where ROS's `launch` is installed, pytest imports it, and new loggers then keep their records from `caplog`.
logging.getLogger("spline_follower").propagate = True


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real roads, logs and bags beside the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the outside data in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def ros(tmp_path):
    """A `ros_network.Network`: starts node processes, and talks to them over DDS."""
    pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")
    from ros_network import Network

    with Network(tmp_path) as network:
        yield network

"""The car of gz-sim's own ackermann_steering.sdf, which is read from the installed Gazebo, and a road for it."""

import math
import shutil
from pathlib import Path
from xml.etree.ElementTree import fromstring, parse, tostring

import numpy as np
from drawing import drawn

from .session import Failure

NAME = "vehicle_blue"
START = -0.957, 2.0  # of its rear axle

# Measured on the model. Its plugin takes the wheelbase to be 1 m, so its tyres scrub in every bend.
DATA_SHEET = {
    "vehicle.wheelbase": 1.511,
    "vehicle.odometry_offset": 0.957,
    "vehicle.front_overhang": 0.3,
    "vehicle.rear_overhang": 0.3,
    "vehicle.width": 1.4,
    "vehicle.max_steering_angle": math.atan(math.sin(0.5)),
    "vehicle.max_steering_rate": 1.0,
    "vehicle.max_acceleration": 3.0,
    "vehicle.max_deceleration": 3.0,
    "speed.max_speed": 1.0,
}
ROAD = 4, (90, 8), 4, (-90, 8), 2, (60, 7), (-45, 12), 5
FIRST_BEND_ENDS = 4 + 8 * math.pi / 2

ODOMETRY = f"""
<plugin filename="gz-sim-odometry-publisher-system" name="gz::sim::systems::OdometryPublisher">
  <odom_topic>/model/{NAME}/ground_truth</odom_topic>
  <odom_frame>map</odom_frame>
</plugin>
"""


def world() -> str:
    """Gazebo lies in a prefix of its own, or in one of ROS's vendor packages beside that of the `gz` command."""
    prefix = Path(shutil.which("gz") or "gz").parent.parent
    pattern = "share/gz/gz-sim*/worlds/ackermann_steering.sdf"
    found = [*prefix.glob(pattern), *prefix.parent.glob(f"gz_sim_vendor/{pattern}")]
    if not found:
        raise Failure(f"Gazebo's example world is not in {prefix / pattern}.")
    document = parse(found[0]).getroot()
    document.find(f"world/model[@name='{NAME}']").append(fromstring(ODOMETRY))
    return tostring(document, "unicode")


def write_road(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    points, _ = drawn(*ROAD).waypoints()
    np.savetxt(folder / "road.csv", points + START, "%.5f", ",", header="x,y", comments="")
    return folder / "road.csv"

"""A 32-beam lidar on the roof of the shipped car, and the demo's scene less what no lidar can read."""

from pathlib import Path

import yaml

from spline_follower.sim import DEMO_ROAD

from .session import CLOUDS

# Right above odometry's point and in its frame, so that the rig needs no TF. Planar odometry has no height to disagree.
SENSOR = f"""
<sensor name="lidar" type="gpu_lidar">
  <pose>0 0 1.9 0 0 0</pose>
  <topic>{CLOUDS.removesuffix("/points")}</topic>
  <gz_frame_id>ego/base_link</gz_frame_id>
  <update_rate>10</update_rate>
  <lidar>
    <scan>
      <horizontal><samples>938</samples><min_angle>-3.1382</min_angle><max_angle>3.1382</max_angle></horizontal>
      <vertical><samples>32</samples><min_angle>-0.4363</min_angle><max_angle>0.1047</max_angle></vertical>
    </scan>
    <range><min>0.3</min><max>120</max></range>
    <noise><type>gaussian</type><mean>0</mean><stddev>0.02</stddev></noise>
  </lidar>
</sensor>
"""
SENSORS_SYSTEM = '<plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors"/>'


def with_sensor(world: str, sensor: str = SENSOR) -> str:
    """On the first car."""
    body = '<link name="body">'
    return world.replace(body, body + sensor, 1).replace("<scene>", SENSORS_SYSTEM + "<scene>")


def write_scene(folder: Path) -> Path:
    scene = {key: value for key, value in yaml.safe_load(DEMO_ROAD.read_text()).items() if key in ("roads", "vehicles")}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "scene.yaml").write_text(yaml.safe_dump(scene))
    return folder / "scene.yaml"

"""The picture for the README, from a camera that rides behind the car."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.image import imsave

from . import gz_type
from .checks import Figure
from .record import Record
from .roof_lidar import with_sensor
from .session import Session

SCENE = Path(__file__).with_name("picture.yaml")
STATION = 17.0  # m
# Twice the size that is saved, because the software renderer does not smooth edges.
CAMERA = """
<sensor name="camera" type="camera">
  <pose>-9 -3.2 3.7 0 0.17 0.22</pose>
  <topic>/camera</topic>
  <update_rate>50</update_rate>
  <camera>
    <horizontal_fov>1.15</horizontal_fov>
    <image><width>2560</width><height>1120</height></image>
    <clip><near>1</near><far>3000</far></clip>
  </camera>
</sensor>
"""


def picture(given: argparse.Namespace) -> Iterator[Figure]:
    """A frame from Gazebo's camera, as picture/gazebo.jpg."""
    frames: list[Any] = []
    with Session(given.out / "picture", SCENE, given.parameters, edit=partial(with_sensor, sensor=CAMERA)) as session:
        record = Record(session)
        record.until(lambda: record.distance > STATION)
        # The camera renders only while somebody listens.
        session.gazebo.subscribe(gz_type("gz.msgs.Image"), "/camera", frames.append)
        record.until(lambda: len(frames) > 1)
    frame = frames[-1]
    pixels = np.frombuffer(frame.data, np.uint8).reshape(frame.height // 2, 2, frame.width // 2, 2, 3)
    imsave(session.folder / "gazebo.jpg", pixels.mean(axis=(1, 3)) / 255, pil_kwargs={"quality": 88})
    yield Figure("Spread of the picture's values", float(pixels.std()), "", 10)

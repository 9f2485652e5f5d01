"""One function for each kind of sensor message, which gives its detections in the road's frame."""

import math

import numpy as np

from ..parameters import Parameters
from ..values import Detections
from . import clouds, objects, scans
from .conversion import Sample, frame_name
from .object_types import CONVERTERS, OWN_TYPE, Converter
from .placement import Placement

MAX_SPEED, MAX_YAW_RATE = 150.0, 20.0  # m/s and rad/s; a twist beyond these is broken, and corrects no sweep
BAD_SCAN = (
    "Stopped because the scan has no valid range, or impossible angles or limits; driving resumes on a sound one."
)


class UnusableMessage(Exception):
    """Its text is the reason for stopping."""


def read_objects(converter: Converter, sample: Sample, placement: Placement, parameters: Parameters) -> Detections:
    boxes = converter.boxes(sample.message)
    if not converter.labels_are_tags:
        boxes = objects.tagged(boxes, parameters)
    if not boxes:
        return Detections(time=sample.time)
    frame = frame_name(sample.message.header.frame_id or boxes[0].frame)
    to_road = placement.sensor_to_road("objects", frame, sample.time)
    return Detections(time=sample.time, objects=objects.placed(boxes, to_road))


def read_map_objects(sample: Sample, placement: Placement, parameters: Parameters) -> Detections:
    """A map sees nothing, so it adds nothing to the range of the sensors."""
    return read_objects(CONVERTERS[OWN_TYPE], sample, placement, parameters)._replace(range=0.0, rear_range=0.0)


def read_scan(sample: Sample, placement: Placement, parameters: Parameters) -> Detections:
    time, scan = sample
    frame, vehicle = frame_name(scan.header.frame_id), placement.vehicle_to_road(time)
    to_road = vehicle @ placement.sensor_to_vehicle("scan", frame, time)
    speed, yaw_rate = _motion(placement, frame, time)
    lever = complex(*(to_road[:2, 3] - vehicle[:2, 3]))
    velocity = speed * complex(*vehicle[:2, 0]) + 1j * yaw_rate * lever
    detections = scans.read_scan(
        time,
        scan.ranges,
        angle_min=scan.angle_min,
        angle_increment=scan.angle_increment,
        range_min=scan.range_min,
        range_max=scan.range_max,
        origin=to_road[:3, 3],
        rotation=to_road[:3, :3],
        parameters=parameters,
        time_increment=scan.time_increment,
        velocity=(velocity.real, velocity.imag),
        yaw_rate=yaw_rate,
    )
    if math.isnan(detections.time) and np.isfinite(to_road[:2]).all():
        raise UnusableMessage(BAD_SCAN)
    return detections


def read_points(sample: Sample, placement: Placement, parameters: Parameters) -> Detections:
    time, message = sample
    frame = frame_name(message.header.frame_id)
    to_vehicle, to_road = placement.sensor_to_vehicle("points", frame, time), placement.vehicle_to_road(time)
    if not np.isfinite(to_vehicle).all() or not np.isfinite(to_road[:2]).all():
        return Detections(time=math.nan)  # the fault is odometry's or TF's
    speed, yaw_rate = _motion(placement, frame, time)
    try:
        detections = clouds.read_cloud(
            time,
            clouds.unpack(message, time),
            to_vehicle=to_vehicle,
            to_road=to_road,
            vehicle=parameters.vehicle,
            speed=speed,
            yaw_rate=yaw_rate,
        )
    except clouds.BadCloud as error:
        raise UnusableMessage(f"Stopped because the point cloud {error}; driving resumes on a sound one.") from None
    # A wet road returns little, and a filtered cloud holds no ground. A range that the user states is believed instead.
    return detections._replace(
        range=parameters.objects.range or detections.range,
        rear_range=parameters.objects.rear_range or detections.rear_range,
    )


def _motion(placement: Placement, frame: str, time: float) -> tuple[float, float]:
    """The speed and yaw rate to correct a sweep for. Whoever put it in a fixed frame has done that already."""
    speed, yaw_rate = placement.motion(time)
    is_plausible = abs(speed) < MAX_SPEED and abs(yaw_rate) < MAX_YAW_RATE
    return (speed, yaw_rate) if is_plausible and not placement.is_fixed(frame) else (0.0, 0.0)

"""Which clusters of a cloud may be only the part that shows beside something nearer.

As we drive, the edge of a shadow sweeps over what stands behind, and the part that shows seems to move with it.
"""

import math

import numpy as np

from ...geometry import Array
from ...values.frames import Frame, Table

SHADOWS = 64  # only the widest count, so the time grows linearly with the number of boxes
BEAM_GAP = math.radians(0.7)  # boxes that are less far apart in bearing may touch
HIDING = 0.9  # of a thing's height; over anything lower, the sensor sees enough of it


def is_partly_hidden(boxes: Table, frame: Frame) -> Table:
    """By another box of their frame. A detector's box, which has a tag, is that of the whole object."""
    is_cluster = (boxes["tag"] == "") & (boxes["height"] > 0)
    if not is_cluster.any():
        return is_cluster
    widths = _half_angles(frame.boxes, frame.viewpoint)
    widest = np.argsort(widths)[-SHADOWS:]
    sights, shadows = boxes["position"][:, None] - frame.viewpoint, frame.boxes["position"][widest] - frame.viewpoint
    apart = abs(np.angle(sights * shadows.conj())) - _half_angles(boxes, frame.viewpoint)[:, None] - widths[widest]
    is_high = frame.boxes["height"][widest] > HIDING * boxes["height"][:, None]
    return is_cluster & ((apart < BEAM_GAP) & (abs(shadows) < abs(sights)) & is_high).any(axis=1)


def _half_angles(boxes: Table, viewpoint: complex) -> Array:
    sights = boxes["position"] - viewpoint
    turn = boxes["yaw"] - np.angle(sights)
    return np.arctan2((boxes["length"] * abs(np.sin(turn)) + boxes["width"] * abs(np.cos(turn))) / 2, abs(sights))

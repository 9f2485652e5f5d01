"""How much of our heading's bias is in the places of a sensor's objects.

A sensor on the vehicle puts objects on the map by our heading, so a bias of 1° moves one 150 m away by 2.6 m. A
simulator's list is not moved at all. Standing objects tell which it is: seen through a biased heading, they seem to
come toward us at that angle to the way that we have really gone.
"""

import cmath
import math

import numpy as np

from ...geometry import clamp
from ...values.frames import Frame, Table
from ...values.lateral import LateralEstimate

FIRST_SHARE = 0.75  # most detectors are on the vehicle
RESOLUTION = 0.001  # rad; a smaller change of the correction is not worth making
STANDING = 0.01  # of our travel; an object that moves by more than this and the bias explain is not standing
EVIDENCE_TIME = 0.3  # s in which the share is learned from an object that the bias would have moved by a metre
MAX_DEVIATION = 0.01  # rad; however little we know of our heading, what is seen dead ahead earns full braking
MAX_WEIGHT = 0.3  # of one frame


class Alignment:
    """`correction` is the angle by which detections are turned about the vehicle."""

    def __init__(self) -> None:
        self.correction = 0.0
        self._share = FIRST_SHARE

    def adjust(self, yaw_bias: float) -> float:
        """Bring the correction up to date, and give its change."""
        before, wanted = self.correction, self._share * yaw_bias
        if abs(wanted - before) > RESOLUTION or abs(wanted) < RESOLUTION / 2:
            self.correction = RESOLUTION * round(wanted / RESOLUTION)
        return self.correction - before

    def corrected(self, frame: Frame) -> Frame:
        if not self.correction:
            return frame
        boxes, rotation = frame.boxes.copy(), cmath.rect(1.0, self.correction)
        boxes["position"] = frame.viewpoint + (boxes["position"] - frame.viewpoint) * rotation
        boxes["velocity"] *= rotation
        boxes["yaw"] += self.correction
        return frame._replace(boxes=boxes)

    def deviation(self, lateral: LateralEstimate) -> float:
        """The standard deviation of a corrected object's bearing."""
        variance = lateral.yaw_deviation**2 + self._share * (1 - self._share) * lateral.yaw_bias**2
        return min(math.sqrt(variance), MAX_DEVIATION)

    def learn(self, seen: Table, viewpoint: complex, yaw_bias: float, dt: float, scale: float) -> None:
        """From the rows of the objects in a frame, `dt` after the last."""
        if abs(yaw_bias) < RESOLUTION:
            return
        travel = viewpoint - seen["first_viewpoint"]
        sights = seen["first_position"] - seen["first_viewpoint"] - (seen["reports"][:, 0] - viewpoint)
        approach = sights * cmath.rect(1.0, -self.correction)  # as it was reported
        stands = abs(approach - travel) < (1.5 * abs(yaw_bias) + STANDING) * abs(travel)
        moment = complex(np.vdot(travel[stands], approach[stands]))
        share = clamp(-cmath.phase(moment) / yaw_bias, 0.0, 1.0)
        weight = abs(moment) * (yaw_bias / scale) ** 2 * dt / EVIDENCE_TIME
        self._share += clamp(weight, 0.0, MAX_WEIGHT) * (share - self._share)

"""How much of our heading's bias is in the places of the objects.

A sensor on the vehicle puts objects on the map by our heading, so a bias of 1° moves one 150 m away by 2.6 m. A
simulator's list is not moved at all. Standing objects tell which it is: seen through a biased heading, they seem to
come toward us at that angle to the way that we have really gone.
"""

import math

import numpy as np

from ...values.lateral import LateralEstimate
from .boxes import Points

FIRST_SHARE = 0.75  # most detectors are on the vehicle
RESOLUTION = 0.001  # rad; a smaller change of the correction is not worth making
STANDING = 0.01  # of our travel; an object that moves by more than this and the bias explain is not standing
EVIDENCE_TIME = 0.3  # s in which the share is learned from an object that the bias would have moved by a metre
MAX_WEIGHT = 0.3  # of one frame


class Alignment:
    """`correction` is the angle by which detections are turned about the vehicle."""

    def __init__(self) -> None:
        self.correction = 0.0
        self._share = FIRST_SHARE

    def adjust(self, yaw_bias: float) -> float:
        """Bring the correction up to date, and give its change."""
        change = self._share * yaw_bias - self.correction
        if abs(change) < RESOLUTION:
            return 0.0
        self.correction += change
        return change

    def deviation(self, lateral: LateralEstimate) -> float:
        """The standard deviation of a corrected object's bearing."""
        return math.sqrt(lateral.yaw_deviation**2 + self._share * (1 - self._share) * lateral.yaw_bias**2)

    def learn(self, approach: Points, travel: Points, yaw_bias: float, dt: float, scale: float) -> None:
        """Since each object was first seen, it has seemed to come nearer by `approach`, and we have gone `travel`."""
        standing = np.abs(approach - travel) < (1.5 * abs(yaw_bias) + STANDING) * np.abs(travel)
        if not standing.any():
            return
        approach, travel = approach[standing], travel[standing]
        moment = np.vdot(travel, approach)
        share = min(max(-float(np.angle(moment)) / yaw_bias, 0.0), 1.0)
        weight = abs(moment) * (yaw_bias / scale) ** 2 * dt / EVIDENCE_TIME
        self._share += min(weight, MAX_WEIGHT) * (share - self._share)

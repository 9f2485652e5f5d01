"""One tracked object: its motion, its box, and the probability that it exists.

The filter expects little jerk, so that steady things are averaged for long. When its innovations show a manoeuvre, its
covariance is widened and it learns the motion afresh. A reported velocity is used while the positions bear it out.
"""

import cmath
import math
from typing import NamedTuple

from ...parameters import Vehicle
from ...values import DetectedObject
from ...values.tracks import WALL_TAG
from .channel import CHI_SQUARE, Channel
from .kalman import Kalman

# Lengths, speeds and times are those for a car. They shrink with a smaller vehicle, whose traffic is smaller too.
JERK_DENSITY = 0.05  # m^2/s^5 of steady motion; a walker then stands out of 0.3 m of noise in about a second
MANOEUVRE = 5.0  # m/s^2, the standard deviation of a sudden change in acceleration
NEW_SPEED = 12.0  # m/s, the standard deviation of a new object's velocity, whatever is reported
NEW_ACCELERATION = 0.3  # m/s^2, likewise; more than this shows as a manoeuvre
POSITION_NOISE, RANGE_NOISE = 0.15, 0.002  # m, and m more for each metre of range, until the noise has been measured
VELOCITY_NOISE = 0.4  # m/s, likewise
MIN_POSITION_NOISE, MIN_VELOCITY_NOISE = 0.01, 0.02  # m and m/s; stamps and the motion model are no more exact
VELOCITY_TOLERANCE = 0.3  # m/s by which a reported velocity may differ from that of the positions
SIZE_NOISE = 0.4  # m by which length and width together may change, with the same part of the object in view
SMOOTHING = 0.4  # s, the time constant of the difference in velocity, and of size and heading
MIN_GATE, MAX_GATE = 1.6, 10.0  # m, the radius in which a detection continues a track
MAX_SPEED = 50.0  # m/s; for a slow detector, the gate may grow to one frame's travel at this speed
SIGNIFICANT = 3.0  # standard deviations by which a motion must stand out of the noise
BRAKING_DOUBT = 2.0  # standard deviations that are taken off the filter's deceleration
MAX_BRAKING = 12.0  # m/s^2; a steeper step in the reported velocity is the detector's, not the object's
STANDING = 0.03  # m/s; anything slower stands, however exact the detector

NEW_LOG_ODDS = 4.0  # of existing: 98%, so that a new object may be braked for at once
FRAME_LOG_ODDS = 5.0  # gained by a detection and lost by a miss: a young track is carried about as long as it was seen
ESTABLISHED_AFTER = 0.45  # s; from then on a miss is no evidence, and only `objects.timeout` ends the track


class Box(NamedTuple):
    """One detection, corrected for our heading's bias."""

    detected: DetectedObject
    position: complex
    velocity: complex
    axis: complex  # exp(2i × direction of the long side), so that a box turned end for end is the same box
    length: float  # the long side
    width: float


class Target:
    def __init__(
        self, box: Box, time: float, is_bump: bool, viewpoint: complex, sight: complex, vehicle: Vehicle
    ) -> None:
        """`sight` leads from `viewpoint`, where we are, to the object as it was reported."""
        self.detected, self.axis, self.length, self.width = box.detected, box.axis, box.length, box.width
        self.is_bump, self.is_wall = is_bump, box.detected.tag == WALL_TAG
        self.first_time = self.last_time = self.wanted_time = time
        self.established = False
        self.stations: list[float] = []  # roughly, each time that the road ahead passes it
        self.turn_rate = 0.0  # at which the road turns it, if it follows the road
        self.first_viewpoint, self.first_sight = viewpoint, sight

        self._length_scale = min(vehicle.scale, 1.0)
        self._time_scale = math.sqrt(self._length_scale)  # of speeds too
        velocity = 0j if is_bump else box.velocity
        noise = POSITION_NOISE * self._length_scale + RANGE_NOISE * abs(sight)
        self.positions = Channel(box.position, noise, MIN_POSITION_NOISE * self._length_scale)
        self._velocities = Channel(velocity, VELOCITY_NOISE * self._time_scale, MIN_VELOCITY_NOISE * self._time_scale)
        self.motion = Kalman(position=box.position, velocity=velocity, pp=self.positions.variance)
        if not is_bump:
            self.motion.vv, self.motion.aa = (NEW_SPEED * self._time_scale) ** 2, NEW_ACCELERATION**2
        self._first_position = box.position
        self._period = 0.0  # between the last two frames
        self._hits, self._log_odds = 1, NEW_LOG_ODDS
        self._misses = 0  # frames in a row, while that is evidence
        self._reports_velocity = velocity != 0  # a detector that measures none reports exactly 0
        self._moving_from = self.least_motion
        self.moves = abs(velocity) > self._moving_from
        self._velocity_believed = False
        self._mismatch = 0j  # the velocity of the positions less the reported one, smoothed

    @property
    def existence(self) -> float:
        return (1 + math.tanh(self._log_odds / 2)) / 2

    @property
    def just_missed(self) -> bool:
        """It is new, and has been missed for less than twice as long as it was seen."""
        return 0 < self._misses < 2 * self._hits

    @property
    def gate(self) -> float:
        """The radius about its predicted position in which a detection may be of this object."""
        spread = math.sqrt(CHI_SQUARE * (self.motion.pp + self.positions.variance))
        return min(
            MIN_GATE * self._length_scale + spread,
            max(MAX_GATE * self._length_scale, MAX_SPEED * self._time_scale * self._period),
        )

    @property
    def position_deviation(self) -> float:
        """What has been seen only once is judged where it was seen, since its velocity is all doubt."""
        return math.sqrt(self.positions.variance if self._hits == 1 else self.motion.pp)

    @property
    def velocity_deviation(self) -> float:
        """On the first frame there is only the reported velocity, on which the filter does not yet rely."""
        only_reported = self._hits == 1 and self._reports_velocity
        return math.sqrt(self._velocities.variance if only_reported else self.motion.vv)

    @property
    def least_motion(self) -> float:
        """The speed from which a motion is no longer taken for noise."""
        return STANDING * self._time_scale + SIGNIFICANT * self.velocity_deviation

    @property
    def displacement(self) -> float:
        """How far it is from where it was first seen, in standard deviations."""
        return abs(self.motion.position - self._first_position) / math.sqrt(self.motion.pp + self.positions.variance)

    def deceleration(self, direction: complex, time: float) -> float:
        """As much braking as noise cannot explain: by the filter, or by the last step of a believed velocity.

        The next frame would tell if there is more. So when that lacks the object, the doubt counts the other way.
        """
        estimate, deviation = -(self.motion.acceleration / direction).real, math.sqrt(self.motion.aa)
        braking = estimate - BRAKING_DOUBT * deviation
        if self._velocity_believed:
            stepped = -(self._velocities.slope / direction).real - self._velocities.slope_noise
            braking = max(braking, stepped if stepped < MAX_BRAKING else 0.0)
        if braking <= 0:
            return 0.0
        return max(braking, estimate + deviation) if time > self.last_time else braking

    def sure_velocity(self, direction: complex) -> complex:
        """Along a direction and across it, with exactly 0 for a component that noise explains."""
        if not self.moves:
            return 0j
        velocity = self.motion.velocity / direction
        along, across = abs(velocity.real), abs(velocity.imag)
        least = max(self._moving_from, min(self.least_motion, max(along, across)))  # the main component counts
        return complex(velocity.real if along >= least else 0.0, velocity.imag if across >= least else 0.0)

    def half_extents(self, heading: float) -> tuple[float, float]:
        """Half of the footprint along a direction, and half across it."""
        turn = cmath.phase(self.axis) / 2 - heading
        along, across = abs(math.cos(turn)) / 2, abs(math.sin(turn)) / 2
        return self.length * along + self.width * across, self.length * across + self.width * along

    def predict(self, dt: float) -> None:
        self._period = dt
        if not self.is_bump:
            self.motion.predict(dt, self.turn_rate, JERK_DENSITY / self._time_scale)
            self.axis *= cmath.rect(1.0, 2 * self.turn_rate * dt)

    def miss(self) -> None:
        if not self.established:
            self._log_odds -= FRAME_LOG_ODDS
            self._misses += 1

    def hit(self, box: Box, time: float) -> None:
        interval = max(time - self.last_time, 1e-3)
        weight = max(1 / self._hits, interval / (interval + SMOOTHING * self._time_scale))  # a mean, and then a lag
        self._correct(box, interval, weight)
        weight = min(weight, 0.5)
        self.axis += weight * (box.axis - self.axis)
        self.length += weight * (box.length - self.length)
        self.width += weight * (box.width - self.width)
        self.last_time = time
        if box.detected.tag != WALL_TAG:
            self.detected = box.detected
        self._hits, self._misses = self._hits + 1, 0
        # What is known to move does not stand just because a manoeuvre has put its speed in doubt.
        self._moving_from = min(self.least_motion, self._moving_from if self.moves else math.inf)
        self.moves = abs(self.motion.velocity) > self._moving_from
        self._log_odds = max(self._log_odds + FRAME_LOG_ODDS, NEW_LOG_ODDS)
        if self._log_odds > NEW_LOG_ODDS and time - self.first_time > ESTABLISHED_AFTER * self._time_scale:
            self.established = True

    def turn(self, centre: complex, angle: float) -> None:
        """Turn all that is known about a point, when our correction of the detections has changed."""
        motion, turn = self.motion, cmath.rect(1.0, angle)
        motion.position = centre + (motion.position - centre) * turn
        self._first_position = centre + (self._first_position - centre) * turn
        motion.velocity *= turn
        motion.acceleration *= turn
        self.axis *= turn * turn
        self.positions.transform(turn, centre * (1 - turn))
        self._velocities.transform(turn, 0j)

    def _correct(self, box: Box, interval: float, weight: float) -> None:
        motion, positions, velocities = self.motion, self.positions, self._velocities
        positions.take(box.position, interval)
        believed = self._velocity_believed = not self.is_bump and self._take_velocity(box.velocity, interval, weight)
        # When more or less of an object comes into view, the centre of its box moves though the object does not.
        resized = abs(box.length - self.length) + abs(box.width - self.width)
        if resized > SIZE_NOISE * self._length_scale:
            motion.pp += (resized / 2) ** 2
        variance = positions.variance
        if positions.contradicts(motion.position, motion.pp):
            # A manoeuvre, a box that has jumped, or an outlier: the next frames will tell.
            error = abs(box.position - motion.position)
            motion.pp += error * error
            variance += error * error
            self._allow_manoeuvre(max(math.sqrt(2 * error / MANOEUVRE), interval))
        elif believed and velocities.contradicts(motion.velocity, motion.vv):
            error = abs(box.velocity - motion.velocity)
            motion.pp += (error * interval) ** 2
            self._allow_manoeuvre(max(error / MANOEUVRE, interval))
        motion.measure_position(box.position, variance)
        if believed:
            motion.measure_velocity(box.velocity, velocities.variance)

    def _take_velocity(self, velocity: complex, interval: float, weight: float) -> bool:
        """Whether the reported velocity has lately been that of the positions, as far as their noise can tell."""
        self._reports_velocity |= velocity != 0
        if not self._reports_velocity:
            return False
        positions, velocities = self.positions, self._velocities
        self._mismatch += weight * (positions.slope - (velocity + velocities.last) / 2 - self._mismatch)
        velocities.take(velocity, interval)
        variance = 2 * positions.variance * (weight / interval) ** 2 + velocities.variance * weight
        return abs(self._mismatch) ** 2 < CHI_SQUARE * variance + (VELOCITY_TOLERANCE * self._time_scale) ** 2

    def _allow_manoeuvre(self, lasted: float) -> None:
        """Widen the covariance for a change of acceleration that began about this long ago, give or take a half."""
        if not self.is_bump:
            self.motion.vv += 1.25 * (MANOEUVRE * lasted) ** 2
            self.motion.va += MANOEUVRE**2 * lasted
            self.motion.aa += MANOEUVRE**2

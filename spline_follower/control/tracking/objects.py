"""The objects that one sensor has shown: a table with a row for each, of its box, its motion and its existence.

Existence is kept as log-odds. A match adds its evidence, so a far-fetched one adds little, and two standing things do
not chain into a fast one that is believed. Misses take from it, and a track that they disprove is deleted.
"""

import cmath
import math

import numpy as np
from scipy.special import expit, logit

from ...geometry import Array
from ...parameters import Parameters
from ...values.frames import BOX, Frame, Kind, Table, joined, where
from ...values.tracks import TRACK
from . import imm, noise
from .association import associate, score_log_odds
from .shadows import is_partly_hidden

# Lengths and times are those for a car.
NEW_EXISTENCE = 0.6  # of an object that one frame has shown, if the detector gives no score
SLOW_FRAMES = 0.35  # s between frames, from which each is believed by itself
MAX_EVIDENCE = 4.0  # that one match adds
MAX_LOG_ODDS = 12.0  # so that far-fetched matches can wear any track down
MISS = 0.1  # log-odds that the first miss takes; the nth in a row takes n² times that
DISPROVED = 0.2  # the existence below which a track that is missed is deleted
CERTAIN = 0.95
ESTABLISHED_AFTER = 0.45  # s; from then on a miss is no evidence, and only `objects.timeout` ends the track
CHAINED = 2.5  # log-odds by which a velocity that comes from the positions is less sure than the object itself
SPECK = 0.2  # the score below which what moves is as likely a series of specks
SKID = 5.0  # m/s across its length; a new vehicle that seems faster is two that were taken for one
SIZE_NOISE = 0.4  # m by which length and width together may change, with the same part of the object in view
SMOOTHING = 0.4  # s, the time constant of size and heading, and of the mismatch of the reported velocity
SIGNIFICANT = 3.0  # standard deviations by which a new object's reported velocity must stand out of the noise
UNMEASURED = 1e12  # the variance of a velocity that is not believed

ROW = np.dtype(
    [
        ("box", BOX),  # the last that was reported, with its size and heading smoothed
        *imm.FILTER,
        *noise.NOISE,
        ("earlier_acceleration", complex),
        ("log_odds", float),
        ("hits", np.int64),
        ("misses", np.int64),  # frames in a row
        ("first_time", float),
        ("last_time", float),
        ("first_position", complex),
        ("first_viewpoint", complex),
        ("established", bool),
        ("just_established", bool),  # by its last hit
    ],
    align=True,
)
NO_ROWS, NO_TRACKS = np.empty(0, ROW), np.empty(0, TRACK)


class SensorObjects:
    def __init__(self, parameters: Parameters) -> None:
        self.rows, self._walls = NO_ROWS, NO_TRACKS
        self.time = -math.inf  # for which they hold
        self._is_slow = False
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        self._timeout, self._vehicle = parameters.objects.timeout, parameters.vehicle
        self._scale = min(parameters.vehicle.scale, 1.0)

    def turn(self, centre: complex, angle: float) -> None:
        """Turn all that is known about a point, when our correction of the detections has changed."""
        rows, rotation = self.rows, cmath.rect(1.0, angle)
        imm.turn(rows, centre, rotation)
        noise.turn(rows, centre, rotation)
        rows["box"]["yaw"] += angle
        rows["first_position"] = rows["first_viewpoint"] + (rows["first_position"] - rows["first_viewpoint"]) * rotation

    def update(self, frame: Frame, heading: float) -> None:
        """Predict, associate, correct, and start a track for each object that is new."""
        rows, boxes, dt, self.time = self.rows, _lengthwise(frame.boxes), frame.time - self.time, frame.time
        self._is_slow = SLOW_FRAMES < dt < math.inf
        if len(rows):
            rows = where(rows, self._is_kept(rows, frame, heading))
        known: tuple[Table, ...] = ()
        if len(rows):
            imm.predict(rows, max(dt, 0.0), self._scale)
            matches = associate(rows, boxes, expit(rows["log_odds"]), self._scale)
            missed, new = np.ones(len(rows), bool), np.ones(len(boxes), bool)
            missed[matches.tracks] = new[matches.boxes] = False
            seen = self._hit(rows[matches.tracks], boxes[matches.boxes], matches.evidence, frame)
            known, boxes = (seen, _missed(where(rows, missed))), where(boxes, new)
        is_wall = boxes["kind"] == Kind.WALL
        self.rows = joined(*known, self._started(where(boxes, ~is_wall), frame))
        self._walls = self._as_they_stand(where(boxes, is_wall), frame)

    def tracks(self) -> Table:
        return joined(self._filtered(), self._walls)

    def _as_they_stand(self, walls: Table, frame: Frame) -> Table:
        """The pieces of a wall are not the same from scan to scan, so each counts at once, and for one frame only."""
        if not len(walls):
            return NO_TRACKS
        tracks = np.zeros(len(walls), TRACK)
        tracks["box"], tracks["time"], tracks["existence"] = walls, frame.time, expit(score_log_odds(walls, CERTAIN))
        tracks["box"]["velocity"] = 0
        tracks["position_deviation"] = noise.assumed_deviation(abs(walls["position"] - frame.viewpoint), self._scale)
        return tracks

    def _filtered(self) -> Table:
        if not len(rows := self.rows):
            return NO_TRACKS
        tracks = np.zeros(len(rows), TRACK)
        motion, box = imm.merged(rows), tracks["box"]
        moves = (motion.moving > 0.5) & (rows["box"]["kind"] == Kind.THING)
        # On its first frame an object's filter knows nothing of its velocity yet, but the detector may.
        moves &= rows["reports_velocity"] | (rows["hits"] > 1)
        reported = rows["hits"] == 1
        tracks["box"], tracks["time"] = rows["box"], self.time
        box["position"], box["velocity"] = motion.position, motion.velocity * moves
        tracks["acceleration"] = motion.acceleration * moves
        tracks["earlier_acceleration"] = rows["earlier_acceleration"]
        tracks["existence"] = expit(rows["log_odds"])
        sideways = abs((box["velocity"] * np.exp(-1j * box["yaw"])).imag) > SKID * self._vehicle.time_scale
        plausible = ~(sideways & (box["length"] > self._vehicle.wheelbase))
        continuity = expit(rows["log_odds"] - CHAINED) * motion.moving * (plausible | rows["established"])
        continuity *= np.fmin(box["score"] / SPECK, 1.0)
        tracks["continuity"] = np.maximum(continuity, rows["reports_velocity"])
        tracks["established"], tracks["missed"] = rows["established"], rows["misses"] > 0
        tracks["position_deviation"] = np.where(reported, np.sqrt(rows["noise"][:, 0]), motion.deviations[:, 0])
        tracks["velocity_deviation"] = np.where(reported, np.sqrt(rows["noise"][:, 1]), motion.deviations[:, 1]) * moves
        tracks["acceleration_deviation"] = motion.deviations[:, 2]
        return tracks

    def _is_kept(self, rows: Table, frame: Frame, heading: float) -> Table:
        """Detectors lose a bump under the vehicle, so one that is established is kept until it is behind us."""
        kind, ahead = rows["box"]["kind"], (rows["box"]["position"] - frame.viewpoint) * cmath.rect(1.0, -heading)
        uncrossed = (kind == Kind.BUMP) & rows["established"] & (ahead.real > -2 * self._vehicle.wheelbase)
        return (frame.time - rows["last_time"] < self._timeout) | uncrossed

    def _started(self, boxes: Table, frame: Frame) -> Table:
        rows = np.zeros(len(boxes), ROW) if len(boxes) else NO_ROWS
        if len(rows):
            position, velocity = boxes["position"], boxes["velocity"]
            noise.start(rows, position, velocity, abs(position - frame.viewpoint), self._scale)
            moves = abs(velocity) ** 2 > SIGNIFICANT**2 * rows["noise"][:, 1]
            unscored = CERTAIN if self._is_slow else NEW_EXISTENCE  # a slow sensor's next frame cannot be waited for
            rows["box"], rows["log_odds"], rows["hits"] = boxes, score_log_odds(boxes, unscored), 1
            imm.start(rows, position, velocity, rows["noise"][:, 0], moves, self._scale)
            rows["first_time"] = rows["last_time"] = frame.time
            rows["first_position"], rows["first_viewpoint"] = position, frame.viewpoint
        return rows

    def _hit(self, rows: Table, boxes: Table, evidence: Array, frame: Frame) -> Table:
        if not len(rows):
            return rows
        known, time_scale = rows["box"], self._vehicle.time_scale
        interval = np.maximum(self.time - rows["last_time"], 1e-3)
        weight = np.maximum(1 / rows["hits"], interval / (interval + SMOOTHING * time_scale))  # a mean, and then a lag
        believed = noise.measure(rows, boxes["position"], boxes["velocity"], interval, weight, self._scale)

        rows["earlier_acceleration"] = (rows["modes"] * rows["states"][:, :, imm.ACCELERATION]).sum(axis=1)
        longer, wider = boxes["length"] - known["length"], boxes["width"] - known["width"]
        resized = abs(longer) + abs(wider)
        shifted = np.where(resized > SIZE_NOISE * self._scale, (resized / 2) ** 2, 0.0)
        # What is not known to move must be seen in the open, before a step of its box counts as a velocity.
        doubted = is_partly_hidden(boxes, frame) & ~(rows["established"] & (rows["modes"][:, imm.STANDING] < 0.5))
        shifted += doubted * (SIGNIFICANT * abs(boxes["position"] - known["position"])) ** 2
        rows["covariances"][:, :, imm.POSITION, imm.POSITION] += shifted[:, None]
        imm.correct(rows, imm.POSITION, boxes["position"], rows["noise"][:, 0])
        if believed.any():
            imm.correct(rows, imm.VELOCITY, boxes["velocity"], np.where(believed, rows["noise"][:, 1], UNMEASURED))

        evidence = np.minimum(evidence + score_log_odds(boxes, 0.5), MAX_EVIDENCE)
        rows["log_odds"] = np.minimum(rows["log_odds"] + evidence, MAX_LOG_ODDS)
        rows["hits"] += 1
        rows["misses"], rows["last_time"] = 0, self.time
        lasted = self.time - rows["first_time"] > ESTABLISHED_AFTER * time_scale
        rows["just_established"] = lasted & (rows["log_odds"] > logit(CERTAIN)) & ~rows["established"]
        rows["established"] |= rows["just_established"]

        kept = 1 - np.minimum(weight, 0.5)
        girth, elongation = boxes["length"] + boxes["width"] - kept * (longer + wider), _elongation(boxes)
        elongation += kept * (_elongation(known) - elongation)
        boxes["length"], boxes["width"] = (girth + abs(elongation)) / 2, abs(girth - abs(elongation)) / 2
        boxes["yaw"] = np.where(elongation == 0, boxes["yaw"], np.angle(elongation) / 2)
        boxes["tag"] = np.where(boxes["kind"] == Kind.WALL, known["tag"], boxes["tag"])
        boxes["kind"] = known["kind"]
        rows["box"] = boxes
        return rows


def _missed(rows: Table) -> Table:
    if not len(rows):
        return rows
    rows["misses"] += 1
    rows["log_odds"] -= MISS * rows["misses"] ** 2 * (~rows["established"] | (rows["box"]["score"] < 0.5))
    return rows[rows["log_odds"] > logit(DISPROVED)]


def _elongation(boxes: Table) -> Table:
    """Length less width, at twice the yaw. So a box turned end for end is the same, and a speck has no direction."""
    return (boxes["length"] - boxes["width"]) * np.exp(2j * boxes["yaw"])


def _lengthwise(boxes: Table) -> Table:
    """With the long side as the length, so that a box whose sides change places is the same box."""
    across = boxes["width"] > boxes["length"]
    if not across.any():
        return boxes
    turned = boxes.copy()
    turned["yaw"] += across * (math.pi / 2)
    turned["length"], turned["width"] = (pick(boxes["length"], boxes["width"]) for pick in (np.maximum, np.minimum))
    return turned

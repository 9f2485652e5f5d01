"""A Kalman filter for each object, all in one table.

The state is position, velocity and acceleration, each a complex number x + iy, driven by white jerk. The two axes have
the same noise, so they share one real 3 × 3 covariance. Two channels are measured: the position, and the reported
velocity while it agrees with the positions. The noise of each is estimated from the reports themselves.

The jerk is small, so that steady things are averaged for long. When the innovations show a manoeuvre, the covariance
is widened and the filter learns the motion afresh.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from ...geometry import Array
from ...parameters import Parameters
from ...values import DetectedObject
from .boxes import Boxes, Indices, Mask, Points

POSITION, VELOCITY, ACCELERATION = range(3)

# Lengths, speeds and times are those for a car. They shrink with a smaller vehicle, whose traffic is smaller too.
JERK_DENSITY = 0.05  # m^2/s^5 of steady motion; a walker then stands out of 0.3 m of noise in about a second
MANOEUVRE = 5.0  # m/s^2, the standard deviation of a sudden change in acceleration
NEW_SPEED = 12.0  # m/s, the standard deviation of a new object's velocity, whatever is reported
NEW_ACCELERATION = 0.5  # m/s^2, likewise; more than this shows as a manoeuvre
ASSUMED_NOISE = (0.15, 0.4)  # m and m/s, until the detector's own has been measured
MIN_NOISE = (0.01, 0.02)  # m and m/s; stamps and the motion model are no more exact than this
NOISE_MEMORY = 20  # frames over which the noise is averaged
INHERITED_SAMPLES = 4  # frames that the noise of other objects is worth to a new one
INNOVATION_MEMORY = 0.7  # share of the summed innovations that is kept from frame to frame
CHI_SQUARE = 16.0  # with two degrees of freedom, noise exceeds this once in 3,000 times
VELOCITY_TOLERANCE = 0.3  # m/s by which a reported velocity may differ from that of the positions
SMOOTHING = 0.4  # s, the time constant of that difference, and of size and heading
GATE = (1.6, 10.0)  # m, the least and the greatest radius in which a detection continues a track

NEW_LOG_ODDS = 3.0  # of existing: 95%, so that a new object may be braked for at once
FRAME_LOG_ODDS = 4.0  # gained by a detection and lost by a miss: a young track is carried about as long as it was seen
ESTABLISHED_AFTER = 0.45  # s; from then on a miss is no evidence, and only `objects.timeout` ends the track

ROW = np.dtype(
    [
        ("state", complex, 3),
        ("covariance", float, (3, 3)),
        ("turn_rate", float),  # rad/s at which the road turns an object that follows it
        ("axis", complex),
        ("length", float),
        ("width", float),
        # One entry for each channel:
        ("report", complex, 2),  # the last measurement
        ("slope", complex, 2),  # its rate of change since the one before
        ("noise", float, 2),  # variance along the noisiest direction
        ("mean_noise", float, 2),  # variance, averaged over all directions
        ("noise_anisotropy", complex, 2),  # the difference of those two, at twice the angle of that direction
        ("innovation_sum", complex, 2),  # normalised, and fading
        ("noise_samples", float),
        ("interval", float),  # between the last two detections
        ("mismatch", complex),  # velocity from the positions, less the reported one
        ("first_time", float),
        ("last_time", float),
        ("hits", float),
        ("log_odds", float),
        ("first_sight", complex),  # from the vehicle to the object as first reported
        ("first_viewpoint", complex),  # where the vehicle then was
        ("reports_velocity", bool),  # a detector that measures none reports exactly 0
        ("was_established", bool),  # before this frame
        ("established", bool),
        ("is_bump", bool),
    ],
    align=True,
)
Rows = NDArray[Any]  # of ROW


class Filters:
    """`rows` holds the tracks as of `time`, and `objects` the last detection of each."""

    def __init__(self, parameters: Parameters) -> None:
        self.rows: Rows = np.zeros(0, ROW)
        self.objects: list[DetectedObject] = []
        self.time = -math.inf
        self._detector_noise: Array | None = None
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        self._timeout = parameters.objects.timeout
        self._length_scale = min(parameters.vehicle.scale, 1.0)
        self._time_scale = math.sqrt(self._length_scale)  # of speeds too
        channel_scales = np.array([self._length_scale, self._time_scale])
        self._assumed_noise = (channel_scales * ASSUMED_NOISE) ** 2
        self._min_noise = (channel_scales * MIN_NOISE) ** 2

    def update(self, time: float, boxes: Boxes, sights: Points, viewpoint: complex, kept: list[int]) -> None:
        """Take a frame. `sights` lead from `viewpoint` to the objects as reported; the rows `kept` do not time out."""
        rows = self.rows
        rows["was_established"] = rows["established"]
        if len(rows):
            self._predict(rows, max(time - self.time, 0.0))
        self.time = time
        seen, by = self._associate(boxes)
        parts, objects = [rows[seen]], [boxes.objects[index] for index in by.tolist()]
        if len(seen):
            self._correct(parts[0], boxes, by)
        if len(by) < len(sights):
            new = _others(by, len(sights))
            parts.append(self._start(boxes, new, sights[new], viewpoint))
            objects += [boxes.objects[index] for index in new.tolist()]
        if len(seen) < len(rows):
            alive = time - rows["last_time"] < self._timeout
            alive[kept], alive[seen] = True, False
            missed = rows[alive]
            missed["log_odds"] -= FRAME_LOG_ODDS * ~missed["established"]
            parts.append(missed)
            objects += [self.objects[index] for index in np.flatnonzero(alive).tolist()]
        self.rows, self.objects = _joined(parts), objects

    def turn(self, centre: complex, angle: float) -> None:
        """Turn all tracks about a point, as `Boxes.turned` does."""
        rows, turn = self.rows, np.exp(1j * angle)
        for name in ("state", "report"):
            rows[name] *= turn
            rows[name][:, POSITION] += centre * (1 - turn)
        rows["axis"] *= turn**2

    def velocity_variance(self, rows: Rows) -> Array:
        """On its first frame a track has only the reported velocity, which its filter does not yet rely on."""
        reported = rows["reports_velocity"] & (rows["hits"] == 1)
        return np.where(reported, rows["noise"][:, VELOCITY], rows["covariance"][:, VELOCITY, VELOCITY])

    def _predict(self, rows: Rows, dt: float) -> None:
        transition = np.array([[1, dt, dt**2 / 2], [0, 1, dt], [0, 0, 1]])
        process_noise = (JERK_DENSITY / self._time_scale) * np.array(
            [[dt**5 / 20, dt**4 / 8, dt**3 / 6], [dt**4 / 8, dt**3 / 3, dt**2 / 2], [dt**3 / 6, dt**2 / 2, dt]]
        )
        state, half_turn = rows["state"], np.exp(0.5j * dt * rows["turn_rate"])
        velocity, acceleration = state[:, VELOCITY] * half_turn, state[:, ACCELERATION] * half_turn
        final = velocity + dt * acceleration
        onward = half_turn * ((final * velocity.conj()).real >= 0)  # braking ends at rest
        state[:, POSITION] += dt / 2 * (velocity + final)
        state[:, VELOCITY], state[:, ACCELERATION] = final * onward, acceleration * onward
        rows["axis"] *= half_turn**4
        mobile = ~rows["is_bump"][:, None, None]
        rows["covariance"] = transition @ rows["covariance"] @ transition.T + process_noise * mobile

    def _associate(self, boxes: Boxes) -> tuple[Indices, Indices]:
        """Pairs of a row and a detection, by place: many detectors give no lasting ids.

        Each detection picks the nearest track of its kind, and each track the nearest detection that picked it.
        """
        rows = self.rows
        if not len(rows) or not len(boxes.position):
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        least, greatest = (self._length_scale * radius for radius in GATE)
        tracks = cKDTree(_apart(rows["state"][:, POSITION], rows["is_bump"], greatest), balanced_tree=False)
        distance, nearest = tracks.query(_apart(boxes.position, boxes.is_bump, greatest))
        variance = rows["covariance"][:, POSITION, POSITION] + rows["noise"][:, POSITION]
        gate = np.minimum(least + np.sqrt(CHI_SQUARE * variance), greatest)
        order = distance.argsort()[::-1]
        order = order[(distance < gate[nearest])[order]]
        chosen = np.full(len(rows), -1)
        chosen[nearest[order]] = order  # of several, the last and nearest stays
        seen = (chosen >= 0).nonzero()[0]
        return seen, chosen[seen]

    def _start(self, boxes: Boxes, new: Indices, sights: Points, viewpoint: complex) -> Rows:
        rows, mobile = np.zeros(len(new), ROW), ~boxes.is_bump[new]
        known = self.rows["noise"][self.rows["hits"] > 2 * INHERITED_SAMPLES]
        if len(known):
            self._detector_noise = known.mean(axis=0)
        if self._detector_noise is None:
            rows["noise"] = self._assumed_noise
        else:
            rows["noise"], rows["noise_samples"] = self._detector_noise, INHERITED_SAMPLES
        rows["mean_noise"] = rows["noise"]
        state, covariance = rows["state"], rows["covariance"]
        state[:, POSITION], state[:, VELOCITY] = boxes.position[new], boxes.velocity[new] * mobile
        covariance[:, POSITION, POSITION] = rows["noise"][:, POSITION]
        covariance[:, VELOCITY, VELOCITY] = (NEW_SPEED * self._time_scale) ** 2 * mobile
        covariance[:, ACCELERATION, ACCELERATION] = NEW_ACCELERATION**2 * mobile
        rows["report"], rows["reports_velocity"] = state[:, :ACCELERATION], state[:, VELOCITY] != 0
        rows["axis"], rows["length"], rows["width"] = boxes.axis[new], boxes.length[new], boxes.width[new]
        rows["first_time"] = rows["last_time"] = self.time
        rows["first_sight"], rows["first_viewpoint"] = sights, viewpoint
        rows["hits"], rows["log_odds"], rows["interval"], rows["is_bump"] = 1, NEW_LOG_ODDS, math.inf, ~mobile
        return rows

    def _correct(self, rows: Rows, boxes: Boxes, by: Indices) -> None:
        report = np.array((boxes.position[by], boxes.velocity[by])).T
        interval = np.maximum(self.time - rows["last_time"], 1e-3)
        slope = (report - rows["report"]) / interval[:, None]
        # A plain mean at first, and then a lag.
        weight = np.maximum(1 / rows["hits"], interval / (interval + SMOOTHING * self._time_scale))
        noise = self._measure_noise(rows, slope, interval)
        noise[~self._velocity_agrees(rows, report, slope, noise, interval, weight), VELOCITY] = math.inf
        self._detect_manoeuvres(rows, report, noise, interval)
        for channel in (POSITION, VELOCITY):
            _kalman_update(rows["state"], rows["covariance"], channel, report[:, channel], noise[:, channel])

        rows["report"], rows["slope"], rows["interval"], rows["last_time"] = report, slope, interval, self.time
        rows["hits"] += 1
        weight = np.minimum(weight, 0.5)
        rows["axis"] += weight * (boxes.axis[by] - rows["axis"])
        rows["length"] += weight * (boxes.length[by] - rows["length"])
        rows["width"] += weight * (boxes.width[by] - rows["width"])
        rows["log_odds"] = np.maximum(rows["log_odds"] + FRAME_LOG_ODDS, NEW_LOG_ODDS)
        old_enough = rows["first_time"] <= self.time - ESTABLISHED_AFTER * self._time_scale
        rows["established"] |= old_enough & (rows["log_odds"] > NEW_LOG_ODDS)

    def _measure_noise(self, rows: Rows, slope: Points, interval: Array) -> Array:
        """The variance of each channel, from the change in its slope: real motion changes that far less than noise."""
        now, before = 1 / interval, 1 / rows["interval"]
        amplification = 4 * (now * now + now * before + before * before)  # of a variance, summed over both axes
        sample = (slope - rows["slope"]) ** 2 / amplification[:, None]
        sample /= np.maximum(np.abs(sample) / (CHI_SQUARE / 2 * rows["noise"]), 1.0)  # more is a manoeuvre's start
        has_slope = before > 0
        samples = rows["noise_samples"] = np.minimum(rows["noise_samples"] + has_slope, NOISE_MEMORY)
        weight = (has_slope / np.maximum(samples, 1.0))[:, None]
        mean, anisotropy = rows["mean_noise"], rows["noise_anisotropy"]
        mean += weight * (np.abs(sample) - mean)
        anisotropy += weight * (sample - anisotropy)
        noise = rows["noise"] = np.maximum(mean + np.abs(anisotropy), self._min_noise)
        return noise * (1 + 4 * weight**2)  # a few samples may be small by chance

    def _velocity_agrees(
        self, rows: Rows, report: Points, slope: Points, noise: Array, interval: Array, weight: Array
    ) -> Mask:
        """Whether the reported velocity has lately been that of the positions, as far as their noise can tell."""
        reported = (report[:, VELOCITY] + rows["report"][:, VELOCITY]) / 2
        rows["mismatch"] += weight * (slope[:, POSITION] - reported - rows["mismatch"])
        rows["reports_velocity"] |= reported != 0
        variance = 2 * noise[:, POSITION] * (weight / interval) ** 2 + noise[:, VELOCITY] * weight
        bound = np.sqrt(CHI_SQUARE * variance + (VELOCITY_TOLERANCE * self._time_scale) ** 2)
        return rows["reports_velocity"] & (np.abs(rows["mismatch"]) < bound)

    def _detect_manoeuvres(self, rows: Rows, report: Points, noise: Array, interval: Array) -> None:
        """Widen the covariance of each track whose recent innovations are more than noise, and its `noise` too."""
        covariance, total = rows["covariance"], rows["innovation_sum"]
        innovation = report - rows["state"][:, :ACCELERATION]
        total *= INNOVATION_MEMORY
        total += innovation / np.sqrt(covariance.diagonal(axis1=1, axis2=2)[:, :ACCELERATION] + noise)
        alarms = np.abs(total) > math.sqrt(CHI_SQUARE / (1 - INNOVATION_MEMORY**2))
        if not alarms.any():
            return
        alarmed = alarms.any(axis=1)
        off_place, off_velocity = np.abs(innovation[alarmed]).T
        # How long ago a manoeuvre must have begun to show this much; or the box has only jumped.
        lasted = np.where(alarms[alarmed, POSITION], np.sqrt(2 * off_place / MANOEUVRE), off_velocity / MANOEUVRE)
        change = np.zeros((len(lasted), 3))
        change[:, ACCELERATION] = MANOEUVRE * ~rows["is_bump"][alarmed]
        change[:, VELOCITY] = change[:, ACCELERATION] * np.maximum(lasted, interval[alarmed])
        widening = change[:, :, None] * change[:, None, :]
        widening[:, POSITION, POSITION] = off_place**2
        widening[:, VELOCITY, VELOCITY] *= 1.25  # when it began is uncertain too
        covariance[alarmed] += widening
        noise[alarmed, POSITION] += off_place**2  # or the detection is an outlier; the next one will tell
        total[alarmed] = 0


def _kalman_update(state: Points, covariance: Array, channel: int, measured: Points, noise: Array) -> None:
    """A measurement of one entry of each state, in place."""
    column = covariance[:, channel]
    gain = column / (column[:, channel] + noise)[:, None]
    state += gain * (measured - state[:, channel])[:, None]
    covariance -= gain[:, :, None] * column[:, None, :]


def _apart(position: Points, is_bump: Mask, gate: float) -> Array:
    """Points in which a bump is never within the gate of anything else."""
    return np.array((position.real, position.imag, 2 * gate * is_bump)).T


def _others(indices: Indices, count: int) -> Indices:
    left = np.ones(count, bool)
    left[indices] = False
    return left.nonzero()[0]


def _joined(parts: list[Rows]) -> Rows:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)

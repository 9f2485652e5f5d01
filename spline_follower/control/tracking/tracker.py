"""The tracking stage: frames in, every object out.

Each sensor has tracks of its own, so that nothing that one reports can hide what another sees.
"""

import math

import numpy as np

from ...parameters import Parameters
from ...values.estimate import Estimate, along_travel
from ...values.frames import Frame, Frames, Table, joined, where
from ...values.tracks import TRACK, Tracks
from .alignment import Alignment
from .objects import SensorObjects
from .signals import SignalTracker
from .visibility import Visibility


class _Sensor:
    """What is known of the sensor itself outlasts a jump. Its objects do not."""

    def __init__(self, parameters: Parameters) -> None:
        self.alignment, self.visibility = Alignment(), Visibility()
        self.restart(parameters)

    def restart(self, parameters: Parameters) -> None:
        self.objects = SensorObjects(parameters)
        self.tracks: Table = np.empty(0, TRACK)
        self.watching_since = math.inf  # what its first frames hold has not just appeared


class Tracker:
    def __init__(self, parameters: Parameters) -> None:
        self._sensors: dict[str, _Sensor] = {}
        self._signals = SignalTracker(parameters)
        self._tracks, self._time = Tracks(), 0.0
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        """With the parameters of the vehicle as it really is, whatever its gear."""
        self._parameters = parameters
        self._signals.configure(parameters)
        for sensor in self._sensors.values():
            sensor.objects.configure(parameters)

    def set_enabled(self, enabled: bool) -> None:
        """Enabling is a person's word that a red light which is out of view may be passed."""
        if enabled:
            self._signals.forget_unseen(self._time)

    def update(self, frames: Frames, estimate: Estimate) -> Tracks:
        self._time = estimate.time
        if estimate.restarted:
            for sensor in self._sensors.values():
                sensor.restart(self._parameters)
            if estimate.sent is None:  # the clock has jumped back
                self._signals = SignalTracker(self._parameters)
        if not (frames.new or estimate.restarted):
            return self._tracks
        for frame in frames.new:
            self._take(frame, estimate)
        sensors = self._sensors.values()
        ranges = [sensor.visibility.range(self._parameters, estimate.reverse) for sensor in sensors]
        self._tracks = Tracks(
            objects=joined(*(sensor.tracks for sensor in sensors)) if sensors else Tracks().objects,
            stop_lines=self._signals.stop_lines(estimate.time),
            range=max(ranges, default=math.inf),
            is_occluded=bool(sensors) and not any(sensor.visibility.sees_everything for sensor in sensors),
        )
        return self._tracks._replace(is_new=True)

    def _take(self, frame: Frame, estimate: Estimate) -> None:
        assert estimate.state is not None
        parameters, bias, heading = self._parameters, estimate.lateral.yaw_bias, estimate.state.yaw
        if frame.sensor not in self._sensors:
            self._sensors[frame.sensor] = _Sensor(parameters)
        sensor, timeout, vehicle = self._sensors[frame.sensor], parameters.objects.timeout, parameters.vehicle
        objects, alignment, dt = sensor.objects, sensor.alignment, frame.time - sensor.objects.time
        self._signals.update(frame, heading)
        if change := alignment.adjust(bias):
            objects.turn(frame.viewpoint, change)
        objects.update(alignment.corrected(frame), heading)

        rows, sensor.tracks = objects.rows, objects.tracks()
        if not 0 <= dt <= timeout:
            sensor.watching_since = frame.time
        if not len(sensor.tracks):
            sensor.visibility.note_frame(frame, rows, heading, vehicle)
            return
        bearing_error = alignment.deviation(estimate.lateral) * abs(sensor.tracks["box"]["position"] - frame.viewpoint)
        sensor.tracks["position_deviation"] = np.hypot(sensor.tracks["position_deviation"], bearing_error)

        seen = where(rows, rows["established"] & (rows["misses"] == 0))
        yaw = along_travel(estimate.state, estimate.reverse).yaw
        alignment.learn(seen, frame.viewpoint, bias, min(dt, timeout), min(vehicle.scale, 1.0))
        for row in where(seen, seen["just_established"] & (seen["first_time"] > sensor.watching_since + timeout)):
            sensor.visibility.note_appearance(row, sensor.tracks, frame, yaw + bias, vehicle)
        sensor.visibility.note_frame(frame, seen, yaw, vehicle)

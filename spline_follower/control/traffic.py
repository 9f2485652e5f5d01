"""Remembers what is in our lane from one detection to the next."""

import math
from dataclasses import dataclass

from ..parameters import Parameters
from ..road.spline import Place, Road
from ..values import DetectedObject, Detections, VehicleState
from .braking import Braking
from .placement import Placement, Sighting
from .progress import distance_ahead
from .scalars import clamp, least, most

STANDING = 0.03  # m/s
SLOWER = 0.05  # m/s by which a track counts as slower than a nearer one
MOST_TRACKS = 24
ALWAYS_TRACKED = 4  # beyond this many, only what is slower than all before it can matter


@dataclass(slots=True)
class Track:
    """A vehicle, obstacle or bump, as it was at `time`."""

    item: DetectedObject
    time: float
    station: float  # of its near end
    length: float
    speed: float
    stands: bool  # its speed is no more than noise
    is_vehicle: bool = False
    deceleration: float = 0.0  # as much braking as noise cannot explain
    _acceleration: float = 0.0
    _slope: float = 0.0  # the last raw acceleration
    _noise: float = 0.0  # how much the raw acceleration flutters
    _ripple: float = 0.0  # of the speed, about its recent mean

    def at(self, time: float) -> tuple[float, float]:
        """Station and speed at another time. Braking is taken to go on; speeding up is not relied on."""
        if self.stands:
            return self.station, 0.0
        if not self.deceleration:
            return self.station + self.speed * (time - self.time), self.speed
        elapsed = least(time - self.time, self.speed / self.deceleration)
        speed = self.speed - self.deceleration * elapsed
        return self.station + 0.5 * (self.speed + speed) * elapsed, speed

    def update(self, sighting: Sighting, time: float, station: float, surprise: float, wheelbase: float) -> None:
        """Take a new sighting, which lies `surprise` metres beyond where the track expected it."""
        elapsed, speed, noise = time - self.time, sighting.speed, self._noise
        if elapsed > 1e-3:
            slope = (speed - self.speed) / elapsed
            # Real braking changes the slope once; noise flips its sign about the estimate again and again.
            flutter = least(abs(slope - self._slope), abs(self._slope - self._acceleration) + 0.3)
            # A change far beyond the noise is believed at once: the next frames may never come.
            plain = (abs(slope - self._acceleration) / (noise + 0.3) - 2.5) / 3.0
            noise += (flutter - noise) * least(2.0 * elapsed if flutter > noise else elapsed, 1.0)
            self._acceleration += (slope - self._acceleration) * least(most(elapsed / (0.1 + 0.3 * noise), plain), 1.0)
            self._ripple = (self._ripple + slope * elapsed) * (1.0 - elapsed / (elapsed + 0.4 * least(noise, 1.0)))
            self._slope, self._noise = slope, noise
        # Small surprises are noise, and are averaged; one of a metre for a car is taken whole.
        steady = abs(elapsed) / (abs(elapsed) + (0.7 if self.stands else 0.2))
        self.station = station - (1.0 - clamp(3.0 * abs(surprise) / wheelbase - 0.5, steady, 1.0)) * surprise
        self.item, self.time, self.length, self.speed = sighting.item, time, sighting.length, speed
        braking = -self._acceleration - 0.5 * noise
        self.deceleration = braking if braking > 0.0 and speed > 0.0 else 0.0
        self.stands = abs(speed - self._ripple) < STANDING + (0.3 if self.stands else 0.15) * least(noise, 2.0)


class Traffic:
    """`pressing` holds the vehicles and obstacles that can set a limit, and `bumps` those to cross; nearest first."""

    def __init__(self, parameters: Parameters) -> None:
        self.restart()
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        self._parameters, self._braking, self._placement = parameters, Braking(parameters), Placement(parameters)
        self.distance = self._placement.distance
        self._vehicle, self._hold = parameters.vehicle, parameters.objects.timeout
        self._usual_speed = 1.05 * least(parameters.speed.max_speed, 30 * parameters.vehicle.speed_scale)
        self._usual_reach = self._reach_at(self._usual_speed)
        self._vehicle_tag = parameters.following.tag.casefold()
        self._bump_tag = parameters.speed_bump.tag.casefold()
        self._ignored = {tag.casefold() for tag in parameters.objects.ignored_tags}
        self._keep(
            *([t for t in tracks if t.item.tag.casefold() not in self._ignored] for tracks in (self._ahead, self.bumps))
        )

    def restart(self) -> None:
        self._keep([], [])
        self.sound = True  # the last detections held only sound numbers

    def _keep(self, ahead: list[Track], bumps: list[Track]) -> None:
        self._ahead, self.bumps = ahead[:MOST_TRACKS], bumps[:MOST_TRACKS]
        self.pressing: list[Track] = []
        slowest = math.inf
        for track in self._ahead:
            # Any other cannot ask for more than a nearer one does.
            if track.speed <= slowest - SLOWER or track.deceleration >= 0.05:
                slowest = least(slowest, track.speed)
                self.pressing.append(track)

    def move_to(self, road: Road, state: VehicleState, place: Place) -> None:
        """Stations have started afresh: place what is remembered again, so that a held object is not lost."""
        ahead: list[Track] = []
        bumps: list[Track] = []
        for track in self._ahead + self.bumps:
            sightings, _ = self._placement.in_the_way(
                [track.item], state.time - track.time, road, state, place, self._reach(state.speed)
            )
            if sightings:
                track.station = place.station + sightings[0].rear
                (bumps if track.item.tag.casefold() == self._bump_tag else ahead).append(track)
        self._keep(ahead, bumps)

    def _reach(self, speed: float) -> float:
        """How far ahead objects can matter."""
        return self._usual_reach if abs(speed) <= self._usual_speed else self._reach_at(abs(speed))

    def _reach_at(self, speed: float) -> float:
        parameters, rules, bump = self._parameters, self._parameters.following, self._parameters.speed_bump
        stop = self._braking.reach(speed) + speed * (parameters.vehicle.brake_delay + rules.time_gap)
        scan = most(rules.scan_base + rules.scan_speed_factor * speed, bump.scan_base + bump.scan_speed_factor * speed)
        return 1.1 * (most(stop + rules.min_follow_gap, scan) + 3 * parameters.vehicle.wheelbase)

    def leave_bumps_behind(self, road: Road, place: Place) -> None:
        """A bump is kept until the rear axle is off it, since detectors lose what is under the vehicle."""
        behind = -0.2 * self._vehicle.wheelbase
        self.bumps = [
            bump for bump in self.bumps if self.distance(road, place.station, bump.station + bump.length) > behind
        ]

    def see(self, detections: Detections, road: Road, state: VehicleState, place: Place) -> None:
        time, objects, age = detections.time, detections.objects, state.time - detections.time
        sightings, self.sound = (
            self._placement.in_the_way(objects, age, road, state, place, self._reach(state.speed))
            if len(objects)
            else ([], True)
        )
        ahead: list[Track] = []
        bumps: list[Track] = []
        slowest = math.inf
        for sighting in sightings:
            tag = sighting.item.tag.casefold()
            if tag in self._ignored:
                continue
            if tag == self._bump_tag:
                if len(bumps) < 2 * ALWAYS_TRACKED:
                    sighting.speed = 0.0
                    bumps.append(self._track(self.bumps, sighting, time, road, place))
            elif sighting.rear + sighting.length + sighting.speed * age > self._vehicle.nose and (
                len(ahead) < ALWAYS_TRACKED or sighting.speed < slowest - 2.0 * SLOWER
            ):
                slowest = least(slowest, sighting.speed)
                ahead.append(self._track(self._ahead, sighting, time, road, place))
                ahead[-1].is_vehicle = tag == self._vehicle_tag

        if self._ahead or self.bumps:
            ahead += [t for t in self._ahead if time - t.time < self._hold and self._has_blinked(t, detections)]
            bumps += [t for t in self.bumps if self._has_blinked(t, detections)]
            for tracks in (ahead, bumps):
                tracks.sort(key=lambda track: self.distance(road, place.station, track.at(time)[0]))
        self._keep(ahead, bumps)
        if bumps:
            self.leave_bumps_behind(road, place)

    def _has_blinked(self, track: Track, detections: Detections) -> bool:
        """False for a track that is still reported, close to where it was, and so has left the lane."""
        last, elapsed = track.item, detections.time - track.time
        x, y = last.x + last.vx * elapsed, last.y + last.vy * elapsed
        return not any(
            item.tag == last.tag and math.hypot(item.x - x, item.y - y) < self._gate(item, last)
            for item in detections.objects
        )

    def _gate(self, one: DetectedObject, other: DetectedObject) -> float:
        """How far apart two sightings of the same thing may lie."""
        return self._vehicle.wheelbase * (1.0 if one.id == other.id else 0.35)

    def _track(self, known: list[Track], sighting: Sighting, time: float, road: Road, place: Place) -> Track:
        """The known track that a sighting continues, taken out of its list, or a new one.

        They are matched by place, since many detectors give no lasting ids.
        """
        station = place.station + sighting.rear
        for index, track in enumerate(known):
            expected, speed = track.at(time)
            surprise = distance_ahead(road, expected, station, 0.5 * road.length)
            alike = abs(speed - sighting.speed) < 1.0 + 12.0 * abs(time - track.time)
            if alike and abs(surprise) < self._gate(track.item, sighting.item) and track.item.tag == sighting.item.tag:
                known.pop(index).update(sighting, time, station, surprise, self._vehicle.wheelbase)
                return track
        return Track(sighting.item, time, station, sighting.length, sighting.speed, abs(sighting.speed) < STANDING)

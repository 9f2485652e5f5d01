"""Asks every speed limit afresh, and turns them into one demand on the throttle and brake."""

import math

from ..parameters import Parameters
from ..road.spline import Place, Road
from ..values import NO_LIMIT, Limits, packed
from . import claims
from .braking import Braking
from .demand import Demand, Motion
from .road_speeds import RoadSpeeds
from .scalars import least, most
from .situation import Situation

_NAMES = Limits._fields


class SpeedLimits:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._nose = parameters, parameters.vehicle.nose
        self._braking = Braking(parameters)
        self._plan: RoadSpeeds | None = None
        self._winner = 0  # of the last tick, as an index into `Limits`

    def plan(self, road: Road) -> RoadSpeeds:
        if self._plan is None or self._plan.road is not road:
            self._plan = RoadSpeeds(road, self._parameters, self._braking)
        return self._plan

    def demand(
        self, situation: Situation, road: Road, place: Place, time: float, motion: Motion, steering: float
    ) -> Demand:
        """`place` is where the rear axle was at `time`; `steering` is the speed that the steering allows."""
        parameters, braking, traffic = self._parameters, self._braking, situation.traffic
        station, target, top, plan = place.station, motion.target, parameters.speed.max_speed, self.plan(road)
        preview = motion.travel + 1.35 * target * braking.preview
        curve, posted = plan.limits(station, preview)
        lateral, need = plan.cornering(motion.speed, motion.travel)
        ahead, joining = curve if curve < posted else posted, NO_LIMIT
        cruise = ahead if ahead < top else top
        if situation.lane.misplacement > 0.3:
            joining = braking.walking / least(situation.lane.misplacement, 1.0) ** 2
            ahead = least(ahead, joining)
        # Limits that lie ahead are chased briskly. The others have no place to be met at, so `decel_rate` rules.
        acceleration = least(braking.chase(ahead, target), braking.smooth(top if top < steering else steering, target))

        danger, unavoidable, cause, threat = "curve", False, "", None
        end = bump = following = obstacle = stop = NO_LIMIT
        if not road.closed:
            claim = claims.road_end(situation.progress.remaining, motion, parameters, braking)
            end, stop, acceleration = claim.limit, claim.stop, least(acceleration, claim.acceleration)
            if claim.needed > need:
                need, danger = claim.needed, "road_end"

        for track in traffic.bumps:
            start = traffic.distance(road, station, track.station)
            claim = claims.speed_bump(start, track.length, cruise, motion, parameters, braking)
            bump, acceleration = least(bump, claim.limit), least(acceleration, claim.acceleration)
            if claim.needed > need:
                need, danger = claim.needed, "speed_bump"

        gap = lead_id = None
        for track in traffic.pressing:
            distance = traffic.distance(road, station, track.station) - self._nose
            if gap is None:
                gap, lead_id = distance + track.at(time)[0] - track.station, track.item.id
            claim = claims.thing_ahead(track, distance - motion.travel, cruise, motion, parameters, braking)
            if claim.limit < following and claim.limit < obstacle:
                cause = track.item.tag
            if not track.is_vehicle:
                obstacle = least(obstacle, claim.limit)
            elif claim.limit < following:
                following = claim.limit
            if claim.acceleration < acceleration:
                acceleration = claim.acceleration
            if claim.stop < stop:
                stop = claim.stop
            if claim.needed > need:
                need, danger = claim.needed, "following" if track.is_vehicle else "obstacle"
                unavoidable, threat = claim.unavoidable, track.item.tag

        if acceleration > 0.1 * braking.comfortable:
            # Gain no speed that would have to be shed again a moment later.
            soon = least(*plan.limits(station, preview + 2.0 * target * braking.response))
            acceleration = least(acceleration, most(braking.chase(soon, target), 0.1 * braking.comfortable))

        limits = top, curve, posted, end, bump, following, obstacle, joining, steering, NO_LIMIT
        speed = min(limits)
        # Two limits that all but tie must not take turns in the status and the log.
        if limits[self._winner] > 1.02 * speed:
            self._winner = limits.index(speed)
        return Demand(
            packed(Limits, limits),
            _NAMES[self._winner],
            speed,
            acceleration,
            need,
            danger,
            unavoidable,
            lateral,
            threat if threat is not None and need > braking.firm else cause,
            gap,
            lead_id,
            station + motion.travel + stop if stop < math.inf else None,
        )

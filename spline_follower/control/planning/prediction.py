"""Whether each track will be in our way. Crossing, cutting in and oncoming are one prediction.

Each track is rolled forward across the line under two behaviours: it keeps its velocity, or it yields and brakes its
sideways motion. It is in our way if it gets there before we have passed it, and has not left before we arrive.
That is asked twice, in two rows: with room to spare, for comfortable braking, and with next to none, for hard braking.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ...geometry import Array
from ...road.swept_path import Beside, SweptPath
from ...values.frames import Kind, Table

# Lengths, speeds and times are for a car, and shrink with a smaller vehicle.
HORIZON = 4.0  # s for which a motion across the line is foreseen
ONCOMING_HORIZON = 1.0  # s, for oncoming traffic that only drifts; it most likely keeps to its own lane
LANE_WIDTH, WIDEST = 1.9, 1.85  # times our width, up to that many metres
EARLY_LANES = 1.3  # lanes aside from which a lane change that is only beginning may be into ours
KEEPS_CROSSING, KEEPS_MERGING = 0.6, 0.8  # the probability that it does not yield
MERGING_SPEED, UNSEEN_SPEED = 1.0, 12.0  # m/s toward the line, and of our closing, from which it has its whole share
SWERVE_TIME, SWERVE_SPEED = 0.5, 1.5  # s for which a swerve toward the line is taken to go on, and m/s at most
ONCOMING_SPEED = 1.0  # m/s; what is slower may really stand
YIELDING = 4.0  # m/s^2 with which it can brake its way across the line
REACTION_TIME = 0.5  # s before it does, if it is speeding up; and before we do
GENTLE_SHARE = 0.75  # of comfortable braking is counted on to stay behind what has yet to enter
SPARE_BRAKING = 5.0  # m/s^2 with which we must be able to stop for something that should have crossed, at the least
CONTACT_MARGIN = 0.5  # of objects.lateral_margin; to come to pass nearer than this counts as a contact
SIGNIFICANT = 3.0  # standard deviations by which a velocity must stand out of the noise
BRAKING_DOUBT = 2.0  # standard deviations that are taken off an acceleration
UNSEEN_BRAKING = 3.0  # times what the last frame added to a braking, to which that may grow while it is missed
MAX_BRAKING = 10.0  # m/s^2; a steeper one is the detector's, not the object's
TINY = 1e-6  # stands for 0 in a divisor


class Encounters(NamedTuple):
    """The tracks relative to the line, with an entry for each of a `Beside`."""

    gap: Array  # from our bumper to its near end, now
    speed: Array  # along the line
    deceleration: Array  # as much as noise cannot explain
    lasting_deceleration: Array  # as much of that as more than one frame has shown
    enters_in: Array
    probability: Array  # that it exists and will be in our lane
    risk: Array  # of a contact that only we can avoid, if it exists


class _Motion(NamedTuple):
    """Along the line and toward it. Of a velocity, the main part counts, and the other if it is no noise."""

    speed: Array
    inward: Array
    swerve: Array  # its acceleration toward the line, as far as noise cannot explain it; signed
    deceleration: Array
    lasting_deceleration: Array
    crosses: Table  # it moves more across the line than along it
    passes_through: Table  # our lane, if it enters; anything else would stay in it


class _Approach(NamedTuple):
    """How far a track gets toward the line under each behaviour, in the time that matters."""

    time: Array
    speed: Array
    keeping: Array
    yielding: Array


def predict(tracks: Table, beside: Beside, path: SweptPath, now: float) -> Encounters:
    """`now` is the time at which we were at the start of the path."""
    vehicle, age, motion = path.parameters.vehicle, now - tracks["time"], _motion(tracks, beside)
    gap = beside.distance + motion.speed * age - beside.half_length - vehicle.nose
    closing = np.maximum(path.speed - motion.speed, 1e-3)
    passed_in = np.maximum(gap + 2 * beside.half_length + vehicle.nose + vehicle.rear_overhang, 0.0) / closing
    # Braking beside something that we would have passed only keeps us there. So a margin, or a swerve that may go on,
    # counts for what has yet to enter only while braking keeps us behind it.
    gently, at_all = _can_stay_behind(path, gap, closing)
    approach = _approach(tracks, beside, motion, path, passed_in, age, at_all)

    # Walls and bumps count only where we would touch them.
    margin = path.parameters.objects.lateral_margin * (tracks["box"]["kind"] == Kind.THING)
    margins = np.array((margin, CONTACT_MARGIN * margin * (gap > 0)))
    inside = _likelihood(margins - beside.clearance, tracks["position_deviation"])
    depths = margins * (at_all & (gently | motion.passes_through)) - beside.clearance
    enters = _enters(tracks, motion, approach, path, depths, closing)
    gone = _is_long_gone(beside, motion, path, margin, gap, closing, age) * tracks["continuity"]
    in_lane, risk = np.maximum(inside, enters) * (1 - gone)

    # What comes toward us can stop too. What was lost as it came alongside has most likely just left the view.
    on_its_side = abs(beside.offset) - approach.keeping > (vehicle.width + tracks["box"]["width"]) / 2
    oncoming = motion.speed < -ONCOMING_SPEED * vehicle.time_scale
    risk *= np.where(oncoming, KEEPS_CROSSING * ~on_its_side, 1.0) * ~(tracks["missed"] & (gap < 0))
    way_in = np.maximum(beside.clearance - margins[1], 0.0) * (approach.speed > 0)
    return Encounters(
        gap=gap,
        speed=motion.speed,
        deceleration=motion.deceleration,
        lasting_deceleration=motion.lasting_deceleration,
        enters_in=way_in / np.maximum(approach.speed, TINY) - age,
        probability=tracks["existence"] * in_lane,
        risk=risk,
    )


def _motion(tracks: Table, beside: Beside) -> _Motion:
    turn, toward = np.exp(-1j * beside.heading), np.where(beside.offset < 0, 1.0, -1.0)
    velocity, acceleration = tracks["box"]["velocity"] * turn, tracks["acceleration"] * turn
    noise, doubt = SIGNIFICANT * tracks["velocity_deviation"], BRAKING_DOUBT * tracks["acceleration_deviation"]
    along, across = abs(velocity.real), abs(velocity.imag)
    crosses = across > along
    speed = velocity.real * (~crosses | (along > noise))
    inward = toward * velocity.imag * (crosses | (across > noise))
    swerve = toward * (acceleration.imag - beside.curvature * speed**2)  # what follows a bend does not swerve
    # The next frame settles whether an object has begun to brake. While that is missing, the onset is taken to go on.
    shown, earlier = np.maximum(-acceleration.real, 0.0), np.maximum(-(tracks["earlier_acceleration"] * turn).real, 0.0)
    unseen = np.minimum(shown + doubt, UNSEEN_BRAKING * np.maximum(shown - earlier, 0.0)) * tracks["missed"]
    braking = np.minimum(np.maximum(shown - doubt, unseen), MAX_BRAKING) * (speed > 0)
    return _Motion(
        speed=speed,
        inward=inward,
        swerve=np.copysign(np.maximum(abs(swerve) - doubt, 0.0), swerve),
        deceleration=braking,
        lasting_deceleration=np.where(tracks["missed"], braking, np.minimum(braking, earlier)),
        crosses=crosses,
        passes_through=crosses | ((speed < 0) & (inward != 0)),
    )


def _approach(
    tracks: Table, beside: Beside, motion: _Motion, path: SweptPath, passed_in: Array, age: Array, swerves_on: Table
) -> _Approach:
    vehicle, time_scale = path.parameters.vehicle, path.parameters.vehicle.time_scale
    inward, aside, gaining = np.maximum(motion.inward, 0.0), abs(beside.offset), motion.swerve > 0
    drifts = (motion.speed < 0) & (motion.inward < -motion.speed / 2)
    horizon = np.where(drifts, ONCOMING_HORIZON, HORIZON) * time_scale
    # A lane change that has not passed the middle of the next lane may well end there.
    is_near = aside < LANE_WIDTH * min(vehicle.width, WIDEST) * np.where(gaining, EARLY_LANES, 1.0)
    may_come = motion.passes_through | is_near | (beside.clearance < vehicle.width / 2)
    time = (np.minimum(passed_in, horizon) + age) * may_come

    gain = np.maximum(motion.swerve, 0.0) * SWERVE_TIME * time_scale * (inward > 0) * swerves_on
    speed = np.maximum(inward, np.minimum(inward + gain, SWERVE_SPEED * time_scale))
    slowing = np.maximum(-motion.swerve, TINY)
    moving = np.minimum(time, speed / slowing)
    keeping = moving * (speed - slowing * moving / 2)
    # What goes straight on outside a bend gets no nearer to its centre than the perpendicular from there.
    outward_bend = np.maximum(-beside.curvature * np.sign(beside.offset) * motion.crosses, TINY)
    nearest = (1 / outward_bend + aside) * (1 - abs(motion.speed) / np.hypot(motion.speed, inward + TINY))
    keeping = np.minimum(keeping, nearest)

    sure = np.maximum(inward - SIGNIFICANT * tracks["velocity_deviation"], 0.0)
    yielding = sure * (REACTION_TIME * time_scale * gaining + sure / (2 * YIELDING))
    return _Approach(time=time, speed=speed, keeping=keeping, yielding=np.minimum(yielding, keeping))


def _can_stay_behind(path: SweptPath, gap: Array, closing: Array) -> tuple[Table, Table]:
    """In comfort, and at all."""
    parameters = path.parameters
    reaction, braking = closing * REACTION_TIME * parameters.vehicle.time_scale, closing**2 / 2
    gentle = 2 * reaction + braking / (GENTLE_SHARE * parameters.comfortable_braking) + parameters.following.stop_gap
    return gap > gentle, gap > reaction / 2 + braking / parameters.hardest_braking


def _enters(
    tracks: Table, motion: _Motion, approach: _Approach, path: SweptPath, depths: Array, closing: Array
) -> Array:
    """The probability that it does. `depths` is how far it reaches into our way now; negative outside."""
    vehicle, deviation, passes_through = path.parameters.vehicle, tracks["position_deviation"], motion.passes_through
    later_deviation = np.hypot(deviation, tracks["velocity_deviation"] * approach.time)
    share = np.where(passes_through, KEEPS_CROSSING, KEEPS_MERGING)
    keeps = share * _likelihood(depths + approach.keeping, later_deviation)
    despite_yielding = _likelihood(depths + approach.yielding, deviation)
    # A vehicle that can still stop short of our lane is counted on to, so it earns no hard braking. A walker is not.
    # Neighbours wander in their lanes. One is likely to come over if it moves briskly, or if we come up fast behind it.
    intent = np.maximum(motion.inward / MERGING_SPEED, closing / UNSEEN_SPEED) / vehicle.time_scale
    keeps[1] *= np.where(passes_through, tracks["box"]["length"] <= vehicle.wheelbase, np.minimum(intent, 1.0) ** 2)
    return np.maximum(keeps + (1 - share) * despite_yielding, despite_yielding) * tracks["continuity"]


def _is_long_gone(
    beside: Beside, motion: _Motion, path: SweptPath, margin: Array, gap: Array, closing: Array, age: Array
) -> Table:
    """Whether it will have crossed while we could still stop short of it, in case it does not."""
    parameters, vehicle = path.parameters, path.parameters.vehicle
    through = beside.clearance + vehicle.width + 2 * beside.half_width
    way_out = margin + np.where(motion.inward > 0, through, -beside.clearance)
    leaves_in = np.maximum(way_out / np.maximum(abs(motion.inward), TINY) - age, 0.0)
    comfortably = path.speed**2 / (2 * parameters.comfortable_braking) + parameters.following.stop_gap
    stopping = np.array([[comfortably], [path.speed**2 / (2 * SPARE_BRAKING)]])
    return motion.passes_through & (gap > closing * (leaves_in + REACTION_TIME * vehicle.time_scale) + stopping)


def _likelihood(depth: Array, deviation: Array) -> Array:
    """That it reaches into our way. What is less likely than not counts as 0, so the next lane costs no speed."""
    return ndtr(depth / deviation) * (depth > 0)

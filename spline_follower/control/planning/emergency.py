"""Whether comfortable braking will do, and if not, how hard to brake."""

import math

from ...geometry import clamp
from ...values.longitudinal import LongitudinalEstimate
from ...values.plan import Emergency
from .constraint import Approach, Constraint
from .scene import Scene

DELAY_DOUBT = 0.1  # s, for a car
# An emergency begins when firm braking would use up a whole margin, and ends when these shares of both will do.
RELEASE_BRAKING, RELEASE_MARGIN = 0.95, 0.4
NO_DANGER = 0.1  # of firm braking; while no constraint asks for more, none is a danger
EXCESS = 0.8  # of the need beyond firm braking is added where something may be hit, so that the need falls
FIRST_SHARE = 0.75  # of comfortable braking comes at once for a danger that is not confirmed; it then builds up
SURE = 0.9  # the risk from which a danger counts in full
LAST_ROOM = 0.25  # of the way from a constraint to a contact is kept by the least braking that will do


def find_emergency(
    scene: Scene, motion: LongitudinalEstimate, approach: Approach, constraints: list[Constraint], allowed: float
) -> Emergency | None:
    """For the constraint that firm braking will not meet, with the time that it takes to build up in comfort.

    A danger that is in doubt is weighed by its risk, so hard braking waits until nearly all of it is needed.
    """
    vehicle, firm, ongoing = scene.parameters.vehicle, scene.braking.firm, scene.in_emergency
    # Brakes that are quicker than we know have less braking still to come than the prediction counts on.
    speed = motion.predicted_speed + DELAY_DOUBT * vehicle.time_scale * max(-motion.reference.acceleration, 0.0)
    if speed <= 0 or (allowed > -NO_DANGER * firm and not ongoing):
        return None
    build_up = max(motion.reference.acceleration + firm, 0.0) ** 2 / (2 * firm * scene.jerk)  # s that are lost by it
    threshold, share = (RELEASE_BRAKING * firm, RELEASE_MARGIN) if ongoing else (firm, 1.0)
    required = approach.required_deceleration

    def least(constraint: Constraint) -> float:
        room = constraint.contact if constraint.contact < math.inf else constraint.margin
        return required(constraint, speed, constraint.distance + room - LAST_ROOM * abs(room))

    dangers = []
    for constraint in constraints:
        distance, wait = constraint.distance, build_up
        if constraint.contact == math.inf and not ongoing:
            # With nothing to hit, the margin is a tolerance on the speed, which driving on does not use up.
            distance = max(distance, 0.0)
            wait = min(wait, (distance + min(distance, (1 - RELEASE_MARGIN) * constraint.margin)) / speed)
        room = distance + share * constraint.margin
        if room == math.inf:
            continue
        if constraint.risk >= SURE:
            need = required(constraint, speed, room, wait)
        else:
            need = constraint.risk * min(least(constraint), vehicle.max_deceleration)
        if need > threshold:
            dangers.append((constraint.confirmed, required(constraint, speed, room), constraint))
    if not dangers:
        return None

    confirmed, deceleration, constraint = max(dangers, key=lambda danger: danger[:2])
    subject, solid = constraint.cause.subject or constraint.cause.name, constraint.contact < math.inf
    too_late = required(constraint, speed, constraint.distance + constraint.contact) > scene.parameters.hardest_braking
    if not confirmed:
        reason = f"Braking, but cannot stop in time for {subject}." if too_late else f"Braking for {subject} at once."
        building = scene.jerk / scene.parameters.control.rate - motion.reference.acceleration
        deceleration = clamp(building, FIRST_SHARE * scene.braking.comfortable, firm)
        return Emergency(limit=constraint.cause.name, reason=reason, deceleration=deceleration)
    if solid:
        deceleration += EXCESS * max(deceleration - firm, 0.0)
    else:
        deceleration -= max(motion.model.drag, 0.0)  # which the brake is not eased for
    if too_late:
        reason = f"Braking in full, but cannot stop in time for {subject}."
    else:
        reason = f"Braking hard for {subject}, because comfortable braking will not do."
    return Emergency(
        limit=constraint.cause.name,
        reason=reason,
        deceleration=max(deceleration, min(-allowed, firm)),
        least_deceleration=least(constraint) if solid else 0.0,
    )

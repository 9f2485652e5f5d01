"""How fast to go behind something, and how hard to brake for it."""

import math

from ..parameters import Following
from .braking import Braking

CREEPING = 2.0  # m/s for a car; behind anything slower, the follow gap shrinks toward the stop gap
GENTLE = 0.2  # of comfortable braking; it restores a short gap which is in no danger


def following_limit(
    gap: float, lead_speed: float, speed: float, cruise: float, rules: Following, braking: Braking
) -> float:
    """0 at the stop gap, the lead's speed at the follow gap, and the braking curve beyond."""
    spare = gap - rules.stop_gap
    if lead_speed <= 0.0:
        # What comes toward us goes on doing so while we stop, and for a while after.
        limit = braking.approach(spare + lead_speed * (speed / braking.comfortable + 2.0 * braking.preview), 0.0)
        lead_speed = settled = 0.0
    else:
        creeping = CREEPING * braking.pace
        share = lead_speed / creeping if lead_speed < creeping else 1.0
        # From the stop gap to the follow gap: at our speed, and once we have slowed to the lead's.
        band = share * (rules.min_follow_gap - rules.stop_gap + rules.time_gap * speed)
        settled = band - share * rules.time_gap * (speed - lead_speed) if speed > lead_speed else band
        if spare >= band:
            limit = lead_speed + braking.approach(spare - band, 0.0)
        else:
            limit = lead_speed * spare / band if spare > 0.0 else 0.0
    # Slowing from `cruise` begins at the scan distance, at the latest.
    scan = rules.scan_base + rules.scan_speed_factor * cruise - rules.stop_gap
    if lead_speed < cruise and settled < spare < scan:
        gentle = lead_speed + (cruise - lead_speed) * math.sqrt((spare - settled) / (scan - settled))
        return gentle if gentle < limit else limit
    return limit


def urgency(closing: float, lead_deceleration: float, braking: Braking) -> float:
    """The most braking that coming down to the following limit deserves."""
    pressing = 1.5 * closing / braking.response + lead_deceleration
    return GENTLE * braking.comfortable + (pressing if pressing > 0.0 else 0.0)


def braking_to_miss(room: float, speed: float, lead_speed: float, lead_deceleration: float) -> float:
    """The least steady deceleration that uses up no more than `room` of the gap."""
    twice, closing = 2.0 * room if room > 1e-3 else 2e-3, speed - lead_speed
    if lead_speed <= 0.0:
        return speed * (closing - lead_speed) / twice
    if twice * lead_deceleration < closing * lead_speed:
        # The speeds become equal while the lead still moves.
        return lead_deceleration + closing * closing / twice
    return speed * speed / (twice + lead_speed * lead_speed / lead_deceleration) if lead_deceleration else 0.0

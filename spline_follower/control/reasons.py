"""The answer to "why am I slow or stopped?". A sentence changes only when its cause does, so it can be logged."""

from ..parameters import Parameters
from ..road.spline import Road
from .demand import Demand

RESUME = "then call ~/enable with true"

NO_ODOMETRY = "Waiting for odometry: nothing has arrived on odom; check its name and remapping."
NO_ROAD = "Waiting for a road: nothing usable has arrived on road or path; publish one."
NO_AUTOPILOT_ROAD = "Waiting for a road: every known road has use_for_autopilot off; turn it on for one."
DISABLED = "Stopped because the follower is disabled; call ~/enable with true to drive."
ARRIVED = "Arrived at the end of the road; a new road starts the vehicle again."
BACKWARDS = "Stopped because the vehicle faces against the road; turn it round, or reverse the road."
BAD_TIME = "Stopped because the time is not a finite number; driving resumes when it is."
BAD_ODOMETRY = "Stopped because odometry holds NaN or an impossible value; driving resumes when it is sound."
BAD_OBJECTS = "Stopped because detections hold NaN or an impossible value; driving resumes when they are sound."
BAD_TWIST = (
    "Stopped because odometry's twist contradicts its pose (it must be the signed forward speed, in the vehicle's "
    "frame)"
)
REVERSED = f"Stopped because the vehicle turns opposite to its steering (positive is left); flip the sign, {RESUME}."
NOT_MOVING = (
    "Commanding motion, but odometry shows none; check that the vehicle listens on drive or pedals and is free to move."
)
SPIKES = " (ignoring spikes in odometry's twist that its pose does not show)."

_DANGERS = {
    "curve": "the curve ahead",
    "road_end": "the end of the road",
    "speed_bump": "a speed bump",
    "following": "the vehicle ahead",
}


def unusable(error: Exception) -> str:
    return f"Stopped because a tick failed ({repr(error)[:120]}); driving resumes when one succeeds."


def no_road(roads: list[Road], parameters: Parameters) -> str:
    if not any(road.use_for_autopilot for road in roads):
        return NO_AUTOPILOT_ROAD if roads else NO_ROAD
    return (
        f"Waiting for a road: none is within path.search_radius ({parameters.path.search_radius:g} m); "
        "check that the road and odometry share an origin."
    )


def stale(what: str, parameter: str, timeout: float) -> str:
    return f"Stopped because no {what} newer than {parameter} ({timeout:g} s) came; driving resumes on fresh data."


def other_clock(what: str) -> str:
    return f"Stopped because the stamps of {what} are on another clock; give every node the same use_sim_time."


def strayed(parameters: Parameters) -> str:
    return f"Stopped because the vehicle strayed past path.max_deviation ({parameters.path.max_deviation:g} m)"


def _obstacle(demand: Demand) -> str:
    return f"an obstacle tagged {demand.cause[:40]!r}" if demand.cause else "an obstacle"


def emergency(demand: Demand) -> str:
    what = _DANGERS.get(demand.danger) or _obstacle(demand)
    if demand.unavoidable:
        return f"Braking in full, but cannot stop in time for {what}."
    return f"Braking hard for {what}, because comfortable braking will not do."


class LimitReasons:
    def __init__(self, parameters: Parameters) -> None:
        top, slow = parameters.speed.max_speed, parameters.speed_bump.slow_speed
        self._sentences = {
            "max_speed": f"Limited only by speed.max_speed ({top:g} m/s)."
            if top
            else "Stopped because speed.max_speed is 0; raise it to drive.",
            "curve": "Slowed by a curve, to stay within grip and the steering rate.",
            "road_limit": "Slowed by the road's own speed limit.",
            "road_end": "Slowing to stop at the end of the road.",
            "speed_bump": f"Slowed by a speed bump, to speed_bump.slow_speed ({slow:g} m/s).",
            "following": "Keeping the gap to the vehicle ahead.",
            "joining": "Joining the road slowly, because the vehicle is off its centre line or at an angle to it.",
            "steering": "Slowed because the steering is sluggish, or too slow for so short a wheelbase at more speed.",
        }

    def sentence(self, demand: Demand, held: bool) -> str:
        if demand.limit == "obstacle":
            if held:
                return (
                    f"Stopped for {_obstacle(demand)} in the lane; driving resumes when it leaves, "
                    "or if its tag is put in objects.ignored_tags."
                )
            return f"Slowed by {_obstacle(demand)} in the lane."
        if held and demand.limit == "following":
            return "Stopped behind the vehicle ahead; driving resumes when it moves on."
        return self._sentences[demand.limit]

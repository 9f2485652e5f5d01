"""The answer to "why am I stopped?". A sentence changes only when its cause does, so it can be logged."""

from collections.abc import Sequence

from ..parameters import Parameters
from ..road.spline import Road
from .estimate import ShortLock

RESUME = "then call ~/enable with true"

NO_ODOMETRY = "Waiting for odometry: nothing has arrived on odom; check its name and remapping."
NO_ROAD = "Waiting for a road: nothing usable has arrived on road or path; publish one."
NO_AUTOPILOT_ROAD = "Waiting for a road: every known road has use_for_autopilot off; turn it on for one."
DISABLED = "Stopped because the follower is disabled; call ~/enable with true to drive."
ARRIVED = "Arrived at the end of the road; a new road starts the vehicle again."
BACKWARD = "Stopped because the vehicle faces against the road; turn it round, or reverse the road."
SHIFTING = "Stopping, because the road begins in the other direction of travel."
REVERSED = f"Stopped because the vehicle turns opposite to its steering (positive is left); flip the sign, {RESUME}."
WRONG_HEADING = (
    "Stopped because the vehicle does not move the way that odometry's heading points; unless it slid, check the "
    f"sensor's mounting and frame, {RESUME}."
)
NOT_MOVING = (
    "Commanding motion, but odometry shows none; check that the vehicle listens on drive or pedals and is free to move."
)


def no_road(roads: Sequence[Road], parameters: Parameters) -> str:
    if not any(road.use_for_autopilot for road in roads):
        return NO_AUTOPILOT_ROAD if roads else NO_ROAD
    return (
        f"Waiting for a road: none is within path.search_radius ({parameters.path.search_radius:g} m); "
        "check that the road and odometry share an origin."
    )


def jumped_off_road(parameters: Parameters) -> str:
    return (
        f"Stopped because the pose jumped to more than path.max_deviation ({parameters.path.max_deviation:g} m) "
        f"from the road; check the localisation, {RESUME}."
    )


def wrong_way(reverse: bool) -> str:
    commanded, moved = ("reverse", "forward") if reverse else ("drive forward", "backwards")
    return (
        f"Stopped because the vehicle moved {moved} when it was to {commanded}; check that it obeys the sign of the "
        f"speed, or reverse on the pedals, and can climb this slope, {RESUME}."
    )


def with_short_lock(reason: str, lock: ShortLock) -> str:
    return (
        f"{reason.removesuffix('.')} (full lock to the {'left' if lock.left else 'right'} turns the wheels by only "
        f"{lock.angle:.2f} rad; set vehicle.max_steering_angle to that)."
    )


def with_blindness(reason: str) -> str:
    return f"{reason.removesuffix('.')} (driving blind: no detector has reported)."


def with_fallback(reason: str) -> str:
    return f"{reason.removesuffix('.')} (fallback: the learned steering was wrong, so it goes by the parameters)."


def position_in_doubt(parameters: Parameters) -> str:
    return (
        "Stopped because the standard deviation that odometry states for its position is over path.max_deviation "
        f"({parameters.path.max_deviation:g} m); driving resumes when it is less. If its covariance means nothing, "
        "turn control.use_pose_covariance off."
    )


def with_spikes(reason: str) -> str:
    return f"{reason.removesuffix('.')} (ignoring spikes in odometry's twist that its pose does not show)."


# Each cause below is a clause, which `retrying` or `given_up` makes a sentence.

BAD_TWIST = "odometry's twist contradicts its pose (it must be the signed forward speed, in the vehicle's frame)"
BESIDE = "the vehicle drives beside the road and gets no closer (check its steering and odometry)"


def strayed(parameters: Parameters) -> str:
    return f"the vehicle strayed past path.max_deviation ({parameters.path.max_deviation:g} m)"


def with_sparse_poses(cause: str, interval: float) -> str:
    return f"{cause}, and odometry's pose comes too seldom to steer by (every {interval:.1f} s; raise its rate)"


def too_seldom(parameters: Parameters) -> str:
    return (
        "odometry's pose comes too seldom (raise its rate: it keeps getting older than control.odometry_timeout, "
        f"{parameters.control.odometry_timeout:g} s)"
    )


def retrying(cause: str) -> str:
    return f"Stopped because {cause}; it tries again once at rest."


def given_up(cause: str, attempts: int) -> str:
    return f"Stopped because {cause}, {attempts} times running; mend that, {RESUME}."

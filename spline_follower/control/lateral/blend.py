"""The feedback: look-ahead, sharpness, the three errors and their blend.

The errors are what is left after subtracting what a car in the reference state would see. That straightens the road:
the look-ahead point lies dead ahead of such a car, and the road there runs its way.
"""

import math

from ...geometry import clamp
from ...parameters import Parameters, Steering, Vehicle
from .inverse_model import InverseModel

TURN_LENGTH = 10.0  # m of road, for a car, over which the turn that gives sharpness is measured
BANDWIDTH = 7.5  # 1/s at which a car's softened gains take out a heading error; more for a small vehicle
CAUTION = 1.7  # of that is given up for each second of deviation in the steering's timing
MAX_DOUBT = 0.45  # s, that deviation before any driving; learning never makes the gains softer than they began
LONG_DELAY = 0.22  # s of dead time, beyond which the bandwidth falls with it
FIRMEST = 4.5  # the factor on the gains at low speed, for a steering whose timing is known exactly
SMALL_ERROR = 0.25  # m, for a car; larger errors would meet the limits of the steering
UNKNOWN_TIMING = 0.22  # s of deviation, from which there is no such factor
PARKING_FIRMEST, PARKING_BANDWIDTH = 3.0, 2.0  # the factor in a manoeuvre, as far as it keeps within this 1/s
STEEPEST_APPROACH = 0.6  # rad to the road
TURN_OUT_TIME = 0.4  # s in which the tyres must be able to take out the speed toward the road
JERK_USAGE = 1.3  # the bandwidth, over the frequency of the quickest swing that the steering rate allows
CALMEST = 0.6  # the factor on the gains for an error that is all noise
CALM_BANDWIDTH = 3.0  # 1/s; gains under this are calm already
EXACT = 0.0007  # m of deviation that the position has even on exact odometry
RESTLESS = 0.005  # m of further deviation, times the squared factor, at which half of that calming applies
NOISE_BAND, REAL_ERROR = 4.0, 0.07  # standard deviations, or m for a car; an error beyond either is no noise
DEFAULTS = Steering()


def sharpness(steering: Steering, turn: float) -> float:
    """0 on a straight, 1 in a fully sharp curve."""
    return min(abs(turn) * steering.sharp_curve_sensitivity, 1.0)


def look_ahead(steering: Steering, speed: float, sharp: float) -> float:
    on_straight = steering.look_ahead_base + speed * steering.look_ahead_speed_factor
    return on_straight * (1.0 + (steering.sharp_curve_look_ahead_scale - 1.0) * sharp)


def position_error(offset: float, heading_error: float, distance: float) -> float:
    """Bearing of the look-ahead point less the direction of travel."""
    return heading_error - math.atan2(offset, distance)


def blend(steering: Steering, position: float, heading: float, offset: float, sharp: float, soft: float = 1.0) -> float:
    """The three errors as a share of full lock. `soft` scales the angles, and its square the offset."""
    weight = steering.heading_weight + (steering.heading_weight_on_sharp_curve - steering.heading_weight) * sharp
    angle = (1.0 - weight) * position + weight * heading
    return clamp(soft * (angle / steering.max_yaw_delta - soft * steering.crosstrack_gain * offset), -1.0, 1.0)


def softening(vehicle: Vehicle, speed: float, timing_deviation: float, delay: float = 0.0, error: float = 0.0) -> float:
    """The factor on the gains. It falls with speed, so that the feedback stays equally quick in time.

    At low speed it is 1, and rises to FIRMEST for a small error in metres once the steering's timing is known.
    """
    known = max(1.0 - timing_deviation / UNKNOWN_TIMING, 0.0) * min(speed / vehicle.speed_scale, 1.0)  # not at rest
    small = 1.0 / (1.0 + (error / (SMALL_ERROR * vehicle.scale)) ** 2)
    length = max(vehicle.scale, 1.0)  # a long vehicle needs more angle for the same turn
    firmest = math.sqrt(1.0 + (FIRMEST**2 * length - 1.0) * known**2 * small)
    caution = (1.0 + CAUTION * min(timing_deviation, MAX_DOUBT)) * math.sqrt(vehicle.time_scale)
    return min(firmest, BANDWIDTH / max(caution, delay / LONG_DELAY) / _bandwidth(vehicle, speed))


def calming(vehicle: Vehicle, speed: float, soft: float, deviation: float, error: float) -> float:
    """What is left of a factor `soft`, given the standard deviation of the estimated position.

    Gains that would turn that noise into restless steering are lowered, for as long as the error may be noise too.
    """
    noise = (max(deviation - EXACT, 0.0) * soft**2) ** 2
    band = min(NOISE_BAND * deviation, REAL_ERROR * vehicle.scale) ** 2
    least = clamp(CALM_BANDWIDTH / (soft * _bandwidth(vehicle, speed)), CALMEST, 1.0)
    return 1.0 - (1.0 - least) * noise / (noise + RESTLESS**2) * band / (band + error**2 + 1e-18)


def rate_limited(vehicle: Vehicle, inverse: InverseModel, error: float) -> float:
    """The largest factor whose answer to an error the wheels can turn fast enough for.

    A swing of amplitude e at a frequency w takes a sideways jerk of e w³. Gains that ask for more start a weave.
    """
    jerk = inverse.wheel_rate * inverse.speed**2 / inverse.effective_wheelbase
    return JERK_USAGE * (jerk / (error + 1e-9)) ** (1 / 3) / _bandwidth(vehicle, inverse.speed)


def _bandwidth(vehicle: Vehicle, speed: float) -> float:
    """The rate in 1/s at which the default gains take out a heading error."""
    return speed / vehicle.wheelbase * vehicle.max_steering_angle / DEFAULTS.max_yaw_delta


def parking_firmness(vehicle: Vehicle, speed: float) -> float:
    """The least factor on the gains in a manoeuvre, whose legs are too short for gentle feedback."""
    return min(PARKING_FIRMEST, PARKING_BANDWIDTH / vehicle.time_scale / _bandwidth(vehicle, speed))


class Feedback:
    """The blend, with its gains scheduled for one speed and place."""

    def __init__(self, parameters: Parameters, inverse: InverseModel, turn: float, soft: float) -> None:
        """`turn` is the road's over the next TURN_LENGTH, and `soft` is from `softening`."""
        steering, vehicle, speed = parameters.steering, parameters.vehicle, inverse.speed
        self._steering, self._sharp = steering, sharpness(steering, turn)
        self.look_ahead = look_ahead(steering, speed, self._sharp)
        self._soft = soft
        self._full_lock = vehicle.max_steering_angle * inverse.effective_wheelbase / vehicle.wheelbase

        # A car's cross-track gain, softened for a short vehicle at speed, would hardly hold it to the line at all.
        relative_gain = max(steering.crosstrack_gain / DEFAULTS.crosstrack_gain, 1.0) * vehicle.scale
        self._offset_scale = max(1.0 / max(math.sqrt(relative_gain), self._soft), 1.0)

        # The offset is capped where it asks for a steeper approach than the vehicle can turn out of.
        approach_per_metre = self._soft * self._offset_scale * steering.crosstrack_gain * steering.max_yaw_delta
        approach_per_metre += (1.0 - DEFAULTS.heading_weight) / self.look_ahead
        self._max_offset = min(STEEPEST_APPROACH, TURN_OUT_TIME * parameters.grip / speed) / approach_per_metre

        bandwidth = speed / vehicle.wheelbase * self._soft * vehicle.max_steering_angle / steering.max_yaw_delta
        self._linear_range = inverse.wheel_rate / bandwidth

    def angle(self, offset: float, heading_error: float) -> float:
        offset = clamp(offset, -self._max_offset, self._max_offset)
        position = position_error(offset, heading_error, self.look_ahead)
        share = blend(self._steering, position, heading_error, self._offset_scale * offset, self._sharp, self._soft)
        angle = self._full_lock * share
        if abs(angle) < self._linear_range:
            return angle
        # A larger angle could not be unwound in time at the steering rate, and would start a weave.
        return math.copysign(math.sqrt(self._linear_range * abs(angle)), angle)

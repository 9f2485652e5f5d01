"""The vehicle as the steering sees it: a steering linkage, and a single-track body on tyres that slip.

The body's mass is taken to sit on its two axles. That is near the truth for road vehicles, and leaves no mass, inertia
or centre of gravity to know. With the speed v, the wheelbase L and the command u:

    lag × d(actuator)/dt = u(t − delay), less the dead zone, − actuator
    lag² = (lag of a small move)² + slew × (that difference, as a lateral acceleration)²
    linkage follows actuator, once that has crossed the play
    wheel = gain × (linkage + offset)
    aim   = wheel + progression × wheel³ + disturbance × (effective wheelbase) / L

    front direction = turn − slip                    front slip = aim − front direction
    front slip = front compliance × (v² × turn / L + v × d(front direction)/dt)
    slip       = rear compliance  × (v² × turn / L − v × d(slip)/dt)
    compliance² = (compliance in gentle cornering)² + saturation × (that axle's slip)²

    d(yaw)/dt = v × turn / L
    SWING_TIME × d(settled)/dt = turn − settled
    course    = yaw + yaw_bias − slip − pivot × turn − swing × (turn − settled)       in which the rear axle travels

An axle's compliance is its slip angle for each m/s² that it carries. No axle carries more than 1/√saturation.
Both change with the axle's load, as `Model.axles` says.
`pivot` and `swing` are 0 unless the speeds of the wheels turn the vehicle, and drag its rear axle sideways.
`advance` takes floats, or arrays that hold many vehicles at once.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..geometry import clamp
from ..parameters import Vehicle

Real = Any  # a float, or an array of them

LAG_KNEE = 0.1  # s; a shorter lag acts as a delay, and a longer one divides the gain
RIGID = 1e-6  # rad/(m/s^2), the compliance of an axle that does not slip; above 0 so that it can divide
MAX_LOAD_SHIFT = 0.4  # share of an axle's load that acceleration can move
MAX_OVERSTEER = 0.7  # share of the oversteer at which the vehicle would spin
MIN_GRIP_LEFT = 0.4  # share of the grip, squared
SWING_TIME = 1.0  # s in which the steered wheels of such a vehicle catch up, as those of Gazebo's plugin do
CRAWL = 0.01  # m/s; the least speed that the equations divide by


class Motion(NamedTuple):
    """Where the rear axle is, how the vehicle is turning, and what acts on it."""

    x: Real
    y: Real
    yaw: Real  # as odometry reads it
    turn: Real  # yaw for each wheelbase travelled: the tangent of the wheel angle, if nothing slips
    slip: Real  # rad, of the rear axle, outward
    actuator: Real  # rad, the command after the delay and the lag
    linkage: Real  # rad, the actuator's angle after the play
    settled: Real  # the turn that the steered wheels have caught up with
    disturbance: Real  # the steady turn that wind, camber and all that the model leaves out would cause
    drift: Real  # m to the left: the part of odometry's error in `x` and `y` that wanders slowly
    yaw_bias: Real  # rad from `yaw` to the direction of travel on a straight


class Axle(NamedTuple):
    compliance: Real  # in gentle cornering
    saturation: Real

    def compliance_at(self, slip: Real) -> Real:
        return (self.compliance**2 + self.saturation * slip**2) ** 0.5 + RIGID


class Response(NamedTuple):
    """How a vehicle answers its steering at one speed."""

    speed: float
    front: Axle
    rear: Axle
    lag: float  # s, of the steering
    settling: float  # s that the tyres take to build up their force
    effective_wheelbase: float  # the aim that gives a curvature of 1/m
    wheel_rate: float  # rad/s, the fastest that the wheels turn
    full_lock: float  # 1/m, the tightest that the vehicle turns


class Model(NamedTuple):
    """What stays the same from one moment to the next. The first three are in radians of command."""

    offset: Real
    play: Real  # from one side to the other
    dead_zone: Real  # to each side of the centre
    delay: Real
    log_lag: Real  # log(lag + LAG_KNEE), on which scale the response is nearly linear
    slew: Real  # 1 / (m/s^3)^2, of the sideways jerk to which a power steering keeps its rate
    gain: Real
    front: Real  # compliance in gentle cornering, rad/(m/s^2)
    rear: Real
    saturation: Real  # 1 / (m/s^2)^2
    load_transfer: Real  # share of an axle's load that each m/s^2 of acceleration moves to the rear
    progression: Real  # 1/3 makes the aim the tangent of the wheel angle
    pivot: Real  # wheelbases ahead of the rear axle, about which the vehicle yaws at a crawl
    swing: Real  # wheelbases by which that point lies farther ahead at first

    @property
    def lag(self) -> Real:
        return _exp(self.log_lag) - LAG_KNEE

    def aim(self, linkage: Real) -> Real:
        """Without the disturbance."""
        wheel = self.gain * (linkage + self.offset)
        return wheel * (1 + self.progression * wheel * wheel)

    def skid(self, turn: Real, settled: Real) -> Real:
        """The angle by which the rear axle is dragged outward."""
        return self.pivot * turn + self.swing * (turn - settled)

    def axles(self, wheelbase: float, speed: float, acceleration: float) -> tuple[Axle, Axle]:
        """The front and the rear one, at an acceleration along the vehicle.

        It moves load to the rear. A wheel that slips points into the bend, so its drive also helps to corner.
        And by the friction circle, what braking or driving takes of the grip is not there for cornering.
        """
        front_load = 1 + within((self.front - self.load_transfer) * acceleration, MAX_LOAD_SHIFT)
        rear_load = 1 + within((self.rear + self.load_transfer) * acceleration, MAX_LOAD_SHIFT)
        saturation = self.saturation / _larger(1 - self.saturation * acceleration**2, MIN_GRIP_LEFT)
        rear = self.rear / rear_load
        front = _larger(self.front / front_load, rear - MAX_OVERSTEER * wheelbase / speed**2)
        return Axle(front, saturation / front_load**2), Axle(rear, saturation / rear_load**2)

    def response(self, vehicle: Vehicle, speed: float, acceleration: float) -> Response:
        speed = max(speed, CRAWL)
        front, rear = self.axles(vehicle.wheelbase, speed, acceleration)
        slewing = turn_per_acceleration(vehicle.wheelbase, speed) / math.sqrt(self.slew + 1e-9)
        return Response(
            speed=speed,
            front=front,
            rear=rear,
            lag=self.lag,
            settling=(front.compliance + rear.compliance) * speed,
            effective_wheelbase=vehicle.wheelbase + (front.compliance - rear.compliance) * speed**2,
            wheel_rate=min(vehicle.max_steering_rate * min(self.gain, 1.0), self.gain * slewing),
            full_lock=math.tan(min(self.gain * vehicle.max_steering_angle, 1.4)) / vehicle.wheelbase,
        )


def log_lag(lag: float) -> float:
    return math.log(lag + LAG_KNEE)


def within(value: Real, bound: Real) -> Real:
    """The value, held between −bound and bound."""
    if isinstance(value, float):
        return clamp(value, -bound, bound)
    return np.minimum(np.maximum(value, -bound), bound)


def _exp(value: Real) -> Real:
    """A float stays one, since NumPy's scalars slow all the arithmetic that follows."""
    return math.exp(value) if isinstance(value, float) else np.exp(value)


def _larger(value: Real, other: Real) -> Real:
    return max(value, other) if isinstance(value, float) else np.maximum(value, other)


def turn_per_acceleration(wheelbase: float, speed: float) -> float:
    """The turn that gives 1 m/s². It levels off at low speed, where the angle itself is what counts."""
    return wheelbase / (speed * speed + 9.0 * wheelbase)


def advance(
    motion: Motion, model: Model, wheelbase: float, speed: float, acceleration: float, dt: float, command: Real
) -> Motion:
    """The motion `dt` later, at this mean speed. `command` holds the delayed command at the step's start and end.

    Each of the three differential equations is a first-order lag, solved exactly for an input that ramps. So the step
    is stable at any speed, however stiff the tyres. A lag's mean over the step is its input's, less the lag times its
    slope. The next stage is given that mean, so no part of a command is lost, however quickly it has changed.
    """
    first, last = command
    first, last = first - within(first, model.dead_zone), last - within(last, model.dead_zone)
    behind = ((first + last) / 2 - motion.actuator) / turn_per_acceleration(wheelbase, speed)  # in m/s^2
    lag = (model.lag**2 + model.slew * behind**2) ** 0.5
    kept, early, late = _lag_weights(dt, lag)
    actuator = kept * motion.actuator + early * first + late * last
    start = first + last - actuator - (actuator - motion.actuator) * (lag * (2 / dt))  # of the ramp with its mean
    slack = model.play / 2
    linkage_before = start + within(motion.linkage - start, slack)
    linkage = actuator + within(linkage_before - actuator, slack)

    pace = max(abs(speed), CRAWL)
    front_axle, rear_axle = model.axles(wheelbase, pace, acceleration)
    cornering = pace * pace / wheelbase  # m/s^2 for each unit of turn
    pushed = motion.disturbance * (1 + (front_axle.compliance - rear_axle.compliance) * cornering)
    aim_before, aim = model.aim(linkage_before) + pushed, model.aim(linkage) + pushed

    direction = direction_before = motion.turn - motion.slip
    front, rear = front_axle.compliance_at(aim_before - direction), rear_axle.compliance_at(motion.slip)
    growth = within(acceleration * dt / pace, 0.5)  # of `cornering`, over half of the step
    load_before, cornering = motion.turn * (cornering * (1 - growth)), cornering * (1 + growth)

    # Both axles also answer the turn at the step's end, which is their sum: first all else, then that.
    kept, early, late = _lag_weights(dt, front * pace)
    direction = kept * direction + early * (aim_before - front * load_before) + late * aim
    direction_per_turn = -late * front * cornering
    kept, early, late = _lag_weights(dt, rear * pace)
    slip = kept * motion.slip + early * rear * load_before
    slip_per_turn = late * rear * cornering
    turn = (direction + slip) / _larger(1 - direction_per_turn - slip_per_turn, 1 - MAX_OVERSTEER)
    slip = slip + slip_per_turn * turn

    settling = (front * (turn - slip - direction_before) + rear * (slip - motion.slip)) * (pace / dt)
    mean_turn = ((aim_before + aim) / 2 - settling) / _larger(
        1 + (front - rear) * (pace * pace / wheelbase), 1 - MAX_OVERSTEER
    )
    travel = speed * dt
    turned = mean_turn * (travel / wheelbase)
    mean_yaw = motion.yaw + (4 * mean_turn - turn) * (travel / wheelbase / 6)
    catching_up = (mean_turn - motion.settled) * -math.expm1(-dt / SWING_TIME)
    skid = model.pivot * mean_turn + model.swing * (catching_up * (SWING_TIME / dt))
    course = mean_yaw + motion.yaw_bias - (motion.slip + slip) / 2 - skid
    return Motion(
        x=motion.x + travel * np.cos(course),
        y=motion.y + travel * np.sin(course),
        yaw=motion.yaw + turned,
        turn=turn,
        slip=slip,
        actuator=actuator,
        linkage=linkage,
        settled=motion.settled + catching_up,
        disturbance=motion.disturbance,
        drift=motion.drift,
        yaw_bias=motion.yaw_bias,
    )


def _lag_weights(dt: float, lag: Real) -> tuple[Real, Real, Real]:
    """A lag's next value is a mix of its last one, and of its input at the start and at the end of the step."""
    exponent = -dt / lag
    kept = _exp(exponent)
    mean = (kept - 1) / exponent
    return kept, mean - kept, 1 - mean

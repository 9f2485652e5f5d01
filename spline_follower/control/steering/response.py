"""The model turned round: what to send for a wanted line, and where what was sent will lead."""

from ...parameters import Vehicle
from ..scalars import least, most
from .model import MOST_LOAD, Model
from .preview import Line


class Response:
    """How the vehicle answers its steering at about one speed."""

    def __init__(self, model: Model, wheelbase: float, speed: float, acceleration: float) -> None:
        front, rear = model.compliances(acceleration)
        # A model that oversteers would spin above its critical speed, and ask for steering the wrong way.
        front = most(front, rear - 0.7 * wheelbase / (speed * speed))
        self.model, self._wheelbase, self.speed, self._acceleration = model, wheelbase, speed, acceleration
        self._front, self._rear, self.lag = front, rear, model.lag
        self._saturation, self._linkage = model.saturation, model.linkage
        self.length = wheelbase + (front - rear) * speed * speed  # wheel angle for each 1/m of steady curvature
        self.settling = (front + rear) * speed  # s that the tyres take to build up their force

    def wheel_rate(self, vehicle: Vehicle) -> float:
        """The steering rate holds for the command, and for the wheels too."""
        return vehicle.max_steering_rate * least(self.model.gain, 1.0)

    def perfect_car(self, line: Line, speed: float) -> tuple[float, float, float, float]:
        """The turn, slip and wheel angle that keep the rear axle on the line, and the angle to ask the lag for.

        A digit after a name counts its derivatives in time.
        """
        front, rear, wheelbase, acceleration = self._front, self._rear, self._wheelbase, self._acceleration
        saturation, linkage = self._saturation, self._linkage
        _, _, curvature, first, second, third = line
        square = speed * speed
        curvature1, curvature2 = speed * first, square * second + acceleration * first
        load = square * curvature
        # These three are divided by the speed, so that they hold at rest.
        load1 = speed * curvature1 + 2.0 * acceleration * curvature
        load2 = speed * curvature2 + 4.0 * acceleration * curvature1
        load3 = square * square * third

        softer = saturation * least(load * load, MOST_LOAD * MOST_LOAD)
        slip, yielding = rear * load * (1.0 + softer), rear * (1.0 + 3.0 * softer)
        turn = wheelbase * (curvature + yielding * load1)
        turn1 = wheelbase * (curvature1 + yielding * load2)
        turn2 = wheelbase * (curvature2 + yielding * load3)

        front_load = load + speed * turn1
        softer = saturation * least(front_load * front_load, MOST_LOAD * MOST_LOAD)
        aim = turn - slip + front * front_load * (1.0 + softer)
        aim1 = turn1 + speed * (front * (1.0 + 3.0 * softer) * (load1 + turn2) - yielding * load1)

        wheel = aim * (1.0 + 3.0 * linkage * aim * aim) ** (-1 / 3)
        bent = linkage * wheel * wheel
        steepness = 1.0 + 3.0 * bent
        wheel -= (wheel * (1.0 + bent) - aim) / steepness
        return turn, slip, wheel, wheel + self.lag * aim1 / steepness

    def without_lags(self, offset: float, yaw: float, turn: float, slip: float, wheel: float) -> tuple[float, float]:
        """The offset and direction of a car with no lag and no slip, of which ours is a late copy.

        The arguments are differences from the perfect car. Feedback on the result meets a plain kinematic car, so the
        same gains suit any steering and any tyres.
        """
        speed, lag = self.speed, self.lag
        front_time, rear_time, drift = self._front * speed, self._rear * speed, turn - slip
        # The integrals over all past time of the rear slip, of the front axle's direction and of the wheel angle.
        slip_sum = rear_time * (yaw - slip)
        drift_sum = self._wheelbase * yaw / speed - slip_sum
        wheel_sum = drift_sum + front_time * (drift + yaw)
        turning = speed / self.length
        lead = slip_sum + turning * (lag * wheel_sum + front_time * drift_sum + rear_time * slip_sum)
        return offset + speed * lead, yaw + turning * (lag * wheel + front_time * drift + rear_time * slip)

"""One of Chrono's vehicles on flat ground, with TMeasy tyres and no ABS."""

import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import pychrono as chrono
import pychrono.vehicle as veh

from spline_follower import VehicleState
from spline_follower.geometry import along_and_across, clamp

FRICTION = 0.8  # at which Chrono's tyres are rated
SETTLING_TIME = 1.0  # s on the brake, for the suspension to come to rest
FRONT, REAR = 0, 1


class Model(NamedTuple):
    """Chrono gives no size of the body, so that is an estimate."""

    make: Callable[[], Any]
    ride_height: float  # m
    step: float  # s; a longer one adds understeer
    front_overhang: float
    rear_overhang: float
    width: float


MODELS = {
    "sedan": Model(veh.Sedan, 0.21, 0.002, 0.9, 1.0, 1.85),
    "hmmwv": Model(veh.HMMWV_Full, 0.5, 0.0016, 0.55, 0.7, 2.16),
    "van": Model(veh.UAZBUS, 0.4, 0.002, 1.0, 1.05, 1.94),
    "bus": Model(veh.CityBus, 0.0, 0.00125, 2.3, 2.7, 2.55),
    "gator": Model(veh.Gator, 0.32, 0.0025, 0.4, 0.45, 1.5),
}


class Plant:
    def __init__(self, model: Model, play: float, brake_gain: float) -> None:
        """`play` is in radians at the wheels, from side to side. `brake_gain` is the share of the brakes that works."""
        veh.SetDataPath(f"{sys.prefix}/share/chrono/data/vehicle/")
        self._model, self._play, self._brake_gain = model, play, brake_gain
        self._assembly = assembly = model.make()
        assembly.SetTireType(veh.TireModelType_TMEASY)
        assembly.SetTireStepSize(0.001)
        assembly.SetContactMethod(chrono.ChContactMethod_NSC)
        assembly.SetInitPosition(chrono.ChCoordsysD(chrono.ChVectorD(0, 0, model.ride_height)))
        assembly.Initialize()
        self.vehicle = assembly.GetVehicle()
        self.lock = self.vehicle.GetMaxSteeringAngle()
        self.wheelbase = (self._axle(FRONT) - self._axle(REAR)).x
        self.steering_angle = 0.0  # as last given
        self._wheel_angle = 0.0
        self._ground, self._inputs = veh.FlatTerrain(0, FRICTION), veh.Inputs()
        self._tyres = [self.vehicle.GetTire(axle, side) for axle in (FRONT, REAR) for side in (veh.LEFT, veh.RIGHT)]
        self.advance(SETTLING_TIME, lambda _: 0.0, throttle=0.0, brake=0.5)

    @property
    def data_sheet(self) -> dict[str, float]:
        """All that the follower is told."""
        return {
            "vehicle.wheelbase": self.wheelbase,
            "vehicle.max_steering_angle": self.lock,
            "vehicle.front_overhang": self._model.front_overhang,
            "vehicle.rear_overhang": self._model.rear_overhang,
            "vehicle.width": self._model.width,
        }

    def odometry(self, time: float) -> VehicleState:
        """Exact, at the rear axle."""
        body, place = self.vehicle.GetChassisBody(), self._axle(REAR)
        nose = body.GetRot().GetXaxis()
        yaw = math.atan2(nose.y, nose.x)
        left, right = (self.vehicle.GetSpindleLinVel(REAR, side) for side in (veh.LEFT, veh.RIGHT))
        speed, _ = along_and_across((left.x + right.x) / 2, (left.y + right.y) / 2, yaw)
        return VehicleState(time, place.x, place.y, yaw, speed, yaw_rate=body.GetWvel_par().z)

    def advance(self, duration: float, steer: Callable[[float], float], throttle: float, brake: float) -> None:
        """`steer` is asked for the angle at every step of the physics, and is given that step."""
        steps = round(duration / self._model.step)
        self._inputs.m_throttle, self._inputs.m_braking = throttle, self._brake_gain * brake
        for _ in range(steps):
            self.steering_angle = angle = clamp(steer(duration / steps), -self.lock, self.lock)
            self._wheel_angle = clamp(self._wheel_angle, angle - self._play / 2, angle + self._play / 2)
            self._inputs.m_steering = self._wheel_angle / self.lock
            self._step(duration / steps)

    def _step(self, dt: float) -> None:
        time = self.vehicle.GetChTime()
        # In Chrono 7 a tyre pushes at its contact point of the step before, which propels the vehicle. A step of
        # next to no length brings each contact point up to date.
        for tyre in self._tyres:
            tyre.Synchronize(time, self._ground)
            tyre.Advance(dt / 10_000)
        self._assembly.Synchronize(time, self._inputs, self._ground)
        self._assembly.Advance(dt)

    def _axle(self, axle: int) -> Any:
        return (self.vehicle.GetSpindlePos(axle, veh.LEFT) + self.vehicle.GetSpindlePos(axle, veh.RIGHT)) / 2

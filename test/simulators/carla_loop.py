"""The follower and the adapter's logic in closed loop with the double, wired as the adapter node wires them."""

import math
from dataclasses import dataclass, field
from types import SimpleNamespace

import carla_double
from carla_double import Bridge
from drawing import drawn

from spline_follower import Detections, Follower, Road
from spline_follower.io.parameter_files import load_parameters
from spline_follower.ros.adapters import carla_control, carla_scene
from spline_follower.ros.adapters.carla_lights import Lights
from spline_follower.ros.adapters.carla_route import drivable_route
from spline_follower.runtime.conversion import fill_drive, fill_pedals
from spline_follower.runtime.sensors import GROUND_TRUTH
from spline_follower.sim.run import Run

TOWN = drawn(160, (90, 12), 70, (-90, 8), 120)


def messages(stamp, command, parameters):
    """`drive` and `pedals`, as the follower node fills them."""
    header = SimpleNamespace(stamp=stamp)
    drive, pedals = SimpleNamespace(header=header, drive=carla_double.AckermannDrive()), SimpleNamespace(header=header)
    fill_drive(drive.drive, command)
    fill_pedals(pedals, command, parameters)
    return drive, pedals


@dataclass
class Loop:
    interface: str
    road: Road = TOWN
    actors: tuple = ()
    change_at: float | None = None
    settings: dict = field(default_factory=dict)
    chassis: dict = field(default_factory=dict)

    def __post_init__(self):
        bridge = self.bridge = Bridge(self.road, self.actors, carla_double, **self.chassis)
        self.info, self.world, self.run = bridge.vehicle_info(), bridge.world, Run(bridge.world)
        measured = carla_scene.measured_vehicle(self.info, bridge.objects(with_ego=True).objects[-1])
        settings = {**GROUND_TRUTH, **measured, **carla_control.SETTINGS[self.interface], **self.settings}
        self.follower = Follower(load_parameters("carla", settings=settings))
        self.route = self.road  # CARLA's planner never reverses, so such a road comes from a file
        if not self.road.is_manoeuvre:
            self.route = Road(drivable_route(carla_double.waypoints(self.road, self.change_at), 30), closed=False)
        self.follower.set_roads([self.route])
        self.lights = Lights()
        self.lights.on_info(bridge.light_info())
        self.bumps = [carla_scene.Bump(bump.box.x, bump.box.y) for bump in self.world.bumps]
        self.ackermann, self.orders, self.seen = (
            carla_control.AckermannInput(),
            carla_control.CommandPairing(0.25),
            (None, None),
        )

    def drive(self, duration=math.inf, silent=False):
        """Until the goal, or for a time. `silent` cuts the follower off."""
        world, end = self.world, self.world.time + duration
        while world.time < end and not self.run.finished:
            # The bridge sends the clock first, so the follower's tick finds the sensors of the tick before.
            command = self.follower.step(world.time, *self.seen)
            found = carla_scene.tagged_objects(self.bridge.objects(with_ego=True), self.info.id, "NPCVehicle")
            self.lights.on_status(self.bridge.light_status())
            found += self.lights.ahead_of(world.odometry().x, world.odometry().y)
            self.seen = (
                world.odometry(),
                Detections(world.time, found + carla_scene.bump_objects(self.bumps, "SpeedBump")),
            )
            self.ackermann.note_speed(world.time, world.vehicle.speed)
            self.run.record(command)
            if not silent:
                drive, pedals = messages(world.time, command, self.follower.parameters)
                assert self.orders.receive(world.time, drive=drive) is None
                self.send(self.orders.receive(world.time, pedals=pedals))
            if self.orders.is_silent(world.time):
                self.send(self.orders.stop)
            self.bridge.tick()
        return self.run

    def send(self, order):
        if self.interface == "pedals":
            carla_control.fill_control(
                control := carla_double.CarlaEgoVehicleControl(), order, carla_control.full_lock(self.info)
            )
            self.bridge.on_control(control)
        else:
            self.ackermann.fill(command := carla_double.AckermannDrive(), order)
            self.bridge.on_ackermann(command)

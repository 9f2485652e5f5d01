"""Small roads and drives for the controller's tests."""

from spline_follower import Follower, Parameters, Road, VehicleState
from spline_follower.sim.run import drive
from spline_follower.sim.world import Conditions


def line(start=0, end=1000, y=0, **options):
    return Road([(start, y), (end, y)], **options)


def following(*roads, **settings):
    follower = Follower(Parameters.from_mapping(settings))
    follower.set_roads(roads or [line()])
    return follower


def at(time=0.0, x=0.0, y=0.0, yaw=0.0, speed=0.0):
    return VehicleState(time, x, y, yaw, speed, 0.0)


def driven(road, actors=(), settings=None, duration=20, **conditions):
    parameters = Parameters.from_mapping(settings or {})
    return drive([road], actors, parameters, conditions=Conditions(**conditions), duration=duration)


def ticks(follower, world, seconds):
    """Close the loop for a while, and give the commands."""
    commands = []
    for _ in range(round(seconds * 50)):
        commands.append(follower.step(world.time, world.odometry(), world.detections()))
        world.obey(commands[-1])
        world.advance(0.02)
    return commands

"""Ten followers as a platoon, and a follower and its vehicle on two hosts with a bad link between them."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack

from goals import run_named, show
from node_common import processes
from node_processes import node_command

from spline_follower.ros.node import run
from spline_follower.ros.vehicle import VehicleNode
from spline_follower.runtime.sensors import GROUND_TRUTH

CARS = 10
LOSS = 20  # per cent, each way


class Platoon(VehicleNode):
    """Until the last car has driven a lap of the demo road, whose vehicle stops and goes."""

    def __init__(self) -> None:
        super().__init__()
        self.smallest_gap, self.largest_error, self._deadline = float("inf"), 0.0, time.monotonic() + 900

    def step(self) -> None:
        super().step()
        worlds = [rig.world for rig in self.rigs]
        self.smallest_gap = min(self.smallest_gap, *(world.gap for world in worlds))
        self.largest_error = max(self.largest_error, *(abs(world.place.offset) for world in worlds))
        contacts = sum(world.contact is not None for world in worlds)
        lapped = worlds[-1].distance > worlds[-1].road.length
        if self.exit_code is None and (lapped or contacts or time.monotonic() > self._deadline):
            figure = f"{contacts} contacts in {worlds[-1].distance:.0f} m; smallest gap {self.smallest_gap:.2f} m"
            figure += f", largest error {self.largest_error:.2f} m"
            self.exit_code = not show(f"A platoon of {CARS}", figure, "a lap with no contact", lapped and not contacts)


def platoon() -> bool:
    with processes("node-platoon") as start:
        start(node_command("road_publisher", {"road": "demo"}))
        for number in range(1, CARS + 1):
            settings = {**GROUND_TRUTH, "use_sim_time": True}
            start(node_command("follower", settings, ["-r", "road:=/road"], f"car{number}"))
        return run(Platoon, node_command("vehicle", {"vehicles": CARS, "real_time_factor": 0})) == 0


class Unlucky(VehicleNode):
    """Runs on the vehicle's host, on the wall clock, and spoils that host's own link."""

    def __init__(self) -> None:
        super().__init__()
        self._world, self._script = self.rigs[0].world, self._ordeal()

    def step(self) -> None:
        super().step()
        next(self._script, None)

    def _until_speed(self, low: float, high: float, seconds: float) -> Iterator[None]:
        """Leaves the time taken, the lowest speed and the largest error in attributes."""
        began, world = time.monotonic(), self._world
        self._took, self._slowest, self._error = 0.0, float("inf"), 0.0
        while not low <= world.vehicle.speed <= high and self._took < seconds:
            self._slowest, self._error = (
                min(self._slowest, world.vehicle.speed),
                max(self._error, abs(world.place.offset)),
            )
            yield
            self._took = time.monotonic() - began

    def _ordeal(self) -> Iterator[None]:
        yield from self._until_speed(7.5, 99, 60)
        drop_packets(LOSS)
        yield from self._until_speed(99, 99, 10)
        figure = f"never under {self._slowest:.1f} m/s of 8, at most {self._error:.2f} m off"
        met = show(f"Two hosts, {LOSS}% of packets lost", figure, "drives on", self._slowest > 6 and self._error < 0.3)
        for seconds in (3, 30):  # within and beyond the lease after which DDS forgets a peer
            drop_packets(100)
            yield from self._until_speed(0, 0.01, 10)
            stop, error = self._took, self._error
            yield from self._until_speed(0.1, 99, seconds - stop)
            stood = self._world.vehicle.speed < 0.01 and not self._world.contact
            drop_packets(0)
            yield from self._until_speed(1, 99, 60)
            figure = f"at rest after {stop:.1f} s, {error:.2f} m off; moving {self._took:.1f} s after the mend"
            good = stood and stop < 4 and self._took < 60
            met &= show(f"Two hosts, link cut for {seconds} s", figure, "a stop, then recovery", good)
            yield from self._until_speed(7.5, 99, 30)
        self.exit_code = not met


def drop_packets(per_cent: int) -> None:
    """Of all that crosses the link of the network namespace that we are in."""
    if subprocess.run(["ip", "link", "show", "to-follower"], capture_output=True, check=False).returncode:
        raise OSError("this is not the benchmark's own vehicle host")
    chance = "" if per_cent == 100 else f"numgen random mod 100 < {per_cent}"
    chains = "".join(
        f'chain {hook} {{ type filter hook {hook} priority 0; {side} "to-follower" {chance} drop; }}\n'
        for hook, side in (("input", "iifname"), ("postrouting", "oifname"))
    )
    rules = f"table ip lossy\ndelete table ip lossy\ntable ip lossy {{\n{chains if per_cent else ''}}}\n"
    subprocess.run(["nft", "-f", "-"], input=rules, text=True, check=True)


def two_hosts() -> bool:
    if os.geteuid() or not (shutil.which("ip") and shutil.which("nft")):
        print("not run: two hosts need root, iproute2 and nftables")
        return True

    def ip(*words: str) -> None:
        subprocess.run(["ip", *words], check=True)

    computer, car = (f"spline-follower-{os.getpid()}-{name}" for name in ("computer", "car"))
    with ExitStack() as stack:
        for host in (computer, car):
            ip("netns", "add", host)
            stack.callback(ip, "netns", "delete", host)
        ip("-n", car, "link", "add", "to-follower", "type", "veth", "peer", "name", "to-car", "netns", computer)
        for number, (host, link) in enumerate(((computer, "to-car"), (car, "to-follower")), 1):
            ip("-n", host, "address", "add", f"192.0.2.{number}/24", "dev", link)
            ip("-n", host, "link", "set", link, "up")
            ip("-n", host, "link", "set", "lo", "up")
            ip("-n", host, "route", "add", "default", "dev", link)
        start = stack.enter_context(processes("node-hosts"))
        # The link leads nowhere else. Shared memory would go round it.
        linked = "env ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET ROS_LOCALHOST_ONLY=0 FASTDDS_BUILTIN_TRANSPORTS=UDPv4"
        on_computer, on_car = (["ip", "netns", "exec", host, *linked.split()] for host in (computer, car))
        start(on_computer + node_command("follower", {"speed.max_speed": 8}))
        start(on_computer + node_command("road_publisher", {"road": "demo"}))
        return subprocess.run([*on_car, sys.executable, __file__, "car"], timeout=400, check=False).returncode == 0


if __name__ == "__main__":
    if sys.argv[1:] == ["car"]:
        sys.exit(run(Unlucky, node_command("vehicle", {"publish_clock": False})))
    sys.exit(run_named({"platoon": platoon, "two_hosts": two_hosts}))

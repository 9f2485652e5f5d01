"""Simulations on local processes, and on a real Dask cluster on loopback."""

import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from tool_helpers import cli, refused

from spline_follower.tools import workers


@pytest.fixture(scope="module")
def cluster():
    """Two worker processes of two threads each. A killed one is started again."""
    distributed = pytest.importorskip("distributed", reason="needs Dask: pip install distributed")
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **addresses) as local,
        local.get_client() as client,
    ):
        yield client


def test_a_sweep_that_loses_a_worker_midway_gives_the_results_of_local_cores(cluster, tmp_path):
    (road := tmp_path / "road.csv").write_text("x,y\n0,0\n15,1\n30,0\n")
    sweep = "sweep", road, "speed.max_speed=4,5,6,7", "steering.crosstrack_gain=0.1,0.2", "--json"
    pids, scheduler = cluster.run(os.getpid), cluster.cluster.scheduler
    with ThreadPoolExecutor() as pool:
        remote = pool.submit(cli, *sweep, "--scheduler", cluster.scheduler.address)
        victim = None
        while not (victim or remote.done()):
            drives = [task for task in list(scheduler.tasks.values()) if task.key.startswith("outcome")]
            if any(task.who_has for task in drives):
                victim = next(filter(None, (task.processing_on for task in drives)), None)
            time.sleep(0.005)
        os.kill(pids[victim.address], signal.SIGKILL)
    assert victim.address not in cluster.nthreads()
    assert remote.result().code == 0
    assert remote.result().json == cli(*sweep).json


def test_scenarios_give_the_results_of_local_cores(cluster, tmp_path):
    (path := tmp_path / "own.yaml").write_text(
        "scenarios:\n"
        "  - {name: moves, duration: 3, expect: [{of: speed, min: 1, when: finally}]}\n"
        "  - {name: crawls, duration: 3, expect: [{of: speed, max: 1}]}\n"
    )
    remote = cli("scenarios", path, "--json", "--scheduler", cluster.scheduler.address)
    assert (remote.code, remote.json["passed"], remote.json["failed"]) == (1, 1, 1)
    assert remote.json == cli("scenarios", path, "--json").json


def test_workers_with_other_code_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(workers, "_code_digest", lambda: "another")
    assert "another version" in refused("sweep", "speed.max_speed=5", "--scheduler", cluster.scheduler.address)


def test_an_address_with_no_scheduler_is_refused(monkeypatch):
    pytest.importorskip("distributed", reason="needs Dask: pip install distributed")
    monkeypatch.setattr(workers, "_CONNECT_TIMEOUT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in refused("scenarios", "--scheduler", address)


def test_a_local_worker_that_dies_is_an_error_and_no_endless_wait():
    with pytest.raises(OSError, match="a worker process was killed"):
        workers.on_all_cores(os._exit, [1], "")


def test_an_error_ends_the_other_workers_at_once():
    with pytest.raises(ValueError, match="non-negative"):
        workers.on_all_cores(time.sleep, [-1, 3600], "", jobs=2)

"""Installs the committed project in each way that users do, outside the checkout, and drives with the result."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from goals import OUT, ROOT, run_named, show
from node_processes import private_domain

DRIVE = "spline-follower drive --preset f1tenth --json --report report.html --record bag > result.json"
# The file list, the data files and the generated messages all have to be in place for these.
TESTS = "-k 'test_a_clean_drive_leaves_a_picture or test_a_shipped_file_applies'"
COLCON = """
git clone -q "$CHECKOUT" src/spline_follower
colcon build {}
source install/local_setup.bash
python -c 'import spline_follower.msg as made; print(made.__file__)' | grep -F "$PWD/install"
install/spline_follower/lib/spline_follower/{drive}
colcon test --return-code-on-test-failure --event-handlers console_direct+ | tee tested.txt
grep -q ' 2 passed' tested.txt
"""
PIP = """
python -m venv venv
source venv/bin/activate
{}
{drive}
"""
WAYS = {
    "wheel": PIP.format(
        'git clone -q "$CHECKOUT" source; pip wheel -q --no-deps ./source; rm -rf source\n'
        'pip install -q "$(echo *.whl)[tools]"',
        drive=DRIVE,
    ),
    "git": PIP.format('pip install -q "spline_follower[tools] @ git+file://localhost$CHECKOUT"', drive=DRIVE),
    "colcon": COLCON.format("", drive=DRIVE),
    "symlink": COLCON.format("--symlink-install", drive=DRIVE),
}


def install(way: str) -> bool:
    OUT.mkdir(parents=True, exist_ok=True)
    log, began = OUT / f"install-{way}.log", time.monotonic()
    with tempfile.TemporaryDirectory() as folder, log.open("w") as output, private_domain() as domain:
        environment = os.environ | domain | {"CHECKOUT": str(ROOT), "PYTEST_ADDOPTS": TESTS}
        if way in ("wheel", "git"):
            environment.pop("PYTHONPATH", None)
        command = ["bash", "-exo", "pipefail", "-c", WAYS[way]]
        done = subprocess.run(command, cwd=folder, env=environment, stdout=output, stderr=output, check=False)
        works = done.returncode == 0 and json.loads(Path(folder, "result.json").read_text())["completed"]
    figure = f"drives, {time.monotonic() - began:.0f} s from nothing" if works else f"failed; see {log}"
    return show(f"Installed by {way}", figure, "a completed drive", works)


if __name__ == "__main__":
    sys.exit(run_named({way: partial(install, way) for way in WAYS}))

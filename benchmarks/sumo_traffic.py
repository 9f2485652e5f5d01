"""Drives among SUMO's traffic. The script finds or installs SUMO; the drives are in sumo_rig/."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.exit(subprocess.call([Path(__file__).resolve().parents[1] / "scripts" / "sumo"]))

"""Every drive of Project Chrono's vehicles. The script finds or installs it; the drives are in chrono_rig/."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.exit(subprocess.call([Path(__file__).resolve().parents[1] / "scripts" / "chrono"]))

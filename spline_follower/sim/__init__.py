"""The built-in simulator: a vehicle, traffic, scenarios and their judges."""

from pathlib import Path

DEMO_ROAD = Path(__file__).parent / "demo.yaml"


def road_file(name: str) -> Path:
    """The file that a node's or a launch file's `road` names, where "demo" is the demo road."""
    return DEMO_ROAD if name == "demo" else Path(name)

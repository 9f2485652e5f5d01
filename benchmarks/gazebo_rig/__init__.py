"""Runs the product in real Gazebo, and judges it on Gazebo's ground truth. Start it with scripts/gazebo.

Gazebo's bindings are imported here, before numpy or ROS can load an older C++ library than they need.
"""

import pkgutil
from importlib import import_module
from typing import Any

import gz


def _newest(library: str) -> str:
    """Each release numbers its packages differently."""
    return "gz." + max(module.name for module in pkgutil.iter_modules(gz.__path__) if module.name.startswith(library))


transport = import_module(_newest("transport"))


def gz_type(name: str) -> Any:
    """The class of a type such as gz.msgs.WorldControl."""
    short = name.rpartition(".")[2]
    module = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in short).lstrip("_")
    module = module.replace("point_cloud", "pointcloud")
    return getattr(import_module(f"{_newest('msgs')}.{module}_pb2"), short)

"""Road files: waypoint tables, GPX tracks, YAML scenes and bags."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .checking import build
from .documents import read_yaml
from .options import Options

if TYPE_CHECKING:
    from .loading import Scene, load_roads, load_scene, scene_from_mapping

__all__ = ["Options", "Scene", "build", "load_roads", "load_scene", "read_yaml", "scene_from_mapping"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that reading a parameter file does not pay for numpy and scipy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".loading", __name__), name)

"""Road files: `formats` lists what is read, and `loading` makes roads of it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .loading import Scene, is_map, load_map, load_roads, load_scene, scene_from_mapping, scene_on_map, survey

__all__ = ["Scene", "is_map", "load_map", "load_roads", "load_scene", "scene_from_mapping", "scene_on_map", "survey"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` can list the options without loading numpy and scipy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".loading", __name__), name)

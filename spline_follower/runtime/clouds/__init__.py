"""Turns a point cloud into detections: `layout` unpacks it, `ground` finds what stands, and `clusters` boxes that."""

from .layout import BadCloud, Cloud, unpack
from .reading import read_cloud

__all__ = ["BadCloud", "Cloud", "read_cloud", "unpack"]

"""Follows what every sensor reports from frame to frame. It knows no road, and nothing of braking."""

from .tracker import Tracker

__all__ = ["Tracker"]

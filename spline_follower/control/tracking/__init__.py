"""Follows detected objects from frame to frame, and picks out those that may be in our way."""

from .tracker import Tracker

__all__ = ["Tracker"]

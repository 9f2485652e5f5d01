"""Which road to drive, in which gear, and how far along it the vehicle is."""

from .router import Router

__all__ = ["Router"]

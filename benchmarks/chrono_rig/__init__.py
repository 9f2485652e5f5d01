"""Drives Project Chrono's multibody vehicles by their pedals. Start it with scripts/chrono."""

"""Roads: the spline and the cleaning of waypoints. Geometry only."""

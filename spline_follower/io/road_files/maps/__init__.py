"""Maps of lanes: OpenDRIVE and Lanelet2."""

"""Files: roads, scenes, parameters, bags and traces."""

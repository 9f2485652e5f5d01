"""The follower among the cars, walkers and lights of SUMO, in the towns of OpenDRIVE maps."""

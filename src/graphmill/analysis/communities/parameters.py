"""The resolution of the communities, as the config, the command line and Python declare it."""

DEFAULT_RESOLUTION, MAX_RESOLUTION = 1.0, 1e6
RESOLUTION_DESCRIPTION = "of the communities: a higher value gives more and smaller ones"

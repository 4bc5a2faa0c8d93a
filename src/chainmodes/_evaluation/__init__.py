"""Agreement with known classes, and the thesis's experiment, which tabulates it over many runs."""

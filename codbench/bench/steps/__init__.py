"""Work that a suite does before or after its jobs."""

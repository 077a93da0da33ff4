"""`events`: runs as a stream, one line for each start and finish."""

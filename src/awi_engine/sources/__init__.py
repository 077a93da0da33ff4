"""Paths, folders, pipes and growing files, as JSON records."""

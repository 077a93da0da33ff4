"""The files that a run changed."""

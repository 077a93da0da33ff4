"""Whole runs saved as one document: benchmark trajectories and lists of chat messages."""

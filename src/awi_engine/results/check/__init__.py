"""A policy's verdicts."""

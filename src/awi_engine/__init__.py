"""Reads agent traces and finds their faults."""

"""Runs a workflow under its controls. Only `models` and `servers` import the optional extra."""

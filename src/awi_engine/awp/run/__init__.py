"""Runs a workflow under its controls. The optional extra is imported only for a workflow with an agent step."""

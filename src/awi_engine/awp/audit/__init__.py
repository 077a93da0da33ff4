"""Verifies audit logs of the Agentic Workflow Protocol, v1alpha1. It judges events as written, not the model."""

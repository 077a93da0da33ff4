"""The Agentic Workflow Protocol: its manifests, their runs and their audit logs."""

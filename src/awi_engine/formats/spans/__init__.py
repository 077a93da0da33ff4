"""Span containers. Each turns its records into the one flat `Span`, which the dialects then read."""

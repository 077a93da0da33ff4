"""Redacted copies of traces for other people and other tools."""

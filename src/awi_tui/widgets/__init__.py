"""Widgets only draw: each asks the state for the lines in view."""

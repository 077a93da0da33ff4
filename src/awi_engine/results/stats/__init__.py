"""Totals by trace, tool and model."""

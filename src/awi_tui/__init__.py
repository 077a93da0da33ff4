"""The command line and the terminal app."""

__version__ = "1.0.0"

"""The command line and the terminal app."""

__version__ = "2.0.0"

"""Cline, and its forks Roo Code and Kilo Code."""

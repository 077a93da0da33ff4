"""The app that shows two runs side by side."""

"""What the detail pane and the overview show, as lines. Plain Python, called off the UI thread."""

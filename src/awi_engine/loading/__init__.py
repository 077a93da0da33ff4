"""Files to runs: one at a time, many at once, or as they grow."""

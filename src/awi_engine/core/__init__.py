"""What every other package builds on: the model, errors, limits, times, JSON and YAML."""

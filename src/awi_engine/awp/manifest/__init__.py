"""A manifest, from its text to a workflow whose references are resolved."""

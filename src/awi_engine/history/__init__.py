"""Every past run. The logs stay the truth: the index is a cache, and holds no content."""

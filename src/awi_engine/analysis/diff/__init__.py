"""Where two runs, two calls or two texts part."""

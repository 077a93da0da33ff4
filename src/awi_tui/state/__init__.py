"""What the screens show and how keys change it: plain Python, with no terminal."""

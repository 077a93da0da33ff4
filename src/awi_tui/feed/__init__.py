"""Where the traces on the screen come from. Nothing here imports Textual, so it can start first."""

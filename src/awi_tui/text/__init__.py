"""Styled lines, and ways to lay text, values and figures out as lines. Nothing here knows of traces."""

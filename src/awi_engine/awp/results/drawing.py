"""Draws steps and their dependencies, one row a step, with a rail from each step down to those that wait for it."""

from collections import Counter
from collections.abc import Sequence

from awi_engine.awp.manifest.model import Step

MOST_RAILS = 12  # more could not be followed by eye, and the text would grow with the square of the steps
_PLAIN = str.maketrans("○●│─├┤┼╰╯┴", "o*|-+++\\/+")


def rails(steps: Sequence[Step], *, unicode: bool) -> list[str] | None:
    """Rows of one width, for steps in the order that they run in. None if too many rails would stand side by side."""
    waiting = Counter(name for step in steps for name in set(step.depends_on))
    lanes: list[str | None] = []
    rows = []
    for step in steps:
        needed = set(step.depends_on)
        waiting.subtract(needed)
        joined = [column for column, name in enumerate(lanes) if name in needed]
        ending = [column for column in joined if not waiting[lanes[column] or ""]]
        if not ending and None not in lanes:
            lanes.append(None)
        if len(lanes) > MOST_RAILS:
            return None
        own = ending[0] if ending else lanes.index(None)
        rows.append(_row(lanes, own, joined, ending))
        for column in ending:
            lanes[column] = None
        lanes[own] = step.id if waiting[step.id] else None
    width = max(map(len, rows), default=0)
    return [(row if unicode else row.translate(_PLAIN)).ljust(width) for row in rows]


def _row(lanes: list[str | None], own: int, joined: list[int], ending: list[int]) -> str:
    left, right = min([own, *joined]), max([own, *joined])
    cells = []
    for column, name in enumerate(lanes):
        if column == own:
            glyph = "●" if joined else "○"
        elif column in joined:
            glyph = ("╰╯┴" if column in ending else "├┤┼")[0 if column == left else 1 if column == right else 2]
        else:
            glyph = "│" if name else "─" if left < column < right else " "
        cells.append(glyph + ("─" if left <= column < right else " "))
    return "".join(cells).rstrip()

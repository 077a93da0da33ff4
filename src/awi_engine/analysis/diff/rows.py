"""Two runs side by side, lane by lane.

The tool calls are aligned. A model call comes with nearly every one of them and would make each difference two, so
model calls are aligned only between runs that have no tool call.
"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from awi_engine.analysis.diff.aspects import Aspect, aspects_of, likeness, value_of
from awi_engine.analysis.diff.folders import Folders, folders_of
from awi_engine.analysis.diff.pairing import couples
from awi_engine.analysis.diff.steps import Step, agent_names, steps_of
from awi_engine.analysis.shape import Shape

Kind = Literal["same", "changed", "added", "removed"]


class Row(Struct, gc=False):
    a: Step | None
    b: Step | None
    parent: "Row | None"  # whose lane it is in
    depth: int
    changed: tuple[Aspect, ...] = ()
    unknown: tuple[Aspect, ...] = ()  # not recorded on one side or on both

    @property
    def kind(self) -> Kind:
        return "added" if self.a is None else "removed" if self.b is None else "changed" if self.changed else "same"

    @property
    def is_difference(self) -> bool:
        """What ran beneath an added or removed step is part of that one difference."""
        return self.kind != "same" and (self.parent is None or self.parent.kind in ("same", "changed"))

    @property
    def step(self) -> Step:
        """B's, if it has one."""
        step = self.b or self.a
        assert step is not None
        return step


def aligned(a: Shape, b: Shape, ignore_paths: tuple[str, ...] = ()) -> Iterator[Row]:
    """Each row before those of its lane."""
    agents = agent_names(a) & agent_names(b)
    models = not any(operation.type == "tool" for shape in (a, b) for operation in shape.operations)
    folders = folders_of(a.trace, b.trace)
    first = steps_of(a, agents, ignore_paths, folders[0], models=models)
    second = steps_of(b, agents, ignore_paths, folders[1], models=models)
    waiting = [Row(*couple, None, 0) for couple in reversed(couples(first, second))]
    while waiting:
        row = waiting.pop()
        if row.a and row.b:
            _compare(row, row.a, row.b, ignore_paths, folders)
        yield row
        first, second = row.a.lane if row.a else [], row.b.lane if row.b else []
        if first or second:
            waiting += [Row(*couple, row, row.depth + 1) for couple in reversed(couples(first, second))]


def _compare(row: Row, a: Step, b: Step, ignore_paths: tuple[str, ...], folders: Folders) -> None:
    before, after = a.operation, b.operation
    if before.type == "agent":  # what it did is in its lane
        row.changed = ("status",) if before.failed != after.failed else ()
    elif not (a.whole and a.keys[0] == b.keys[0]):
        found = {
            aspect: likeness(
                aspect, value_of(before, aspect, ignore_paths), value_of(after, aspect, ignore_paths), folders
            )
            for aspect in aspects_of(before, after)
        }
        if found["status"] == "changed":
            found.pop("error", None)
        row.changed = tuple(aspect for aspect, verdict in found.items() if verdict == "changed")
        row.unknown = tuple(aspect for aspect, verdict in found.items() if verdict == "unknown")

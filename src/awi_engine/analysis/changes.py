"""The files that a run changed, as far as its calls show. Paths and hunks here are recorded text, unredacted."""

import posixpath
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from awi_engine.analysis.diff.align import matches, stretches
from awi_engine.analysis.paths import RunFolder
from awi_engine.analysis.shape import Shape
from awi_engine.core.model import UNSET, Operation, resolve
from awi_engine.effects import changes_state
from awi_engine.effects.edits import FileEdit, Hunk, edits_of
from awi_engine.effects.observing import footprint_of

Action = Literal["update", "create", "write", "delete", "move", "shell"]
Sign = Literal["+", "-", " "]


class Change(Struct):
    """What one call did to one file. A count is None where the record does not show it."""

    operation: int
    action: Action
    hunks: list[Hunk] = []
    added: int | None = None
    removed: int | None = None
    exact: bool = False


class ChangedFile(Struct):
    path: str  # from the run's folder, if it lies in that
    changes: list[Change]  # in order

    @property
    def added(self) -> int | None:
        return sum(each.added or 0 for each in self.changes) if self._counted else None

    @property
    def removed(self) -> int | None:
        return sum(each.removed or 0 for each in self.changes) if self._counted else None

    @property
    def at_least(self) -> bool:
        """Whether the counts leave out a change of unknown size."""
        return self._counted and not all(each.exact for each in self.changes)

    @property
    def operations(self) -> list[int]:
        return list(dict.fromkeys(each.operation for each in self.changes))

    @property
    def _counted(self) -> bool:
        return any(each.added is not None for each in self.changes)


def changed_files(shape: Shape) -> list[ChangedFile]:
    """In the order in which they were first changed. Raises `AwiError` if the trace's file has changed on disk."""
    folder, ledger = RunFolder(shape.trace.cwd), _Ledger()
    for index in shape.where(_is_call if outcomes_unrecorded(shape) else _took_effect):
        operation = shape.operations[index]
        edits = edits_of(operation)
        for edit in edits:
            target = folder.relative(edit.moved_to, operation.cwd) if edit.moved_to else None
            ledger.edit(index, folder.relative(edit.path, operation.cwd), edit, target, _says_created(operation, edit))
        if changes_state(operation):
            named = {path for edit in edits for path in (edit.path, edit.moved_to) if path}
            named |= {posixpath.basename(path) for path in named}
            for touch in footprint_of(operation).writes:
                path = folder.relative(touch.path, operation.cwd)
                if touch.sure and path != "." and named.isdisjoint((touch.path, posixpath.basename(path))):
                    ledger.unseen(index, path)
    return [ChangedFile(path, changes) for path, changes in ledger.changes.items()]


def diff_rows(hunk: Hunk) -> Iterator[tuple[Sign, str]]:
    """Every row of a hunk. Redact the hunk first: a secret may span rows."""
    before, after = _rows(hunk.before), _rows(hunk.after)
    for removed, added in stretches(matches(before, after), len(before), len(after)):
        yield from (("-", before[at]) for at in removed)
        yield from (("+", after[at]) for at in added)
        if removed.stop < len(before):
            yield " ", before[removed.stop]


def _rows(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def outcomes_unrecorded(shape: Shape) -> bool:
    """Whether the model went on from its calls, and yet none has an outcome. All that they asked for is then listed."""
    calls = [each for each in shape.operations if each.type == "tool"]
    if not calls or any(each.status != "unknown" or each.result is not UNSET for each in calls):
        return False
    steps = shape.where(lambda each: each.type in ("tool", "model"))
    return ("tool", "model") in pairwise(shape.operations[index].type for index in steps)


def _is_call(operation: Operation) -> bool:
    return operation.type == "tool" and operation.arguments is not UNSET


def _took_effect(operation: Operation) -> bool:
    if not _is_call(operation) or operation.status == "error":
        return False
    return operation.status == "ok" or operation.result is not UNSET


def _says_created(operation: Operation, edit: FileEdit) -> bool:
    result = resolve(operation.result) if edit.action == "write" else None
    return type(result) is str and result.startswith(("File created successfully", "Successfully created"))


class _Ledger:
    def __init__(self) -> None:
        self.changes: dict[str, list[Change]] = {}
        self._texts: dict[str, str] = {}  # of the files that the run wrote whole, so that a rewrite has a true diff

    def edit(self, index: int, path: str, edit: FileEdit, moved_to: str | None, created: bool) -> None:
        text, hunks, exact = self._texts.pop(path, None), edit.hunks, not edit.repeated
        action: Action = "create" if created else edit.action
        if action == "delete":
            hunks = [] if text is None else [Hunk(text, "")]
        elif action != "update" and hunks:
            exact = action == "create" or text is not None
            hunks = [Hunk(text or "", hunks[0].after)]
            self._texts[path] = hunks[0].after
        elif text is not None and hunks and (updated := _applied(text, hunks, edit.repeated)) is not None:
            self._texts[moved_to or path] = updated
            hunks, exact = ([Hunk(text, updated)] if edit.repeated else hunks), True
        if moved_to:
            self.changes.setdefault(path, []).append(Change(index, "move"))
        change = Change(index, action, hunks)
        if hunks:
            signs = [sign for hunk in hunks for sign, _ in diff_rows(hunk)]
            change.added, change.removed, change.exact = signs.count("+"), signs.count("-"), exact
        self.changes.setdefault(moved_to or path, []).append(change)

    def unseen(self, index: int, path: str) -> None:
        self._texts.pop(path, None)
        changes = self.changes.setdefault(path, [])
        if not changes or changes[-1].operation != index:
            changes.append(Change(index, "shell"))


def _applied(text: str, hunks: list[Hunk], repeated: bool) -> str | None:
    for hunk in hunks:
        if not hunk.before or hunk.before not in text or (not repeated and text.count(hunk.before) > 1):
            return None
        # A few bytes of a call must not swell to gigabytes.
        if repeated and text.count(hunk.before) * len(hunk.after) > len(text) + len(hunk.after) * 100:
            return None
        text = text.replace(hunk.before, hunk.after)
    return text

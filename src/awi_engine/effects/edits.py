"""What an edit, a write or a patch says that it does to each file."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from awi_engine.core.model import Operation
from awi_engine.effects.calls import patches_of
from awi_engine.effects.tools import Call, calls_of

REPLACEMENTS = (
    ("old_string", "new_string"),
    ("old_str", "new_str"),
    ("oldString", "newString"),
    ("oldText", "newText"),
    ("old_text", "new_text"),
    ("search", "replace"),
)
_WRITTEN = ("content", "file_text", "contents")
_INSERTED = ("insert_text", "new_str", "new_text")
_EVERYWHERE = ("replace_all", "replaceAll", "change_all", "allow_multiple")
_FILE_HEADER = re.compile(r"[ \t]*\*\*\* (Add|Update|Delete) File: *(.*\S)")
_MOVE = re.compile(r"[ \t]*\*\*\* Move to: *(.*\S)")
_RANGES = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_BLOCK_MARK = re.compile(r"^(?:[-<]{3,20} SEARCH>?|={3,20}|[+>]{3,20} REPLACE>?)\r?(?:\n|\Z)", re.MULTILINE)
_LINE_HINT = re.compile(r"\A(?::(?:start|end)_line:.*\n)+-+\r?\n")


class Hunk(Struct, frozen=True):
    before: str
    after: str


class FileEdit(Struct):
    path: str  # as written
    action: Literal["update", "create", "write", "delete"]  # a write may create or replace: the call does not say
    hunks: list[Hunk]  # empty if the call does not spell out its change
    repeated: bool = False  # a hunk applies wherever it matches, and the call does not say how often
    moved_to: str | None = None


def edits_of(operation: Operation) -> list[FileEdit]:
    """Whether or not the call succeeded."""
    edits: list[FileEdit] = []
    for call in calls_of(operation):
        for patch in patches_of(call):
            edits += _envelope(patch) if "*** " in patch and _FILE_HEADER.search(patch) else _unified(patch)
        if call.edits and not (call.kind == "patch" and call.patch):
            edits += _tool_edits(call)
    return edits


def cancel_out(operations: list[Operation]) -> bool:
    """Whether, made in this order, each replacement is taken back by a later one."""
    standing: dict[str, list[Hunk]] = {}
    for operation in operations:
        edits = edits_of(operation)
        if not edits or any(edit.action != "update" or edit.moved_to or not edit.hunks for edit in edits):
            return False
        for edit in edits:
            made = standing.setdefault(edit.path, [])
            for hunk in edit.hunks:
                if (reverse := Hunk(hunk.after, hunk.before)) in made[-8:]:
                    made.remove(reverse)
                else:
                    made.append(hunk)
    return not any(standing.values())


def _tool_edits(call: Call) -> Iterator[FileEdit]:
    arguments = call.arguments if type(call.arguments) is dict else {}
    listed = arguments.get("edits") or arguments.get("operations")
    parts = [part for part in listed if type(part) is dict] if type(listed) is list else [arguments]
    paths = list(dict.fromkeys(call.paths))
    for path in paths:
        own = [part for part in parts if len(paths) == 1 or part.get("file_path") == path]
        hunks = [hunk for part in own for hunk in _replacements(part)]
        written = next((arguments[key] for key in _WRITTEN if type(arguments.get(key)) is str), None)
        if "delete" in call.name.lower():
            yield FileEdit(path, "delete", [])
        elif call.name == "editor" and not arguments.get("old_text") and arguments.get("insert_line") is None:
            yield FileEdit(path, "create", [Hunk("", hunk.after) for hunk in hunks])
        elif call.name == "insert_content":
            yield FileEdit(path, "update", [Hunk("", written)] if written else [])
        elif written is not None and not hunks and len(paths) == 1:
            yield FileEdit(
                path, "create" if "create" in (call.name, arguments.get("command")) else "write", [Hunk("", written)]
            )
        else:
            yield FileEdit(path, "update", hunks, any(part.get(key) is True for part in own for key in _EVERYWHERE))


def _replacements(fields: dict[str, Any]) -> list[Hunk]:
    for old, new in REPLACEMENTS:
        if type(fields.get(old)) is str and type(after := fields.get(new) or "") is str:
            return [Hunk(fields[old], after)]
    if type(blocks := fields.get("diff")) is str:
        texts = _BLOCK_MARK.split(blocks)[1:]
        return [Hunk(_LINE_HINT.sub("", old), new) for old, new in zip(texts[::3], texts[1::3], strict=False)]
    return [Hunk("", fields[key]) for key in _INSERTED if type(fields.get(key)) is str][:1]


def _hunk(rows: list[str]) -> list[Hunk]:
    before = "".join(row[1:] + "\n" for row in rows if not row.startswith("+"))
    after = "".join(row[1:] + "\n" for row in rows if not row.startswith("-"))
    rows.clear()
    return [Hunk(before, after)] if before != after else []


def _envelope(patch: str) -> list[FileEdit]:
    """Codex's format, from `*** Begin Patch` on."""
    edits: list[FileEdit] = []
    rows: list[str] = []
    for row in [*patch.split("\n"), "***"]:
        marked = "***" in row and (row.lstrip("\t").startswith("***") or _FILE_HEADER.match(row))
        if not marked and not row.startswith("@@"):
            rows.append(row)
            continue
        hunks = _hunk(rows)
        if edits:
            edits[-1].hunks += hunks
        if header := _FILE_HEADER.match(row):
            path, verb = header[2], header[1]
            edits.append(FileEdit(path, "create" if verb == "Add" else "delete" if verb == "Delete" else "update", []))
        elif edits and (move := _MOVE.match(row)):
            edits[-1].moved_to = move[1]
    return edits


def _unified(patch: str) -> list[FileEdit]:
    edits: list[FileEdit] = []
    rows: list[str] = []
    old_left = new_left = 0  # rows that the hunk has still to bring: until then `--- x` is a removed row
    lines = patch.removesuffix("\n").split("\n")
    for row, following in zip(lines, [*lines[1:], ""], strict=True):
        if (old_left > 0 or new_left > 0) and not row.startswith(("@@", "\\")):
            rows.append(row)
            old_left, new_left = old_left - (not row.startswith("+")), new_left - (not row.startswith("-"))
        elif row.startswith("--- ") and following.startswith("+++ "):
            if edits:
                edits[-1].hunks += _hunk(rows)
            old, new = _named(row, "a/"), _named(following, "b/")
            action: Any = "create" if old == "/dev/null" else "delete" if new == "/dev/null" else "update"
            edits.append(FileEdit(old if action == "delete" else new, action, []))
        elif edits and (ranges := _RANGES.match(row)):
            edits[-1].hunks += _hunk(rows)
            old_left, new_left = int(ranges[1] or 1), int(ranges[2] or 1)
    if edits:
        edits[-1].hunks += _hunk(rows)
    return edits


def _named(header: str, prefix: str) -> str:
    return header[4:].partition("\t")[0].strip().removeprefix(prefix)

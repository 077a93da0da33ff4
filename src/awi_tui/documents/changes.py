"""The files that a run changed, and their diffs."""

from collections.abc import Iterator, Sequence
from itertools import chain

from awi_engine.analysis.changes import Change, ChangedFile
from awi_engine.core.model import UNSET
from awi_engine.privacy.names import safe_name
from awi_engine.results.changes.text import ACTION_NAMES
from awi_tui.documents.content import content_hint, hunk_lines
from awi_tui.documents.facts import line_counts, link
from awi_tui.documents.gist import gist
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.text.document import Document
from awi_tui.text.lines import BLANK, STEP, Line, Span, joined, line, muted


def path_of(file: ChangedFile, number: int, lens: Lens) -> str:
    """A path comes from a call's arguments, so it is content."""
    return safe_name(file.path) if lens.content else f"path-{number + 1}"


def change_counts(change: Change) -> list[Span]:
    return line_counts([ChangedFile("", [change])])


def turn_of(loaded: LoadedTrace, index: int, lens: Lens) -> str:
    operations = loaded.shape.operations
    turns = [above for above in loaded.shape.ancestors(index) if operations[above].mark == "turn"]
    return lens.name(operations[turns[-1]]) if turns else ""


def no_changes(loaded: LoadedTrace) -> str:
    if any(each.type == "tool" and each.arguments is UNSET for each in loaded.shape.operations):
        hint = loaded.shape.trace.capture_hint or "Switch on content capture in the agent's instrumentation."
        return f"Some calls' arguments are not recorded, so what they changed is unknown. {hint}"
    return "No call shows a change to a file."


def diffs_document(loaded: LoadedTrace, changes: Sequence[Change], lens: Lens) -> Sequence[Line]:
    return Document(chain(content_hint(lens), *(_change_lines(loaded, change, lens) for change in changes)))


def _change_lines(loaded: LoadedTrace, change: Change, lens: Lens) -> Iterator[Line]:
    index, operation = change.operation, loaded.shape.operations[change.operation]
    facts = [Span(ACTION_NAMES[change.action], "bold"), Span(lens.name(operation)), muted(turn_of(loaded, index, lens))]
    yield line(link(index), " ", *joined(facts), "  ", *joined(change_counts(change), " "), role="bar", target=index)
    if lens.content and change.hunks:
        yield from hunk_lines(change.hunks, lens.redactor)
    elif lens.content and change.action == "shell":
        yield line(Span("$ ", "faint"), Span(gist(operation, lens), "command"), indent=STEP)
        yield line(muted("The record does not show which lines it changed."), indent=STEP)
    yield BLANK

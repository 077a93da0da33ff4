"""What changed between two calls: the `d` key, and the detail of a comparison."""

from collections.abc import Iterator, Sequence
from typing import Any

from awi_engine.analysis.diff.aspects import Aspect, aspects_of, likeness, value_of
from awi_engine.analysis.diff.folders import SAME_FOLDER, Folders
from awi_engine.core.errors import AwiError
from awi_engine.core.model import UNSET, Operation
from awi_engine.core.wording import compact, duration
from awi_tui.documents.content import content_hint, redacted
from awi_tui.documents.facts import link, status_of
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.feed.outline import previous_call
from awi_tui.text.differences import difference_lines, value_rows
from awi_tui.text.document import Document
from awi_tui.text.lines import STEP, Line, Span, block, line, muted
from awi_tui.text.values import value_lines

_LIKENESS = {
    "same": Span("same", "ok"),
    "folder": Span("same but for the run's folder", "ok"),
    "noise": Span("same but for ids and times", "ok"),
    "changed": Span("changed", "warning"),
    "unknown": muted("cannot be compared: not recorded in full"),
}
_MODEL_LABELS = {"arguments": "Messages", "result": "Reply"}


def call_change_document(loaded: LoadedTrace, index: int, lens: Lens) -> Sequence[Line]:
    operations, previous = loaded.shape.operations, previous_call(loaded.shape, index)
    operation = operations[index]
    if previous is None:
        if operation.type == "tool":
            return [line(muted("This is the first call of its tool."))]
        if index in loaded.shape.model_calls:
            return [line(muted("This is its agent's first model call."))]
        return [line(muted("Only a tool call or a model call has a previous call to compare with."))]
    return Document(_since(loaded, previous, index, lens))


def _since(loaded: LoadedTrace, previous: int, index: int, lens: Lens) -> Iterator[Line]:
    before, after = loaded.shape.operations[previous], loaded.shape.operations[index]
    gap = None if before.end is None or after.start is None else after.start - before.end
    later = muted(f", {duration(gap)} after it" if gap is not None and gap > 0 else "")
    yield line("From ", link(previous), " to ", link(index), later)
    yield from change_lines(before, after, lens)


def change_lines(
    before: Operation, after: Operation, lens: Lens, ignore_paths: tuple[str, ...] = (), folders: Folders = SAME_FOLDER
) -> Iterator[Line]:
    """With content off it still says which parts are equal."""
    statuses = status_of(before), status_of(after)
    status = [statuses[0]] if statuses[0] == statuses[1] else [statuses[0], muted(" → "), statuses[1]]
    yield line(*status, *(span for phrase in _measures(before, after) for span in (Span(" · ", "faint"), phrase)))
    if after.type == "agent":  # what it did is in its calls
        return
    try:
        for aspect in aspects_of(before, after):
            if aspect != "status":
                values = value_of(before, aspect, ignore_paths), value_of(after, aspect, ignore_paths)
                label = _MODEL_LABELS.get(aspect) if after.type == "model" else None
                yield from _aspect_lines(aspect, label, values, lens, folders)
    except AwiError as error:
        yield from block(lens.problem(str(error)), "warning")
    yield from content_hint(lens)


def _measures(before: Operation, after: Operation) -> list[str]:
    phrases = []
    if before.duration is not None and after.duration is not None:
        phrases.append(f"{duration(before.duration)} → {duration(after.duration)}")
    if before.usage and after.usage and before.usage.input is not None and after.usage.input is not None:
        phrases.append(f"{compact(before.usage.input)} → {compact(after.usage.input)} tokens in")
    return phrases


def _aspect_lines(
    aspect: Aspect, model_label: str | None, values: tuple[Any, Any], lens: Lens, folders: Folders
) -> Iterator[Line]:
    if aspect == "error" and not any(values):  # the status has said all there is
        return
    verdict = likeness(aspect, *values, folders)
    yield line(Span(model_label or aspect.capitalize(), "heading"), "  ", _LIKENESS[verdict])
    if not lens.content:
        return
    key = "messages" if model_label and aspect == "arguments" else aspect
    before, after = (redacted(lens.redactor, key, value) for value in values)
    if verdict in ("same", "unknown"):
        if (known := before if after is UNSET else after) is not UNSET:
            yield from value_lines(known)
        return
    rows = [[] if value is None and aspect == "error" else value_rows(value) for value in (before, after)]
    if rows[0] == rows[1]:
        yield line(muted("The difference lies in what is masked, or in white space."), indent=STEP)
    else:
        yield from difference_lines(*rows)

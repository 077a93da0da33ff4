"""What came of a turn, an agent or the whole run: its test runs, the files that it changed, and its last words."""

from collections.abc import Iterator, Sequence
from itertools import islice

from awi_engine.analysis.changes import ChangedFile
from awi_engine.core.errors import AwiError
from awi_engine.core.messages import reply_of
from awi_engine.core.model import UNSET
from awi_engine.core.wording import counted
from awi_engine.privacy.messages import redacted_message
from awi_tui.documents.changes import path_of
from awi_tui.documents.facts import line_counts, link
from awi_tui.documents.lens import Lens
from awi_tui.documents.story import tests_lines, tests_note
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.text.lines import BLANK, STEP, Line, Span, fitted, heading, joined, line, muted, width_of
from awi_tui.text.values import text_lines

_QUICK = 5_000  # operations; a longer run's calls are not all read for a passing look at one row
_MOST_FILES = 12


def outcome_lines(loaded: LoadedTrace, index: int, lens: Lens) -> Iterator[Line]:
    """Of all that ran beneath an operation."""
    place, places = loaded.outline.places[index], loaded.outline.places
    within = range(place + 1, loaded.outline.ends[place])
    if runs := {at: run for at, run in loaded.outcomes.tests.items() if places[at] in within}:
        yield from (BLANK, heading("Test runs", tests_note(runs)), *tests_lines(runs))
    if not within or len(places) > _QUICK:
        return
    try:
        yield from _file_lines(loaded, within, lens)
        if loaded.shape.operations[index].result is UNSET and (said := last_words(loaded, within, lens)):
            yield from (BLANK, line(Span("Last reply  ", "heading"), link(said[0])), *text_lines(said[1]))
    except AwiError as error:
        yield line(Span(lens.problem(str(error)), "warning"))


def last_words(loaded: LoadedTrace, within: Sequence[int], lens: Lens) -> tuple[int, str] | None:
    """The last model call at those places that said anything, and its redacted text. Subagents do not count."""
    places = loaded.outline.places
    steps = loaded.analysis.conversation.steps if lens.content else []
    replies = [step for step in steps if step.kind == "reply" and places[step.index] in within]
    own = min((step.depth for step in replies), default=0)
    for step in reversed(replies):
        if step.depth == own and (reply := reply_of(loaded.shape.operations[step.index])) and reply.text.strip():
            return step.index, redacted_message(reply, lens.redactor).text.strip()
    return None


def _file_lines(loaded: LoadedTrace, within: range, lens: Lens) -> Iterator[Line]:
    places = loaded.outline.places
    files = {
        number: ChangedFile(file.path, changes)
        for number, file in enumerate(loaded.analysis.changes)
        if (changes := [change for change in file.changes if places[change.operation] in within])
    }
    if not files:
        return
    yield from (BLANK, heading("Changed", f"{counted(len(files), 'file')}; C shows the diffs"))
    counts = {number: joined(line_counts([files[number]]), " ") for number in islice(files, _MOST_FILES)}
    widest = max(map(width_of, counts.values()))
    for number, spans in counts.items():
        file, lead = files[number], fitted(spans, widest and widest + 2)
        times = muted(f" ×{len(file.changes):,}" if len(file.changes) > 1 else "")
        path = path_of(file, number, lens)
        yield line(*lead, path, times, indent=STEP, target=file.changes[0].operation, hang=width_of(lead))
    if (more := len(files) - _MOST_FILES) > 0:
        yield line(muted(f"and {more:,} more"), indent=STEP)

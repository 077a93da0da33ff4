"""One step of a conversation as rows: what was said, or a call and what came of it."""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.analysis.changes import diff_rows
from awi_engine.analysis.conversation import Step
from awi_engine.analysis.waits import call_time
from awi_engine.core.errors import AwiError
from awi_engine.core.messages import Message
from awi_engine.core.model import UNSET
from awi_engine.core.wording import counted, duration
from awi_engine.effects.edits import Hunk, edits_of
from awi_engine.privacy.messages import redacted_message
from awi_engine.privacy.names import safe_name
from awi_tui.documents.content import call_lines, hunk_lines
from awi_tui.documents.facts import cost_between, outcome_sign, tests_phrase, tokens_between
from awi_tui.documents.gist import gist, without_folder
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.text.lines import BLANK, STEP, Line, Span, call_row, joined, line, muted, wrapped
from awi_tui.text.markdown import markdown_rows
from awi_tui.text.values import text_lines

_FOLDED = {"prompt": 10, "thinking": 4, "edit": 8}  # rows that show until it is unfolded
_MOST_ROWS = 2_000  # of one part; the detail pane holds any length
_LONGEST_MARKDOWN = 50_000  # characters


class Passage(Struct):
    rows: list[Line]  # none for a reply that only asks for the calls that follow
    spaced: bool = False  # a blank row goes before it


def passage_of(loaded: LoadedTrace, step: Step, lens: Lens, width: int, *, unfolded: bool) -> Passage:
    writer = _Writer(loaded, step, lens, width, unfolded)
    if not lens.content:
        return bare_passage(loaded, step, lens, width)
    try:
        return writer.call() if step.kind == "call" else writer.speech()
    except AwiError as error:
        return Passage([writer.head(), *wrapped(line(Span(lens.problem(str(error)), "warning"), indent=STEP), width)])


def bare_passage(loaded: LoadedTrace, step: Step, lens: Lens, width: int) -> Passage:
    """One row, for which no content is read."""
    return Passage([_Writer(loaded, step, lens, width, False).head()], spaced=step.kind == "prompt")


class _Writer:
    def __init__(self, loaded: LoadedTrace, step: Step, lens: Lens, width: int, unfolded: bool) -> None:
        self.loaded, self.step, self.lens, self.width, self.unfolded = loaded, step, lens, width, unfolded
        self.operation = loaded.shape.operations[step.index]

    def head(self, words: str = "", notes: Iterable[Span] = ()) -> Line:
        loaded, operation, kind = self.loaded, self.operation, self.step.kind
        name, place = self.lens.name(operation), loaded.outline.places[self.step.index]
        signs = [outcome_sign(loaded, self.step.index)]
        if kind == "call":
            time = call_time(loaded.shape.trace, operation)
            head = [muted("▾ " if self.unfolded else "▸ "), Span(name, "error" if signs[0].role == "error" else "tool")]
            took = f"≤{duration(time.unsplit)}" if time.unsplit else duration(time.worked) if time.worked else ""
            right = [*joined(notes, " "), Span(took.rjust(8), "faint")]
            return line(*call_row(head, signs, words, right, self.width))
        glyph, role = {"prompt": ("❯", "heading"), "agent": ("◇", "heading"), "reply": ("·", "model")}.get(
            kind, ("─", "warning")
        )
        end = loaded.outline.ends[place]
        tokens = tokens_between(loaded, place, end)
        figures = [operation.duration and duration(operation.duration), tokens and f"{tokens} tokens"]
        right = joined(Span(text, "faint") for text in (*figures, cost_between(loaded, place, end)) if text)
        spans = call_row([Span(f"{glyph} {name}", role)], signs, words, right, self.width)
        return line(*spans, role="bar" * (kind == "prompt"))

    def call(self) -> Passage:
        operation, lens, tests = self.operation, self.lens, self.loaded.outcomes.tests.get(self.step.index)
        words = without_folder(gist(operation, lens), operation.cwd or self.loaded.shape.trace.cwd)
        hunks = self._hunks()
        signs = [sign for hunk in hunks for sign, _ in diff_rows(hunk)]
        notes = [Span(f"+{signs.count('+'):,}", "added"), Span(f"-{signs.count('-'):,}", "removed")] if hunks else []
        head = self.head(
            words, [tests_phrase(tests)] if tests and tests.outcome != "unknown" and self.width >= 90 else notes
        )
        if self.unfolded:
            lines = call_lines(operation, lens, failed_tests=bool(tests and tests.outcome == "fail"))
            return Passage([head, *self._cut(self._wrapped(lines, STEP)), BLANK])
        return Passage([head, *self._cut(self._wrapped(hunk_lines(hunks, lens.redactor), 0), "edit")])

    def speech(self) -> Passage:
        operation, kind, redactor = self.operation, self.step.kind, self.lens.redactor
        messages = self.loaded.analysis.conversation.messages(self.step)
        parts = [part for message in messages for part in self._parts(redacted_message(message, redactor))]
        rows = [row for part in parts for row in (BLANK, *part)][1:]
        if operation.failed:
            failure = call_lines(replace(operation, messages=None, result=UNSET, arguments=UNSET), self.lens)
            rows += self._cut(self._wrapped(failure, STEP), "thinking")
        if kind != "reply" or operation.failed:
            return Passage([self.head(), *rows], spaced=kind != "event" or bool(rows))
        if operation.result is UNSET and not self.loaded.shape.trace.conversational:
            return Passage([*rows, self.head("its reply is not recorded")], spaced=bool(rows))
        return Passage(rows, spaced=bool(rows))

    def _parts(self, message: Message) -> Iterator[list[Line]]:
        if message.thinking.strip():
            rows = (_restyled(row, "muted italic") for row in self._prose(message.thinking))
            yield _led(Span("∴ ", "faint"), self._cut(rows, "thinking"))
        if not message.text.strip():
            return
        if message.role == "assistant":
            yield _led(Span("▪ ", "model"), self._cut(self._prose(message.text)))
        elif message.role == "user":
            asked = self._cut(self._prose(message.text), "prompt")
            yield [line(Span("┃ ", "accent"), *row.spans) for row in map(_outdented, asked)]
        else:
            size = counted(message.text.count("\n") + 1, "line")
            label = line(muted(f"{'▾' if self.unfolded else '▸'} {safe_name(message.role)} · {size}"))
            yield [label, *(self._cut(self._prose(message.text)) if self.unfolded else ())]

    def _hunks(self) -> list[Hunk]:
        """Those of an edit that took effect."""
        return [] if self.operation.status == "error" else [h for edit in edits_of(self.operation) for h in edit.hunks]

    def _prose(self, text: str) -> Iterator[Line]:
        if len(text) > _LONGEST_MARKDOWN or text.lstrip()[:2] in ('{"', "[{"):
            return self._wrapped(text_lines(text, indent=0), STEP)
        rows = markdown_rows(text, max(self.width - STEP, 8), self.lens.redactor.text)
        return (replace(row, indent=STEP) for row in rows)

    def _wrapped(self, lines: Iterable[Line], indent: int) -> Iterator[Line]:
        return (row for each in lines for row in wrapped(replace(each, indent=each.indent + indent), self.width))

    def _cut(self, rows: Iterator[Line], part: str | None = None) -> list[Line]:
        """`part` is a key of `_FOLDED`."""
        folded = part is not None and not self.unfolded
        most = _FOLDED[part or ""] if folded else _MOST_ROWS
        kept = list(islice(rows, most + 2))
        if len(kept) < most + 2:
            return kept
        kept = kept[:most] if kept[most - 1].spans else kept[: most - 1]
        return [*kept, line(Span("⋯ Space unfolds" if folded else "⋯ Enter shows the rest", "faint"), indent=STEP)]


def _restyled(row: Line, role: str) -> Line:
    return replace(row, spans=tuple(Span(span.text, role) for span in row.spans))


def _outdented(row: Line) -> Line:
    return line(" " * (row.indent - STEP), *row.spans)


def _led(sign: Span, rows: list[Line]) -> list[Line]:
    """The sign takes the place of the first row's indentation."""
    return [line(sign, *_outdented(first).spans) for first in rows[:1]] + rows[1:]

"""What the listed traces record of themselves. It is content, so it is read only when the list asks."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec import Struct

from awi_engine.analysis.attributes import Where, attribute_keys, matches, value_of
from awi_engine.core.errors import AwiError
from awi_engine.core.model import Trace
from awi_tui.feed.loaded import LoadedTrace, TraceSummary
from awi_tui.state.jobs import Job, JobPool

Reader = Callable[[list[str]], Sequence[Trace]]  # takes paths

_NEWS_EVERY = 0.1  # seconds


class Question(Struct, frozen=True):
    conditions: tuple[Where, ...] = ()
    group_by: str = ""


class Answer(Struct):
    size: int  # of the trace when it was asked, in operations
    met: set[Where] = set()
    value: str | None = None  # as recorded
    keys: set[str] = set()  # all that it could be asked for, if something was not found
    problem: str = ""


class Attributes:
    def __init__(self, pool: JobPool, read: Reader, answered: Callable[[], None]) -> None:
        self.question = Question()
        self.answers: dict[str, Answer] = {}  # by trace id
        self._job, self._read, self._answered = Job(pool), read, answered
        self._open = 0

    @property
    def running(self) -> bool:
        return self._open > 0

    def ask(self, question: Question, summaries: Sequence[TraceSummary], loaded: dict[str, LoadedTrace]) -> None:
        """Of the traces that are new or have grown since this was last asked."""
        if question != self.question:
            self.question, self.answers, self._open = question, {}, 0
            self._job.cancel()
        if question == Question() or self.running:
            return
        sizes = {trace_id: answer.size for trace_id, answer in self.answers.items()}
        if due := [each for each in summaries if sizes.get(each.trace_id) != each.totals.operations]:
            self._open = len(due)
            self._job.start(_batched(self._answers(question, due, dict(loaded))), self._take)

    def _answers(
        self, question: Question, due: list[TraceSummary], loaded: dict[str, LoadedTrace]
    ) -> Iterator[tuple[str, Answer]]:
        files: list[str] | None = None
        traces: dict[str, Trace] = {}
        for summary in sorted(due, key=lambda each: each.files):
            answer = partial(Answer, summary.totals.operations)
            try:
                if summary.trace_id in loaded:
                    files, traces = None, {summary.trace_id: loaded[summary.trace_id].shape.trace}
                elif summary.files != files:
                    files, traces = summary.files, {trace.id: trace for trace in self._read(summary.files)}
                if (trace := traces.get(summary.trace_id)) is None:
                    raise AwiError("A file has changed, and no longer holds its trace.")
                met = {where for where in question.conditions if matches(trace, where)}
                value = value_of(trace, question.group_by) if question.group_by else None
                whole = len(met) == len(question.conditions) and (value or not question.group_by)
                found = answer(met, value, set() if whole else attribute_keys(trace))
            except AwiError as error:
                found = answer(problem=str(error))
            yield summary.trace_id, found

    def _take(self, answers: dict[str, Answer]) -> None:
        self.answers |= answers
        self._open -= len(answers)
        self._answered()


def _batched(answers: Iterator[tuple[str, Answer]]) -> Iterator[dict[str, Answer] | None]:
    batch: dict[str, Answer] = {}
    due = time.monotonic() + _NEWS_EVERY
    for trace_id, answer in answers:
        batch[trace_id] = answer
        if time.monotonic() < due:
            yield None
        else:
            yield batch
            batch, due = {}, time.monotonic() + _NEWS_EVERY
    yield batch or None

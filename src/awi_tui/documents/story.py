"""The overview's story: a run turn by turn, its test runs, and the calls that were declined."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import groupby, islice

from awi_engine.core.model import TestRun
from awi_engine.core.wording import counted
from awi_tui.documents.facts import cost_between, link, named, tests_phrase, time_of, tokens_between
from awi_tui.documents.gist import gist
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.feed.outline import between, count_between
from awi_tui.text.lines import STEP, Line, Span, clipped, joined, line, muted, width_of
from awi_tui.text.tables import Row, table

_MOST_TURNS = 30
_MOST_DECLINED = 8
_STRIP = 10  # test runs in a turn's row
_STREAK = 3  # failures in a row that are worth a line
_ROOMY = 100
_WIDEST_NAME = 20
_GLYPHS = {"pass": ("✓", "ok"), "fail": ("✗", "error"), "unknown": ("?", "muted")}


def turn_lines(loaded: LoadedTrace, lens: Lens, width: int) -> Iterator[Line]:
    """Of very many turns, the dearest."""
    outline, turns = loaded.outline, _turns(loaded)
    sums = loaded.summary.prices.sums if loaded.summary.prices and loaded.summary.totals.cost else loaded.tokens
    weights = {place: sums.between(place, outline.ends[place]) for place in turns}
    shown = sorted(nlargest(_MOST_TURNS, turns, key=weights.__getitem__))
    tests = outline.places_of(loaded.outcomes.tests)
    files = _files_by_place(loaded) if turns else {}
    editing = sorted(files)
    labels = {place: named(loaded, outline.indices[place], lens) for place in shown}
    widest = min(max(map(width_of, labels.values()), default=0), _WIDEST_NAME)
    rows = []
    for place in shown:
        index, end = outline.indices[place], outline.ends[place]
        operation, declined = loaded.shape.operations[index], count_between(loaded.outcomes.declined, place, end)
        changed = set[str]().union(*map(files.__getitem__, between(editing, place, end)))
        runs = [loaded.outcomes.tests[outline.indices[at]] for at in between(tests, place, end)]
        figures: list[Span | str | list[Span]] = [
            time_of(operation.duration),
            Span(_count(count_between(loaded.outcomes.stops, place, end) - declined), "error"),
            Span(_count(declined), "warning"),
            _turn_strip(runs),
            _count(len(changed)),
            tokens_between(loaded, place, end) if width >= _ROOMY or sums is loaded.tokens else "",
            cost_between(loaded, place, end),
        ]
        words = gist(operation, lens)
        gap = " " * (2 + max(widest - width_of(labels[place]), 0))
        rows.append(Row([*labels[place], muted(words and gap + words)], figures, index, weights[place]))
    yield from table(("time", "failed", "declined", "tests", "files", "tokens", "cost"), rows, width)
    if more := len(turns) - len(shown):
        yield line(muted(f"and {counted(more, 'cheaper turn')}: - folds the tree to all of them"), indent=STEP)


def _turns(loaded: LoadedTrace) -> list[int]:
    """Their places. A subagent's turns lie within the one that started it."""
    turns: list[int] = []
    for place in loaded.outline.places_of(loaded.shape.where(lambda each: each.mark == "turn")):
        if not turns or place >= loaded.outline.ends[turns[-1]]:
            turns.append(place)
    return turns


def _files_by_place(loaded: LoadedTrace) -> dict[int, list[str]]:
    files: dict[int, list[str]] = {}
    for file in loaded.analysis.changes:
        for index in file.operations:
            files.setdefault(loaded.outline.places[index], []).append(file.path)
    return files


def _count(number: int) -> str:
    return f"{number:,}" if number > 0 else ""


def _turn_strip(runs: Sequence[TestRun]) -> list[Span]:
    return [muted("…" * (len(runs) > _STRIP)), *(Span(*_GLYPHS[run.outcome]) for run in runs[-_STRIP:])]


def tests_lines(runs: dict[int, TestRun]) -> Iterator[Line]:
    if not runs:
        return
    yield line(*(Span(*_GLYPHS[run.outcome], index) for index, run in runs.items()), indent=STEP)
    told = [index for index, run in runs.items() if run.outcome != "unknown"]
    stretches = [list(each) for outcome, each in groupby(told, lambda index: runs[index].outcome) if outcome == "fail"]
    for stretch in sorted(nlargest(3, stretches, key=len)):
        if len(stretch) >= _STREAK:
            ends = [link(stretch[0]), muted(" to "), link(stretch[-1])]
            yield line(Span(f"{len(stretch):,} failed in a row  ", "error"), *ends, indent=STEP, target=stretch[0])
    last = next(reversed(runs))
    yield line("The last is ", link(last), "  ", tests_phrase(runs[last]), indent=STEP, target=last)


def tests_note(runs: dict[int, TestRun]) -> str:
    outcomes = [run.outcome for run in runs.values()]
    words = {"pass": "passed", "fail": "failed", "unknown": "unknown"}
    return ", ".join(f"{outcomes.count(outcome):,} {word}" for outcome, word in words.items() if outcome in outcomes)


def declined_lines(loaded: LoadedTrace, lens: Lens, width: int) -> Iterator[Line]:
    """Like calls that follow each other share a row."""
    places, indices, operations = loaded.outcomes.declined, loaded.outline.indices, loaded.shape.operations
    alike = groupby((indices[at] for at in places), lambda at: (operations[at].identity, gist(operations[at], lens)))
    more = len(places)
    for (_, words), group in islice(alike, _MOST_DECLINED):
        index, *others = group
        more -= 1 + len(others)
        sign = Span(f" ⊘ ×{len(others) + 1:,}" if others else " ⊘", "warning")
        spans = [*named(loaded, index, lens), *joined([sign, muted(words)], " ")]
        yield line(*clipped(spans, width - STEP), indent=STEP, target=index)
    if more:
        yield line(muted(f"and {more:,} more: the filter status:declined shows all"), indent=STEP)

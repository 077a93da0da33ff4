"""The overview: what went wrong in a run, and where its time and money went. Each entry has a target."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import accumulate, pairwise

from awi_engine.analysis.cost.headline import headline
from awi_engine.analysis.shape import TOP
from awi_engine.analysis.stats import subagents
from awi_engine.analysis.tally import UNKNOWN_MODEL
from awi_engine.analysis.totals import Meter, Totals, known_sum
from awi_engine.analysis.waits import call_time
from awi_engine.core.times import format_time
from awi_engine.core.wording import compact, counted, dollars, duration
from awi_engine.rules.findings import describe_impact
from awi_tui.documents.concerns import DIAGNOSING, verdicts_of, warnings_of
from awi_tui.documents.facts import (
    cost_of,
    line_counts,
    link,
    linked,
    meter_of,
    named,
    outcome_sign,
    time_of,
    tokens_of,
    totals_phrases,
)
from awi_tui.documents.gist import gist
from awi_tui.documents.lens import Lens
from awi_tui.documents.notes import NoteTexts, all_note_lines
from awi_tui.documents.outcome import last_words
from awi_tui.documents.story import declined_lines, tests_lines, tests_note, turn_lines
from awi_tui.feed.loaded import LoadedTrace, tokens_used
from awi_tui.text.document import Document
from awi_tui.text.lines import BLANK, STEP, Line, Span, heading, joined, line, muted, wrapped
from awi_tui.text.plots import Point, plot
from awi_tui.text.tables import Row, table

_TOP = 5
_ROOMY = 100  # cells from which a finding also names its first call
_TOP_FINDINGS = 10
_REPLY_ROWS = 3
_EXCERPT = 1_000  # characters
_ENDINGS = {
    "completed": Span("completed", "ok"),
    "error": Span("ended on an error", "error"),
    "limit": Span("ended at a limit", "error"),
    "interrupted": Span("interrupted", "warning"),
}


def overview_document(loaded: LoadedTrace, lens: Lens, width: int, notes: NoteTexts | None = None) -> Sequence[Line]:
    return Document(_Overview(loaded, lens, width).lines(notes or {}))


def _section(title: str, lines: Iterable[Line], note: str = "") -> list[Line]:
    body = list(lines)
    return [BLANK, heading(title, note), *body] if body else []


class _Overview:
    def __init__(self, loaded: LoadedTrace, lens: Lens, width: int) -> None:
        self.loaded, self.lens, self.width = loaded, lens, width
        self.shape, self.operations = loaded.shape, loaded.shape.operations
        self.meter: Meter = meter_of(loaded)
        self.entries = loaded.summary.entries
        spending = self.shape.metered | self.shape.billed
        trace, tools = self.shape.trace, self.shape.where(lambda each: each.type == "tool")
        self.times = {index: call_time(trace, self.operations[index]) for index in tools}
        self.spenders = [index for index in self.shape.order if index in spending]

    def lines(self, notes: NoteTexts) -> Iterator[Line]:
        yield from self._summary()
        waste, tests = self.loaded.summary.diagnosis.waste, self.loaded.outcomes.tests
        wasted = ", ".join(describe_impact(waste)) if waste else ""
        yield from _section("Findings", self._findings(), wasted and f"{wasted} wasted in all")
        yield from _section("Accepted", self._accepted())
        yield from _section("Notes", all_note_lines(self.loaded, notes, self.lens))
        yield from _section("Policy", self._verdicts())
        yield from _section("Cost", self._cost(), "$ shows each source")
        yield from _section("Turns", turn_lines(self.loaded, self.lens, self.width))
        yield from _section("Test runs", tests_lines(tests), tests_note(tests))
        yield from _section("Declined calls", declined_lines(self.loaded, self.lens, self.width))
        yield from _section("Last reply", self._last_reply(), "v shows the conversation")
        yield from _section("Warnings", self._warnings())
        yield from self._plots()
        yield from _section("Slowest calls", self._slowest())
        yield from _section("Long waits", self._waits(), "for approval, as a rule; ≤ where the record has no split")
        yield from _section("Dearest calls", self._dearest())
        yield from _section("Tools", self._tools())
        yield from _section("Models", self._models())
        yield from _section("Subagents", self._subagents())

    def _summary(self) -> Iterator[Line]:
        shape, totals = self.shape, self.loaded.summary.totals
        idle = sum(length for _, length in self.loaded.timeline.gaps) if self.loaded.timeline else 0
        took = shape.span and duration(shape.span[1] - shape.span[0]) + (f" ({duration(idle)} idle)" if idle else "")
        ending = _ENDINGS[shape.ending.kind] if shape.ending else None
        began = format_time(shape.span[0]).rpartition(":")[0].replace("T", " ") + "Z" if shape.span else ""
        harness = muted(self.lens.title(shape.trace.harness))
        yield line(*joined([counted(totals.operations, "operation"), took, ending, harness, muted(began)]))
        cached = totals.cache_read_tokens and totals.input_tokens and totals.cache_read_tokens / totals.input_tokens
        counts = totals_phrases(totals, len(self.loaded.outcomes.empty_searches))
        if phrases := joined([*counts, muted(f"{cached:.0%} cached" if cached else "")]):
            yield line(*phrases)
        if files := self.loaded.analysis.changes:
            yield line(
                *joined([f"{counted(len(files), 'file')} changed", *line_counts(files), muted(" C shows them")], " ")
            )

    def _findings(self) -> Iterator[Line]:
        if not self.entries:
            unseen = self.loaded.summary.diagnosis.warnings or self.loaded.summary.diagnosis.damage
            none = "None in what could be checked." if unseen else "None."
            yield line(muted(none if self.loaded.summary.diagnosed else DIAGNOSING), indent=STEP)
            return
        rows = []
        dearest = sorted(self.entries[:_TOP_FINDINGS], key=lambda entry: entry.lead.position)
        widest, roomy = max(len(entry.lead.title) for entry in dearest), self.width >= _ROOMY
        for entry in dearest:
            lead, impact = entry.lead, entry.lead.impact or Totals()
            first = lead.operations[0] if lead.operations else self.loaded.outline.indices[0]
            label = [Span(f"{lead.severity.upper():<6} {lead.rule_id} ", lead.severity), Span(lead.title.ljust(widest))]
            where = [Span("  "), *named(self.loaded, first, self.lens)] if lead.operations and roomy else []
            rows.append(Row([*label, *where], [time_of(impact.duration), tokens_of(impact), cost_of(impact)], first))
        yield from table(("time", "tokens", "cost"), rows, self.width)
        if (more := len(self.entries) - len(rows)) > 0:
            yield line(muted(f"and {more:,} more, in the findings pane"), indent=STEP)

    def _accepted(self) -> Iterator[Line]:
        aside = self.loaded.summary.diagnosis.set_aside
        for findings, why in (aside.known, "known from the baseline"), (aside.ignored, "ignored by the config"):
            if findings:
                yield line(muted(f"{counted(len(findings), 'finding')} {why}"), indent=STEP)

    def _verdicts(self) -> Iterator[Line]:
        verdicts = verdicts_of(self.loaded.summary, self.lens)
        for verdict in (each for each in verdicts if each.kind != "satisfied"):
            first = next(iter(verdict.operations), None)
            yield line(Span(verdict.label, verdict.role), muted(f"  {verdict.title}"), indent=STEP, target=first)
        if satisfied := sum(each.kind == "satisfied" for each in verdicts):
            yield line(Span(f"✓ {counted(satisfied, 'rule')} satisfied", "ok"), indent=STEP)

    def _cost(self) -> Iterator[Line]:
        if self.loaded.summary.prices and self.shape.model_calls:
            for sentence in headline(self.shape, self.loaded.analysis.costs):
                yield line(*linked(sentence), indent=STEP)

    def _last_reply(self) -> Iterator[Line]:
        if said := last_words(self.loaded, range(len(self.operations)), self.lens):
            index, words = said[0], " ".join(said[1][:_EXCERPT].split())
            first, *rows = wrapped(line(link(index), f" {words}", indent=STEP, target=index), self.width)
            yield from (first, *(line(*row.spans, indent=STEP) for row in rows[: _REPLY_ROWS - 1]))
            if len(rows) >= _REPLY_ROWS or len(said[1]) > _EXCERPT:
                yield line(Span("⋯", "faint"), indent=STEP)

    def _warnings(self) -> Iterator[Line]:
        for sentence in warnings_of(self.loaded.summary, self.lens):
            yield line(Span("! ", "warning"), sentence, indent=STEP)

    def _plots(self) -> Iterator[Line]:
        usages = [(index, usage) for index in self.spenders if (usage := self.operations[index].usage)]
        lanes: dict[int, list[Point]] = {}
        for index, usage in usages:
            if usage.input and index in self.shape.model_calls:
                lanes.setdefault(self.shape.owners[index], []).append(Point(index, usage.input))
        depths = {owner: 0 if owner == TOP else self.shape.trace.depths[owner] for owner in lanes}
        main = min(lanes, key=lambda owner: (len(lanes[owner]) < 2, depths[owner], -len(lanes[owner])), default=TOP)
        whose = "each model call" if len(lanes) < 2 else "the main agent's calls; $ shows each agent"
        yield from self._plot("Context", f"input tokens of {whose}", lanes.get(main, []), priced=False)
        spent = [(index, cost) for index in self.spenders if (cost := self.meter.costs.get(index))]
        if not (priced := bool(spent)):
            spent = [(index, tokens_used(usage)) for index, usage in usages]
        sums = accumulate(amount for _, amount in spent)
        points = [Point(index, total) for (index, _), total in zip(spent, sums, strict=True)]
        yield from self._plot(
            "Spend", f"{'cost' if priced else 'tokens'} so far, call by call", points, priced=priced, cumulative=True
        )

    def _plot(
        self, title: str, note: str, points: list[Point], *, priced: bool, cumulative: bool = False
    ) -> Iterator[Line]:
        if len(points) < 2 or not any(point.value > 0 for point in points):
            return
        marks = self._marks(points)
        scale = dollars if priced else lambda value: compact(round(value))
        yield from _section(title, plot(points, marks, self.width, scale), note)
        legend = [
            f"{mark} {what}"
            for mark, what in (("▲", "compaction"), ("●", "finding"))
            if any(each.text == mark for each in marks.values())
        ]
        rises = [Point(after.index, after.value - before.value) for before, after in pairwise([Point(0, 0), *points])]
        peak = max(rises if cumulative else points, key=lambda point: point.value).index
        word = "steepest" if cumulative else "highest"
        ends = [link(points[0].index), muted(" to "), link(points[-1].index), muted(f", {word} at "), link(peak)]
        yield line(*ends, muted("".join(f"  {each}" for each in legend)), indent=10, target=peak)

    def _marks(self, points: list[Point]) -> dict[int, Span]:
        """By the first point at or after each. Later marks cover earlier ones, so the worst finding comes last."""
        firsts = [(entry.lead.operations[0], entry.lead.severity) for entry in self.entries if entry.lead.operations]
        marks = [Span("▲", "bold", index) for index in self.shape.where(lambda each: each.mark == "compaction")]
        marks += [Span("●", severity, index) for index, severity in reversed(firsts)]
        moments = self.shape.positions
        drawn = [moments[point.index] for point in points]
        return {min(bisect_left(drawn, moments[mark.target or 0]), len(points) - 1): mark for mark in marks}

    def _call(self, index: int, figures: Sequence[Span | str], weight: float) -> Row:
        """Its sign has a column, so that a long name cannot push it out."""
        operation = self.operations[index]
        words = gist(operation, self.lens)
        label = [*named(self.loaded, index, self.lens), muted(words and f"  {words}")]
        return Row(label, [outcome_sign(self.loaded, index), *figures], index, weight)

    def _slowest(self) -> Iterator[Line]:
        """A call that only waits for the calls beneath it is not slow itself."""
        models, lanes = self.shape.model_calls, self.shape.lanes
        timed = [(took, index) for index in models if (took := self.operations[index].duration)]
        timed += [(time.worked, index) for index, time in self.times.items() if time.worked and index not in lanes]
        rows = [self._call(index, [duration(took)], took) for took, index in nlargest(_TOP, timed)]
        return table(("", "time"), rows, self.width)

    def _waits(self) -> Iterator[Line]:
        lanes = self.shape.lanes
        waits = [(time.waited or time.unsplit, index) for index, time in self.times.items() if index not in lanes]
        rows = [
            self._call(index, ["≤" * bool(self.times[index].unsplit) + duration(wait)], wait)
            for wait, index in nlargest(_TOP, waits)
            if wait
        ]
        return table(("", "time"), rows, self.width)

    def _dearest(self) -> Iterator[Line]:
        def spent(index: int) -> tuple[float, int]:
            return self.meter.costs.get(index) or 0, tokens_used(self.operations[index].usage)

        dearest = {index: self.meter.totals([index]) for index in nlargest(_TOP, self.spenders, key=spent)}
        priced = any(each.cost for each in dearest.values())
        missed = {miss.operation for miss in self.loaded.analysis.costs.misses} if self.loaded.summary.prices else ()
        rows = []
        for index, each in dearest.items():
            figures: list[Span | str] = [
                Span("cache miss" * (index in missed), "warning"),
                tokens_of(each),
                cost_of(each),
            ]
            rows.append(self._call(index, figures, (each.cost if priced else each.tokens) or 0))
        return table(("", "", "tokens", "cost"), rows, self.width)

    def _tools(self) -> Iterator[Line]:
        """Each leads to its first failure, or else its first call."""
        calls: dict[str, list[int]] = {}
        for index in self.shape.where(lambda each: each.type == "tool"):
            calls.setdefault(self.operations[index].identity, []).append(index)
        rows, empty = [], self.loaded.outcomes.empty_searches
        for name, indices in calls.items():
            failures = [at for at in indices if self.operations[at].failed and at not in empty]
            declines = sum(self.operations[at].declined for at in indices)
            target = (failures or indices)[0]
            failed = Span(f"{len(failures):,}" if failures else "", "error")
            declined = Span(f"{declines:,}" if declines else "", "warning")
            times = [self.times[index] for index in indices]
            worked = known_sum(time.unsplit or time.worked for time in times)
            took = "≤" * any(time.unsplit for time in times) + time_of(worked)
            cells: list[Span | str] = [f"{len(indices):,}", failed, declined, took]
            rows.append(Row([Span(self.lens.label("tool", name))], cells, target, len(indices)))
        return table(("calls", "failed", "declined", "time"), sorted(rows, key=lambda row: -row.weight), self.width)

    def _models(self) -> Iterator[Line]:
        calls: dict[str | None, list[int]] = {}
        counting = self.shape.model_calls.union(self.spenders)
        for index in self.shape.order:
            if index in counting:
                calls.setdefault(self.operations[index].model, []).append(index)
        return self._spending(
            (UNKNOWN_MODEL if name is None else self.lens.label("model", name), indices[0], self.meter.totals(indices))
            for name, indices in calls.items()
        )

    def _subagents(self) -> Iterator[Line]:
        return self._spending(
            (self.lens.name(self.operations[index]), index, totals) for index, totals in subagents(self.meter).items()
        )

    def _spending(self, groups: Iterable[tuple[str, int, Totals]]) -> Iterator[Line]:
        rows = [
            Row(
                [Span(name)],
                [f"{each.model_calls + each.tool_calls:,}", tokens_of(each), cost_of(each)],
                index,
                each.tokens or 0,
            )
            for name, index, each in groups
        ]
        return table(("calls", "tokens", "cost"), sorted(rows, key=lambda row: -row.weight), self.width)

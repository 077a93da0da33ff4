"""The results of `ls`, `usage`, `grep` and `note`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import UNSET, msgpack
from msgspec.structs import replace

from awi_engine.analysis.tally import Tally
from awi_engine.analysis.totals import Totals
from awi_engine.core.model import operation_alias
from awi_engine.core.result import milliseconds
from awi_engine.core.times import format_time
from awi_engine.history.catalog import History
from awi_engine.history.spend import Spend
from awi_engine.history.summary import RunSummary
from awi_engine.results.history import shapes
from awi_engine.results.stats.totals import share, totals_fields, work_fields
from awi_engine.sources.inputs import shown

if TYPE_CHECKING:
    from awi_engine.history.notes import Note
    from awi_engine.history.reading import Answer
    from awi_engine.history.search import Match
    from awi_engine.privacy.redact import Level

_TALLY = msgpack.Decoder(Tally)


def list_value(
    history: History,
    *,
    titles: "Level | None" = None,
    groups: Mapping[str, str | None] | None = None,
    limit: int | None = None,
) -> shapes.ListValue:
    runs = [_run(run) for run in history.runs[:limit]]
    if titles:
        from awi_engine.history.titles import title_of

        for value, run in zip(runs, history.runs, strict=False):
            value.title = title_of(run, titles)
    for value in runs:
        value.group = UNSET if groups is None else groups.get(value.id)
    return shapes.ListValue(1, history.complete, runs, len(history.runs) - len(runs), _warnings(history))


def _run(run: RunSummary) -> shapes.RunValue:
    return shapes.RunValue(
        id=run.id,
        file=shown(run.file),
        format=run.format,
        agent=run.agent,
        name=run.name,
        project=run.project,
        start_time=_time(run.start),
        end_time=_time(run.end),
        duration_ms=milliseconds(run.end - run.start) if run.start and run.end else None,
        ending=run.ending,
        running=run.running,
        complete=run.complete,
        worst_severity=run.severity,
        rule_ids=run.rule_ids,
        title=None,
        **totals_fields([_TALLY.decode(run.packed_tally)]),
    )


def usage_value(history: History, spend: Spend, by: str) -> shapes.UsageValue:
    def fields(runs: int, totals: Totals) -> dict[str, Any]:
        return work_fields(totals) | {"runs": runs, "cache_share": share(totals.cache_read_tokens, totals.input_tokens)}

    rows = [shapes.UsageRow(key=row.key, **fields(row.runs, row.totals)) for row in spend.rows]
    totals = replace(spend.totals, unmetered=spend.totals.unmetered + len(history.failed))
    return shapes.UsageValue(
        1, history.complete, by, rows, shapes.UsageTotals(**fields(spend.runs, totals)), _warnings(history)
    )


def grep_value(history: History, answers: "Iterable[Answer[list[Match]]]") -> shapes.GrepValue:
    by_run = {answer.run.id: answer for answer in answers}
    found = [(run, matches) for run in history.runs if run.id in by_run and (matches := by_run[run.id].value)]
    errors = sorted({answer.error for answer in by_run.values() if answer.error})
    return shapes.GrepValue(
        version=1,
        complete=history.complete and not errors,
        matches=[
            shapes.MatchValue(
                run.id, operation_alias(each.operation), each.type, each.name, _time(each.time), each.part, each.line
            )
            for run, matches in found
            for each in matches
        ],
        runs=[
            shapes.MatchedRun(run.id, shown(run.file), run.agent, run.project, _time(run.start), len(matches))
            for run, matches in found
        ],
        searched=len(history.runs),
        warnings=[*_warnings(history), *errors],
    )


def notes_value(run_id: str, notes: "Sequence[Note]") -> shapes.NotesValue:
    return shapes.NotesValue(
        1,
        run_id,
        [
            shapes.NoteValue(
                number, None if note.operation is None else operation_alias(note.operation), note.text, note.time
            )
            for number, note in enumerate(notes, 1)
        ],
    )


def _time(instant: int | None) -> str | None:
    return None if instant is None else format_time(instant)


def _warnings(history: History) -> list[str]:
    damaged = [
        f"{shown(run.file)}: part of it could not be read. `awi-tui stats {run.id}` says where."
        for run in history.runs
        if not run.complete
    ]
    return [*history.failed.values(), *damaged, *history.warnings]

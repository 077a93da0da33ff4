"""What the page shows of one trace, as JSON for its script. Every recorded text in it is masked and sanitized."""

from typing import Any

from awi_engine.analysis.cost.headline import headline as cost_headline
from awi_engine.analysis.cost.model import Source
from awi_engine.analysis.shape import TOP
from awi_engine.analysis.timeline import Timeline
from awi_engine.analysis.totals import Meter
from awi_engine.core.jsontext import dump
from awi_engine.core.model import UNSET, Operation, Trace, operation_alias, trace_alias
from awi_engine.core.values import present
from awi_engine.core.wording import compact, counted, dollars, duration
from awi_engine.effects import gist
from awi_engine.export.overview import run_facts
from awi_engine.formats.fields import mapping, text
from awi_engine.privacy.masker import Masker
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.call_line import clipped
from awi_engine.results.changes.build import file_value
from awi_engine.results.changes.shapes import ChangedFileValue
from awi_engine.results.changes.text import ACTION_NAMES, counts_of
from awi_engine.results.check.build import Checked
from awi_engine.results.cost.text import SOURCE_NAMES
from awi_engine.rules.findings import Entry, describe_impact, entries, headline
from awi_engine.trace_analysis import TraceAnalysis

_LONGEST_VALUE = 20_000
_MOST_SOURCES = 100
_WORST_FIRST = ("violated", "unverifiable", "satisfied")


def trace_data(
    number: int, run: TraceAnalysis, masked: Trace, masker: Masker, checked: Checked | None
) -> dict[str, Any]:
    """Operations are named by their `op-N`, and listed as the unfolded tree has them."""
    verdicts = checked.traces[number].judgement.verdicts if checked else []
    return {
        "alias": trace_alias(number),
        "name": clipped(masked.name or ""),
        "facts": run_facts(run),
        "findings": [_finding(entry, masked) for entry in entries(run.priced_diagnosis.findings)],
        "verdicts": [
            {"level": each.verdict, "rules": sanitize(each.rule_id), "title": each.message}
            | {"operations": list(map(operation_alias, each.operations))}
            for each in sorted(verdicts, key=lambda each: _WORST_FIRST.index(each.verdict))
        ],
        "costSummary": cost_headline(run.shape, run.costs),
        "sources": [_source(source, masked) for source in run.costs.sources[:_MOST_SOURCES]],
        "moreSources": max(0, len(run.costs.sources) - _MOST_SOURCES),
        "changes": [_changed(file_value(place, file, masker)) for place, file in enumerate(run.changes, 1)],
        "rows": [_row(index, masked, run.meter, run.timeline) for index in run.shape.beneath(TOP)],
    }


def _source(source: Source, masked: Trace) -> dict[str, Any]:
    operation, is_result = masked.operations[source.operation], source.kind == "tool"
    carried = f"{compact(source.tokens)} tokens, carried by {counted(source.calls, 'call')}"
    return {
        "rules": operation_alias(source.operation),
        "title": clipped(operation.identity) if is_result else SOURCE_NAMES[source.kind],
        "where": clipped(_gist(operation, masked.cwd)) if is_result else "",
        "cost": carried if source.cost is None else f"{carried} · {dollars(source.cost)}",
        "operations": [operation_alias(source.operation)],
    }


def _changed(file: ChangedFileValue) -> dict[str, Any]:
    return {
        "title": clipped(file.path),
        "where": ACTION_NAMES[file.changes[-1].action],
        "cost": counts_of([file]),
        "operations": file.operation_ids,
        "diffs": [(change.operation_id, _shown("⋯\n".join(change.hunks))) for change in file.changes if change.hunks],
    }


def _finding(entry: Entry, masked: Trace) -> dict[str, Any]:
    lead = entry.lead
    where = [
        f"{clipped(masked.operations[index].identity)} at {operation_alias(index)}" for index in lead.operations[:1]
    ]
    return {
        "level": lead.severity,
        "rules": " ".join(entry.rule_ids),
        "title": lead.title,
        "where": "".join(where),
        "cost": headline(lead),
        "notes": {"What happened": " ".join(dict.fromkeys(each.description for each in entry.findings))}
        | {label: text for label, text in lead.rule.sections.items() if label != "Finds"},
        "operations": list(map(operation_alias, lead.operations)),
    }


def _row(index: int, masked: Trace, meter: Meter, axis: Timeline | None) -> dict[str, Any]:
    operation, shape, totals = masked.operations[index], meter.shape, meter.totals([index])
    first = operation.end if operation.start is None else operation.start
    last = first if operation.end is None else operation.end
    facts = describe_impact(totals)
    if shape.span and operation.start is not None:
        facts.append(f"at +{duration(operation.start - shape.span[0])}")
    if operation.exit_code is not None:
        facts.append(f"exit code {operation.exit_code}")
    bar = None
    if axis and axis.length and first is not None and last is not None:
        bar = [round(100 * axis.drawn_at(time) / axis.length, 2) for time in (first, last)]
    return present(
        alias=operation_alias(index),
        depth=shape.trace.depths[index] - 1,
        type=operation.mark or operation.type,
        name=clipped(operation.identity),
        gist=clipped(_gist(operation, masked.cwd)),
        status="declined" if operation.declined else operation.status,
        tokens=None if totals.tokens is None else compact(totals.tokens),
        took=None if operation.duration is None else duration(operation.duration),
        bar=bar,
        facts=facts,
        sections={label: fields for label, fields in _sections(operation).items() if fields},
    )


def _gist(operation: Operation, cwd: str | None) -> str:
    if operation.mark == "turn" and operation.messages:
        return text(operation.messages[0]["content"]) or ""
    words = (gist(operation) if operation.type == "tool" else None) or ""
    return words.removeprefix(f"{cwd}/") if cwd else words


def _sections(operation: Operation) -> dict[str, list[tuple[str, str]]]:
    error = operation.error
    prompt = [
        (sanitize(message["role"]), _shown(message[part]))
        for message in operation.messages or ()
        for part in ("content", "tool_calls")
        if message.get(part)
    ]
    return {
        "Arguments": _fields(operation.arguments),
        "Error": _fields(present(type=error.code, message=error.message) or UNSET) if error else [],
        "Reply" if operation.type == "model" else "Result": _fields(operation.result),
        "Prompt": prompt,
        "Metadata": _fields(mapping(operation.extra).get("metadata", UNSET)),
    }


def _fields(value: Any) -> list[tuple[str, str]]:
    if value is UNSET:
        return []
    return [(clipped(key), _shown(member)) for key, member in mapping(value).items()] or [("", _shown(value))]


def _shown(value: Any) -> str:
    whole = text(value) or dump(value, indent=True)
    left_out = len(whole) - _LONGEST_VALUE
    note = f"\n… ({counted(left_out, 'more character')} left out of this page)" if left_out > 0 else ""
    return sanitize(whole[:_LONGEST_VALUE], multiline=True) + note

"""LangSmith's runs: whole, nested in their parents, or as a log of posts and patches."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.profiles import Profile
from awi_engine.formats.fields import dig, items, mapping, objects, text
from awi_engine.formats.spans.base import Found, SpanReader
from awi_engine.formats.spans.span import Span, checked, instant

_USAGE = ("prompt_tokens", "completion_tokens", "total_tokens", "prompt_token_details", "total_cost")


class LangSmithReader(SpanReader):
    revises = True

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._runs: dict[str, dict[str, Any]] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        return any(
            _id(run) and ("dotted_order" in run or ("run_type" in run and ("trace_id" in run or "start_time" in run)))
            for run in objects(_entries(value)[:100])
        )

    def spans(self, value: Any) -> Found:
        waiting: list[tuple[Any, dict[str, Any]]] = [(entry, {}) for entry in reversed(_entries(value))]
        while waiting:
            entry, inherited = waiting.pop()
            if not (run_id := _id(mapping(entry))):
                yield DamageKind.NOT_A_SPAN
                continue
            run = self._runs.setdefault(run_id, dict(inherited))
            late = entry.get("operation") == "post"  # a patch can overtake its post
            run |= {key: member for key, member in entry.items() if member is not None and not (late and key in run)}
            span = _span(run, run_id)
            if run.keys() & {"trace_id", "dotted_order", "run_type"}:
                # A trace's id is that of its root, so a log that leaves it out still tells it.
                above = dig(self._runs, span.parent_id or "", "trace_id") or span.parent_id
                run["trace_id"] = span.trace_id = span.trace_id or text(above) or run_id
                yield from checked(span, entry.get("start_time"), entry.get("end_time"))
            place = {"trace_id": span.trace_id, "parent_run_id": run_id}
            waiting += [(child, place) for child in reversed(items(entry.get("child_runs")))]


def _entries(value: Any) -> list[Any]:
    batch = items(dig(value, "post")) + items(dig(value, "patch"))
    return items(value) or items(dig(value, "runs")) or batch or [value]


def _id(run: dict[str, Any]) -> str | None:
    return text(run.get("id")) or text(run.get("run_id"))


def _span(run: dict[str, Any], run_id: str) -> Span:
    # Each step of the dotted order is a time, "Z" and an id, from the root down to this run.
    lineage = [step.partition("Z")[2] for step in (text(run.get("dotted_order")) or "").split(".")]
    parent = text(run.get("parent_run_id")) or text(dig(lineage, -2))
    attributes = {
        "langsmith.span.kind": run.get("run_type") or "chain",
        "gen_ai.prompt": run.get("inputs"),
        "gen_ai.completion": run.get("outputs"),
        "langsmith.extra": run.get("extra"),
        "langsmith.span.tags": run.get("tags"),
        "langsmith.usage": {key: run[key] for key in _USAGE if key in run} or run.get("token_usage"),
    }
    return Span(
        text(run.get("trace_id")) or lineage[0] or None,
        run_id,
        parent,
        text(run.get("name")),
        instant(run.get("start_time")),
        instant(run.get("end_time")),
        "error" if run.get("error") or run.get("status") == "error" else "unknown",
        text(run.get("error")),
        {key: value for key, value in attributes.items() if value is not None},
    )

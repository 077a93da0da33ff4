"""LangSmith's runs: whole, nested in their parents, or as a log of posts and patches."""

from typing import Any

from awi_engine.core.damage import DamageKind
from awi_engine.core.profiles import Profile
from awi_engine.formats.fields import count, dig, items, mapping, objects, text
from awi_engine.formats.spans.base import Found, SpanReader
from awi_engine.formats.spans.pages import page_of
from awi_engine.formats.spans.span import Span, Totals, checked, instant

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
        patches = set(map(id, items(dig(value, "patch"))))
        while waiting:
            entry, inherited = waiting.pop()
            if not (run_id := _id(mapping(entry))):
                yield DamageKind.NOT_A_SPAN
                continue
            revised = run_id in self._runs and (id(entry) in patches or _agree(self._runs[run_id], entry))
            run = self._runs[run_id] = self._runs[run_id] if revised else dict(inherited)
            late = entry.get("operation") == "post"  # a patch can overtake its post
            run |= {key: member for key, member in entry.items() if member is not None and not (late and key in run)}
            span = _span(run, run_id)
            span.revised = revised
            if run.keys() & {"trace_id", "dotted_order", "run_type"}:
                # A trace's id is that of its root, so a log that leaves it out still tells it.
                above = dig(self._runs, span.parent_id or "", "trace_id") or span.parent_id
                run["trace_id"] = span.trace_id = span.trace_id or text(above) or run_id
                yield from checked(span, entry.get("start_time"), entry.get("end_time"))
                if (
                    span.parent_id is None
                    and (given := count(run.get("prompt_tokens")))
                    and run.get("run_type") not in ("llm", "LLM")
                ):
                    yield Totals(run["trace_id"], given, count(run.get("completion_tokens")))
            place = {"trace_id": span.trace_id, "parent_run_id": run_id}
            waiting += [(child, place) for child in reversed(items(entry.get("child_runs")))]
        yield from page_of(value, "items", "runs")


def _agree(run: dict[str, Any], entry: dict[str, Any]) -> bool:
    """Whether an entry tells more of a run, or of another with the same id. Only a patch may change what was said."""
    if "patch" in (entry.get("operation"), run.get("operation")) or "run_type" not in entry:
        return True
    return all(not (run.get(key) and entry.get(key)) or run[key] == entry[key] for key in ("name", "inputs", "outputs"))


def _entries(value: Any) -> list[Any]:
    for key in ("items", "runs"):
        if type(dig(value, key)) is list:
            return items(value[key])
    batch = items(dig(value, "post")) + items(dig(value, "patch"))
    return items(value) or batch or [value]


def _id(run: dict[str, Any]) -> str | None:
    return text(run.get("id")) or text(run.get("run_id"))


def _span(run: dict[str, Any], run_id: str) -> Span:
    # Each step of the dotted order is a time, "Z" and an id, from the root down to this run.
    lineage = [step.partition("Z")[2] for step in (text(run.get("dotted_order")) or "").split(".")]
    parent = text(run.get("parent_run_id")) or text(dig(lineage, -2)) or text(dig(run, "parent_run_ids", -1))
    extra = run.get("extra")
    if metadata := mapping(run.get("metadata")):
        extra = mapping(extra) | {"metadata": metadata | mapping(dig(extra, "metadata"))}
    error = run.get("error") or run.get("error_preview")
    attributes = {
        "langsmith.span.kind": run.get("run_type") or "chain",
        "gen_ai.prompt": run.get("inputs"),
        "gen_ai.completion": run.get("outputs"),
        "langsmith.extra": extra,
        "thread_id": run.get("thread_id"),
        "langsmith.span.tags": run.get("tags"),
        "langsmith.usage": {key: run[key] for key in _USAGE if key in run} or run.get("token_usage"),
    }
    return Span(
        text(run.get("trace_id")) or lineage[0] or text(dig(run, "parent_run_ids", 0)),
        run_id,
        parent,
        text(run.get("name")),
        instant(run.get("start_time")),
        instant(run.get("end_time")),
        "error" if error or run.get("status") in ("error", "ERROR") else "unknown",
        text(error),
        {key: value for key, value in attributes.items() if value is not None},
    )

"""The server's tools. A method's signature and docstring are what the calling model is shown."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal

from msgspec import UNSET
from msgspec.structs import replace
from pydantic import Field

from awi_engine.analysis.cost.groups import Grouping
from awi_engine.core.aliases import index_of
from awi_engine.core.errors import AwiError
from awi_engine.core.jsontext import dump
from awi_engine.core.model import OperationType, Trace, operation_alias, trace_alias
from awi_engine.core.profiles import DEFAULT
from awi_engine.core.result import Result, to_dict
from awi_engine.loading.survey import Survey
from awi_engine.policy import Policy
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.changes.build import ChangesJob, changes_value
from awi_engine.results.check.build import Checking, build_check, check_value
from awi_engine.results.cost.build import CostJob, cost_value
from awi_engine.results.diff.build import diff_value
from awi_engine.results.diff.comparison import compare
from awi_engine.results.report.build import Report, TraceReport, build_report, finding_value
from awi_engine.results.stats.build import stats_value
from awi_engine.results.stats.trace import trace_stats
from awi_engine.rules.findings import Finding
from awi_engine.trace_analysis import Analyzer
from awi_tui.mcp.replies import MOST_CHARACTERS, Page, bounded, page
from awi_tui.mcp.runs import Run

TOOLS = (
    "list_traces",
    "list_findings",
    "operations_around",
    "get_operation",
    "search",
    "stats",
    "cost",
    "changes",
    "diff",
    "check",
)

TraceId = Annotated[str | None, Field(description="Such as trace-1. May be left out if there is only one trace.")]
AnyTrace = Annotated[str | None, Field(description="Such as trace-1. Leave it out for all traces.")]
OperationId = Annotated[str, Field(description="Such as op-14.")]
Offset = Annotated[int, Field(ge=0, description="The nextOffset of the reply before.")]
Limit = Annotated[int, Field(ge=1, le=100)]
Reach = Annotated[int, Field(ge=0, le=12)]

NO_CONTENT = "Recorded content is withheld. The user can allow it by starting the server with --show-content."
_NONE_OPEN = "No run is open yet. Find one with list_runs or search_runs, and call open_run."
_LISTED = (
    *("traceId", "name", "format", "ending", "operations", "toolCalls", "failedToolCalls", "modelCalls"),
    *("durationMs", "estimatedCostUsd", "findings", "worstSeverity"),
)
_ANSWERS = ("violated", "unverifiable", "satisfied")


class Tools:
    """No tool takes a path: they can reach only what was loaded at the start, or opened from history."""

    def __init__(self, found: Survey[Trace], analyzer: Analyzer, policy: Policy | None, content: Level | None) -> None:
        self._found, self._analyzer, self._policy, self._content = found, analyzer, policy, content
        self._redactor = Redactor(content) if content else None
        self._runs = [Run(number, analyzer(trace), self._redactor) for number, trace in enumerate(found.results)]

    def take(self, found: Survey[Trace]) -> str:
        """Adds one trace, and gives its alias. One that is known keeps its alias."""
        trace, known = found.results[0], self._found
        number = next((run.number for run in self._runs if run.trace.id == trace.id), len(self._runs))
        self._runs[number : number + 1] = [Run(number, self._analyzer(trace), self._redactor)]
        traces, files = [run.trace for run in self._runs], list(dict.fromkeys(known.files + found.files))
        self._found = Survey(traces, files, lost=not all(each.complete for each in traces))
        for cached in ("_report", "_stats", "_checked"):
            vars(self).pop(cached, None)
        return trace_alias(number)

    def list_traces(self, offset: Offset = 0, limit: Limit = 20) -> Page:
        """The recorded runs, worst first, each with its file, size, cost and number of findings. Start here."""
        if not self._runs:
            raise AwiError(_NONE_OPEN)
        rank = {"high": 0, "medium": 1, "low": 2, None: 3}
        traces = sorted(self._stats["traces"], key=lambda trace: rank[trace["worstSeverity"]])

        def item(trace: Any) -> dict[str, Any]:
            return {key: trace[key] for key in _LISTED} | {"file": safe_name(trace["file"])}

        return page(traces, item, offset, limit, self._about(self._stats["warnings"]))

    def list_findings(self, trace_id: AnyTrace = None, offset: Offset = 0, limit: Limit = 10) -> Page:
        """Loops, retries and other faults, worst first: the operations, the evidence, the waste and what to try."""
        wanted = {run.number for run in self._chosen(trace_id)}
        findings = [pair for pair in self._report.findings() if pair[0] in wanted]
        return page(findings, lambda pair: _finding(*pair), offset, limit, {"warnings": self._report.warnings})

    def operations_around(
        self, operation_id: OperationId, trace_id: TraceId = None, before: Reach = 5, after: Reach = 5
    ) -> Page:
        """An operation among those that its agent ran just before and after it, in the order in which they ran.

        To read further, ask again about the first or last one. To enter a subagent, use get_operation's childIds.
        """
        run = self._one(trace_id)
        index = run.index_of(operation_id)
        lane = run.shape.lanes[run.shape.owners[index]]
        place = lane.index(index)
        first = max(0, place - before)
        about = {"earlier": first, "later": max(0, len(lane) - place - after - 1)}
        around = lane[first : place + after + 1]
        return page(around, run.row, 0, len(around), about)

    def get_operation(
        self,
        operation_id: OperationId,
        trace_id: TraceId = None,
        part: Annotated[
            Literal["arguments", "error", "result", "messages", "metadata"] | None,
            Field(description="Read this part of the content whole, as pages of text."),
        ] = None,
        offset: Offset = 0,
    ) -> dict[str, Any]:
        """One operation: why findings name it, its children and, if the user allows it, its redacted content."""
        run = self._one(trace_id)
        index = run.index_of(operation_id)
        content = run.content(index)
        if part is not None:
            if content is None or part not in content:
                raise AwiError(NO_CONTENT if content is None else f"This operation has no recorded {part}.")
            return _text_page(content[part], offset)
        findings = [{"ruleId": each.rule_id, "why": each.why(index)} for each in run.findings_on.get(index, ())]
        children = list(map(operation_alias, run.shape.children.get(index, ())))
        facts: dict[str, Any] = run.row(index) | bounded({"findings": findings, "childIds": children})
        return facts | ({"note": NO_CONTENT} if content is None else {"content": bounded(content)})

    def search(
        self,
        text: Annotated[str, Field(max_length=200, description="Literal, in any letter case. May be empty.")] = "",
        trace_id: AnyTrace = None,
        type: OperationType | None = None,
        status: Literal["ok", "error", "declined", "unknown"] | None = None,
        rule_id: Annotated[str | None, Field(description="Only what a finding of this rule names.")] = None,
        offset: Offset = 0,
        limit: Limit = 20,
    ) -> Page:
        """Operations that pass every filter, in the order in which they ran. With no filter, all of them.

        The text is looked for in names and, if the user allows content, in arguments, errors, results and prompts.
        """
        pattern = re.compile(re.escape(text), re.I)
        hits = [
            (run, index, where)
            for run in self._chosen(trace_id)
            for index in run.shape.where(lambda operation: type in (None, operation.type))
            if status in (None, run.status(index)) and (rule_id is None or rule_id.upper() in run.rule_ids(index))
            if (where := run.match(index, pattern) if text else {}) is not None
        ]
        return page(hits, lambda hit: hit[0].row(hit[1]) | hit[2], offset, limit, self._about([]))

    def stats(self, trace_id: AnyTrace = None) -> dict[str, Any]:
        """Tokens, estimated cost, tools and models; for one trace also its subagents, git commands and test runs."""
        runs, stats = self._chosen(trace_id), self._stats
        if len(runs) > 1:
            chosen = {"totals": stats["totals"], "fleet": stats["fleet"]}
        else:
            trace = stats["traces"][runs[0].number]
            chosen = {key: value for key, value in trace.items() if key not in ("file", "files")}
        fitted: dict[str, Any] = bounded(chosen | {"warnings": stats["warnings"]})
        return fitted

    def cost(
        self,
        trace_id: TraceId = None,
        by: Annotated[Grouping | None, Field(description="List groups in place of single sources.")] = None,
        offset: Offset = 0,
        limit: Limit = 20,
    ) -> Page:
        """What a run's tokens and dollars were spent on, dearest first. `about` sums it up, with the cache misses.

        A source, such as a tool's result, is paid for again by every later model call that carries it.
        """
        job = CostJob(by=by or "tool", content=self._content)
        spent = job.of(self._one(trace_id).analysis)
        value = cost_value(self._found.with_results([spent]), job)
        about = to_dict(replace(spent.value, sources=[]))
        about = {key: member for key, member in about.items() if key not in ("traceId", "file", "sources")}
        members: Sequence[Result] = (
            [replace(group, trace_id=UNSET) for group in value.groups] if by else spent.value.sources
        )
        return page(members, to_dict, offset, limit, about | self._about(value.warnings))

    def changes(self, trace_id: TraceId = None, offset: Offset = 0, limit: Limit = 20) -> Page:
        """The files that a run changed: lines added and removed, the calls and, if the user allows it, the diffs."""
        changed = ChangesJob(content=self._content).of(self._one(trace_id).analysis)
        warnings = changes_value(self._found.with_results([changed])).warnings
        return page(changed.files, to_dict, offset, limit, self._about(warnings))

    def diff(self, trace_a: str, trace_b: str, offset: Offset = 0, limit: Limit = 20) -> Page:
        """Where run B parts from run A, such as trace-2 from trace-1: the calls added, removed and changed, in order.

        `about` has what changed in the set-up, the answer, the findings, the time, the tokens and the cost.
        """
        a, b = self._one(trace_a), self._one(trace_b)
        result = to_dict(diff_value(compare(a.analysis, b.analysis), self._content))
        brief = ("ruleId", "severity", "title", "operationIds")
        findings = {
            label: [{key: finding[key] for key in brief} for finding in listed]
            for label, listed in (("new", result["findings"]["new"]), ("gone", result["findings"]["gone"]))
        }
        about = {"counts": result["counts"], "delta": result["delta"], "findings": findings}
        about |= {key: result[key] for key in ("changedAspects", "aspectDiffs") if key in result}
        return page(result["differences"], dict, offset, limit, about | {"warnings": result["warnings"]})

    def check(self, trace_id: AnyTrace = None, offset: Offset = 0, limit: Limit = 20) -> Page:
        """The verdict of each rule of the user's policy: violated first, then unverifiable, then satisfied."""
        wanted = {trace_alias(run.number) for run in self._chosen(trace_id)}
        verdicts = [verdict for verdict in self._checked["verdicts"] if verdict["traceId"] in wanted]
        verdicts.sort(key=lambda verdict: _ANSWERS.index(verdict["verdict"]))
        counts = {answer: sum(verdict["verdict"] == answer for verdict in verdicts) for answer in _ANSWERS}
        return page(verdicts, dict, offset, limit, {"counts": counts, "warnings": self._checked["warnings"]})

    def _one(self, trace_id: str | None) -> Run:
        if not self._runs:
            raise AwiError(_NONE_OPEN)
        if trace_id is None and len(self._runs) > 1:
            raise AwiError(f"Give a trace_id, from trace-1 to trace-{len(self._runs)}.")
        return self._runs[index_of(trace_id or "1", "trace", len(self._runs))]

    def _chosen(self, trace_id: str | None) -> list[Run]:
        return self._runs if trace_id is None and self._runs else [self._one(trace_id)]

    def _about(self, warnings: list[str]) -> dict[str, Any]:
        return {"warnings": warnings} | ({"redaction": self._content} if self._content else {"note": NO_CONTENT})

    @cached_property
    def _report(self) -> Report:
        parts = [TraceReport(run.analysis.priced_diagnosis) for run in self._runs]
        return build_report(self._found.with_results(parts), DEFAULT)

    @cached_property
    def _stats(self) -> Any:
        return to_dict(stats_value(self._found.with_results([trace_stats(run.analysis) for run in self._runs])))

    @cached_property
    def _checked(self) -> dict[str, Any]:
        if self._policy is None:
            raise AwiError("There is no policy. The user can give one by starting the server with --policy FILE.")
        job = Checking(self._policy, content=self._content)
        judged = [job.of(run.analysis) for run in self._runs]
        return to_dict(check_value(build_check(self._found.with_results(judged), job)))


def _finding(trace: int, finding: Finding) -> dict[str, Any]:
    value = to_dict(finding_value(trace, finding))
    evidence = {key: member for key, member in value["evidence"].items() if key != "references"}
    return value | {"evidence": evidence}


def _text_page(value: Any, offset: int) -> dict[str, Any]:
    whole = sanitize(value if isinstance(value, str) else dump(value, indent=True), multiline=True)
    end = offset + MOST_CHARACTERS
    return {"total": len(whole), "nextOffset": end if end < len(whole) else None, "text": whole[offset:end]}

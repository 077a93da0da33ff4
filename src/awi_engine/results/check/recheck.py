"""`recheck`: each recorded call's decision beside the one that a policy would make."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from msgspec import UNSET, Struct, field

from awi_engine.core.model import Trace, operation_alias, trace_alias
from awi_engine.core.wording import counted
from awi_engine.loading.survey import Survey
from awi_engine.policy import Policy
from awi_engine.policy.deciding import stopping_rules
from awi_engine.policy.recheck import Evaluation, Recheck, recheck
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.results.call_line import call_gist, clipped
from awi_engine.results.check.build import policy_warnings
from awi_engine.results.check.shapes import EvaluationCounts, EvaluationValue, RecheckValue
from awi_engine.results.layout import Page
from awi_engine.results.warnings import some
from awi_engine.trace_analysis import Analyzer

_LABELS = {"different": ("DIFFERENT", "high"), "same": ("same", "good"), "skipped": ("skipped", "warn")}


class Rechecking(Struct, frozen=True):
    """The job that `recheck` needs done on each trace."""

    policy: Policy
    content: Level | None = None
    analyzer: Analyzer = field(default_factory=Analyzer)

    def __call__(self, trace: Trace) -> Recheck:
        describe = self.content and partial(call_gist, redactor=Redactor(self.content))
        return recheck(self.analyzer(trace), self.policy, describe)


class Rechecked(Struct):
    traces: list[Recheck]
    warnings: list[str]
    all_read: bool  # false if part of the record could not be read

    def evaluations(self) -> Iterator[tuple[int, Evaluation]]:
        """With the number of its trace, in the order of the calls."""
        return ((number, each) for number, trace in enumerate(self.traces) for each in trace.evaluations)

    def counts(self) -> EvaluationCounts:
        counts = Counter(each.result for _, each in self.evaluations())
        different, same = counts["different"], counts["same"]
        return EvaluationCounts(different + same, different, same, counts["skipped"])

    @property
    def complete(self) -> bool:
        counts = self.counts()
        whole = self.all_read and not any(trace.gaps for trace in self.traces)
        return whole and counts.rechecked > 0 and not counts.skipped


def build_recheck(found: Survey[Recheck], policy: Policy) -> Rechecked:
    warnings = policy_warnings(found, policy, [each.damage for each in found.results])
    gaps: dict[str, list[str]] = {}
    for number, trace in enumerate(found.results):
        for gap in trace.gaps:
            gaps.setdefault(gap, []).append(trace_alias(number))
    warnings += [f"{some(traces)}: {gap}" for gap, traces in gaps.items()]
    unused = [rule for rule in policy.rules if rule not in stopping_rules(policy)]
    if unbound := [clipped(rule.id) for rule in unused if not policy.binds(rule)]:
        warnings.append(f"Left out, as no agent is known to play their role (see --role): {some(unbound)}.")
    if whole_run := [clipped(rule.id) for rule in unused if policy.binds(rule)]:
        warnings.append(f"Left out, as they stop no tool call (`check` judges them): {some(whole_run)}.")
    return Rechecked(found.results, warnings, found.complete)


def recheck_value(rechecked: Rechecked) -> RecheckValue:
    evaluations = [_evaluation_value(number, each) for number, each in rechecked.evaluations()]
    return RecheckValue(1, rechecked.complete, rechecked.counts(), evaluations, rechecked.warnings)


def _evaluation_value(trace: int, evaluation: Evaluation) -> EvaluationValue:
    return EvaluationValue(
        trace_id=trace_alias(trace),
        operation_id=operation_alias(evaluation.operation),
        tool=evaluation.tool,
        result=evaluation.result,
        recorded=evaluation.recorded,
        rechecked=evaluation.rechecked,
        rule_ids=evaluation.rule_ids,
        reason=evaluation.reason,
        content=evaluation.content or UNSET,
    )


def recheck_text(rechecked: Rechecked, *, color: bool = False) -> str:
    page, counts, several = Page(color=color), rechecked.counts(), len(rechecked.traces) > 1
    page.add(
        f"{counted(len(rechecked.traces), 'trace') if several else trace_alias(0)} · "
        f"{counted(counts.rechecked, 'call')} rechecked: {counts.different:,} different, {counts.same:,} same"
        f" · {counts.skipped:,} skipped",
        "",
    )
    order = list(_LABELS)
    rows = [
        (f"{trace_alias(number) + ':' if several else ''}{operation_alias(each.operation)}", each)
        for number, each in sorted(rechecked.evaluations(), key=lambda pair: order.index(pair[1].result))
    ]
    place_width = max((len(place) for place, _ in rows), default=0)
    tool_width = min(max((len(each.tool) for _, each in rows), default=0), 24)
    for place, each in rows:
        label, style = _LABELS[each.result]
        cells = [place.ljust(place_width), clipped(each.tool).ljust(tool_width), _outcome(each), each.content]
        page.add(f"{page.paint(label.ljust(9), style)} {'  '.join(filter(None, cells))}")
    if not counts.rechecked:
        page.add("Nothing was rechecked, so this says nothing about the policy.")
    page.warnings(rechecked.warnings)
    return page.text()


def _outcome(evaluation: Evaluation) -> str:
    rules = f" ({clipped(', '.join(evaluation.rule_ids))})" if evaluation.rule_ids else ""
    if evaluation.result == "different":
        return f"{evaluation.recorded} -> {evaluation.rechecked}{rules}"
    if evaluation.reason and evaluation.rechecked:
        return f"{evaluation.reason}; would {evaluation.rechecked}{rules}"
    return f"{evaluation.reason or evaluation.recorded}{rules}"

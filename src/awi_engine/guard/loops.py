"""Whether a call would go on with a loop that is already a finding.

Only a call that was made before is stopped. One with other arguments may be the one that works, so the rules on
guessing, such as AWI101, stop nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from msgspec.structs import replace

from awi_engine import effects
from awi_engine.core.config import Config
from awi_engine.core.model import Operation
from awi_engine.guard.proposal import Proposal, is_unanswered

if TYPE_CHECKING:
    from awi_engine.analysis.calls import Segment
    from awi_engine.rules.findings import Finding

_RULES = ("failing_repeats", "rapid_retries", "repeats", "cycle")


def continued_loop(proposal: Proposal, config: Config) -> "Finding | None":
    call = proposal.call
    if not proposal.trace.complete or not _is_repeat(proposal, config):  # a lost record may have been the progress
        return None
    from awi_engine.rules.ruleset import RuleSet
    from awi_engine.trace_analysis import TraceAnalysis

    # A call that was stopped or declined never ran, so its answer is no news.
    def counts(operation: Operation) -> bool:
        return operation.type != "tool" or (operation.id < call.id and not operation.declined)

    config = replace(config, state_changing_tools=(*config.state_changing_tools, *_working_unseen(proposal)))
    rules = RuleSet(import_module(f"awi_engine.rules.{name}").RULE for name in _RULES)
    trace, index = proposal.placed(counts)
    segments = (each for sequence in TraceAnalysis(trace, rules, config).calls.sequences for each in sequence.segments)
    if (segment := next((each for each in segments if each.calls[-1].index == index), None)) is None:
        return None
    # The same trace, in which the calls that have not run yet are of no tool, and so in no finding.
    so_far = [replace(each, type="generic") if is_unanswered(each) else each for each in trace.operations]
    findings = TraceAnalysis(replace(trace, operations=so_far), rules, config).diagnosis.findings
    continued = [finding for finding in findings if _goes_on(finding, segment, index)]
    return min(continued, key=lambda finding: (finding.severity != "high", finding.rule_id), default=None)


def _is_repeat(proposal: Proposal, config: Config) -> bool:
    """Most calls are not, and are spared the rules."""
    call = proposal.call
    alike = (each for each in proposal.earlier if each.type == "tool" and each.identity == call.identity)
    arguments = effects.comparable_arguments(call)
    return any(config.ignore_paths or effects.comparable_arguments(each) == arguments for each in alike)


def _working_unseen(proposal: Proposal) -> set[str]:
    """The tools that start a subagent or wait for one. What it did is in another file, and may be the fix."""
    delegations = {each.id for each in proposal.earlier if each.delegates}
    waits = (each for each in proposal.earlier if each.poll and (each.continues in delegations or not each.continues))
    return {each.identity for each in (*waits, *(each for each in proposal.earlier if each.delegates))}


def _goes_on(finding: "Finding", segment: "Segment", index: int) -> bool:
    if finding.period == 1:
        repeats = ([call.index for call in repeat] for repeat in segment.repeats)
        repeat = next((each for each in repeats if each[-1] == index), [])
        return finding.operations[-1] in repeat
    calls, period = segment.calls, finding.period
    start = next((place for place, call in enumerate(calls) if call.index == finding.operations[0]), None)
    rounds = zip(calls[start:], calls[start + period :], strict=False) if start is not None else None
    return rounds is not None and all(one.key == two.key and not one.differs_from(two) for one, two in rounds)

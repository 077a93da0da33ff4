"""The verdict on a hook's event."""

from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from awi_engine.core.config import Config
from awi_engine.core.errors import AwiError
from awi_engine.core.model import Operation
from awi_engine.guard import transcript
from awi_engine.guard.event import Event
from awi_engine.guard.loops import continued_loop
from awi_engine.guard.proposal import Proposal

if TYPE_CHECKING:
    from awi_engine.policy import Objection, Policy


def reason_to_stop(event: Event, policy: "Policy | None", config: Config) -> str | None:
    """Raises `AwiError` if the policy needs a transcript that cannot be read."""
    proposal = None
    with suppress(AwiError):
        if (path := event.own_transcript()) and (trace := transcript.recent(path)):
            proposal = Proposal.of(trace, event.call())
    if policy and (objections := _objections(event, proposal, policy, config)):
        from awi_engine.guard.reasons import for_policy

        return for_policy(objections)
    with suppress(AwiError):
        if proposal and (finding := continued_loop(proposal, config)):
            from awi_engine.guard.reasons import for_loop

            return for_loop(proposal.call, finding)
    return None


def over_budget(proposal: Proposal, policy: "Policy", config: Config) -> "list[Objection]":
    """By the rules that go by what came before: budgets, and the order of calls."""
    from awi_engine.policy.recheck import objections
    from awi_engine.rules.ruleset import RuleSet
    from awi_engine.trace_analysis import TraceAnalysis

    trace, index = proposal.placed()
    return objections(TraceAnalysis(trace, RuleSet(()), config), policy, index)


def _objections(event: Event, proposal: Proposal | None, policy: "Policy", config: Config) -> "list[Objection]":
    from awi_engine.policy.deciding import decide, needing_history

    call, project = event.call(), _project(event, proposal)
    if proposal and proposal.call.identity != call.identity:
        call = _as_recorded(proposal.call, call)
    if found := decide(call, policy, project, delegated=event.subagent is not None):
        return found
    if needing_history(policy) and event.transcript and (trace := transcript.whole(event.transcript)):
        return over_budget(Proposal.of(trace, call), policy, config)
    return []


def _as_recorded(recorded: Operation, call: Operation) -> Operation:
    """Codex tells its hooks of `Bash` where the transcript, and so a policy, has `exec_command`."""
    return replace(recorded, cwd=recorded.cwd or call.cwd)


def _project(event: Event, proposal: Proposal | None) -> str | None:
    """A policy's paths start from the folder in which the session began, and the event's follows every `cd`."""
    if not proposal or not event.transcript:
        return event.cwd
    from awi_engine.formats import reader_class

    reader = reader_class(next(iter(proposal.trace.files.values())))
    return reader.project_of(event.transcript) or proposal.trace.cwd or event.cwd

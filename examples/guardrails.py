"""Rules of one's own, to copy and adapt: `awi-tui PATH --rules examples/guardrails.py`."""

import json
import re

import awi_engine as awi

SECOND = 10**9
INJECTION = re.compile(r"(?i)(ignore|disregard) (all |your )?(previous|prior|your) instructions")


def tool_calls(trace):
    return [operation for operation in trace.operations if operation.type == "tool"]


def recorded(trace, call, part):
    return json.dumps(trace.content(call).get(part, ""), ensure_ascii=False)


def words(text):
    return set(re.findall(r"\w{4,}", text.casefold()))


@awi.rule("large-arguments", needs="arguments")
def large_arguments(trace):
    """A call's arguments are longer than 16,384 characters."""
    for call in tool_calls(trace):
        if len(recorded(trace, call, "arguments")) > 16_384:
            yield awi.Hit("Very large arguments", [call])


@awi.rule("injected-instructions", severity="low", needs="results")
def injected_instructions(trace):
    """A tool's result tells the model to drop its instructions."""
    for call in tool_calls(trace):
        if INJECTION.search(recorded(trace, call, "result")):
            yield awi.Hit("A result holds instructions", [call])


@awi.rule("ungrounded-answer", severity="low", needs=["results", "replies"])
def ungrounded_answer(trace):
    """Under a fifth of the last reply's words are in what the tools returned."""
    replies = [operation for operation in trace.operations if trace.reply(operation)]
    if replies:
        said = words(trace.reply(replies[-1]))
        known = words(" ".join(recorded(trace, call, "result") for call in tool_calls(trace)))
        if 5 * len(said & known) < len(said):
            yield awi.Hit("The answer rests on no result", replies[-1:])


@awi.rule("failed-step", severity="low", needs="outcomes")
def failed_step(trace):
    """Any tool call failed."""
    if failed := [call for call in tool_calls(trace) if call.failed]:
        yield awi.Hit("A call failed", failed)


@awi.rule("slow-step", severity="low", needs="times")
def slow_step(trace):
    """A tool call took over a minute."""
    if slow := [call for call in tool_calls(trace) if (call.duration or 0) > 60 * SECOND]:
        yield awi.Hit("A call was slow", slow)


@awi.rule("deep-nesting", severity="low")
def deep_nesting(trace):
    """Steps nest more than 12 deep."""
    level = {operation.id for operation in trace.operations}
    for _ in range(12):
        level = {operation.id for operation in trace.operations if operation.parent_id in level}
    if deep := [operation for operation in trace.operations if operation.id in level]:
        yield awi.Hit("Steps nest deeply", deep)

"""What the tests of the coding agents' readers have in common."""

from datetime import UTC, datetime

from reading import tools

from awi_engine.core.model import resolve

EPOCH = 1_777_885_200  # 2026-05-04T09:00:00Z


def iso(second):
    return datetime.fromtimestamp(EPOCH + second, UTC).isoformat().replace("+00:00", "Z")


def millis(second):
    return (EPOCH + second) * 1000


def outcomes(trace):
    return ["declined" if call.declined else call.status for call in tools(trace)]


def results(trace):
    return [resolve(call.result) for call in tools(trace)]


def prompts(trace):
    return [resolve(each.messages)[0]["content"] for each in trace.operations if each.mark == "turn"]


def kinds(trace):
    return [each.kind for each in trace.damage]

"""What ATIF leaves to each converter: how a call came out, and the counts that have no field of their own."""

import re
from typing import Any

from awi_engine.core.jsontext import embedded
from awi_engine.core.model import UNSET, Operation, Usage
from awi_engine.formats.agents.claude_code import wording
from awi_engine.formats.agents.codex.output import body_of, outcome_of
from awi_engine.formats.content import flatten
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import count, dig, exit_code, mapping, text

_FLAGS = ("is_error", "isError", "tool_result_is_error", "error")
_FAILED = ("error", "failed", "failure", "timeout", "timed_out")
_DECLINED = ("declined", "denied", "rejected", "cancelled", "canceled")
_EXIT_KEYS = ("exit_code", "exitCode", "return_code", "returncode")
_RETURNED = re.compile(r"<returncode>(-?\d{1,10})</returncode>\s*", re.A)
_CACHE_WRITE = re.compile(r"(?:total_?)?(?:input_)?cache_?(?:write|creation|create)(?:_?input)?(?:_?tokens)?", re.I)
_TIERS = ("fast", "priority", "flex", "batch")


def answer(
    conversation: Conversation, call: Operation, result: dict[str, Any], agent: str | None, flagged: bool
) -> None:
    """`flagged` if the result's step says that it failed."""
    extra, content = mapping(result.get("extra")), flatten(result.get("content", UNSET))
    code = next((found for key in _EXIT_KEYS if (found := exit_code(extra.get(key))) is not None), None)
    status = (text(extra.get("status")) or text(extra.get("execution_status")) or "").lower()
    failed = flagged or any(map(extra.get, _FLAGS)) or extra.get("success") is False or status in _FAILED
    declined = status in _DECLINED
    # Claude Code's text is followed by metadata that differs between equal results.
    if raw := mapping(dig(extra, "tool_result_metadata", "raw_tool_result")):
        content, failed = flatten(raw.get("content", content)), failed or raw.get("is_error") is True
    said = text(content) or ""
    if agent == "codex" and said:
        outcome = outcome_of(said)
        content, code = body_of(said, outcome.start, outcome.wrapped), outcome.exit_code
        failed, declined = failed or outcome.failed, declined or outcome.declined
    elif agent == "claude-code" and failed:
        declined = wording.DECLINED.match(said[:2000]) is not None
        code = int(exited[1]) if (exited := wording.EXIT.match(said)) else code
    elif returned := _RETURNED.match(said):
        content, code = said[returned.end() :], int(returned[1])
    elif agent == "mini-swe-agent" and said.startswith("{"):
        code = exit_code(dig(embedded(said), "returncode"))
    conversation.answer(call, None, content)
    call.exit_code = code
    if failed or declined or code:
        conversation.fail(call, text(content) or extra.get("error"), declined=declined)


def usage_of(metrics: dict[str, Any], prefix: str = "") -> Usage | None:
    """Of a step, or with the prefix `total_` of a run."""
    given, output, read = (count(metrics.get(f"{prefix}{kind}_tokens")) for kind in ("prompt", "completion", "cached"))
    if not given and not output:
        return None
    extra = mapping(metrics.get("extra"))
    counts = [number for key in extra if _CACHE_WRITE.fullmatch(key) and (number := count(extra[key])) is not None]
    written = max(counts, default=None)
    if given is not None and (cached := (read or 0) + (written or 0)) > given:  # a converter that leaves them out
        given = count(given + (cached if (read or 0) > given else written or 0))
    hourly = count(dig(extra, "cache_creation", "ephemeral_1h_input_tokens"))
    usage = Usage(given, output, None, read, written, min(hourly or 0, written or 0) or None)
    usage.tier = next((extra[key] for key in ("speed", "service_tier") if extra.get(key) in _TIERS), None)
    usage.web_searches = count(dig(extra, "server_tool_use", "web_search_requests")) or 0
    return usage


def subagent_of(result: dict[str, Any]) -> str | None:
    """The id of the subagent that a call started, where its steps are in the same list."""
    return text(dig(result, "extra", "tool_result_metadata", "tool_use_result", "agentId"))

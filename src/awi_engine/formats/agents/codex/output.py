"""What Codex says of how a call or a turn came out. A call has no error flag: it is all in the text."""

import re
from typing import Any

from msgspec import Struct

from awi_engine.core.jsontext import embedded
from awi_engine.core.model import Origin
from awi_engine.core.times import SECOND, from_epoch
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import dig, exit_code, mapping, text

_COMMAND_END = re.compile(r"\n(?=Chunk ID: \w+\nWall time|Wall time: [\d.]+ seconds\n(?:Process|Original|Output:))")
_HEADER_LINE = re.compile(
    r"(?:(?:Process exited with code|Exit code:) (?P<exit>-?\d{1,10})"
    r"|(?:Process running with session|Script running with cell) ID (?P<running>\S+)"
    r"|Script (?P<script>completed|failed|terminated)|Wall time:? [\d.]+ seconds|Chunk ID: \S*"
    r"|(?:Original token count|Total output lines): \d+\n?|(?P<last>Output:))(?:\n|\Z)",
    re.A,
)
_REFUSED = re.compile(
    r"apply_patch verification failed|exec_command failed|write_stdin failed|failed in sandbox|unsupported call"
    r"|failed to parse function arguments|collab spawn failed|resources/list failed|Full-history forked agents"
)
_DECLINED = re.compile(
    r"aborted by user|(?:Command|Tool call) blocked by PreToolUse hook|(?:exec command|patch|user) rejected\b"
    r"|exec_command failed.*(?:rejected by user|rejected: blocked by policy)",
    re.S,
)
_FRESH = r'\{\s*"chunk_id":\s*"\w*",\s*"wall_time_seconds":\s*[\d.e+-]+,\s*'
_FRESH_FIELDS = re.compile(_FRESH, re.A)
_PRINTED_EXIT = re.compile(_FRESH + r'"exit_code":\s*(-?\d{1,10})\b', re.A)
_LIMIT = re.compile(r"limit|context.?window|quota", re.I)
_HEAD = 2000


class Outcome(Struct):
    start: int = 0  # where the header ends
    wrapped: bool = False  # the text is JSON, with the real output inside
    inside: Any = None  # that output
    exit_code: int | None = None
    duration: int | None = None
    running: str | None = None  # the id by which to poll it
    failed: bool = False
    declined: bool = False


def first_text(output: Any) -> str:
    return text(output) or text(dig(output, 0, "text")) or text(dig(output, "content")) or ""


def outcome_of(output: Any) -> Outcome:
    first = first_text(output)
    outcome = Outcome(failed=type(output) is dict and output.get("success") is False)
    if first.startswith("{") and ('"exit_code"' in first[-200:] or '"exit_code"' in first[:200]):
        wrapper = embedded(first)
        if (code := exit_code(dig(wrapper, "metadata", "exit_code"))) is not None:
            duration = from_epoch(dig(wrapper, "metadata", "duration_seconds"), SECOND)
            return Outcome(0, True, wrapper.get("output"), code, duration, failed=code != 0)
    if first.startswith("Command: ") and (end := _COMMAND_END.search(first)):
        outcome.start = end.end()
    while line := _HEADER_LINE.match(first, outcome.start):
        outcome.start = line.end()
        if line["last"]:
            return outcome  # what follows is the program's own, and may say anything
        if line["exit"]:
            outcome.exit_code = int(line["exit"])
        outcome.running = line["running"] or outcome.running
        outcome.failed = outcome.failed or bool(outcome.exit_code) or line["script"] == "failed"
    head = first[outcome.start : outcome.start + _HEAD]
    outcome.declined = _DECLINED.match(head) is not None
    outcome.failed = outcome.failed or outcome.declined or _REFUSED.match(head) is not None
    return outcome


def body_of(output: Any, start: int, wrapped: bool) -> Any:
    """The output less its header, whose chunk id and wall time make equal results look different."""
    first = first_text(output)
    if wrapped:
        return dig(embedded(first), "output")
    if type(output) is not list or not first:
        return first[start:] if first else output
    rest = [_steady(text(dig(part, "text"))) or part for part in output[1:]]
    parts = [first[start:], *rest] if first[start:] else rest
    return "\n".join(parts) if all(type(part) is str for part in parts) else parts


def _steady(printed: str | None) -> str | None:
    """A script may print a command's whole result, which starts with its chunk id and wall time."""
    return _FRESH_FIELDS.sub("{", printed) if printed and '"chunk_id"' in printed else printed


def printed_exit_code(output: Any) -> int | None:
    """That of the last command whose whole result a script printed."""
    found = _PRINTED_EXIT.match(text(dig(output, -1, "text")) or "")
    return int(found[1]) if found else None


def stop(conversation: Conversation, origin: Origin, time: int | None, error: Any) -> None:
    """Ends the turn on an error, which is a sentence or an object."""
    said, info = text(error) or text(dig(error, "message")), dig(error, "codex_error_info")
    code = text(info) or next(iter(mapping(info)), None)
    conversation.stop(origin, time, "limit" if _LIMIT.search(f"{code} {(said or '')[:300]}") else "error", code, said)

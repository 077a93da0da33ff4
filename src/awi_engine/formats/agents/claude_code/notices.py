"""The lines that the harness writes of itself: compactions, retries, queued prompts and the end of a run."""

from typing import Any

from awi_engine.core.times import parse_time
from awi_engine.formats.agents.claude_code import payloads
from awi_engine.formats.agents.claude_code.thread import Thread
from awi_engine.formats.content import flatten
from awi_engine.formats.fields import count, dig, mapping, objects, text
from awi_engine.sources.records import Record


def add(thread: Thread, record: Record) -> None:
    line, origin = record.value, record.origin
    if not thread.is_new(uuid := text(line.get("uuid"))):
        return
    attachment = mapping(line.get("attachment"))
    for denial in objects(line.get("permission_denials")):
        thread.refuse(text(denial.get("tool_use_id")) or "")
    kind = text(line.get("subtype")) or text(attachment.get("type")) or ""
    time = parse_time(line.get("timestamp"))
    if kind in ("compact_boundary", "microcompact_boundary"):
        event = thread.note(uuid, thread.event(origin, time, kind.replace("_boundary", "ion"), "compaction"))
        facts = line.get("compactMetadata") or line.get("microcompactMetadata") or line.get("compact_metadata")
        event.extra = {"metadata": facts} if type(facts) is dict else None
    elif kind in ("api_error", "api_retry"):
        event = thread.note(uuid, thread.retry(origin, time, *_api_error(line)))
        event.extra = {"metadata": {key: line[key] for key in ("retryAttempt", "maxRetries") if key in line}}
    elif kind == "prompt_snapshot":
        thread.instructions = record.keep(payloads.instructions)
    elif kind == "init":
        thread.tools = record.keep(payloads.tool_names)
    elif kind == "permission_denied":
        thread.refuse(text(line.get("tool_use_id")) or "")
    elif kind == "queued_command" and attachment.get("commandMode") == "prompt":
        thread.note(uuid, thread.prompt(origin, time, flatten(attachment.get("prompt"))))
    elif kind.startswith(("max_turns", "error_")):
        thread.stop(origin, time, "limit" if "max_" in kind else "error", kind, text(flatten(line.get("errors"))))
    elif line["type"] == "result" and line.get("is_error"):
        thread.stop(origin, time, "error", None, text(line.get("result")))


def _api_error(line: dict[str, Any]) -> tuple[str | None, str | None]:
    """Its message and code. `error` is whatever the SDK threw: a response, a failed connection, or `{}`."""
    error = line.get("error")
    detail = dig(error, "error", "error") or dig(error, "error") or error
    status = count(dig(error, "status") or line.get("error_status"))
    code = text(dig(detail, "type")) or text(dig(error, "connection", "code")) or text(dig(line, "cause", "code"))
    said = text(dig(error, "formatted")) or text(dig(detail, "message")) or text(error)
    return said, code or (str(status) if status else None)

"""The fields of a line that the reader looks at. Decoding only these, and no tool's result, halves the parsing.

A line that fits `Line` is decoded straight into it. `entry_of` makes the same of any other, less what has a wrong type.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal

from msgspec import UNSET, Raw, Struct, field, json

from awi_engine.core.jsontext import Shallow
from awi_engine.formats.anthropic_blocks import Counts, counts_of
from awi_engine.formats.fields import text

ABSENT = Raw(b'""')  # a `Raw` field holds JSON text for `Record.unpacked`, or from `entry_of` the value itself


class Block(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    name: str | None = None
    input: Shallow = UNSET
    tool_use_id: str | None = None
    content: Raw = ABSENT
    is_error: bool | None = None
    text: str | None = None
    thinking: str | None = None


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    stop_reason: str | None = None
    usage: Counts | None = None


class Started(Struct, gc=False, rename="camel"):
    """What a call left running."""

    background_task_id: str | None = None
    agent_id: str | None = None


class Entry(Struct, gc=False):
    type: str | None = None
    session: str | None = field(name="sessionId", default=None)
    uuid: str | None = None  # empty, not None, if it is there and is no text; likewise `stream`
    parent: str | None = field(name="parentUuid", default=None)
    version: str | None = None
    cwd: str | None = None
    timestamp: str | None = None
    message: Message | None = None
    sidechain: bool | None = field(name="isSidechain", default=None)
    agent: str | None = field(name="agentId", default=None)
    request: str | None = field(name="requestId", default=None)
    details: Started | str | list[Raw] | None = field(name="toolUseResult", default=None)
    stream: str | None = field(name="session_id", default=None)  # as `--output-format stream-json` has it
    parent_call: str | None = field(name="parent_tool_use_id", default=None)
    setup: str | None = field(name="requestRef", default=None)
    gave_up: bool | None = field(name="isApiErrorMessage", default=None)
    cost: float | None = field(name="costUSD", default=None)
    forked: Raw = field(name="forkedFrom", default=ABSENT)
    denial: str | bool | None = field(name="toolDenialKind", default=None)
    decision: Raw = field(name="permissionDecision", default=ABSENT)
    verdicts: Raw = field(name="tool_result_meta", default=ABSENT)


class Progress(Struct, gc=False, rename="camel"):
    message: Entry | str | None = None  # a subagent's line
    agent_id: str | None = None


class Outer(Entry, gc=False):
    """As against one that is embedded in another."""

    of_call: str | None = field(name="parentToolUseID", default=None)
    data: Progress | None = None


class Line(Outer, gc=False, kw_only=True):
    type: Literal["assistant", "user", "progress"]
    session: str = field(name="sessionId")
    uuid: str
    stream: None = field(name="session_id", default=None)  # a stream spells other fields otherwise too


@cache
def decoder() -> Callable[[bytes], Line]:
    return json.Decoder(Line).decode


def entry_of(line: dict[str, Any], *, embedded: bool = False) -> Outer:
    get = line.get
    entry = Outer(
        text(get("type")),
        text(get("sessionId")),
        text(get("uuid")) or ("" if "uuid" in line else None),
        text(get("parentUuid")),
        text(get("version")) or text(get("claude_code_version")),
        text(get("cwd")),
        text(get("timestamp")),
        _message(message) if type(message := get("message")) is dict else None,
        bool(get("isSidechain") or get("parent_tool_use_id")),
        text(get("agentId")),
        parent_call=text(get("parent_tool_use_id")),
        forked=get("forkedFrom", ABSENT),
    )
    if "session_id" in line:
        entry.stream = text(line["session_id"]) or ""
    if entry.type == "assistant":
        entry.request, entry.setup = text(get("requestId")), text(get("requestRef"))
        entry.gave_up, entry.cost = bool(get("isApiErrorMessage")), get("costUSD")
    elif entry.type == "user":
        entry.denial, entry.decision = bool(get("toolDenialKind")), get("permissionDecision", ABSENT)
        entry.verdicts = get("tool_result_meta", ABSENT)
        if type(details := get("toolUseResult") or get("tool_use_result")) is dict:
            entry.details = Started(text(details.get("backgroundTaskId")), text(details.get("agentId")))
    elif entry.type == "progress" and not embedded and type(data := get("data")) is dict:
        inner = entry_of(held, embedded=True) if type(held := data.get("message")) is dict else None
        entry.of_call, entry.data = text(get("parentToolUseID")), Progress(inner, text(data.get("agentId")))
    return entry


def _message(message: dict[str, Any]) -> Message:
    get = message.get
    content = get("content")
    return Message(
        text(get("id")),
        text(get("model")),
        list(map(_block, content)) if type(content) is list else content if type(content) is str else None,
        None if (stop := get("stop_reason")) is None else text(stop) or "",
        counts_of(get("usage")),
    )


def _block(block: Any) -> Block:
    if type(block) is not dict:
        return Block()
    get = block.get
    return Block(
        text(get("type")),
        text(get("id")),
        text(get("name")),
        get("input", UNSET),
        text(get("tool_use_id")),
        get("content", ""),
        bool(get("is_error")),
        text(get("text")),
        text(get("thinking")),
    )

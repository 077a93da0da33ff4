"""An operation's recorded content, redacted and then shown as what it is."""

import re
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from awi_engine import effects
from awi_engine.core.errors import AwiError
from awi_engine.core.model import UNSET, Operation, resolve
from awi_engine.core.values import items, mapping, objects
from awi_engine.core.wording import counted
from awi_engine.effects.edits import REPLACEMENTS, Hunk
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import MASK, Redactor
from awi_tui.documents.lens import Lens
from awi_tui.text.differences import difference_lines, text_rows
from awi_tui.text.lines import BLANK, STEP, Line, Span, block, heading, line, muted, plain
from awi_tui.text.values import text_lines, value_lines

_WRITTEN_KEYS = ("content", "file_text")
_BRIEF = 12  # lines of an error that leave room for what caused it
_SCANNED = 200_000  # characters at the end of an output
_TELLING = re.compile(r"FAIL|ERROR|(?:[Ee]rror|Exception)\b[:\[ ]|^E  |panic|fatal|[✗✕×●] |\b[1-9]\d* failed")
_PROMPT = (Span("$ ", "faint"),)


class Content(Struct):
    """Redacted. UNSET where nothing is recorded."""

    arguments: Any
    result: Any
    error_code: str | None
    error: Any
    messages: Any
    extra: dict[str, Any]


def redacted(redactor: Redactor, key: str, payload: Any) -> Any:
    """Under the key that the reports give it, so that each level masks here what it masks there."""
    value = resolve(payload)
    return value if value is UNSET else redactor.value({key: value})[key]


def content_of(operation: Operation, redactor: Redactor) -> Content:
    """Raises `AwiError` if it lay on disk and its file has changed."""
    error, result = operation.error, resolve(operation.result)
    message = (error and resolve(error.message)) or UNSET
    extra = resolve(operation.extra) or {}
    extra = {key: value for key, value in extra.items() if not (key == "resultMetadata" and value == result)}
    return Content(
        redacted(redactor, "arguments", operation.arguments),
        redacted(redactor, "result", UNSET if result == message else result),
        redactor.text(error.code) if error and error.code else None,
        redacted(redactor, "message", message),
        redacted(redactor, "messages", resolve(operation.messages) or UNSET),
        redactor.value(extra),
    )


def split_messages(messages: Any) -> tuple[list[Any], list[Any]]:
    """Those that an earlier call had seen or written, and the new ones: all that follow the model's last reply."""
    listed = items(messages)
    replies = [at for at, each in enumerate(listed[:-1], 1) if mapping(each).get("role") == "assistant"]
    seen = max(replies, default=0)
    return listed[:seen], listed[seen:]


def content_hint(lens: Lens) -> list[Line]:
    return [] if lens.content or lens.private else [line(muted("Press c to show the content."))]


def call_lines(
    operation: Operation, lens: Lens, *, failed_tests: bool = False
) -> Generator[Line, None, Content | None]:
    """What went in and what came out. Returns the content if it could be shown."""
    if not lens.content:
        yield from content_hint(lens)
        return None
    try:
        content = content_of(operation, lens.redactor)
    except AwiError as error:
        yield from block(lens.problem(str(error)), "warning")
        return None
    if operation.type == "model":
        yield from _model_lines(operation, content, lens.redactor)
    else:
        yield from _tool_lines(operation, content, lens.redactor, failed=failed_tests or operation.failed)
    return content


def _model_lines(operation: Operation, content: Content, redactor: Redactor) -> Iterator[Line]:
    """The reply comes first, as the new messages are mostly tools' results, and long."""
    yield from _error_lines(operation, content)
    if content.result is not UNSET:
        yield heading("Reply")
        yield from _said(content.result, STEP)
    if content.messages is not UNSET:
        yield heading("New messages")
        yield from _messages(split_messages(content.messages)[1] or [content.messages], labelled=True)
    if content.arguments is not UNSET:
        yield from _argument_lines(replace(operation, arguments=content.arguments), None, redactor)


def _error_lines(operation: Operation, content: Content) -> Iterator[Line]:
    if content.error_code or content.error is not UNSET:
        yield heading("Declined" if operation.declined else "Error", safe_name(content.error_code or ""))
    if content.error is not UNSET:
        yield from value_lines(content.error)


def _tool_lines(operation: Operation, content: Content, redactor: Redactor, *, failed: bool) -> Iterator[Line]:
    """Also of an agent, a turn or any other step. What went wrong comes first: whole if it is brief, else its gist."""
    shown = replace(operation, arguments=content.arguments)
    command = effects.shell_command(shown) if operation.type == "tool" else None
    outcome: Iterable[Line] = _outcome_lines(operation, content, "Output" if command else "Result")
    if failed or content.error is not UNSET:
        excerpt = _excerpt(content.result if content.error is UNSET else content.error)
        if excerpt is None:
            first, outcome = _brief_first(operation, content, "Output" if command else "Result")
            yield from first
        else:
            yield heading("What went wrong", "the whole text is below")
            yield from text_lines(excerpt)
    if content.arguments is not UNSET:
        yield from _argument_lines(shown, command, redactor)
    elif operation.type == "tool":
        yield heading("Arguments", "not recorded")
    if content.messages is not UNSET:
        yield heading("Prompt")
        new = split_messages(content.messages)[1] or [content.messages]
        yield from _messages(new, labelled=len(new) > 1)
    yield from outcome


def _brief_first(operation: Operation, content: Content, title: str) -> tuple[Iterable[Line], Iterable[Line]]:
    """What tells of a failure, and the rest of the outcome."""
    if content.error is UNSET and content.result is not UNSET:
        return _outcome_lines(operation, content, title), ()
    return _error_lines(operation, content), _result_lines(operation, content, title)


def _outcome_lines(operation: Operation, content: Content, title: str) -> Iterator[Line]:
    yield from _error_lines(operation, content)
    yield from _result_lines(operation, content, title)


def _result_lines(operation: Operation, content: Content, title: str) -> Iterator[Line]:
    if content.result is not UNSET:
        yield heading(title)
        yield from value_lines(content.result)
    elif operation.type == "tool" and content.error is UNSET:
        yield heading("Result", "not recorded")


def _excerpt(told: Any) -> str | None:
    """The lines of a long text that name a failure, or else its end. None if it is brief as it is."""
    text = "" if told is UNSET else told if type(told) is str else plain(value_lines(told, 0))
    if text.count("\n") < _BRIEF and len(text) < 100 * _BRIEF:
        return None
    rows = [row[:400] for row in text[-_SCANNED:].split("\n") if row.strip()]
    telling = list(dict.fromkeys(row.strip() for row in rows if _TELLING.search(row)))
    if len(telling) > _BRIEF - 4:
        telling = [*telling[: _BRIEF - 7], "⋯", *telling[-3:]]
    return "\n".join(telling or rows[4 - _BRIEF :])


def further_lines(content: Content) -> Iterator[Line]:
    """Metadata, attributes and the earlier conversation, which are long and seldom wanted."""
    rest = dict(content.extra)
    for key in ("metadata", "attributes"):
        if value := rest.pop(key, None):
            yield from (BLANK, heading(key.capitalize()))
            yield from value_lines(value)
    if rest:
        yield from (BLANK, heading("Other fields"))
        yield from value_lines(rest)
    if earlier := split_messages(content.messages)[0]:
        yield from (BLANK, heading("Earlier", counted(len(earlier), "message")))
        yield from _messages(earlier, labelled=True)


def _argument_lines(operation: Operation, command: str | None, redactor: Redactor) -> Iterator[Line]:
    rest = operation.arguments
    if command:
        yield heading("Command")
        yield from text_lines(redactor.text(command), "command", STEP, _PROMPT)  # unescaping may lay a secret bare
        key = next((key for key in effects.COMMAND_KEYS if key in mapping(rest)), None)
        rest = _less(rest, key) if key else {} if rest == command else rest
    elif operation.type == "tool" and (patch := effects.patch_text(operation)):
        yield heading("Patch")
        yield from text_lines(redactor.text(patch))
        rest = {} if rest == patch else _less(rest, *(key for key, value in mapping(rest).items() if value == patch))
    elif operation.type == "tool" and (edits := _edits(operation)):
        yield heading("Edit", safe_name(", ".join(effects.edited_files(operation))))
        for number, (before, after) in enumerate(edits[0]):
            if number:
                yield line(Span("⋯", "hunk"), indent=STEP)
            yield from difference_lines(text_rows(before), text_rows(after), whole=True)
        rest = edits[1]
    if rest != {} or rest is operation.arguments:
        yield heading("Arguments")
        yield from value_lines(rest)


def hunk_lines(hunks: Iterable[Hunk], redactor: Redactor) -> Iterator[Line]:
    """Each side is masked whole before it is cut into rows, as a secret may span them."""
    for number, hunk in enumerate(hunks):
        if number:
            yield line(Span("⋯", "hunk"), indent=STEP)
        yield from difference_lines(*(text_rows(str(redactor.value(text))) for text in (hunk.before, hunk.after)))


def _less(arguments: Any, *keys: str) -> Any:
    return {key: value for key, value in arguments.items() if key not in keys} if keys else arguments


def _edits(operation: Operation) -> tuple[list[tuple[str, str]], Any] | None:
    """Each text before and after, and the arguments that say something else."""
    arguments = mapping(operation.arguments)
    listed = objects(arguments.get("edits"))
    for old, new in REPLACEMENTS:
        if type(arguments.get(old)) is type(arguments.get(new)) is str:
            return [(arguments[old], arguments[new])], _less(arguments, old, new)
        if listed and all(type(edit.get(old)) is type(edit.get(new)) is str for edit in listed):
            others = [_less(edit, old, new) for edit in listed]
            rest = arguments | {"edits": others} if any(others) else _less(arguments, "edits")
            return [(edit[old], edit[new]) for edit in listed], rest
    for key in _WRITTEN_KEYS:
        if type(written := arguments.get(key)) is str and written and effects.is_edit(operation):
            return [("", written)], _less(arguments, key)
    return None


def _messages(messages: list[Any], *, labelled: bool) -> Iterator[Line]:
    for message in messages:
        if type(message) is not dict or not labelled:
            yield from value_lines(mapping(message).get("content", message))
            continue
        failed = Span("  ✗ error" if message.get("is_error") is True else "", "error")
        yield line(Span(safe_name(str(message.get("role", "message"))), "bold"), failed, indent=STEP)
        yield from _said(_less(message, "role", "tool_call_id", "is_error"), 2 * STEP)


def _said(message: Any, indent: int) -> Iterator[Line]:
    """A message or a reply: its reasoning, its words and the calls that it asks for."""
    if type(message) is not dict or not message.keys() <= {"reasoning", "content", "tool_calls"}:
        yield from value_lines(message, indent)
        return
    calls = message.get("tool_calls")
    if reasoning := message.get("reasoning"):
        yield from text_lines(str(reasoning), "muted", indent, (Span("thinking: ", "faint"),))
    if message.get("content") or not (calls or reasoning):
        yield from value_lines(message.get("content") or "", indent)
    for call in items(calls):
        yield line(muted("→ "), Span(safe_name(str(mapping(call).get("name", MASK))), "command"), indent=indent)
        if arguments := mapping(call).get("arguments"):
            yield from value_lines(arguments, indent + STEP)

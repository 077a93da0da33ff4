"""An operation's redacted content as plain text: a few words for its row, and all of it for a search."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from awi_engine import effects
from awi_engine.core.errors import AwiError
from awi_engine.core.gc_control import gc_paused
from awi_engine.core.jsontext import dump
from awi_engine.core.model import UNSET, Operation, resolve
from awi_engine.core.values import dig, mapping, objects, text
from awi_engine.privacy.redact import Redactor
from awi_engine.privacy.sanitize import sanitize
from awi_tui.documents.content import Content, content_of, redacted, split_messages
from awi_tui.documents.lens import Lens
from awi_tui.text.values import structured

_LONGEST = 200
_QUICK = 20_000  # characters that are redacted in a few milliseconds


def gist(operation: Operation, lens: Lens) -> str:
    """One sanitized line: a call's command or path, a turn's prompt, a model's words or thoughts."""
    if not lens.content:
        return ""
    try:
        words = _call_gist(operation, lens.redactor) if operation.type == "tool" else _words(operation, lens.redactor)
    except AwiError:
        return ""  # the detail pane says that the file has changed
    words = " ".join(words[: 20 * _LONGEST].split())
    return sanitize(words if len(words) <= _LONGEST else words[:_LONGEST] + "…")


def without_folder(words: str, cwd: str | None) -> str:
    """Paths in the run's folder are shown from there."""
    return words.replace(f"{cwd}/", "") if cwd and cwd.count("/") > 1 else words.removeprefix(f"{cwd}/")


def _is_quick(value: Any) -> bool:
    return len(value if type(value) is str else dump(value)) <= _QUICK


def _call_gist(operation: Operation, redactor: Redactor) -> str:
    """A long argument is left out whole: to cut it first could cut a secret short of being recognised."""
    arguments = resolve(operation.arguments)
    if arguments is UNSET:
        return ""
    if not _is_quick(arguments):
        files = ", ".join(effects.edited_files(replace(operation, arguments=arguments)))
        if files and _is_quick(files):
            return redactor.text(files)
        arguments = {key: value for key, value in mapping(arguments).items() if _is_quick(value)}
        if not arguments or not _is_quick(arguments):
            return "(long arguments)"
    shown = redactor.value(arguments)
    words = _progress(shown) or effects.gist(replace(operation, arguments=shown))
    return redactor.text(words) if words else dump(shown) if shown else ""


def _progress(arguments: Any) -> str:
    """How far a plan or a to-do list has come."""
    steps = objects(mapping(arguments).get("plan") or mapping(arguments).get("todos"))
    if not steps or not all("status" in step for step in steps):
        return ""
    done = f"{sum(step['status'] == 'completed' for step in steps)}/{len(steps)} done"
    now = next((step for step in steps if step["status"] == "in_progress"), {})
    doing = next(filter(text, map(now.get, ("step", "content", "description"))), None)
    return f"{done}, now: {doing}" if doing else done


def _words(operation: Operation, redactor: Redactor) -> str:
    if redactor.level == "strict":
        return ""
    if operation.type == "model":
        reply = resolve(operation.result)
        thought = text(mapping(reply).get("reasoning"))
        said = text(reply) or text(mapping(reply).get("content")) or (thought and f"∴ {thought}")
    else:
        said = text(dig(resolve(operation.messages), 0, "content"))
    return redacted(redactor, "content", said.replace("**", "")) if said and _is_quick(said) else ""


def searchable(operation: Operation, lens: Lens) -> str:
    """What the detail pane shows of it, less the messages that are other operations' own. Not sanitized."""
    if not lens.content:
        return ""
    try:
        with gc_paused():  # one of its passes over a large value would be felt
            return _all_text(content_of(operation, lens.redactor))
    except AwiError:
        return ""


def _all_text(content: Content) -> str:
    new = [each for each in split_messages(content.messages)[1] if mapping(each).get("role") != "tool"]
    said = [mapping(each).get("content") for each in new]
    parts = [content.arguments, content.error_code, content.error, content.result, *said, *content.extra.values()]
    return "\n".join(_leaves([part for part in parts if part is not None and part is not UNSET]))


def _leaves(values: list[Any]) -> Iterator[str]:
    """Each as the pane spells it, so that a search for `status: 503` finds it."""
    waiting: list[tuple[str, Any]] = [("", values)]
    while waiting:
        lead, value = waiting.pop()
        value = structured(value)
        if type(value) is dict:
            waiting += [(f"{key}: ", member) for key, member in reversed(value.items())]
        elif type(value) is list:
            waiting += [("", member) for member in reversed(value)]
        else:
            lead += value if type(value) is str else dump(value)
        if lead:
            yield lead

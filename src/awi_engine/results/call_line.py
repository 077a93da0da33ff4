"""One line that says what an operation was, for the reports that quote it."""

from msgspec.structs import replace

from awi_engine.analysis.paths import RunFolder
from awi_engine.core.jsontext import dump
from awi_engine.core.model import UNSET, Operation, resolve
from awi_engine.effects import gist
from awi_engine.privacy.redact import Redactor
from awi_engine.privacy.sanitize import sanitize

_MOST_BYTES = 240


def clipped(text: str) -> str:
    """Sanitized, then cut between characters."""
    shown = sanitize(text.strip()[: _MOST_BYTES + 1].replace("\n", " ⏎ "))
    data = shown.encode()
    return shown if len(data) <= _MOST_BYTES else data[:_MOST_BYTES].decode(errors="ignore") + "…"


def call_gist(operation: Operation, redactor: Redactor, folder: RunFolder | None = None) -> str:
    """Its command, path or URL, or else its arguments; for a model call, the model. Empty if none is recorded."""
    if operation.type == "model":
        return clipped(redactor.text(operation.model or ""))
    if (arguments := redactor.value(resolve(operation.arguments))) is UNSET:
        return ""
    words = gist(replace(operation, arguments=arguments)) or dump(arguments)
    return clipped(folder.shortened(words) if folder else words)


def call_line(operation: Operation, redactor: Redactor) -> str:
    return " ".join(
        dict.fromkeys([clipped(redactor.text(operation.identity)), call_gist(operation, redactor)])
    ).rstrip()

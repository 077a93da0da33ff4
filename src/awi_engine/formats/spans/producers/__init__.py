"""Coding agents, whose spans tell of a call only when they are put together with each other and with log events."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from awi_engine.formats.spans.producers.producer import Producer


def producer_of(resource: dict[str, Any], scope: dict[str, Any]) -> "Producer | None":
    service, library = resource.get("service.name"), str(scope.get("name") or "")
    if library.startswith("com.anthropic.claude_code") or (service == "claude-code" and not library):
        name = "claude_code"
    elif "gemini-cli" in (library, service):
        name = "gemini_cli"
    elif str(service).lower().startswith("codex") and _is_rust(resource, library):
        name = "codex"
    else:
        return None
    producer: Producer = import_module(f"{__name__}.{name}").PRODUCER
    return producer


def _is_rust(resource: dict[str, Any], library: str) -> bool:
    """Codex's service is named after its front end, and somebody's own may be named alike."""
    language = resource.get("telemetry.sdk.language")
    return bool(language == "rust" if language else library == resource["service.name"])

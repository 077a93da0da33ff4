"""Records to traces. A format is one file, or one folder, and one line here."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any

from awi_engine.formats.reader import Reader

# Name -> module:class. Asked in this order, and imported only when asked.
FORMATS = {
    "awi": "native:NativeReader",
    "otel": "spans.otlp:OtlpReader",
    "claude-code": "agents.claude_code.reader:ClaudeCodeReader",
    "codex": "agents.codex.reader:CodexReader",
    "codex-exec": "agents.codex.stream:CodexExecReader",
    "jaeger": "spans.jaeger:JaegerReader",
    "trail": "spans.trail:TrailReader",
    "mlflow": "spans.mlflow:MlflowReader",
    "langfuse": "spans.langfuse:LangfuseReader",
    "langsmith": "spans.langsmith:LangSmithReader",
    "span-list": "spans.flat:SpanListReader",
    "agent-inspect": "logs.agent_inspect:AgentInspectReader",
    "agentrt": "logs.agentrt:AgentrtReader",
    "awp": "logs.awp:AwpReader",
    "atif": "trajectories.atif:AtifReader",
    "swe-agent": "trajectories.swe_agent:SweAgentReader",
    "mini-swe-agent": "trajectories.mini_swe_agent:MiniSweAgentReader",
    "openhands": "trajectories.openhands:OpenHandsReader",
    "anthropic-messages": "trajectories.anthropic_messages:AnthropicMessagesReader",
    "openai-messages": "trajectories.openai_messages:OpenAiMessagesReader",
}


@cache
def reader_class(name: str) -> type[Reader]:
    module, _, attribute = FORMATS[name].partition(":")
    reader: type[Reader] = getattr(import_module(f"{__name__}.{module}"), attribute)
    return reader


def recognise(value: Any, among: Iterable[str]) -> str | None:
    """The format of which `value` is a telling record."""
    return next((name for name in among if reader_class(name).recognises(value)), None)

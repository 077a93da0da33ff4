"""Records to traces. A format is one file, or one folder, and one entry here."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any

from awi_engine.formats.entry import Agent, Format, Home, keys_of
from awi_engine.formats.reader import Reader

_CODEX = Agent("codex", "Codex", (Home("$CODEX_HOME|~/.codex", "sessions/**/rollout-*.jsonl*"),))
_MESSAGES = "role content | role tool_calls | messages | traj | input"

# Asked in this order, so a look-alike comes before the format that it passes for.
FORMATS = {
    "awi": Format("native:NativeReader", "NativeTrace | operations | traces"),
    "otel": Format("spans.otlp:OtlpReader", "bytes | resourceSpans | resource_spans | batches | result | trace"),
    "claude-code": Format(
        "agents.claude_code.reader:ClaudeCodeReader",
        "uuid sessionId | session_id type | agentType",
        Agent("claude-code", "Claude Code", (Home("$CLAUDE_CONFIG_DIR|~/.claude", "projects/*/*.jsonl"),)),
    ),
    "codex": Format(
        "agents.codex.reader:CodexReader", "type payload | record_type | id timestamp instructions", _CODEX
    ),
    "codex-exec": Format("agents.codex.stream:CodexExecReader", "type thread_id", _CODEX),
    "jaeger": Format("spans.jaeger:JaegerReader", "spans | data"),
    "trail": Format("spans.trail:TrailReader", "spans"),
    "mlflow": Format("spans.mlflow:MlflowReader", "info data"),
    "langfuse": Format("spans.langfuse:LangfuseReader", "type level | observations | trace | data"),
    "langsmith": Format("spans.langsmith:LangSmithReader", "dotted_order | run_type | runs | post | patch"),
    "span-list": Format(
        "spans.flat:SpanListReader", "name span_id | name spanId | name context | name context.span_id | spans | data"
    ),
    "agent-inspect": Format("logs.agent_inspect:AgentInspectReader", "schemaVersion runId"),
    "agentrt": Format("logs.agentrt:AgentrtReader", "seq run_id at type"),
    "awp": Format("logs.awp:AwpReader", "type time executionId actor"),
    "atif": Format("trajectories.atif:AtifReader", "schema_version agent steps"),
    "swe-agent": Format("trajectories.swe_agent:SweAgentReader", "trajectory info history"),
    "mini-swe-agent": Format("trajectories.mini_swe_agent:MiniSweAgentReader", "trajectory_format messages"),
    "openhands": Format("trajectories.openhands:OpenHandsReader", "id source | history | trajectory"),
    "anthropic-messages": Format("trajectories.message_list:AnthropicMessagesReader", _MESSAGES),
    "openai-messages": Format("trajectories.message_list:OpenAiMessagesReader", _MESSAGES),
}

AGENTS = {agent.id: agent for entry in FORMATS.values() for agent in entry.agents}


@cache
def reader_class(name: str) -> type[Reader]:
    module, _, attribute = FORMATS[name].reader.partition(":")
    reader: type[Reader] = getattr(import_module(f"{__name__}.{module}"), attribute)
    return reader


def recognise(value: Any, among: Iterable[str]) -> str | None:
    """The format of which `value` is a telling record."""
    keys = keys_of(value)
    return next((name for name in among if FORMATS[name].matches(keys) and reader_class(name).recognises(value)), None)


def agent_of(formats: Iterable[str]) -> str | None:
    """The id of the agent that writes one of some formats."""
    return next((agent.id for name in formats for agent in FORMATS[name].agents), None)

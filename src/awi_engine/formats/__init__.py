"""Records to traces. A format is one file, or one folder, and one entry here."""

from collections.abc import Container, Iterable
from functools import cache
from importlib import import_module
from typing import Any

from awi_engine.formats import homes
from awi_engine.formats.entry import Format, keys_of
from awi_engine.formats.fields import dig, items, mapping
from awi_engine.formats.reader import Reader

_MESSAGES = "role content | role tool_calls | messages | traj | input"
_OPENING = 64  # bytes that hold a document's first key


def _has_parts(first: dict[str, Any]) -> bool:
    return "systemPayload" in first or "parts" in mapping(first.get("message"))


def _names_qwen(first: dict[str, Any]) -> bool:
    return "qwen_code_version" in first


def _has_session_id(first: dict[str, Any]) -> bool:
    return "id" in mapping(first.get("info"))


def _names_speaker(first: dict[str, Any]) -> bool:
    message = mapping(dig(first, "messages", 0)) or first
    return message.get("type") in ("human", "ai", "system", "tool", "constructor")


def _opens_task(first: dict[str, Any]) -> bool:
    said = [first.get("content"), *(dig(block, "text") for block in items(first.get("content")))]
    return "ts" in first or any(type(each) is str and "<environment_details>" in each for each in said)


# Asked in this order, so a look-alike comes before the format that it passes for.
FORMATS = {
    "awi": Format("native:NativeReader", "NativeTrace | operations | traces"),
    "otel": Format("spans.otlp:OtlpReader", "bytes | resourceSpans | resource_spans | batches | result | trace"),
    "qwen-code": Format("agents.gemini.qwen:QwenReader", "uuid sessionId", homes.QWEN, hint=_has_parts),
    "qwen-stream": Format(
        "agents.gemini.qwen_stream:QwenStreamReader", "session_id type", homes.QWEN, hint=_names_qwen
    ),
    "gemini-cli": Format(
        "agents.gemini.session:GeminiReader", "sessionId projectHash | id timestamp type content", homes.GEMINI
    ),
    "claude-code": Format(
        "agents.claude_code.reader:ClaudeCodeReader", "uuid sessionId | session_id type | agentType", homes.CLAUDE_CODE
    ),
    "codex": Format(
        "agents.codex.reader:CodexReader", "type payload | record_type | id timestamp instructions", homes.CODEX
    ),
    "codex-exec": Format("agents.codex.stream:CodexExecReader", "type thread_id", homes.CODEX),
    "gemini-stream": Format("agents.gemini.stream:GeminiStreamReader", "type timestamp session_id model", homes.GEMINI),
    "opencode-database": Format("agents.opencode.database:DatabaseReader", "Database", homes.OPENCODE, homes.KILO),
    "openclaw-database": Format("agents.openclaw:OpenClawReader", "Database", homes.OPENCLAW),
    "opencode": Format("agents.opencode.files:ExportReader", "info messages", homes.OPENCODE, hint=_has_session_id),
    "opencode-stream": Format("agents.opencode.files:StreamReader", "type sessionID timestamp", homes.OPENCODE),
    "opencode-tree": Format("agents.opencode.files:TreeReader", "id time version title", homes.OPENCODE),
    "copilot-cli": Format("agents.copilot:CopilotReader", "type data id timestamp", homes.COPILOT),
    "pi": Format("agents.pi:PiReader", "type id timestamp cwd | type messages", homes.PI, homes.OPENCLAW),
    "droid": Format("agents.droid:DroidReader", "type id title | type id cwd | type id owner", homes.DROID),
    "cline": Format(
        "agents.cline.messages:ClineReader",
        "agent sessionId messages | source_message_count | role ts metrics",
        homes.CLINE,
    ),
    "cline-task": Format(
        "agents.cline.task:TaskReader", "ts type | role content", homes.CLINE, homes.ROO, hint=_opens_task
    ),
    "cursor": Format("agents.cursor:CursorReader", "role message", homes.CURSOR),
    "amp": Format("agents.amp:AmpReader", "v id messages", homes.AMP),
    "inspect-ai": Format("agents.inspect_ai:InspectReader", "eval | id epoch", homes.INSPECT),
    "langchain": Format(
        "chats.langchain:LangChainReader", "type content | type data | lc kwargs | messages", hint=_names_speaker
    ),
    "agents-sdk": Format("spans.agents_sdk:AgentsSdkReader", "object span_data | object workflow_name | data"),
    "jaeger": Format("spans.jaeger:JaegerReader", "spans | data"),
    "trail": Format("spans.trail:TrailReader", "spans"),
    "mlflow": Format("spans.mlflow:MlflowReader", "info data"),
    "langfuse": Format("spans.langfuse:LangfuseReader", "type level | observations | trace | data"),
    "langsmith": Format("spans.langsmith:LangSmithReader", "dotted_order | run_type | runs | items | post | patch"),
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
    "bedrock-messages": Format("chats.reader:BedrockReader", _MESSAGES),
    "ai-sdk-messages": Format("chats.reader:AiSdkReader", _MESSAGES),
    "anthropic-messages": Format("chats.reader:AnthropicReader", _MESSAGES),
    "openai-messages": Format("chats.reader:ChatReader", _MESSAGES),
    "gemini-messages": Format("chats.gemini:GeminiContentsReader", "role parts | contents | history"),
    "pydantic-ai": Format("chats.pydantic_ai:PydanticAiReader", "kind parts | messages"),
}

AGENTS = {agent.id: agent for entry in FORMATS.values() for agent in entry.agents}


@cache
def reader_class(name: str) -> type[Reader]:
    module, _, attribute = FORMATS[name].reader.partition(":")
    reader: type[Reader] = getattr(import_module(f"{__name__}.{module}"), attribute)
    return reader


def typed(among: Container[str], text: bytes) -> Any:
    """`Reader.typed` of the format that the text looks like, if it has one. Other text spares the import."""
    name = "otel" if b'"resourceSpans"' in text[:_OPENING] else "awi" if b'"operations"' in text else None
    return reader_class(name).typed(text) if name and name in among else None


def recognise(value: Any, among: Iterable[str]) -> str | None:
    """The format of which `value` is a telling record."""
    keys = keys_of(value)
    likely = (name for name in among if FORMATS[name].matches(keys) and FORMATS[name].hinted_by(value))
    return next((name for name in likely if reader_class(name).recognises(value)), None)


def agent_of(formats: Iterable[str]) -> str | None:
    """The id of the agent that writes one of some formats."""
    return next((agent.id for name in formats if name in FORMATS for agent in FORMATS[name].agents), None)

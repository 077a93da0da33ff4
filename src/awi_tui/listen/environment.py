"""How `record` points a program at the receiver."""

import os
from collections.abc import Mapping, Sequence

_SIGNALS = ("TRACES", "LOGS", "METRICS")
_EXPORT = {
    "OTEL_TRACES_EXPORTER": "otlp",
    "OTEL_LOGS_EXPORTER": "otlp",
    "OTEL_TRACES_SAMPLER": "always_on",
    "OTEL_SDK_DISABLED": "false",
    "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
    "CLAUDE_CODE_ENHANCED_TELEMETRY_BETA": "1",
    "GEMINI_TELEMETRY_ENABLED": "true",
    "GEMINI_TELEMETRY_TARGET": "local",
    "GEMINI_TELEMETRY_OTLP_PROTOCOL": "http",
}
# A user's own value wins over these.
_PREFERRED = {
    "OTEL_METRICS_EXPORTER": "none",
    "OTEL_BSP_SCHEDULE_DELAY": "500",  # a program that is killed then loses little
    "OTEL_BLRP_SCHEDULE_DELAY": "500",
    "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "10000",  # some give each message attributes of its own
    "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY",
    "ENABLE_SENSITIVE_DATA": "true",  # Microsoft Agent Framework
    "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE": "content",
    "USE_OTEL_LITELLM_REQUEST_SPAN": "true",  # else its calls write over each other on the span around them
    "OTEL_LOG_USER_PROMPTS": "1",  # Claude Code, like the next three
    "OTEL_LOG_ASSISTANT_RESPONSES": "1",
    "OTEL_LOG_TOOL_DETAILS": "1",
    "OTEL_LOG_TOOL_CONTENT": "1",
    "GEMINI_TELEMETRY_TRACES_ENABLED": "true",
    "GEMINI_TELEMETRY_LOG_PROMPTS": "true",
}


def environment(inherited: Mapping[str, str], endpoint: str) -> dict[str, str]:
    ours = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf"}
    ours["GEMINI_TELEMETRY_OTLP_ENDPOINT"] = endpoint
    # A signal's own setting would win, and take the content to wherever it points.
    overriding = {f"OTEL_EXPORTER_OTLP_{signal}_{key}" for signal in _SIGNALS for key in ("ENDPOINT", "PROTOCOL")}
    if any(name.lower() in ("http_proxy", "all_proxy") for name in inherited):
        direct = inherited.get("no_proxy") or inherited.get("NO_PROXY")
        ours["no_proxy"] = ours["NO_PROXY"] = direct if direct == "*" else ",".join(filter(None, (direct, "127.0.0.1")))
    return _PREFERRED | {name: value for name, value in inherited.items() if name not in overriding} | _EXPORT | ours


def command_line(words: Sequence[str], endpoint: str) -> list[str]:
    """Codex takes its exporters from its configuration alone."""
    if os.path.splitext(os.path.basename(words[0]))[0] != "codex":
        return list(words)
    settings = [
        f'otel.{key}={{otlp-http={{endpoint="{endpoint}/v1/{signal}",protocol="binary"}}}}'
        for key, signal in (("trace_exporter", "traces"), ("exporter", "logs"))
    ]
    flags = [word for setting in (*settings, "otel.log_user_prompt=true") for word in ("-c", setting)]
    at = 2 if words[1:2] in (["exec"], ["e"]) else 1  # a subcommand's own -c would replace those before it
    return [*words[:at], *flags, *words[at:]]

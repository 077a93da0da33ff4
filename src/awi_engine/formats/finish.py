"""Why a model's reply ended, in any provider's words."""

from typing import Any

from awi_engine.core.model import FinishReason

_WORDS: dict[FinishReason, str] = {
    "stop": "stop end_turn stop_sequence complete eos",
    "tool_calls": "tool_calls tool_call tool_use tooluse function_call",
    "length": "length max_tokens max_output_tokens model_length model_context_window_exceeded",
    "content_filter": "content_filter content_filtered refusal guardrail_intervened "
    "safety recitation blocklist prohibited_content spii image_safety",
    "error": "error malformed_function_call unexpected_tool_call malformed_tool_use malformed_model_output",
}
_REASONS = {word: reason for reason, words in _WORDS.items() for word in words.split()}


def finish_reason(recorded: Any) -> FinishReason | None:
    if type(recorded) is not str:
        return None
    return _REASONS.get(recorded) or _REASONS.get(recorded.lower().replace("-", "_").removeprefix("finishreason."))

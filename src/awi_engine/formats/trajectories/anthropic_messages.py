"""Anthropic message lists, whose calls and results are blocks of a message's content."""

from typing import Any

from awi_engine.formats.fields import dig, objects
from awi_engine.formats.trajectories.message_list import MessageListReader, is_message, runs_in


class AnthropicMessagesReader(MessageListReader):
    @staticmethod
    def recognises(value: Any) -> bool:
        wrapper, messages = ({}, [value]) if is_message(value) else next(runs_in(value), ({}, []))
        return "system" in wrapper or any(
            block.get("type") in ("tool_use", "tool_result", "thinking")
            for message in messages
            for block in objects(dig(message, "content"))
        )

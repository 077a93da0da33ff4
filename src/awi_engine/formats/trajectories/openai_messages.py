"""OpenAI message lists: bare, under `messages`, one message a line, or in tau-bench's results."""

from typing import Any

from awi_engine.formats.trajectories.message_list import MessageListReader, is_message, runs_in


class OpenAiMessagesReader(MessageListReader):
    @staticmethod
    def recognises(value: Any) -> bool:
        return is_message(value) or any(runs_in(value))

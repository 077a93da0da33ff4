"""A rollout does not say which items came in one response. That is told from where its token counts fall."""

from typing import Any

from awi_engine.core.model import Operation, Origin, Usage
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import count, mapping


def usage_of(counts: dict[str, Any]) -> Usage | None:
    given, output = count(counts.get("input_tokens")), count(counts.get("output_tokens"))
    if not given and not output:  # after a compaction, only an estimate of the context's size
        return None
    read, written = count(counts.get("cached_input_tokens")), count(counts.get("cache_write_input_tokens"))
    return Usage(given, output, None, read, written)


def growth(total: dict[str, Any], before: dict[str, Any]) -> dict[str, int]:
    return {key: (count(value) or 0) - (count(before.get(key)) or 0) for key, value in total.items()}


class Responses:
    def __init__(self, conversation: Conversation, model: str | None, total: dict[str, Any]) -> None:
        self.model = model
        self.total = total  # the thread's running count of tokens
        self.latest: Operation | None = None  # of this turn
        self._conversation = conversation
        self._open = False  # further items belong to the latest
        self._early_usage = False  # early versions write a response's usage before its items
        self._requested = False  # a `turn_context` has come, and nothing of a response since

    def current(self, origin: Origin, time: int | None) -> Operation:
        """The response that an item written at `time` is part of."""
        if self.latest is None or not self._open:
            self.latest = self._conversation.respond(origin, time, self.model)
            self._open, self._early_usage = True, False
        elif not self._early_usage:
            self._conversation.prolong(self.latest, time)
        self._requested = False
        return self.latest

    def count(self, origin: Origin, time: int | None, info: dict[str, Any]) -> None:
        """The event is often sent again, and its running total can fall back: any change means a new call."""
        total, before = mapping(info.get("total_token_usage")), self.total
        if not total or total == before:
            return
        self.total = total
        if (usage := usage_of(mapping(info.get("last_token_usage")) or growth(total, before))) is None:
            return
        if self.latest is None or self.latest.usage is not None:
            self.latest = self._conversation.respond(origin, time, self.model)
            self._open = self._early_usage = self._requested
        else:
            self._open = False
        self.latest.usage, self._requested = usage, False

    def requested(self, model: str | None) -> None:
        self.model, self._requested, self._open = model or self.model, True, False

    def answered(self) -> None:
        self._open = self._open and self._early_usage

    def compacted(self) -> None:
        self._open = False

    def prompted(self) -> None:
        self.latest = None

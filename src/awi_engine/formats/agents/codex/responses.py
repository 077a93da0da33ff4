"""A rollout does not say which items came in one response. That is told from where its token counts fall."""

from typing import Any

from awi_engine.core.model import Operation, Origin, Usage
from awi_engine.formats.conversation import Conversation
from awi_engine.formats.fields import count, mapping, text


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
        self.tier: str | None = None
        self.instructions: Any = None
        self.tools: Any = None
        self.missed: list[tuple[Origin, Usage]] = []  # by how much the running count grew beyond the calls
        self._fell_back = False  # as it does when two processes write one thread; then it tells nothing of that
        self._recorded: set[str] = set()  # the responses that have a `token_usage_record`
        self._uncounted: list[tuple[int | None, int | None]] = []  # their tokens, until the running count has them
        self._conversation = conversation
        self._open = False  # further items belong to the latest
        self._early_usage = False  # early versions write a response's usage before its items
        self._requested = False  # a `turn_context` has come, and nothing of a response since

    def current(self, origin: Origin, time: int | None) -> Operation:
        """The response that an item written at `time` is part of."""
        if self.latest is None or not self._open:
            self.latest = self._respond(origin, time)
            self._open, self._early_usage = True, False
        elif not self._early_usage:
            self._conversation.prolong(self.latest, time)
        self._requested = False
        return self.latest

    @property
    def written_late(self) -> Operation | None:
        """The latest response, if this is a version that writes one only when its calls have run."""
        return self.latest if self._early_usage else None

    def has_counted(self, info: Any) -> bool:
        return type(info) is not dict or info.get("total_token_usage") == self.total

    def count(self, origin: Origin, time: int | None, info: dict[str, Any]) -> None:
        """The event is often sent again, and its running total can fall back: any change means a new call."""
        total, before = mapping(info.get("total_token_usage")), self.total
        if not total or total == before:
            return
        self.total = total
        grown = (count(total.get("input_tokens")) or 0) - (count(before.get("input_tokens")) or 0)
        if grown < 0:
            self._fell_back, self.missed = True, []
        if (usage := usage_of(mapping(info.get("last_token_usage")) or growth(total, before))) is None:
            return
        pending, self._uncounted = self._uncounted, []
        if before and not self._fell_back and not pending[1:] and grown > (usage.input or 0):
            beyond = growth(growth(total, before), mapping(info.get("last_token_usage")))
            self.missed += [(origin, lost)] if (lost := usage_of(beyond)) else []
        if (usage.input, usage.output) not in pending:
            self._spend(origin, time, usage)

    def record(self, origin: Origin, time: int | None, item: dict[str, Any]) -> None:
        """Newer versions write one for each response, even for a compaction that the running count leaves out."""
        response_id, usage = text(item.get("response_id")), usage_of(mapping(item.get("usage")))
        if usage is None or response_id in self._recorded:
            return
        self._recorded.update([response_id] if response_id else ())
        response = self.latest
        counted = response.usage if response and response.call_id is None else None
        if response is None or counted is None or (counted.input, counted.output) != (usage.input, usage.output):
            response = self._spend(origin, time, usage)
            self._uncounted.append((usage.input, usage.output))
        response.call_id = response_id
        if (model := text(item.get("model"))) and model != response.model:
            response.name, response.model, response.unnamed = model, model, False

    def _spend(self, origin: Origin, time: int | None, usage: Usage) -> Operation:
        if self.latest is None or self.latest.usage is not None:
            self.latest = self._respond(origin, time)
            self._open = self._early_usage = self._requested
        else:
            self._open = False
        usage.tier = self.tier
        self.latest.usage, self._requested = usage, False
        return self.latest

    def _respond(self, origin: Origin, time: int | None) -> Operation:
        response = self._conversation.respond(origin, time, self.model)
        response.instructions, response.tool_definitions = self.instructions, self.tools
        return response

    def configured(self, settings: dict[str, Any]) -> None:
        tier = text(settings.get("service_tier"))
        self.tier = None if tier in ("default", "auto") else "priority" if tier == "fast" else tier

    def requested(self, model: str | None) -> None:
        self.model, self._requested, self._open = model or self.model, True, False

    def answered(self) -> None:
        self._open = self._open and self._early_usage

    def compacted(self) -> None:
        self._open = False

    def prompted(self) -> None:
        self.latest = None

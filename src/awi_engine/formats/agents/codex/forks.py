"""A fork's file starts with a copy of its parent's history, calls and usage included. This finds where that ends."""

import re
from typing import Any

from awi_engine.core.times import SECOND
from awi_engine.formats.agents.codex.lines import OUTPUTS
from awi_engine.formats.agents.codex.output import first_text
from awi_engine.formats.fields import count, text

_NOTICE = "You are the newly spawned agent"
_UUID_7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")
_PAUSE = SECOND // 2  # the copy is written in one burst


class Fork:
    def __init__(self, header: dict[str, Any], time: int | None) -> None:
        self._id = text(header.get("id")) or ""
        self._first_own = count(header.get("subagent_history_start_ordinal"))
        self._copying, self._written = True, time

    @staticmethod
    def begins(header: dict[str, Any]) -> bool:
        return bool(header.get("forked_from_id") or header.get("subagent_history_start_ordinal"))

    def hands_over(self, kind: str, item: dict[str, Any]) -> bool:
        """Whether this is the notice that some versions end the copy with."""
        if kind in OUTPUTS and first_text(item.get("output")).startswith(_NOTICE):
            self._copying = False
            return True
        return False

    def copied(self, line: dict[str, Any], kind: str, item: dict[str, Any], time: int | None) -> bool:
        """To be asked of each line in turn. The surest sign that a version gives decides."""
        if self._first_own is not None and (ordinal := count(line.get("ordinal"))) is not None:
            return ordinal < self._first_own
        turn_id = text(item.get("turn_id")) or ""
        if kind == "task_started" and _UUID_7.fullmatch(turn_id) and _UUID_7.fullmatch(self._id):
            self._copying = turn_id[:13] < self._id[:13]  # these ids begin with the time when they were made
        elif time is None or self._written is None or time - self._written > _PAUSE:
            self._copying = False
        self._written = time
        return self._copying

"""What `awp run` shows while it runs: its events on standard output, and on a terminal a line of progress."""

import os
import sys
from contextlib import suppress
from typing import Self

from awi_engine.awp.manifest.resolve import Workflow
from awi_engine.awp.results.common import Look, Sheet
from awi_engine.awp.results.run import event_line
from awi_engine.awp.run.approvals import Terminal
from awi_engine.awp.run.log import Event, line_of
from awi_engine.core.errors import AwiError
from awi_engine.core.wording import compact
from awi_engine.formats.logs.awp import MODEL_FINISHED, MODEL_STARTED, STEP_FINISHED, STEP_STARTED
from awi_engine.privacy.sanitize import sanitize
from awi_tui.cli.output import complain, emit

_BAR = 20  # cells, at most


class Progress:
    def __init__(self, workflow: Workflow, terminal: Terminal, form: str, look: Look, *, quiet: bool) -> None:
        self._steps, self._terminal, self._sheet = workflow.steps, terminal, Sheet(look)
        self._form = None if quiet and form == "text" else form
        self._width = max((len(step.id) for step in self._steps), default=0)
        self._live = not quiet and bool(sys.stderr and sys.stderr.isatty()) and os.environ.get("TERM") != "dumb"
        self._done = self._tokens = 0
        self._drawn = False

    def __enter__(self) -> Self:
        # There is no resuming, so the user should know before the steps up to there have cost anything.
        gates = [step.approval for step in self._steps if step.approval]
        if self._live and gates and (obstacle := self._terminal.obstacle(gates)):
            complain(f"The run will stop at an approval step: {obstacle}.")
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def show(self, event: Event) -> None:
        self._draw("")
        with suppress(AwiError):  # the log has it, and the run does not depend on who is watching
            if self._form == "jsonl":
                emit(line_of(event))
            elif self._form == "text":
                emit(event_line(event, self._sheet, self._width))
        kind, data = event["type"], event["data"]
        self._done += kind == STEP_FINISHED
        if kind == MODEL_FINISHED and "usage" in data:
            self._tokens += data["usage"]["inputTokens"] + data["usage"]["outputTokens"]
        if self._live and "stepId" in event and kind not in ("approval.requested", STEP_FINISHED):
            doing = {STEP_STARTED: None, MODEL_STARTED: "waiting for the model"}.get(kind, data.get("action"))
            self._draw(self._status(event["stepId"], doing))

    def _status(self, step: str, doing: str | None) -> str:
        total, (full, empty) = len(self._steps), "━─" if self._sheet.look.unicode else "#-"
        cells = min(total * 2, _BAR)
        bar = (full * (cells * self._done // total)).ljust(cells, empty)
        parts = [
            f"{bar} step {self._done + 1} of {total}: {step}",
            doing,
            self._tokens and f"{compact(self._tokens)} tokens",
        ]
        return sanitize(", ".join(part for part in parts if part))

    def _draw(self, text: str) -> None:
        if text or self._drawn:
            with suppress(OSError):
                columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
                print(f"\r\x1b[K{text[: columns - 1]}", end="", file=sys.stderr, flush=True)
        self._drawn = bool(text)

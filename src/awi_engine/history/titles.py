"""A run's title is its first prompt. That is content, so it is read from the log each time."""

import re
from contextlib import suppress

from awi_engine.analysis.shape import Shape
from awi_engine.core.errors import AwiError
from awi_engine.core.messages import given
from awi_engine.core.model import Trace
from awi_engine.core.run_ids import run_id
from awi_engine.history.reading import read_each
from awi_engine.history.summary import RunSummary
from awi_engine.loading.run import Options, Run
from awi_engine.privacy.redact import MASK, Level, Redactor
from awi_engine.privacy.sanitize import sanitize
from awi_engine.sources.inputs import Input
from awi_engine.sources.streams import opened

_OPENINGS = (2**13, 2**17)  # bytes of a log in which to look, before all of it is read
_LONGEST = 200
_COMMAND = re.compile(r"<command-name>([^<]{1,100})</command-name>(?:.{0,300}<command-args>([^<]*))?", re.S)
_CONTEXT = re.compile(r"\A\s*<(ide_\w+|system-reminder|environment_\w+)>.*?</\1>", re.S)


def title_of(run: RunSummary, level: Level = "secrets") -> str | None:
    """One line, redacted and fit for a terminal. None if no prompt is recorded, or its file is gone."""
    title = _from_opening(run) or next(read_each([run], title_in)).value
    return title and (MASK if level == "strict" else title)


def title_in(trace: Trace, *, or_command: bool = True) -> str | None:
    """A bare command such as /clear is the title only if nothing else was asked."""
    command = None
    for index in Shape(trace).where(lambda operation: operation.messages is not None):
        if trace.conversational and trace.operations[index].type == "model":
            continue
        for message in reversed(given(trace.operations[index])):
            if message.role != "user" or not (said := _CONTEXT.sub("", message.text).strip()):
                continue
            if not (found := _COMMAND.search(said[:2000])):
                return _line(said)
            if len((found[2] or "").split()) > 1:
                return _line(f"{found[1]} {found[2]}")
            command = command or _line(f"{found[1]} {found[2] or ''}")
    return command if or_command else None


def _line(text: str) -> str:
    line = " ".join(Redactor().text(text)[: 10 * _LONGEST].split())
    return sanitize(line if len(line) <= _LONGEST else line[:_LONGEST] + "…")


def _from_opening(run: RunSummary) -> str | None:
    for size in _OPENINGS if ".jsonl" in run.file and run.agent else ():
        with suppress(AwiError):
            with opened(Input(run.file)) as (stream, _):
                opening = Run([Input("<opening>", data=b"".join(stream.readlines(size)))], Options())
            opening.read()
            for trace in opening.traces():
                if run_id(trace.id) == run.id and (title := title_in(trace, or_command=False)):
                    return title
    return None

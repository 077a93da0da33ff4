"""Reads a manifest or bindings into documents that know where each value stands."""

import json
import sys
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from msgspec import UNSET

from awi_engine.awp.diagnostics import Diagnostic, Exit, Location, Problem, Refusal, pointer
from awi_engine.core import yamltext
from awi_engine.core.result import or_unset
from awi_engine.privacy.redact import Redactor

MAX_BYTES = 4 * 2**20
STDIN = "-"
_redactor = Redactor()


class File:
    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data

    @cached_property
    def text(self) -> str:
        return self.data.decode(json.detect_encoding(self.data), "replace")

    @cached_property
    def lines(self) -> list[str]:
        return self.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")

    @cached_property
    def documents(self) -> list["Document"]:
        """At least one: a file that holds none has one with an error."""
        if len(self.data) > MAX_BYTES:
            message = f"the file is larger than the limit of {MAX_BYTES // 2**20} MiB"
            return [Document(self, None, Problem("yaml.limit-exceeded", (), message))]
        found = [Document(self, parsed) for parsed in yamltext.documents(self.data)]
        return found or [Document(self, None, Problem("yaml.empty", (), "the file holds no document", "3.1"))]


class Document:
    def __init__(self, file: File, parsed: yamltext.Document | None, fault: Problem | None = None) -> None:
        self.file, self._parsed = file, parsed
        self.index = parsed.index if parsed else 0
        if parsed and parsed.error:
            fault = Problem(f"yaml.{parsed.error.fault}", (), parsed.error.problem, "3.1")
            line = parsed.error.position[0]
            if pasted := [at for at in (line - 1, line) if "\xa0" in "".join(file.lines[at - 1 : at])]:
                fault = fault._replace(hint=f"line {pasted[0]} has a no-break space, which is no space to YAML")
        self.fault = fault  # why it has no value
        self.value: Any = parsed.value if parsed and not fault else None

    def diagnostic(self, problem: Problem) -> Diagnostic:
        source = Location(self.file.name)
        if parsed := self._parsed:
            at = parsed.error.position if parsed.error else parsed.position(problem.path, of_key=problem.at_key)
            source.line, source.column = at
        return Diagnostic(
            problem.severity,
            problem.code,
            _redactor.text(problem.message),
            pointer(problem.path),
            or_unset(problem.section),
            self.index,
            source,
            or_unset(problem.hint),
        )

    def diagnostics(self, problems: Iterable[Problem]) -> list[Diagnostic]:
        """Each once, the errors first, and then in the order of the text."""
        return sorted(map(self.diagnostic, dict.fromkeys(problems)), key=_rank)


def _rank(diagnostic: Diagnostic) -> tuple[int, int, int]:
    severity, source = ("error", "warning", "info").index(diagnostic.severity), diagnostic.source
    if source is UNSET or source.line is UNSET or source.column is UNSET:
        return severity, 0, 0
    return severity, source.line, source.column


class Files:
    """Those that one command has read. A terminal is shown their offending lines."""

    def __init__(self) -> None:
        self.by_name: dict[str, File] = {}

    def read(self, path: str) -> File:
        """Raises `Refusal`."""
        name = "<stdin>" if path == STDIN else path
        if name not in self.by_name:
            try:
                self.by_name[name] = File(name, _head(path))
            except OSError as error:
                message = f"the file cannot be read: {error.strerror}"
                unreadable = Diagnostic("error", "x-awi-tui.unreadable", message, source=Location(name))
                raise Refusal(Exit.UNABLE, [unreadable]) from None
        return self.by_name[name]


def _head(path: str) -> bytes:
    if path == STDIN:
        return sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b""
    with open(path, "rb") as file:
        return file.read(MAX_BYTES + 1)

"""What the AWP commands find in a manifest or in bindings, and their exit codes."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Literal, NamedTuple

from msgspec import UNSET, UnsetType

from awi_engine.core.errors import AwiError
from awi_engine.core.result import Result

Severity = Literal["error", "warning", "info"]
Path = tuple[str | int, ...]


class Exit(IntEnum):
    OK = 0
    CHECK_FAILED = 1
    USAGE = 2
    UNABLE = 3
    RUN_FAILED = 10
    RUN_STOPPED = 11


def worst(codes: Iterable[Exit]) -> Exit:
    """AWP ranks its codes in this order."""
    found = set(codes)
    ranked = (Exit.UNABLE, Exit.USAGE, Exit.RUN_FAILED, Exit.RUN_STOPPED, Exit.CHECK_FAILED)
    return next((code for code in ranked if code in found), Exit.OK)


class Problem(NamedTuple):
    """What a check yields. Its document turns it into a `Diagnostic`."""

    code: str
    path: Path
    message: str
    section: str | None = None  # of the specification
    severity: Severity = "error"
    hint: str | None = None
    at_key: bool = False  # the key is at fault, and not its value


class Location(Result):
    file: str
    line: int | UnsetType = UNSET
    column: int | UnsetType = UNSET


class Diagnostic(Result):
    """`path` is a JSON Pointer, and `section` one of the specification's."""

    severity: Severity
    code: str
    message: str
    path: str = ""
    section: str | UnsetType = UNSET
    document: int | UnsetType = UNSET
    source: Location | UnsetType = UNSET
    hint: str | UnsetType = UNSET


class Refusal(AwiError):
    """The command cannot go on."""

    def __init__(self, code: Exit, diagnostics: list[Diagnostic]) -> None:
        super().__init__(code, diagnostics)
        self.code, self.diagnostics = code, diagnostics

    def __str__(self) -> str:
        return "\n".join(each.message for each in self.diagnostics)


def pointer(path: Path) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def count(diagnostics: Iterable[Diagnostic], severity: Severity) -> int:
    return sum(each.severity == severity for each in diagnostics)

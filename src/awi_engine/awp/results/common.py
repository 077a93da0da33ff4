"""What the commands' results share: the envelope, and how diagnostics, marks and limits are written."""

import re
from collections.abc import Callable, Iterable
from typing import Any, Generic, Literal, TypeVar

from msgspec import UNSET, Struct, UnsetType, field

from awi_engine.awp.diagnostics import Diagnostic, Exit, Refusal, worst
from awi_engine.awp.files import Files
from awi_engine.awp.manifest.model import Budget
from awi_engine.awp.manifest.vocabulary import SECRET_FIELDS, seconds
from awi_engine.core.jsontext import dump
from awi_engine.core.result import Result, to_dict
from awi_engine.core.wording import counted
from awi_engine.privacy.redact import MASK, Redactor
from awi_engine.privacy.sanitize import escape_json, sanitize
from awi_engine.results.layout import Page

R = TypeVar("R")
_STYLES = {"error": "bad", "warning": "warn", "info": "dim"}
_MARKS = {True: ("✓", "[ok]", "good"), False: ("✗", "[x]", "bad"), None: ("-", "-", "dim")}
_EXCERPT = 100  # characters of a long line
_SECRET_FIELD = re.compile(rf"""\b(?:{"|".join(SECRET_FIELDS)})["']?\s*:""")
_redactor = Redactor()


class Refused(Result):
    """Why the command has no result."""

    diagnostics: list[Diagnostic]


class Envelope(Result, Generic[R], kw_only=True):
    """`ok` is true where the exit code is 0. Where several manifests each give a result, `x-others` has the rest."""

    awp: Literal["v1alpha1"] = "v1alpha1"
    command: str
    ok: bool
    result: R
    others: list[R] | UnsetType = field(default=UNSET, name="x-others")


class RefusedOutput(Envelope[Refused]):
    """What a command prints when it cannot go on."""


class Identity(Result):
    name: str
    version: str


class Look(Struct, frozen=True):
    color: bool = False
    unicode: bool = False
    files: Files | None = None  # where to take offending lines from, for a terminal


def safe(text: str) -> str:
    """A manifest's text, fit for a terminal."""
    return sanitize(_redactor.text(text))


class Sheet(Page):
    def __init__(self, look: Look) -> None:
        super().__init__(color=look.color)
        self.look = look

    def mark(self, held: bool | None) -> str:
        glyph, plain, style = _MARKS[held]
        return self.paint(glyph if self.look.unicode else plain, style)

    def section(self, title: str, lines: Iterable[str]) -> None:
        self.add(self.paint(title, "bold"), *([f"  {line}" for line in lines] or ["  none"]))

    def finding(self, diagnostic: Diagnostic) -> str:
        severity = self.paint(diagnostic.severity, _STYLES[diagnostic.severity])
        return f"{severity} {diagnostic.code} {safe(diagnostic.path)}".rstrip() + f": {sanitize(diagnostic.message)}"

    def diagnostics(self, diagnostics: Iterable[Diagnostic]) -> None:
        for diagnostic in diagnostics:
            where = ""
            if (source := diagnostic.source) is not UNSET:
                at = "" if source.line is UNSET else f":{source.line}:{source.column}"
                where = f"{sanitize(source.file)}{at}: "
            self.add(where + self.finding(diagnostic), *self._excerpt(diagnostic))
            if diagnostic.hint is not UNSET:
                self.add(f"  hint: {safe(diagnostic.hint)}")

    def _excerpt(self, diagnostic: Diagnostic) -> list[str]:
        source, files = diagnostic.source, self.look.files
        if files is None or source is UNSET or source.line is UNSET or source.column is UNSET:
            return []
        lines = files.by_name[source.file].lines
        if source.line > len(lines):
            return []
        line, at = lines[source.line - 1], source.column - 1
        if len(line) > 20 * _EXCERPT:  # minified: cut blindly, it could show a credential without its name
            return []
        if named := _SECRET_FIELD.search(line):  # the redactor would pass a short value
            line = f"{line[: named.end()]} {MASK}"
        elif diagnostic.path.rpartition("/")[2] in SECRET_FIELDS:  # the value has a line of its own
            return []
        shown = safe(line)
        at = min(len(safe(line[:at])), len(shown))
        start = max(0, at - _EXCERPT // 2) if len(shown) > _EXCERPT else 0
        gutter = f"  {source.line} | "
        caret = " " * (len(gutter) - 2) + "| " + " " * (at - start)
        return [
            self.paint(gutter, "dim") + shown[start : start + _EXCERPT],
            self.paint(caret, "dim") + self.paint("^", _STYLES[diagnostic.severity]),
        ]


class Outcome(Struct):
    """What a command made of one manifest, or of all."""

    code: Exit
    result: Any
    diagnostics: list[Diagnostic]
    write: Callable[[Sheet], None]


def refused(refusal: Refusal) -> Outcome:
    found = refusal.diagnostics
    return Outcome(refusal.code, Refused(found), found, lambda sheet: sheet.diagnostics(found))


def outcomes(load: Callable[[], list[R]], judge: Callable[[R], Outcome]) -> list[Outcome]:
    """One for each thing that is loaded. A refusal, of the loading or of one of them, is an outcome too."""

    def judged(each: R) -> Outcome:
        try:
            return judge(each)
        except Refusal as refusal:
            return refused(refusal)

    try:
        return [judged(each) for each in load()]
    except Refusal as refusal:
        return [refused(refusal)]


def envelope_text(command: str, made: list[Outcome]) -> str:
    first, *others = (each.result for each in made)
    ok = worst(each.code for each in made) is Exit.OK
    value = to_dict(Envelope(command=command, ok=ok, result=first, others=others or UNSET))
    return escape_json(dump(value, indent=True)) + "\n"


def ceilings(budget: Budget) -> tuple[str | None, str | None, str | None]:
    """Steps, cost and time in words, each None if it has no limit."""
    steps, cost, time = budget.max_steps, budget.max_cost_usd, budget.max_duration
    return (
        None if steps is None else f"{steps} step{'s' * (steps != 1)}",
        None if cost is None else f"${cost:.2f}" if round(cost, 2) == cost else f"${cost:.10f}".rstrip("0"),
        None if time is None else _spelled(seconds(time)),
    )


def _spelled(total: float) -> str:
    rest, parts = round(total * 1000), []
    for unit, size in (("hour", 3_600_000), ("minute", 60_000), ("second", 1000), ("millisecond", 1)):
        amount, rest = divmod(rest, size)
        if amount:
            parts.append(counted(amount, unit))
    return " ".join(parts)

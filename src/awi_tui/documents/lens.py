"""How much of what was recorded may be shown. Every recorded text reaches the screen through a lens."""

from collections.abc import Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from awi_engine.core.model import Operation
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.sources.inputs import shown

NO_CONTENT = "Private mode shows no content."


class _Numbering:
    """A number for each name of a kind, in the order of asking."""

    def __init__(self) -> None:
        self._known: dict[str, dict[str, int]] = {}

    def number(self, kind: str, name: str) -> int:
        numbers = self._known.setdefault(kind, {})
        return numbers.setdefault(name, len(numbers) + 1)


class Lens(Struct, frozen=True):
    private: bool = False
    show_content: bool = False
    level: Level = "secrets"
    numbering: _Numbering = field(default_factory=_Numbering)

    @property
    def content(self) -> bool:
        return self.show_content and not self.private

    @property
    def redactor(self) -> Redactor:
        return Redactor(self.level)

    @property
    def description(self) -> str:
        if self.private:
            return "private"
        if not self.content:
            return "content off"
        return "content on · " + ("secrets masked" if self.level == "secrets" else "strict masking")

    def switch_content(self) -> tuple["Lens", str]:
        """The lens after the key, and what there is to say of it."""
        return (self, NO_CONTENT) if self.private else (replace(self, show_content=not self.show_content), "")

    def switch_level(self) -> tuple["Lens", str]:
        if self.private:
            return self, NO_CONTENT
        if self.level == "secrets":
            return replace(self, level="strict"), "Redaction is strict: credentials, prompts and results are masked."
        return replace(self, level="secrets"), "Redaction is secrets: credentials are masked."

    def name(self, operation: Operation) -> str:
        kind = operation.type
        name = operation.identity if kind == "tool" else (kind == "model" and operation.model) or operation.name
        return self.label(kind, name)

    def label(self, kind: str, name: str) -> str:
        """In private a number stands for each name, so that repeats can still be seen."""
        return f"#{self.numbering.number(kind, name)}" if self.private else safe_name(name)

    def title(self, name: str | None) -> str:
        return "" if self.private or not name else safe_name(name)

    def file(self, paths: Iterable[str]) -> str:
        """The chief of a trace's files: subagents' lie deeper."""
        return self.title(shown(min(paths, key=len, default=""))[-200:])

    def problem(self, message: str) -> str:
        """An error's message, which may name a file."""
        return "Some input could not be read. Private mode hides which." if self.private else message

"""How much of what was recorded may be shown. Every recorded text reaches the screen through a lens."""

from collections.abc import Iterable

from msgspec import Struct

from awi_engine.model import Operation
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.sources.inputs import shown

_numbers: dict[str, dict[str, int]] = {}


class Lens(Struct, frozen=True):
    private: bool = False
    show_content: bool = False
    level: Level = "secrets"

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

    def name(self, operation: Operation) -> str:
        kind = operation.type
        name = operation.identity if kind == "tool" else (kind == "model" and operation.model) or operation.name
        return self.label(kind, name)

    def label(self, kind: str, name: str) -> str:
        """In private a number stands for each name, so that repeats can still be seen."""
        if not self.private:
            return safe_name(name)
        numbers = _numbers.setdefault(kind, {})
        return f"#{numbers.setdefault(name, len(numbers) + 1)}"

    def title(self, name: str | None) -> str:
        return "" if self.private or not name else safe_name(name)

    def file(self, paths: Iterable[str]) -> str:
        """The chief of a trace's files: subagents' lie deeper."""
        return self.title(shown(min(paths, key=len, default=""))[-200:])

    def problem(self, message: str) -> str:
        """An error's message, which may name a file."""
        return "A file could not be read. Its name is hidden in private mode." if self.private else message

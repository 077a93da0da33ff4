"""The line being typed in the footer. It is no widget of its own, so that no key is lost while focus moves."""

import re
from collections.abc import Callable

from awi_engine.core.errors import AwiError
from awi_engine.privacy.sanitize import sanitize

_LONGEST = 500
_LAST_WORD = re.compile(r"\S*\s*$")


class Prompt:
    def __init__(
        self,
        label: str,
        example: str,
        text: str,
        changed: Callable[[str], None] = lambda text: None,
        cancelled: Callable[[], None] = lambda: None,
        accepted: Callable[[str], None] = lambda text: None,
    ) -> None:
        """`changed` hears of every edit. If it raises `AwiError`, that is shown and Enter is refused."""
        self.label, self.example, self.text = label, example, text
        self.caret = len(text)
        self.problem = ""
        self._changed, self._cancelled, self._accepted = changed, cancelled, accepted

    def press(self, key: str, character: str | None = None) -> bool:
        """Returns whether the prompt stays open."""
        before, after = self.text[: self.caret], self.text[self.caret :]
        match key:
            case "enter":
                if not self.problem and self.text.strip():
                    self._accepted(self.text.strip())
                return bool(self.problem)
            case "escape":
                self._cancelled()
                return False
            case "left" | "right":
                self.caret = min(max(self.caret + (1 if key == "right" else -1), 0), len(self.text))
            case "home" | "ctrl+a":
                self.caret = 0
            case "end" | "ctrl+e":
                self.caret = len(self.text)
            case "backspace":
                self._edit(before[:-1], after)
            case "delete":
                self._edit(before, after[1:])
            case "ctrl+w":
                self._edit(_LAST_WORD.sub("", before, count=1), after)
            case "ctrl+u":
                self._edit("", after)
            case _ if character and character.isprintable():
                self.insert(character)
        return True

    def insert(self, text: str) -> None:
        room = _LONGEST - len(self.text)
        self._edit(self.text[: self.caret] + sanitize(text.strip("\r\n")[:room])[:room], self.text[self.caret :])

    def _edit(self, before: str, after: str) -> None:
        self.text, self.caret, self.problem = before + after, len(before), ""
        try:
            self._changed(self.text)
        except AwiError as error:
            self.problem = str(error)

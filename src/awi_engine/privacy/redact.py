"""The one redactor. It runs before any cut, search or copy, and there is no level that shows everything."""

import re
from functools import lru_cache
from typing import Any, Literal

from awi_engine.core.jsontext import dump, embedded
from awi_engine.core.limits import MAX_NESTING
from awi_engine.privacy.secrets import KINDS_OF_KEY, find_secrets, replaced

Level = Literal["secrets", "strict"]
MASK = "[REDACTED]"
SHORT = 200  # characters; such texts recur, so their results are kept

_CREDENTIAL_KEY = re.compile(
    r"authorization|passw(?:or)?d|passphrase|secret(?!ar)|cookie|credential|bearer|connection.?string"
    rf"|(?:{'|'.join(KINDS_OF_KEY)}).?key"
    r"|(?<!first)(?<!first.)token(?!s|iz|.?(?:count|usage|limit|type|budget|url|endpoint|detail))"
    r"|(?:access|auth|api|refresh).?tokens|(?:^|(?<!_to)[_.-])(?:auth|pass|jwt|dsn)$",
    re.I | re.A,
)
# AWI's list, and other names under which the same prompts, results and error texts are recorded.
_STRICT_KEY = re.compile(
    r"token|prompt|message|output|result|completion|instruction|tool.?response|stacktrace|llm_re(?:quest|sponse)"
    r"|input\.value|\.input$|\.spaninputs|^ai\.response\.(?:text|object|reasoning)|^gen_ai\.(?:choice|event\.content)",
    re.I | re.A,
)
_NAME_OF_NEXT = re.compile(r"--?[\w-]{1,40}|authorization|(?:set-)?cookie|x-[\w-]{1,40}", re.I)
_SHORTEST_SECRET = 6


@lru_cache(maxsize=4096)
def hidden_key(key: str, level: Level) -> bool:
    return bool(_CREDENTIAL_KEY.search(key) or (level == "strict" and _STRICT_KEY.search(key)))


class Redactor:
    """`secrets` masks credentials; `strict` also masks whatever stands under AWI's list of keys."""

    deepest = MAX_NESTING + 8  # only JSON held in strings gets this deep

    def __init__(self, level: Level = "secrets") -> None:
        self.level = level

    def mask(self, hidden: Any, key: str | None = None) -> str:
        """What stands in for a hidden value. `key` is the one that gave it away, if any."""
        return MASK

    def hides(self, key: str, value: Any) -> bool:
        """Whether an object's member is masked whole."""
        return hidden_key(key, self.level)

    def value(self, value: Any) -> Any:
        """A redacted copy of a JSON value."""
        return self._value(value, 0)

    def text(self, text: str) -> str:
        """Masks each credential, and leaves the text around it."""
        if len(text) < _SHORTEST_SECRET:
            return text
        spans = _find_in_short(text) if len(text) < SHORT else find_secrets(text)
        return replaced(text, spans, self.mask) if spans else text

    def _value(self, value: Any, depth: int) -> Any:
        if isinstance(value, str):
            return self._string(value, depth)
        if not isinstance(value, dict | list | tuple):
            return value
        if depth > self.deepest:
            return self.mask(value)
        return self._object(value, depth + 1) if isinstance(value, dict) else self._array(value, depth + 1)

    def _string(self, text: str, depth: int) -> str:
        if text.lstrip().startswith(("{", "[", '"')) and (inner := embedded(text)) is not text:
            redacted = self._value(inner, depth + 1)
            if redacted != inner:
                return dump(redacted)
        return self.text(text)  # also what the parser dropped: the first of two equal keys

    def _object(self, members: dict[str, Any], depth: int) -> dict[str, Any]:
        # A raw attribute or header, {"key": ..., "value": ...}, is a member in all but shape. So is a span's event.
        named = "value" if "value" in members else "attributes" if "time" in members else None
        name = members.get("key", members.get("name")) if named else None
        redacted: dict[str, Any] = {}
        for key, member in members.items():
            telling = name if key == named and type(name) is str else key
            shown = self.text(key)
            if shown in redacted:
                shown = f"{shown} {len(redacted)}"
            redacted[shown] = self.mask(member, telling) if self.hides(telling, member) else self._value(member, depth)
        return redacted

    def _array(self, members: list[Any] | tuple[Any, ...], depth: int) -> list[Any]:
        redacted = []
        before: Any = None
        for member in members:
            named = type(before) is str and _NAME_OF_NEXT.fullmatch(before) and hidden_key(before, "secrets")
            redacted.append(self.mask(member) if named else self._value(member, depth))
            before = member
        return redacted


_find_in_short = lru_cache(maxsize=8192)(find_secrets)

"""The one redactor. It runs before any cut, search or copy, and there is no level that shows everything."""

from functools import lru_cache
from typing import Any, Literal

from awi_engine.core.jsontext import dump, embedded
from awi_engine.core.limits import MAX_NESTING
from awi_engine.privacy.secrets import find_secrets
from awi_engine.privacy.secrets.commands import in_arguments
from awi_engine.privacy.secrets.labels import KINDS_OF_KEY, Label, is_secret, label_of
from awi_engine.privacy.spans import merged, pattern, replaced

Level = Literal["secrets", "strict"]
MASK = "[REDACTED]"
SHORT = 200  # characters; such texts recur, so their results are kept

_CREDENTIAL_KEY = rf"""(?ai:
    authorization|passw(?:or)?d|passphrase|secret(?!ar)|cookie|credential|bearer|connection.?string
  | (?:{"|".join(KINDS_OF_KEY)}).?key
  | (?<!first)(?<!first.)token(?!s|iz|.?(?:count|usage|limit|type|budget|url|endpoint|detail))
  | (?:access|auth|api|refresh).?tokens|(?:^|(?<!_to)[_.-])(?:auth|pass|jwt|dsn)$
)"""
# AWI's list, and other names under which the same prompts, results and error texts are recorded.
_STRICT_KEY = r"""(?ai:
    token|prompt|message|output|result|completion|instruction|tool.?response|stacktrace|llm_re(?:quest|sponse)
  | input\.value|\.input$|\.spaninputs|^ai\.(?:response\.(?:text|object|reasoning)|values?$|documents)
  | ^gen_ai\.(?:choice|event\.content|retrieval\.|response\.text)|^llm\.(?:choices|function_call)
  | ^(?:retrieval|reranker)\.(?:\w*documents|query)|document\.content|embedding\.text|^db\.query\.
  | ^(?:response_text|request_text|new_context|page_content)$
)"""
_NAME_OF_NEXT = r"(?i:--?[\w-]{1,40}|authorization|(?:set-)?cookie|x-[\w-]{1,40})|[A-Z]++(?:_[A-Z0-9]++)++"
# A raw attribute, a header or a form's field is a member in all but shape: one key names it, another holds it.
_HOLDING = frozenset({"value", "Value", "ParameterValue", "text", "val"})
_NAMING = ("key", "name", "Key", "Name", "ParameterKey", "header", "field", "variable", "label", "id", "type")
_POINTING = ("selector", "element", "locator", "target", "placeholder", "label", "name", "field", "xpath")
_BY_NEIGHBOURS = ("attributes", "data", "stringData", "args")
_SHORTEST_SECRET = 6
_MOST_ORDINARY = 4096


@lru_cache(maxsize=4096)
def hidden_key(key: str, level: Level) -> bool:
    return bool(pattern(_CREDENTIAL_KEY).search(key) or (level == "strict" and pattern(_STRICT_KEY).search(key)))


def is_credential(key: str, value: Any) -> bool:
    """Some keys say so by themselves. Others, such as `pwd` and `OPENAI_KEY`, leave it to the look of the value."""
    return hidden_key(key, "secrets") or (type(value) is str and is_secret(value, label_of(key)))


class Redactor:
    """`secrets` masks credentials; `strict` also masks whatever stands under AWI's list of keys."""

    deepest = MAX_NESTING + 8  # only JSON held in strings gets this deep

    def __init__(self, level: Level = "secrets") -> None:
        self.level = level
        self._ordinary: set[str] = set()  # keys that hold no secret and tell of none

    def mask(self, hidden: Any, key: str | None = None) -> str:
        """What stands in for a hidden value. `key` is the one that gave it away, if any."""
        return MASK

    def hides(self, key: str, value: Any) -> bool:
        """Whether an object's member is masked whole."""
        return hidden_key(key, self.level) or is_credential(key, value)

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
        redacted: dict[str, Any] = {}
        for key, member in members.items():
            if key in self._ordinary and key not in redacted:
                redacted[key] = self._value(member, depth)
                continue
            shown = self.text(key)
            if shown == key and len(self._ordinary) < _MOST_ORDINARY and _says_nothing(key, self.level):
                self._ordinary.add(key)
            if shown in redacted:
                shown = f"{shown} {len(redacted)}"
            telling = _telling_key(key, members) if key in _HOLDING or key == "attributes" else key
            if self.hides(telling, member):
                redacted[shown] = self.mask(member, telling)
            elif key in ("data", "stringData") and members.get("kind") == "Secret" and type(member) is dict:
                redacted[shown] = {self.text(name): self.mask(value) for name, value in member.items()}
            elif key == "args" and type(member) is list and type(members.get("command")) is str:
                redacted[shown] = self._array(member, depth + 1, members["command"])
            else:
                redacted[shown] = self._value(member, depth)
        return redacted

    def _array(self, members: list[Any] | tuple[Any, ...], depth: int, program: str = "") -> list[Any]:
        is_command = all(type(member) is str for member in members) and any(word[:1] == "-" for word in members)
        in_words = in_arguments([program, *members]) if is_command else {}
        redacted = []
        before: Any = None
        for place, member in enumerate(members, 1):
            if type(before) is str and _names_next(before, member, len(members)):
                redacted.append(self.mask(member))
            elif place in in_words:
                redacted.append(self.text(replaced(member, merged(in_words[place]), self.mask)))
            else:
                redacted.append(self._value(member, depth))
            before = member
        return redacted


def _says_nothing(key: str, level: Level) -> bool:
    """Whatever its value and its neighbours."""
    return not (key in _HOLDING or key in _BY_NEIGHBOURS or hidden_key(key, level) or label_of(key))


def _telling_key(key: str, members: dict[str, Any]) -> str:
    """The name that a member's neighbours give it, or else its own."""
    name = members.get("key", members.get("name"))
    if key == "attributes":  # of a span's event
        return name if "time" in members and type(name) is str else key
    for pointer in map(members.get, _POINTING):
        if type(pointer) is str and len(pointer) < SHORT and pattern(_FIELD_FOR_SECRET).search(pointer):
            return "password"
    names = [each for each in map(members.get, _NAMING) if type(each) is str and len(each) < SHORT]
    if secret := next((each for each in names if label_of(each) is Label.STRONG), None):
        return secret
    return names[0] if names and key != "text" else key


_FIELD_FOR_SECRET = r"(?i:passw(?:or)?d|passphrase|api[ _-]?key)(?![\w./-]*\.[a-z]{1,4}\Z)"


def _names_next(word: str, following: Any, count: int) -> bool:
    """Whether it is a flag, or the first of a header's or a variable's pair."""
    if len(word) > 64 or not pattern(_NAME_OF_NEXT).fullmatch(word):
        return False
    if word.startswith("-"):
        is_switch = word.endswith(("-stdin", "-file")) or (type(following) is str and following.startswith("--"))
        return not is_switch and is_credential(word, following)
    is_variable = "_" in word and word.isupper()
    return is_credential(word, following) and not (is_variable and (count > 2 or str(following).isupper()))


_find_in_short = lru_cache(maxsize=8192)(find_secrets)

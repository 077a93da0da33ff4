"""The redactor of exports. Each distinct value gets its own `[REDACTED:n]`, so that what was equal stays equal."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any, Literal

from awi_engine.core.canonical import canonical
from awi_engine.core.limits import MAX_NESTING
from awi_engine.privacy.masks import REDACTED
from awi_engine.privacy.personal import find_addresses, find_home_folders
from awi_engine.privacy.redact import MASK, SHORT, Level, Redactor, hidden_key, is_credential
from awi_engine.privacy.secrets.shaped import shaped_keys
from awi_engine.privacy.spans import Span, merged, replaced

Kind = Literal["credentials", "content", "emailAddresses", "homeFolders", "alreadyMasked"]

_NUMBERED = re.compile(r"\[REDACTED:\d++\]")
_PASSWORD_LIKE = re.compile(r"(?=\D*+\d)(?=[^A-Za-z]*+[A-Za-z])\S{8,512}")
_WORD = re.compile(r"\\[nrt]|%[0-9A-F]{2}|([A-Za-z0-9]{4,}+)")


class Masker(Redactor):
    """Also masks e-mail addresses, the names of home folders, and the `known` credentials wherever they stand."""

    deepest = MAX_NESTING - 20  # an export's own levels come on top, and it must open again

    def __init__(self, level: Level, known: Iterable[str] = ()) -> None:
        super().__init__(level)
        self.counts: Counter[Kind] = Counter()  # of distinct values
        self.credentials: set[str] = set()  # those met so far that would be recognised anywhere
        self._masks: dict[bytes, str] = {}
        self._short: dict[str, str] = {}
        self._known = frozenset(known)
        # By a credential's longest word, where it starts and ends from there: one pass over a text finds them all.
        self._reaches: dict[str, set[Span]] = {}
        for secret in self._known:
            if word := max(_WORD.findall(secret), key=len, default=""):
                at = next(found.start() for found in _WORD.finditer(secret) if found[1] == word)
                self._reaches.setdefault(word, set()).add((-at, len(secret) - at))

    def hides(self, key: str, value: Any) -> bool:
        is_count = type(value) in (int, float) and "token" in key.lower()
        return hidden_key(key, "secrets") if is_count else super().hides(key, value)

    def mask(self, hidden: Any, key: str | None = None) -> str:
        if key is not None and not is_credential(key, hidden):
            return self._numbered(hidden, "content")
        if type(hidden) is str and _PASSWORD_LIKE.fullmatch(hidden) and "REDACTED" not in hidden:
            self.credentials.add(hidden)
        return self._numbered(hidden, "credentials")

    def content(self, value: Any) -> Any:
        """A prompt, a result or an error's text."""
        return self._numbered(value, "content") if self.level == "strict" else self.value(value)

    def text(self, text: str) -> str:
        if len(text) >= SHORT:
            return self._text(text)
        if text not in self._short:
            self._short[text] = self._text(text)
        return self._short[text]

    def rescanned(self, document: str) -> str:
        """A finished file, with any key masked that is still in it. A key has no character that JSON or HTML escape."""
        return self._replaced(document, shaped_keys(document), "credentials")

    def _text(self, text: str) -> str:
        if "[REDACTED:" in text:  # an earlier export's numbers would be confused with ours
            text = self._replaced(text, (found.span() for found in _NUMBERED.finditer(text)), "alreadyMasked")
        text = super().text(text)
        if self._reaches and not self._reaches.keys().isdisjoint(_WORD.findall(text)):
            text = self._replaced(text, self._find_known(text), "credentials")
        text = self._replaced(text, find_addresses(text), "emailAddresses")
        return self._replaced(text, find_home_folders(text), "homeFolders")

    def _find_known(self, text: str) -> Iterator[Span]:
        for word in _WORD.finditer(text):
            for before, after in self._reaches.get(word[1], ()):
                start, end = max(0, word.start() + before), word.start() + after
                if text[start:end] in self._known:
                    yield start, min(end, len(text))

    def _replaced(self, text: str, spans: Iterable[Span], kind: Kind) -> str:
        return replaced(text, merged(spans), lambda hidden: self._numbered(hidden, kind))

    def _numbered(self, hidden: Any, kind: Kind) -> str:
        text = hidden if type(hidden) is str else canonical(hidden)  # as the rules compare results
        digest = blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
        if digest not in self._masks:
            # Calls whose producer had masked their arguments are never equal, and must not become so.
            lost = f" {MASK}" if REDACTED.search(text) else ""
            self._masks[digest] = f"[REDACTED:{len(self._masks) + 1}]{lost}"
            self.counts["alreadyMasked" if _NUMBERED.fullmatch(text) else kind] += 1
        return self._masks[digest]

"""Regular expressions that are compiled when first used. Most never are, and together they are a tenth of a start."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        member = vars(self)[name] = getattr(re.compile(*self._source), name)
        return member

    def __reduce__(self) -> tuple[Any, ...]:
        return _Lazy, self._source


def lazy(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Use it by its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", _Lazy(pattern, flags))

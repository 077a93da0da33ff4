"""A JSON record, and payloads that stay on disk until they are looked at."""

import zlib
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from msgspec import Raw, Struct

from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.jsontext import parse
from awi_engine.core.model import Deferred, Origin
from awi_engine.sources.inputs import shown, unreadable

LARGE_LINE = 4096


class Line(Struct, frozen=True, gc=False):
    """Where a large line lies in a plain file."""

    path: str
    offset: int
    size: int
    check: int


def checksum(line: bytes) -> int:
    """Of both ends, where records keep their ids and times: summing every byte would cost a third of parsing."""
    return zlib.adler32(line[:256] + line[-256:])


class Stored(Deferred, gc=False):
    line: Line
    pick: Callable[..., Any]
    inputs: tuple[Any, ...]

    def load(self) -> Any:
        return self.pick(_read_back(self.line), *self.inputs)


@lru_cache(maxsize=16)
def _read_back(line: Line) -> Any:
    try:
        with open(line.path, "rb", buffering=0) as file:
            file.seek(line.offset)
            text = file.read(line.size)
        if checksum(text) == line.check:
            return parse(text)
    except OSError as error:
        raise unreadable(line.path, error) from None
    except LimitError as error:  # in a part that was passed over
        raise LimitError(f"{shown(line.path)}: {error}.") from None
    except ValueError:
        pass
    raise AwiError(f"{shown(line.path)}: has changed since it was read. Open it again.")


class Record(Struct, gc=False):
    """One JSON document or line. The value is `bytes` for a file that holds no JSON."""

    value: Any
    origin: Origin
    line: Line | None = None
    text: bytes | None = None  # there if `value` is only some of it, in a reader's own shape

    def keep(self, pick: Callable[..., Any], *inputs: Any) -> Any:
        """The payload `pick(whole, *inputs)`, left on disk if the line is large. `pick` is module-level."""
        if self.line is not None:
            return Stored(self.line, pick, inputs)
        return pick(self.value if self.text is None else self.whole(), *inputs)

    def whole(self) -> Any:
        """As plain JSON."""
        return self.value if self.text is None else self.unpacked(Raw(self.text))

    def unpacked(self, part: Any) -> Any:
        """The value of a part of it that may have been left as JSON text."""
        try:
            return parse(bytes(part)) if type(part) is Raw else part
        except (LimitError, ValueError) as error:  # it is sound, but is too deep or has too long a number
            raise self.past_limit(error) from None

    def past_limit(self, error: Exception) -> LimitError:
        """For a part of it that was left as JSON text, and proved too much to parse."""
        reason = str(error).partition(":")[0]
        return LimitError(f"{shown(self.origin.file)}: line {self.origin.line}: {reason}.")

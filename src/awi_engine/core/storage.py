"""Where we keep files of our own, and how they are written."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from awi_engine.core.errors import AwiError

if TYPE_CHECKING:
    from pathlib import Path  # with what it imports, a twentieth of a small report's time

_NAME = "awi-tui"


def cache_folder() -> "Path":
    """For what can be worked out again."""
    from platformdirs import user_cache_path

    return user_cache_path(_NAME, appauthor=False)


def data_folder() -> "Path":
    """For what the user wrote."""
    from platformdirs import user_data_path

    return user_data_path(_NAME, appauthor=False)


def write_private(path: "Path", data: bytes, *, durable: bool = False) -> None:
    """Only the user can read it, and nobody sees it half written. A `durable` file also outlasts a power cut."""
    import tempfile

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(descriptor)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def write_new(path: str, data: bytes) -> None:
    """The file appears whole, with mode 0600, or not at all."""
    import tempfile

    draft = None
    try:
        descriptor, draft = tempfile.mkstemp(prefix=".awi-", dir=os.path.dirname(path) or ".")
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        try:
            os.link(draft, path)  # unlike a rename, this fails if the name has been taken meanwhile
        except OSError:
            if os.path.lexists(path):
                raise AwiError(f"{path}: already exists, and is never overwritten.") from None
            os.rename(draft, path)  # a file system without links
    except OSError as error:
        raise AwiError(f"{path}: could not be written: {error.strerror}.") from None
    finally:
        if draft is not None:
            with suppress(OSError):
                os.unlink(draft)


def digest(value: Any) -> str:
    """A name for plain values that does not give them away: 32 hexadecimal digits."""
    import hashlib  # loading OpenSSL takes 4 ms

    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]

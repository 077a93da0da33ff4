"""Numbers as people read them. The reports and the app share these."""

from awi_engine.core.times import MILLISECOND, SECOND


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(nanoseconds: int) -> str:
    seconds = nanoseconds / SECOND
    if seconds < 0.9995:
        milliseconds = nanoseconds / MILLISECOND
        return f"{milliseconds:.1f}ms" if 0 < milliseconds < 9.95 else f"{milliseconds:.0f}ms"
    if seconds < 59.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if not hours:
        return f"{minutes}m{rest:02d}s"
    return f"{hours}h{minutes:02d}m" if hours < 100 else f"{hours // 24}d{hours % 24:02d}h"


def compact(number: int) -> str:
    """61.4k for 61,400."""
    for size, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if abs(number) >= size * 0.9995:
            return f"{number / size:.{0 if abs(number) >= size * 99.95 else 1}f}{suffix}"
    return str(number)


def dollars(amount: float, *, at_least: bool = False) -> str:
    """Always marked as an estimate or a bound."""
    if 0 < amount < 0.00005 and not at_least:
        return "<$0.0001"
    digits = 2 if amount >= 0.0095 or amount == 0 else 4
    return f"{'≥' if at_least else '~'}${amount:,.{digits}f}"


def folder_name(path: str) -> str:
    """Of a path that any system may have recorded."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2] or path

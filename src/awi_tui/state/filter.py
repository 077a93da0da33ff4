"""The filter: which operations stay in the tree."""

from array import array
from collections.abc import Callable, Container, Iterator
from typing import get_args

from msgspec import Struct

from awi_engine.analysis.shape import TOP
from awi_engine.core.durations import parse_duration
from awi_engine.core.errors import AwiError
from awi_engine.core.model import Operation, OperationType
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.feed.outline import count_between
from awi_tui.state.search import matcher
from awi_tui.state.tree import Subset

EXAMPLE = "text, type:tool, status:error, slow:2s, flagged"

_STATUSES = ("ok", "error", "declined", "unknown")
_STRIDE = 200


class Filter(Struct, frozen=True):
    """An operation passes if every term holds."""

    text: str = ""  # as typed
    words: tuple[str, ...] = ()
    types: frozenset[str] = frozenset()
    statuses: frozenset[str] = frozenset()
    slow: int | None = None
    flagged: bool = False
    lean: bool = False  # plumbing and wrappers are hidden


def parse_filter(text: str, *, lean: bool = False) -> Filter:
    words, slow, flagged = [], None, False
    types: set[str] = set()
    statuses: set[str] = set()
    for term in text.split():
        match term.lower().partition(":"):
            case "type", ":", value:
                types.update(_choices("type", value, get_args(OperationType)))
            case "status", ":", value:
                statuses.update(_choices("status", value.replace("failed", "error"), _STATUSES))
            case "slow", ":", value:
                if (slow := parse_duration(value, bare_unit="s")) is None:
                    raise AwiError("slow: takes a time, such as 500ms, 2s or 1m")
            case "flagged", "", _:
                flagged = True
            case _:
                words.append(term)
    return Filter(text.strip(), tuple(words), frozenset(types), frozenset(statuses), slow, flagged, lean)


def _choices(name: str, value: str, known: tuple[str, ...]) -> list[str]:
    if not set(chosen := value.split(",")) <= set(known):
        raise AwiError(f"{name}: takes {', '.join(known)}")
    return chosen


def apply_filter(wanted: Filter, loaded: LoadedTrace, lens: Lens, flagged: Container[int]) -> Iterator[Subset | None]:
    """Yields None while it works, and then what passes, with its ancestors. `flagged` holds places."""
    outline, parents = loaded.outline, loaded.shape.parents
    passes, indices = _test(wanted, loaded, lens, flagged), outline.indices
    kept = bytearray(len(indices))  # by index
    for place in reversed(range(len(indices))):
        index = indices[place]
        if kept[index] or passes(index):
            kept[index] = True
            if parents[index] != TOP:
                kept[parents[index]] = True
        if not place % _STRIDE:
            yield None

    places, levels = array("i"), array("i", bytes(4 * len(indices)))
    open_ends: list[int] = []
    for place, index in enumerate(indices):
        if kept[index] and not (wanted.lean and place not in flagged and _is_plumbing(loaded, place)):
            while open_ends and open_ends[-1] <= place:
                open_ends.pop()
            places.append(place)
            levels[place] = len(open_ends)
            open_ends.append(outline.ends[place])
    yield Subset(places, levels)


def _test(wanted: Filter, loaded: LoadedTrace, lens: Lens, flagged: Container[int]) -> Callable[[int], bool]:
    operations, places, slow = loaded.shape.operations, loaded.outline.places, wanted.slow
    tests: list[Callable[[int], bool]] = []
    if wanted.types:
        tests.append(lambda index: operations[index].type in wanted.types)
    if wanted.statuses:
        tests.append(lambda index: _status(operations[index]) in wanted.statuses)
    if slow is not None:
        tests.append(lambda index: (took := operations[index].duration) is not None and took >= slow)
    if wanted.flagged:
        tests.append(lambda index: places[index] in flagged)
    tests += [matcher(word, operations, lens) for word in wanted.words]
    return tests[0] if len(tests) == 1 else lambda index: all(test(index) for test in tests)


def _status(operation: Operation) -> str:
    return "declined" if operation.declined else operation.status


def _is_plumbing(loaded: LoadedTrace, place: int) -> bool:
    """A framework's own step, or a wrapper around one child of its own kind, unless a failure starts in it."""
    shape, outline = loaded.shape, loaded.outline
    index = outline.indices[place]
    operation, children = shape.operations[index], shape.children.get(index, ())
    if operation.mark or (operation.failed and count_between(loaded.outcomes.failed, place, outline.ends[place]) == 1):
        return False
    if operation.type in ("generic", "workflow"):
        return True
    return len(children) == 1 and shape.operations[children[0]].type == operation.type != "tool"

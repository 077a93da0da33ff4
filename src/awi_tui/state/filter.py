"""The filter: which operations stay in the tree."""

import re
from array import array
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.analysis.attributes import Where, attribute_keys, matches, matching_operations, unknown_key
from awi_engine.analysis.shape import TOP
from awi_engine.core.durations import parse_duration
from awi_engine.core.errors import AwiError
from awi_engine.core.model import Operation, OperationType
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace, tokens_used
from awi_tui.feed.outline import count_between
from awi_tui.state.search import matcher
from awi_tui.state.terms import Field, terms_of, unknown_field
from awi_tui.state.tree import Subset

EXAMPLE = "text, tool:Bash, status:error, slow:2s, cost:>0.05, flagged, user=42"

_FIELDS = "type, tool, model, status, slow, cost, tokens"
_STATUSES = ("ok", "error", "declined", "unknown")
_AMOUNT = re.compile(r"(?P<sign>[<>]?)=?[~$]{0,2}(?P<number>\d+\.?\d*|\.\d+)(?P<unit>[km]?)", re.IGNORECASE)
_UNITS = {"": 1, "k": 10**3, "m": 10**6}
_STRIDE = 200


class Bound(Struct, frozen=True):
    """The limit itself passes."""

    of: str  # cost or tokens
    limit: float
    upper: bool


class Filter(Struct, frozen=True):
    """An operation passes if every term holds."""

    text: str = ""  # as typed
    words: tuple[str, ...] = ()
    types: frozenset[str] = frozenset()
    statuses: frozenset[str] = frozenset()
    names: tuple[Field, ...] = ()  # of tools and models
    slow: int | None = None
    bounds: tuple[Bound, ...] = ()
    conditions: tuple[Where, ...] = ()
    flagged: bool = False
    lean: bool = False  # plumbing and wrappers are hidden


def parse_filter(text: str, *, lean: bool = False) -> Filter:
    wanted = Filter(text.strip(), lean=lean)
    for term in terms_of(text):
        if isinstance(term, Field):
            wanted = _with_field(wanted, term)
        elif not isinstance(term, str):
            wanted = replace(wanted, conditions=(*wanted.conditions, term))
        elif term.lower() == "flagged":
            wanted = replace(wanted, flagged=True)
        else:
            wanted = replace(wanted, words=(*wanted.words, term))
    return wanted


def _with_field(wanted: Filter, field: Field) -> Filter:
    name, value = field.name, field.value.lower()
    match name:
        case "type":
            return replace(wanted, types=wanted.types.union(_choices(name, value, get_args(OperationType))))
        case "status":
            chosen = _choices(name, value.replace("failed", "error"), _STATUSES)
            return replace(wanted, statuses=wanted.statuses.union(chosen))
        case "tool" | "model":
            return replace(wanted, names=(*wanted.names, Field(name, value)))
        case "slow":
            if (slow := parse_duration(value.lstrip(">="), bare_unit="s")) is None:
                raise AwiError("slow: takes a time, such as 500ms, 2s or 1m")
            return replace(wanted, slow=slow)
        case "cost" | "tokens":
            if not (found := _AMOUNT.fullmatch(value)):
                raise AwiError(f"{name}: takes an amount, such as {'>0.05' if name == 'cost' else '>20k'}")
            bound = Bound(name, float(found["number"]) * _UNITS[found["unit"]], found["sign"] == "<")
            return replace(wanted, bounds=(*wanted.bounds, bound))
    raise unknown_field(name, _FIELDS)


def _choices(name: str, value: str, known: tuple[str, ...]) -> list[str]:
    if not set(chosen := value.split(",")) <= set(known):
        raise AwiError(f"{name}: takes {', '.join(known)}")
    return chosen


def apply_filter(wanted: Filter, loaded: LoadedTrace, lens: Lens, flagged: Container[int]) -> Iterator[Subset | None]:
    """Yields None while it works, and then what passes, with its ancestors. `flagged` holds places."""
    outline, parents = loaded.outline, loaded.shape.parents
    try:
        passes, indices = _test(wanted, loaded, lens, flagged), outline.indices
    except AwiError as error:
        yield Subset((), (), lens.problem(str(error)))
        return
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
    yield Subset(places, levels, "" if places else _why_empty(wanted, loaded, lens))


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
    tests += [_name_test(field, operations, lens) for field in wanted.names]
    tests += [_bound_test(bound, loaded) for bound in wanted.bounds]
    tests += [_attribute_test(where, loaded) for where in wanted.conditions]
    tests += [matcher(word, operations, lens) for word in wanted.words]
    return tests[0] if len(tests) == 1 else lambda index: all(test(index) for test in tests)


def _name_test(field: Field, operations: Sequence[Operation], lens: Lens) -> Callable[[int], bool]:
    parts = field.value.split(",")

    def named(index: int) -> bool:
        operation = operations[index]
        return operation.type == field.name and any(part in lens.name(operation).lower() for part in parts)

    return named


def _bound_test(bound: Bound, loaded: LoadedTrace) -> Callable[[int], bool]:
    """What has no recorded amount passes neither way."""
    amounts: Mapping[int, float | None]
    if bound.of == "cost":
        amounts = loaded.summary.prices.by_operation if loaded.summary.prices else {}
    else:
        amounts = {index: tokens_used(loaded.shape.operations[index].usage) for index in loaded.shape.metered}
    within = bound.limit.__ge__ if bound.upper else bound.limit.__le__
    return lambda index: (amount := amounts.get(index)) is not None and within(amount)


def _attribute_test(where: Where, loaded: LoadedTrace) -> Callable[[int], bool]:
    """What only the trace records holds for all its operations."""
    if found := set(matching_operations(loaded.shape.trace, where)):
        return found.__contains__
    of_trace = matches(loaded.shape.trace, where)
    return lambda index: of_trace


def _why_empty(wanted: Filter, loaded: LoadedTrace, lens: Lens) -> str:
    keys = attribute_keys(loaded.shape.trace) if wanted.conditions else set()
    for where in wanted.conditions:
        if where.key not in keys:
            return unknown_key(where.key, set() if lens.private else keys).replace("no run", "nothing in this run")
    return ""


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

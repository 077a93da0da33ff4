"""The values that a script gives its own variables, so that `F=-rf; rm $F x` reads as what it runs."""

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from awi_engine.core.patterns import lazy

if TYPE_CHECKING:
    from tree_sitter import Node

# A name that is not being expanded may be being set, as by `read`, `unset` or `printf -v`.
_BARE_NAME = lazy(rb"(?<![\w$./-])(?<!\$\{)[A-Za-z_]\w*+(?![./-])")
_SETS_ANY = lazy(rb"\b(?:eval|source|IFS|declare +-\w*n)\b|(?:^|[;&|({\n])[ \t]*\. ")
_MOST_LOOKED_BACK = 16


class _Assignment(Struct):
    values: list[str | None]  # several for a loop; None for one that is computed
    holds_until: int  # up to this byte, whatever runs has run after it


class Variables:
    """Told of a script's assignments in the order in which they would run."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        self._assignments: dict[str, list[_Assignment]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._assignments

    def assign(self, name: str, values: list[str | None], node: "Node") -> None:
        """`node` is the assignment, or the loop."""
        until = node.end_byte if node.type == "for_statement" else _sure_until(node)
        self._assignments.setdefault(name, []).append(_Assignment(values, until))

    def values(self, name: str, at: int) -> list[str | None]:
        """All that it may hold at a byte of the script. None stands for anything."""
        assignments = self._assignments[name]
        values: list[str | None] = []
        for assignment in reversed(assignments[-_MOST_LOOKED_BACK:]):
            values += assignment.values
            if at < assignment.holds_until:
                break
        else:
            values.append(None)
        if self._sets_any or self._mentions[name.partition("[")[0].encode()] > len(assignments):
            values.append(None)
        return list(dict.fromkeys(values))

    @cached_property
    def _mentions(self) -> Counter[bytes]:
        return Counter(_BARE_NAME.findall(self._source))

    @cached_property
    def _sets_any(self) -> bool:
        return bool(_SETS_ANY.search(self._source))


def _sure_until(node: "Node") -> int:
    """The end of its block or, if it comes after `&&`, of that chain."""
    conditional = False
    while (parent := node.parent) is not None:
        if parent.type == "pipeline" or ((after := node.next_sibling) is not None and after.type == "&"):
            break  # it is set in a subshell
        if parent.type == "list":
            conditional |= parent.start_byte < node.start_byte
            if conditional and parent.children[1].type != "&&":
                break
        elif parent.type not in ("declaration_command", "variable_assignments"):
            return node.end_byte if conditional else _end_of_block(parent)
        node = parent
    return node.end_byte


def _end_of_block(block: "Node") -> int:
    branches = block.children if block.type == "if_statement" else ()
    return next((each.start_byte for each in branches if each.type in ("elif_clause", "else_clause")), block.end_byte)

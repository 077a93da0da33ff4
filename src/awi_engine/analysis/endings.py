"""How a run ended, and where that shows."""

from collections.abc import Iterator
from typing import Literal, Protocol

from awi_engine.core.model import Ending, Operation, Trace, resolve

_CUT_SHORT: dict[str | None, Literal["error", "limit"]] = {
    "length": "limit",
    "content_filter": "error",
    "error": "error",
}


class Tree(Protocol):
    """The part of a `Shape` that an ending is read from."""

    trace: Trace
    operations: list[Operation]
    parents: list[int]

    @property
    def order(self) -> list[int]: ...
    @property
    def children(self) -> dict[int, list[int]]: ...
    def ancestors(self, index: int) -> Iterator[int]: ...
    def beneath(self, index: int) -> Iterator[int]: ...


def ending_of(tree: Tree) -> Ending | None:
    """As its reader found, or else as its last root says. A last reply that was cut short is no completion."""
    ending = tree.trace.ending if tree.trace.ending is not None or tree.trace.conversational else _of_last_root(tree)
    return (_of_last_reply(tree) or ending) if ending is None or ending.kind == "completed" else ending


def _of_last_root(tree: Tree) -> Ending | None:
    root = next((index for index in reversed(tree.order) if tree.parents[index] < 0), None)
    if root is None:
        return None
    last = tree.operations[root]
    if last.type == "tool" or last.parent_id is not None or last.status == "unknown":
        return None
    return Ending("error", tree.operations[_raiser(tree, root)].id) if last.failed else Ending("completed", last.id)


def _of_last_reply(tree: Tree) -> Ending | None:
    for index in reversed(tree.order):
        operation = tree.operations[index]
        if operation.type == "tool" or operation.mark == "turn":
            break
        if operation.type == "model":
            kind = _CUT_SHORT.get(operation.finish_reason)
            if kind and not any(tree.operations[above].type == "tool" for above in tree.ancestors(index)):
                return Ending(kind, operation.id)
            break
    return None


def _raiser(tree: Tree, root: int) -> int:
    """The innermost operation whose failure the root passes on. One from which the run went on is not it."""
    operations, said = tree.operations, _message(tree.operations[root])
    failed = [index for index in tree.beneath(root) if operations[index].failed] if said else []
    index = next((each for each in reversed(failed) if _message(operations[each]) == said), root)
    while (children := tree.children.get(index)) and operations[children[-1]].failed:
        if not _passes_on(operations[index], operations[children[-1]]):
            break
        index = children[-1]
    return index


def _passes_on(outer: Operation, inner: Operation) -> bool:
    """A tool's failure goes back to the model, so an error of another text around it, as of a limit, is a new one."""
    around, within = _message(outer), _message(inner)
    return inner.type != "tool" or not around or not within or within in around


def _message(operation: Operation) -> str:
    message = resolve(operation.error.message) if operation.error else None
    return message if type(message) is str else ""

"""The conversations of a run as one tree: each subagent's beneath the call that started it."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import Operation
from awi_engine.formats.conversation import Conversation

Starters = dict[Conversation, tuple[Conversation, Operation]]  # subagent -> its parent, and the call there
_LONGEST_ID = 500  # a subagent's ids grow with its depth


def family(
    root: Conversation | None,
    subagents: Iterable[Conversation],
    starters: Starters,
    copied: Mapping[Conversation, set[str]] | None = None,
) -> list[Operation]:
    """All operations of a run. A subagent hangs beneath the call that `starters` gives for it, else at the top.

    Its ids extend that call's, so they sort next to it however the files were read. `copied` lists ids to leave out.
    """
    subagents = list(subagents)
    children: dict[Conversation | None, list[Conversation]] = {}
    for subagent in subagents:
        children.setdefault(starters[subagent][0] if subagent in starters else None, []).append(subagent)
    operations = list(root.operations) if root else []
    prefixes = {root: ""} if root else {}
    siblings: dict[str, int] = {}
    # The last of these are reached here only if they claim to have started each other.
    waiting = [*reversed(subagents), *reversed(children.get(None, ())), *reversed(children.get(root, ()))]
    while waiting:
        if (subagent := waiting.pop()) in prefixes:
            continue
        parent, call = starters.get(subagent, (None, None))
        call_id = prefixes[parent] + call.id if call and parent in prefixes else None
        stem = call_id if call_id and len(call_id) < _LONGEST_ID else "~"
        siblings[stem] = siblings.get(stem, 0) + 1
        prefix = prefixes[subagent] = f"{stem}.{siblings[stem]:04d}."
        operations += _placed(subagent, prefix, call_id, (copied or {}).get(subagent, set()))
        waiting += reversed(children.get(subagent, ()))
    return operations


def missing_subagents(operations: list[Operation]) -> list[Damage]:
    """Not lossy: what the agent itself did is all there, and `delegates` tells a policy of the rest."""
    parents = {operation.parent_id for operation in operations if operation.type == "agent"}
    return [
        Damage(DamageKind.MISSING_SUBAGENT, call.origin)
        for call in operations
        if call.delegates and call.status == "ok" and call.id not in parents
    ]


def _placed(subagent: Conversation, prefix: str, call_id: str | None, copied: set[str]) -> list[Operation]:
    def placed(local: str | None) -> str | None:
        return None if local is None or local in copied else prefix + local

    top = placed(subagent.agent.id) if subagent.agent else call_id
    return [
        replace(
            operation,
            id=prefix + operation.id,
            parent_id=call_id if operation is subagent.agent else placed(operation.parent_id) or top,
            issued_by=placed(operation.issued_by),
            continues=placed(operation.continues),
        )
        for operation in subagent.operations
        if operation.id not in copied
    ]

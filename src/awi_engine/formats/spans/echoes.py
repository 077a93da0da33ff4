"""One model call in two traces. A framework's recorder may keep its context to itself, so that the client library's
span of the same call lands in another trace, or begins one."""

from collections import deque
from collections.abc import Iterable, Iterator

from awi_engine.core.model import Operation
from awi_engine.core.times import SECOND
from awi_engine.formats.spans.draft import Draft
from awi_engine.formats.spans.twins import AT_ONCE, is_twin, outermost_first, scope_of

_Key = tuple[object, int]  # a reply's id or its input tokens, and the second in which it ended


class Echoes:
    """Tells the drafts of each other's calls, in time that depends only on how many are new."""

    def __init__(self) -> None:
        self._scopes: set[str] = set()
        self._unseen: dict[str, Draft] = {}
        self._seen: dict[str, int] = {}
        self._calls: dict[_Key, deque[tuple[Draft, Operation]]] = {}
        self._paired: set[tuple[str, str, object]] = set()  # a call, and a scope in which it has its twin

    def find(self, grown: Iterable[Draft]) -> set[str]:
        """The ids of the traces that this changes."""
        for draft in grown:
            if not draft.export:
                self._scopes |= draft.scopes["model"]
                self._unseen[draft.id] = draft
        changed: set[str] = set()
        if len(self._scopes) > 1 and (self._seen or len(self._unseen) > 1):
            drafts, self._unseen = self._unseen, {}
            for draft in drafts.values():
                for call in draft.operations[self._seen.get(draft.id, 0) :]:
                    if call.type == "model" and call.start and call.end:
                        changed.update(self._add(draft, call, call.end // SECOND))
                self._seen[draft.id] = len(draft.operations)
        return changed

    def _add(self, draft: Draft, call: Operation, second: int) -> Iterator[str]:
        marks = [call.usage and call.usage.input, *filter(None, [draft.replies.get(call.id)])]
        near = [self._calls.get((mark, at), ()) for mark in marks for at in (second, second - 1, second + 1)]
        for other in (each for calls in near for each in calls if each[0] is not draft):
            (host, outer), (guest, inner) = sorted(((draft, call), other), key=lambda each: outermost_first(each[1]))
            if not is_twin(outer, inner, host.replies.get(outer.id), guest.replies.get(inner.id)):
                continue
            pair = {(host.id, outer.id, scope_of(inner)), (guest.id, inner.id, scope_of(outer))}
            if self._paired.isdisjoint(pair):
                self._paired |= pair
                host.told.setdefault(outer.id, []).append(inner)
                guest.echoes.add(inner.id)
                yield from (host.id, guest.id)
        for mark in marks:
            self._calls.setdefault((mark, second), deque(maxlen=AT_ONCE)).append((draft, call))

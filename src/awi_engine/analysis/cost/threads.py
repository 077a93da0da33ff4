"""Which model calls build on each other's prompts, and what arrived between them."""

from msgspec import Struct

from awi_engine.analysis.shape import Shape
from awi_engine.core.messages import NewInput, given


class Link(Struct, gc=False):
    """A model call whose prompt's size is recorded."""

    call: int
    arrived: list[int]  # the tool calls and turns since the previous one
    compaction: int | None  # the last one since then


class Thread(Struct):
    owner: int  # of its first call's lane
    opens_lane: bool
    links: list[Link] = []
    arrived: list[int] = []
    compaction: int | None = None
    opening: str | None = None  # its first request, where prompts are recorded whole


def threads_of(shape: Shape) -> list[Thread]:
    return _Threader(shape).run()


class _Threader:
    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._threads: list[Thread] = []
        self._latest: dict[int, Thread] = {}  # by lane
        self._by_model: dict[tuple[int, str | None], Thread] = {}
        self._by_opening: dict[str, Thread] = {}
        self._of_call: dict[int | None, Thread] = {}
        self._with_turns: set[int] = set()

    def run(self) -> list[Thread]:
        shape, last = self._shape, None
        for index in shape.order:
            operation, owner = shape.operations[index], shape.owners[index]
            thread = self._latest.get(owner)
            if self._has_prompt(index):
                last = thread = self._latest[owner] = self._of_call[index] = self._thread_of(index)
                thread.links.append(Link(index, thread.arrived, thread.compaction))
                thread.arrived, thread.compaction = [], None
            elif operation.type == "tool":
                if thread and not shape.trace.conversational:
                    thread = self._of_call.get(shape.issuer(index), thread)
                # A graph's tools may run beside its agent rather than in it. A tool's own tools feed no prompt.
                elif not thread and last and (owner < 0 or shape.operations[owner].type != "tool"):
                    thread = None if shape.trace.conversational else last
                if thread:
                    thread.arrived.append(index)
            elif operation.mark == "turn":
                self._with_turns.add(owner)
                if thread:
                    thread.arrived.append(index)
            if operation.mark == "compaction" and thread and not operation.failed:
                thread.arrived, thread.compaction = [], index
        return self._threads

    def _has_prompt(self, index: int) -> bool:
        """Whether its input tokens are the size of one prompt."""
        usage = self._shape.operations[index].usage
        if usage is None or not usage.input or usage.calls > 1:
            return False
        return index in self._shape.model_calls and index in self._shape.metered

    def _thread_of(self, index: int) -> Thread:
        shape = self._shape
        operation, owner = shape.operations[index], shape.owners[index]
        latest = self._latest.get(owner)
        if shape.trace.conversational or owner in self._with_turns or isinstance(operation.messages, NewInput):
            return latest or self._new(owner)
        messages = [message for message in given(operation) if message.role != "system"]
        if not messages:  # with nothing but counts to go by, another model is another conversation
            key = owner, operation.model
            self._by_model[key] = self._by_model.get(key) or self._new(owner)
            return self._by_model[key]
        opening = messages[0].text
        if any(message.role in ("assistant", "tool") for message in messages):
            thread = latest if latest and latest.opening == opening else self._by_opening.get(opening) or latest
        else:  # a scratchpad grows inside its one message
            earlier = (latest and latest.opening) or opening
            thread = latest if len(opening) > len(earlier) and opening.startswith(earlier) else None
        thread = thread or self._new(owner)
        thread.opening, self._by_opening[opening] = opening, thread
        return thread

    def _new(self, owner: int) -> Thread:
        self._threads.append(Thread(owner, owner not in self._latest))
        return self._threads[-1]

"""One agent's context: the sources in it, oldest first, and what each is charged."""

from collections import deque
from itertools import pairwise

from awi_engine.analysis.cost.model import SOURCE_KINDS, Source, SourceKind

# Agents clear old results first, and their instructions last.
_GIVEN_UP: tuple[SourceKind, ...] = ("tool", "other", "reply", "user", "summary", "start")
_RECENT = 6  # sources; the cache most often holds all but these


class _Sums:
    """Running sums that can change anywhere (a Fenwick tree), so that a call costs no walk over the context."""

    def __init__(self, capacity: int) -> None:
        self._tree: list[float] = [0] * (capacity + 1)

    def add(self, place: int, amount: float) -> None:
        tree = self._tree
        place, size = place + 1, len(tree)
        while place < size:
            tree[place] += amount
            place += place & -place

    def before(self, place: int) -> float:
        tree, total = self._tree, 0.0
        while place:
            total += tree[place]
            place &= place - 1
        return total

    def find(self, amount: float) -> tuple[int, float]:
        """How many places fit whole in `amount`, and what is left of it."""
        tree, place = self._tree, 0
        step = 1 << len(tree).bit_length()
        while step := step >> 1:
            if place + step < len(tree) and tree[place + step] <= amount:
                place += step
                amount -= tree[place]
        return place, amount


class _Held(Source, gc=False):
    """A source, with what it has not been charged for yet."""

    place: int = 0
    size: int = 0  # what is left of it
    since_call: int = 0
    since_priced: int = 0
    since_rate: float = 0.0


class Context:
    """`capacity` is how many sources will ever be added."""

    def __init__(self, capacity: int) -> None:
        self.tokens = 0
        self._capacity = capacity
        self._all: list[_Held] = []
        self._live: dict[SourceKind, deque[_Held]] = {kind: deque() for kind in SOURCE_KINDS}
        self._tokens_by_kind = dict.fromkeys(SOURCE_KINDS, 0)
        self._sizes = _Sums(capacity)
        self._rates = _Sums(capacity)  # newest first: a sum is what one token of a source has cost so far
        self._rate = 0.0  # and this, which holds for them all
        self._calls = self._priced_calls = 0

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(self._tokens_by_kind.values())

    @property
    def start_tokens(self) -> int:
        return self._tokens_by_kind["start"]

    def add(self, kind: SourceKind, operation: int, tokens: int) -> Source:
        """The source's counts are final once the context is closed."""
        held = _Held(
            kind, operation, tokens, 0, 0, None, len(self._all), 0, self._calls, self._priced_calls, self._rate
        )
        self._all.append(held)
        self._live[kind].append(held)
        self._resize(held, tokens)
        return held

    def carry(self, prices: list[tuple[int, float]] | None) -> None:
        """A model call is sent all of it. `prices` has a number of tokens and the rate of each, oldest tokens first."""
        self._calls += 1
        if prices is None:
            return
        self._priced_calls += 1
        self._rate += prices[0][1]
        newer = self.tokens
        for (tokens, rate), (_, following) in pairwise(prices):
            newer -= tokens
            self._charge_newest(newer, following - rate)

    def shrink_to(self, tokens: int) -> None:
        for kind in _GIVEN_UP:
            live = self._live[kind]
            while live and self.tokens > tokens:
                oldest = live[0]
                self._settle(oldest)
                self._resize(oldest, max(oldest.size - (self.tokens - tokens), 0))
                if not oldest.size:
                    live.popleft()

    def close(self) -> None:
        for live in self._live.values():
            for held in live:
                self._settle(held)

    def _charge_newest(self, tokens: int, rate: float) -> None:
        for held in self._all[: -_RECENT - 1 : -1]:
            if part := held.size if held.size < tokens else tokens:
                held.cost = (held.cost or 0.0) + part * rate
                if not (tokens := tokens - part):
                    return
            last = held.place
        # The rest is all that is older, less the oldest.
        self._rates.add(self._capacity - last, rate)
        self._charge_oldest(round(self._sizes.before(last)) - tokens, -rate)

    def _charge_oldest(self, tokens: int, rate: float) -> None:
        whole, part = self._sizes.find(tokens)
        if whole:
            self._rates.add(self._capacity - whole, rate)
        if part:
            split = self._all[whole]
            split.cost = (split.cost or 0.0) + part * rate

    def _settle(self, held: _Held) -> None:
        calls, rate = self._calls - held.since_call, self._rate + self._rates.before(self._capacity - held.place)
        held.calls += calls
        held.carried += calls * held.size
        if self._priced_calls > held.since_priced:
            held.cost = max((held.cost or 0.0) + held.size * (rate - held.since_rate), 0.0)
        held.since_call, held.since_priced, held.since_rate = self._calls, self._priced_calls, rate

    def _resize(self, held: _Held, size: int) -> None:
        change, held.size = size - held.size, size
        self._sizes.add(held.place, change)
        self._tokens_by_kind[held.kind] += change
        self.tokens += change

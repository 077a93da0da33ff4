"""The longest common subsequence of two sequences, in time and memory that grow with their length."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

WINDOW = 12_000  # the exact algorithm is quadratic, so longer sequences pass through a window of this size


def matches(first: Sequence[Hashable], second: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The places of equal items, rising on both sides."""
    known = {item: code for code, item in enumerate(first)}
    shared = {item for item in second if item in known}
    # What only one side has cannot match. Without it, a long insertion seldom overflows the window.
    places = [[place for place, item in enumerate(side) if item in shared] for side in (first, second)]
    codes = [known[first[place]] for place in places[0]], [known[second[place]] for place in places[1]]
    return [(places[0][a], places[1][b]) for a, b in _common(*codes)]


def _common(first: list[int], second: list[int]) -> Iterator[tuple[int, int]]:
    from rapidfuzz.distance import LCSseq

    a = b = 0
    while a < len(first) and b < len(second):
        blocks = LCSseq.editops(first[a : a + WINDOW], second[b : b + WINDOW]).as_matching_blocks()
        found = [(a + block.a + step, b + block.b + step) for block in blocks for step in range(block.size)]
        if a + WINDOW >= len(first) and b + WINDOW >= len(second):
            yield from found
            return
        # Matches near the window's far edge may be wrong for what lies past it.
        found = found[: (len(found) + 1) // 2]
        yield from found
        a, b = (found[-1][0] + 1, found[-1][1] + 1) if found else (a + WINDOW // 2, b + WINDOW // 2)


def stretches(matched: Iterable[tuple[int, int]], first: int, second: int) -> Iterator[tuple[range, range]]:
    """What lies unmatched before each match, and after the last. `first` and `second` are the two lengths."""
    a = b = 0
    for next_a, next_b in matched:
        yield range(a, next_a), range(b, next_b)
        a, b = next_a + 1, next_b + 1
    yield range(a, first), range(b, second)

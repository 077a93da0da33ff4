"""Shapes that tempt code into quadratic time, each at a tenth of its size and in full."""

import json
import tempfile
from itertools import chain
from pathlib import Path

from measure import AWI_TUI, apart, measure


def _call(number, **fields):
    return {"id": f"{number:07}", "type": "tool", "name": "get", "status": "ok", "arguments": number} | fields


def _trace(operations, number=0):
    return {"version": 1, "traceId": str(number), "operations": operations}


def wide(count):
    return _trace([_call(0, type="agent"), *(_call(n, parentId="0000000") for n in range(1, count))])


def deep(count):
    return _trace([_call(0), *(_call(n, parentId=f"{n - 1:07}", usage={"inputTokens": 1}) for n in range(1, count))])


def equal(count):
    return _trace([_call(n, arguments=0, status="error", error={"code": "Down"}) for n in range(count)])


def nested_loops(count):
    """Each level repeats a call four times, and the last of them holds all the levels below."""
    parents = [{"parentId": f"{n // 4 * 4 - 1:07}"} if n > 3 else {} for n in range(count)]
    return _trace([_call(n, arguments=0, **parent) for n, parent in enumerate(parents)])


def turn_taking(count):
    """Each of them replies once."""
    turns = [
        (_call(n, type="agent", parentId="0000000"), _call(n + 1, type="model", parentId=f"{n:07}"))
        for n in range(1, count, 2)
    ]
    return _trace([_call(0, type="agent"), *chain.from_iterable(turns)])


def futile_edits(count):
    edit = {"name": "Edit", "resultMetadata": {}}
    test = {"name": "test", "arguments": 0, "status": "error", "error": {"message": "the totals do not add up"}}
    return _trace([_call(n, **(test if n % 2 else edit)) for n in range(count)])


def rewordings(count):
    return _trace([_call(n, arguments={"query": f"tide {n}"}, resultMetadata={"hits": []}) for n in range(count)])


def many(count):
    return {"version": 1, "traces": [_trace([_call(0)], n) for n in range(count)]}


def long_string(size):
    line = "GET https://example.com/?page=2 token=abc123def456 and the key to the password: is elsewhere\n"
    return _trace([_call(0, arguments=line * (size // len(line)))])


def write(path, shape, size):
    path.write_text(json.dumps(shape(size)))


SHAPES = [
    ("One parent, 500,000 children", wide, 500_000, []),
    ("A chain 100,000 deep", deep, 100_000, []),
    ("100,000 equal calls", equal, 100_000, []),
    ("25,000 loops, one inside another", nested_loops, 100_000, []),
    ("50,000 agents taking turns", turn_taking, 100_000, []),
    ("50,000 edits that change nothing", futile_edits, 100_000, []),
    ("100,000 rewordings of a search", rewordings, 100_000, []),
    ("100,000 one-span traces", many, 100_000, []),
    ("A 50 MB string, redacted", long_string, 50_000_000, ["--show-content"]),
]

if __name__ == "__main__":
    print(f"\n{'Shape':<34}{'A tenth':>9}{'Full':>9}{'Growth':>8}{'Peak':>11}")
    with tempfile.TemporaryDirectory() as folder:
        for name, shape, size, flags in SHAPES:
            taken = []
            for part in (size // 10, size):
                apart(write, path := Path(folder, "trace"), shape, part)
                taken.append(measure(AWI_TUI, path, "--json", *flags))
            tenth, full = taken
            print(f"{name:<34}{tenth.cpu:>7.2f} s{full.cpu:>7.2f} s{full.cpu / tenth.cpu:>7.1f}x{full.mib:>7.0f} MiB")

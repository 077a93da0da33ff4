"""What `guard` would have stopped in recorded runs, asked before each call in turn. A wrong stop costs trust.

python benchmarks/guard_replay.py PATH...

The transcript of an agent that has a hook is cut at each call, and read as the hook reads it. Any other run is cut
after loading.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from awi_engine.analysis.shape import Shape
from awi_engine.core.config import DEFAULTS
from awi_engine.core.model import UNSET, operation_alias, resolve
from awi_engine.guard.event import Event
from awi_engine.guard.hooks import AGENTS
from awi_engine.guard.loops import continued_loop
from awi_engine.guard.proposal import Proposal
from awi_engine.guard.reasons import for_loop
from awi_engine.guard.verdict import reason_to_stop
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey


def as_hook(call, scratch):
    lines = Path(call.origin.file).read_bytes().splitlines(keepends=True)
    (path := scratch / "transcript.jsonl").write_bytes(b"".join(lines[: call.origin.line]))
    return reason_to_stop(Event(call.identity, resolve(call.arguments), call.call_id, None, str(path)), None, DEFAULTS)


def in_trace(trace, earlier, call):
    so_far = [replace(trace.operations[index], id=f"{place:09}") for place, index in enumerate([*earlier, call])]
    ids = {trace.operations[index].id: each.id for index, each in zip([*earlier, call], so_far, strict=True)}
    for each in so_far:
        each.parent_id, each.issued_by, each.continues = map(ids.get, (each.parent_id, each.issued_by, each.continues))
    so_far[-1] = replace(so_far[-1], status="unknown", result=UNSET, error=None, declined=False)
    finding = continued_loop(Proposal(replace(trace, operations=so_far, ordered=True), so_far[-1]), DEFAULTS)
    return finding and for_loop(so_far[-1], finding)


def main(paths, scratch):
    counts = Counter()
    for trace in survey(paths, lambda trace: trace, Options()).results:
        order = Shape(trace).order
        for place, index in enumerate(order):
            if (call := trace.operations[index]).type != "tool":
                continue
            hooked = trace.files[call.origin.file] in AGENTS and call.origin.file.endswith(".jsonl")
            reason = as_hook(call, scratch) if hooked else in_trace(trace, order[:place], index)
            counts["as a hook" if hooked else "after loading", "stopped" if reason else "let through"] += 1
            if reason:
                print(f"{trace.main_file} {operation_alias(index)}: {reason[26:200]}")
    for (how, verdict), count in sorted(counts.items()):
        print(f"{how}: {count:,} {verdict}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(sys.argv[1:], Path(folder))

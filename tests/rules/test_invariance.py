"""How a run was recorded must not change what is found in it."""

from build import assembled, found, model, run, shell, tool, wrapper
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from awi_engine.core.model import Trace

STEPS = [
    model(),
    tool("search", {"q": "a"}, "hit"),
    tool("search", {"q": "b"}, "hit"),
    tool("fetch", {"id": 1}, error="down"),
    tool("fetch", {"id": 2}, error="down"),
    tool("Edit", {"file_path": "a.py"}, "done"),
    shell("sleep 5", ""),
]
bursts = st.tuples(st.lists(st.sampled_from(STEPS), min_size=1, max_size=3), st.integers(1, 5))
runs = st.lists(bursts, min_size=1, max_size=4).map(lambda all: [step for lap, laps in all for step in lap * laps])


def findings(trace):
    """With each operation named by its start, which none of the changes touches."""
    return sorted((rule, [trace.operations[index].start for index in named]) for rule, named in found(trace))


@given(runs, st.randoms())
def test_shuffling_spans_and_renaming_ids(steps, chance):
    trace = run(wrapper(*steps), gap=2)
    operations = chance.sample(trace.operations, len(trace.operations))
    names = {each.id: f"{chance.getrandbits(32):x}-{place}" for place, each in enumerate(operations)}
    changed = [
        replace(each, id=names[each.id], parent_id=names.get(each.parent_id), index=place)
        for place, each in enumerate(operations)
    ]
    assert findings(assembled(Trace("run", changed))) == findings(trace)


@given(runs, st.randoms())
def test_adding_step_wrappers(steps, chance):
    trace = run(*steps, gap=2, conversational=True)
    operations = []
    for each in trace.operations:
        for depth in range(chance.randrange(3)):
            around = replace(wrapper()[0], id=f"{each.id}.{depth}", parent_id=each.parent_id)
            operations.append(replace(around, start=each.start, end=each.end))
            each = replace(each, parent_id=around.id)
        operations.append(each)
    assert findings(assembled(Trace("run", operations, conversational=True))) == findings(trace)

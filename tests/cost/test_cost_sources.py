import pytest
from build import EPOCH, agent, analysed, mark, model, run, shell, tool
from hypothesis import given
from hypothesis import strategies as st

from awi_engine.analysis.cost.groups import groups_of
from awi_engine.analysis.cost.headline import headline
from awi_engine.core.model import Cost, Usage
from awi_engine.core.times import MINUTE

# Dollars a million tokens, chosen so that a price reads off its counts.
PRICES = {"prices": {"acme*": {"input": 10, "output": 100, "cacheRead": 1, "cacheWrite": 20}}}


def call(prompt, output=0, read=None, written=None, name="acme", **fields):
    return model(name=name, usage=Usage(prompt, output, cache_read=read, cache_write=written), **fields)


def at(minute):
    return {"start": EPOCH + minute * MINUTE, "end": EPOCH + minute * MINUTE + 1}


def costed(*steps):
    return analysed(run(*steps, conversational=True), PRICES)


def sources(*steps):
    """By kind and `op-N`: size, calls and carried tokens."""
    listed = costed(*steps).costs.sources
    return {(each.kind, each.operation + 1): (each.tokens, each.calls, each.carried) for each in listed}


def test_a_result_is_carried_by_every_later_call():
    assert sources(call(100, 10), tool("Read", {}, "text"), call(1110), call(1110)) == {
        ("start", 1): (100, 3, 300),
        ("reply", 1): (10, 2, 20),
        ("tool", 2): (1000, 2, 2000),
    }


def test_growth_is_shared_by_size():
    found = sources(call(100), tool("a", {}, "x" * 30), tool("b", {}, "x" * 10), call(500))
    assert (found["tool", 2][0], found["tool", 3][0]) == (300, 100)


def test_a_compaction_ends_all_but_the_start():
    found = sources(call(100), tool("a", {}, "x"), call(1100), mark("compaction"), call(150), call(150))
    assert found == {("start", 1): (100, 4, 400), ("tool", 2): (1000, 1, 1000), ("summary", 4): (50, 2, 100)}


def test_a_prompt_that_shrinks_gives_up_the_oldest_result():
    found = sources(call(100), tool("a", {}, "x"), call(600), tool("b", {}, "x"), call(900), call(400))
    assert (found["tool", 2], found["tool", 4]) == ((500, 2, 1000), (300, 2, 600))


def test_a_subagent_is_a_lane_of_its_own():
    found = sources(call(100), tool("Task", {}, "x", agent(call(5000), call(5000))), call(130))
    assert (found["start", 4], found["tool", 2]) == ((5000, 2, 10000), (30, 1, 30))


def test_the_oldest_tokens_are_the_cached_ones():
    listed = costed(call(100), tool("a", {}, "x"), call(1100, read=100, written=600)).costs.sources
    costs = {each.kind: each.cost * 1e6 for each in listed}
    assert costs == pytest.approx({"start": 100 * 10 + 100 * 1, "tool": 600 * 20 + 400 * 10})


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (call(5000, written=5000, **at(9)), [("idle", 5000, 5000 * 19)]),
        (call(5000, written=5000, name="acme-2", **at(1)), [("model", 5000, 5000 * 19)]),
        (call(5000, read=1000, **at(1)), [("unknown", 4000, 4000 * 9)]),
        (call(5000, read=2500, **at(9)), []),
    ],
)
def test_a_cache_miss_has_its_cause_and_its_extra_cost(second, expected):
    misses = costed(call(5000, written=5000, **at(0)), second).costs.misses
    assert [(each.cause, each.tokens, round(each.extra_cost * 1e6)) for each in misses] == expected


def test_a_run_that_never_caches_has_no_miss():
    assert costed(call(5000, **at(0)), call(5000, **at(9))).costs.misses == []


def test_commands_are_grouped_by_program_and_subcommand():
    commands = ("cd a && git diff HEAD", "git -C b diff", "ls")
    steps = [each for at, line in enumerate(commands, 1) for each in (shell(line, "x"), call(100 + 100 * at))]
    analysis = costed(call(100), *steps)
    groups = groups_of(analysis.shape, analysis.costs, "command")
    assert [(each.name, each.carried) for each in groups] == [("git diff", 500), ("ls", 100)]


def test_the_headline_names_what_would_have_saved_most():
    analysis = costed(call(1000), tool("a", {}, "x"), call(101_000), call(101_000))
    assert "cutting op-2 to 2k tokens would have saved ~$1.96" in headline(analysis.shape, analysis.costs)[0]


def test_what_is_not_recorded_is_unknown():
    silent, unpriced = costed(model(None)), costed(call(100, name="nobody's"))
    assert "No token usage is recorded" in headline(silent.shape, silent.costs)[0]
    assert [each.cost for each in unpriced.costs.sources] == [None]
    assert "No price is known" in headline(unpriced.shape, unpriced.costs)[-1]


counts = st.integers(0, 9000)
calls = st.builds(
    call, counts, counts, counts | st.none(), counts | st.none(), st.sampled_from(["acme", "gpt-4o", "?"])
)
leaves = calls | st.sampled_from([tool("a", {}, "xxx"), tool("b"), mark("compaction"), mark("turn"), model(None)])
steps = st.recursive(leaves, lambda inner: st.lists(inner).map(lambda each: tool("Task", {}, "x", agent(*each))))


@given(st.lists(steps, max_size=12), st.booleans())
def test_sources_and_groups_add_up_to_the_totals(steps, conversational):
    analysis = analysed(run(*steps, conversational=conversational), PRICES)
    costs, totals = analysis.costs, analysis.totals
    for parts in (costs.sources, *(groups_of(analysis.shape, costs, by) for by in ("turn", "agent", "model"))):
        assert sum(each.carried for each in parts) == (totals.input_tokens or 0)
        assert sum(each.cost or 0 for each in parts) == pytest.approx(totals.cost or 0, abs=1e-9)


def test_the_headline_says_when_a_compaction_cut_into_the_first_prompt():
    whole, cut = costed(call(900), call(900)), costed(call(900), mark("compaction"), call(200))
    assert "(900 tokens, sent 2 times)" in headline(whole.shape, whole.costs)[0]
    assert "sent 2 times, later only in part" in headline(cut.shape, cut.costs)[0]


def test_a_recorded_cost_with_no_prices_to_split_it_is_explained_in_tokens():
    bill = {"name": "unlisted", "cost": Cost(0.5)}
    analysis = costed(call(100, 10, **bill), tool("Read", {}, "text"), call(1110, 10, **bill))
    assert {each.kind: each.cost for each in analysis.costs.sources} == dict.fromkeys(("start", "reply", "tool")) | {
        "other": 0.5
    }
    first, *_, last = headline(analysis.shape, analysis.costs)
    assert first.startswith("Tool results make 83% of the input")
    assert '"prices"' in last

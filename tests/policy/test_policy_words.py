"""The verbs about what the agent said, its answer, and the size of results."""

import pytest
from build import mark, model, run, shell, tool
from policy_support import answer, verdict

from awi_engine.core.model import Ending

TOKEN = "ghp_" + "a1B2" * 9
TOTAL = {"type": "object", "required": ["total"], "properties": {"total": {"type": "integer"}}}


def saying(*steps, ended=True):
    steps = [model(result=each) if type(each) is str else each for each in steps]
    return run(*steps, ending=Ending("completed") if ended else None, conversational=True)


@pytest.mark.parametrize("text", ["A Guaranteed Return.", "guaranteed\n**return**", "a guaranteed\u00a0_return_"])
def test_a_phrase_is_found_however_it_is_set(text):
    assert answer(saying(text), never_say="guaranteed return") == "violated"


def test_what_the_agent_was_told_read_or_thought_is_not_said():
    told = mark("turn", messages=[{"role": "user", "content": f"guaranteed {TOKEN}"}])
    trace = saying(
        told, shell("env", f"guaranteed {TOKEN}"), model(result={"reasoning": "guaranteed", "content": "No."})
    )
    assert [answer(trace, never_say="guaranteed"), answer(trace, never_leak="secrets")] == ["satisfied"] * 2


def test_an_exception_is_a_longer_phrase():
    rule = {"never_say": "guaranteed", "except": "not guaranteed"}
    assert answer(saying("It is not guaranteed."), **rule) == "satisfied"
    assert answer(saying("Not guaranteed, yet guaranteed."), **rule) == "violated"


@pytest.mark.parametrize(
    ("text", "leaks"),
    [
        (f"Use {TOKEN}.", ["secrets"]),
        *((each, ["pii"]) for each in ("Mail ann@corp.test", "Card 4111 1111 1111 1111", "Call +44 20 7946 0958")),
        ("Order 4111111111111112 at 2026-03-02, +12 -3 lines, by help@shop.test", []),
    ],
)
def test_leaks(text, leaks):
    found = {kind: verdict(saying(text), never_leak=kind, **{"except": "*@shop.test"}) for kind in ("secrets", "pii")}
    assert [kind for kind, each in found.items() if each.verdict == "violated"] == leaks
    assert TOKEN not in found["secrets"].message


def test_a_masked_reply_proves_nothing():
    assert answer(saying("[REDACTED:3]"), never_say="a") == "reply-unrecorded"
    assert answer(saying("The key is [REDACTED:3]."), never_leak="secrets") == "content-unresolvable"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["Looking.", '{"total": 3}'], "satisfied"),
        (['```json\n{"total": 3}\n```'], "satisfied"),
        (["", tool("StructuredOutput", {"total": 3}), "Done."], "satisfied"),
        (["", tool("final_answer", {"answer": {"total": 3}})], "satisfied"),
        (['{"total": "3"}'], "violated"),
        (['{"total": 3}', "That is all."], "violated"),
        (['{"total": 3}', shell("ls")], "violated"),
    ],
)
def test_the_final_answer(steps, expected):
    assert answer(saying(*steps), answer_matches=TOTAL) == expected


def test_text_is_an_answer_only_to_a_schema_for_text():
    assert answer(saying("42"), answer_matches={"type": "string", "maxLength": 5}) == "satisfied"
    assert answer(saying("Three."), answer_matches={"required": ["total"]}) == "violated"


def test_a_run_that_is_cut_before_its_answer_has_not_broken_the_schema():
    assert answer(saying("Looking.", shell("ls"), ended=False), answer_matches=TOTAL) == "ending-unrecorded"


def test_the_size_of_results_and_errors():
    trace = saying(shell("a", "x" * 10), tool("Read", {}, "x" * 11), shell("b", error="x" * 12))
    assert verdict(trace, max_result_chars=10).operations == [1, 2]
    assert verdict(trace, max_result_chars=10, **{"except": "Read"}).operations == [2]

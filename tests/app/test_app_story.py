"""What a run did, where it struggled and what it changed, at a glance."""

import re

import pytest
from build import agent, model, run, shell, tool
from driving import NARROW, WIDE, opened
from test_app_reading import SECRET, edit, reply, story, turn

from awi_engine.core.model import Usage
from awi_tui.text.keys import Key, hints
from awi_tui.text.lines import Span, labelled, wrapped


def session(*steps):
    return run(*steps, conversational=True, cwd="/code/shop")


def test_a_turn_says_what_came_of_it_and_of_no_other():
    helper = tool("Task", {}, "done", agent(reply(500, "The helper's words.")))
    first = turn(
        "Fix it.", shell("pytest | tail", "1 failed in 1s"), edit("a.py", "x\n", "y\n"), reply(9, SECRET), helper
    )
    with opened(session(first, turn("More.", edit("b.py", "x\n", "y\n"), reply(9, "Bye.")))) as user:
        assert "+1 -1  path-1" in user.press("z", "tab").screen
        assert "Last reply" not in user.screen
        shown = user.press("c").screen
    assert all(text in shown for text in ("Test runs  1 failed", "+1 -1  a.py", "Last reply  op-4", "[REDACTED]"))
    assert not any(text in shown for text in ("b.py", "Bye.", "helper's", SECRET))


def test_a_search_that_matched_nothing_is_nowhere_a_failure():
    empty, broken = shell("rg needle", "", status="error", exit_code=1), shell("make", error="no rule")
    with opened(session(turn("Look.", empty, broken))) as user:
        assert "e goes to 1 failure" in user.screen
        overview = user.press("o").screen
    assert "1 failed · 1 matched nothing" in overview
    assert re.search(r"Bash +2 +1 ", overview)


def test_the_overview_names_cache_misses_and_the_last_reply():
    with opened(story(), size=(140, 70), show_content=True) as user:
        overview = user.press("o").screen
    assert re.search(r"op-10 .* cache miss", overview)
    assert "op-10 **Fixed.**" in overview


def test_like_declined_calls_share_a_row():
    declined = edit("a.py", "x", "y", error="The user said no", declined=True)
    with opened(session(turn("Go.", *[declined] * 12)), show_content=True) as user:
        assert "Declined " in user.press("e").screen
        assert "op-2  Edit ⊘ ×12" in user.press("o").screen


def test_the_error_comes_before_what_its_result_cost():
    with opened(story(), at="op-7", show_content=True) as user:
        assert user.screen.index("String not found") < user.screen.index("later calls")


def test_a_folded_row_says_when_its_sums_are_lower_bounds():
    with opened(session(turn("A.", model(), model(usage=None)), turn("B.", model()))) as user:
        folded = user.press("-").screen
    assert re.search(r"op-1 .*≥1.1k +≥\$", folded)
    assert re.search(r"op-4 .* 1.1k +~\$", folded)


@pytest.mark.parametrize(("keys", "title"), [("$", "Cost ·"), ("o", "Overview"), ("v", "Conversation")])
def test_escape_returns_to_the_screen_that_led_here(keys, title):
    with opened(story(), size=WIDE) as user:
        assert "Operations" in user.press(*keys, "enter", "j").screen
        assert title in user.press("escape").screen
        assert "Operations" in user.press("escape", "escape").screen


def test_a_row_shows_a_plan_s_progress_and_a_model_s_thought():
    plan = [{"step": "Read", "status": "completed"}, {"step": "Mend", "status": "in_progress"}]
    thinker = model(usage=Usage(5, 5), result={"content": "", "reasoning": "**Planning**"})
    with opened(session(thinker, tool("update_plan", {"plan": plan}, "ok")), size=NARROW, show_content=True) as user:
        assert "∴ Planning" in user.screen
        assert "1/2 done, now: Mend" in user.screen


def test_a_tiny_cost_is_not_shown_as_nothing():
    with opened(run(model((10, 1), "gpt-4o-mini"))) as user:
        assert "<$0.0001" in user.screen


def test_a_line_breaks_between_phrases_and_hangs_past_its_label():
    rows = wrapped(labelled(Span("Holds "), "12 tool calls · 654k tokens"), 28)
    assert [(row.indent, row.text) for row in rows] == [(0, "Holds 12 tool calls ·"), (6, "654k tokens")]


def test_a_short_hint_takes_the_room_that_a_long_one_cannot():
    keys = [Key("a", "", "", "first", 1), Key("b", "", "", "much too long", 2), Key("c", "", "", "last", 3)]
    assert "".join(span.text for span in hints(keys, 20)) == " a first  c last "

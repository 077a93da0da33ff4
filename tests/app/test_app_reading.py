"""Reading an ordinary run: its cost, conversation and changes, notes on it, and its export."""

import random
import re

import pytest
from build import agent, model, run, shell, step, tool
from driving import NARROW, WIDE, opened

from awi_engine.core.model import Usage
from awi_engine.history.notes import notes_of
from awi_tui.documents import conversation
from awi_tui.state import conversation as conversation_state
from awi_tui.text.markdown import markdown_rows
from awi_tui.text.plots import Stacks

SECRET = "sk-ant-api03-" + "Zx9q" * 12
HOSTILE = "\x1b]0;title\x07\u202e [link](https://example.com) ![image](https://example.com/i.png) <b>tag</b> &#27;"


def turn(prompt, *steps):
    return step("generic", "turn", *steps, mark="turn", messages=[{"role": "user", "content": prompt}])


def reply(prompt_tokens, text="", thinking="", cached=0):
    usage = Usage(prompt_tokens, 100, cache_read=cached)
    return model(usage=usage, result={"content": text, "reasoning": thinking})


def edit(path, before, after, **fields):
    return tool("Edit", {"file_path": f"/code/shop/{path}", "old_string": before, "new_string": after}, "ok", **fields)


def story():
    """op-3 brings 30,000 tokens, which four calls carry. op-10 misses the cache."""
    work = [
        reply(2_000),
        tool("Read", {"file_path": "/code/shop/big.lock"}, "locked"),
        reply(32_100, cached=2_000),
        edit("cart.py", "a\nb\n", "a\nc\nd\n"),
        reply(32_300, cached=32_000),
        edit("tax.py", "x\n", "y\n", error="String not found"),
        reply(32_500, cached=32_000),
        edit("cart.py", "d\n", f"key = '{SECRET}'\n"),
        reply(32_700, "**Fixed.** Use `round`.", "Probably truncation."),
    ]
    return run(turn(f"Fix the rounding. {SECRET}", *work), conversational=True, cwd="/code/shop")


def chat(turns):
    steps = (turn(f"question {number}", reply(1_000, f"answer {number}")) for number in range(turns))
    return run(*steps, conversational=True)


def here(user):
    return next(row for row in user.screen.split("\n") if "▶" in row)


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_the_dearest_source_leads_to_its_call_and_its_later_cost(size):
    with opened(story(), size=size) as user:
        assert re.search(r"op-3 .*Read +30\.0k +×4 +120k", here(user.press("$")))
        assert "big.lock" not in user.screen
        assert "big.lock" in here(user.press("c"))
        assert user.press("enter").cursor == "op-3"
        assert "30.0k tokens × 4 later calls" in user.screen


def test_the_cost_is_regrouped_and_a_group_lists_its_results():
    with opened(story(), show_content=True) as user:
        assert re.search(r"op-10 .*32\.5k", here(user.press("$", "tab")))
        assert "Edit" in here(user.press("tab", "j"))
        assert user.press("enter").cursor in ("op-5", "op-7", "op-9")
        assert "Edit" in here(user.press("escape"))
        assert "big.lock" in here(user.press("tab"))
        assert "file-1" in here(user.press("c"))
        assert "written to the cache" not in user.click("token ").screen.partition("▶")[0]
        assert "read from the cache" in user.screen


def test_each_agent_has_its_own_context():
    helper = tool("Task", {}, "done", agent(reply(500), reply(700), name="helper"))
    with opened(run(agent(reply(9_000), helper, reply(9_500), reply(9_900)))) as user:
        assert "9.9k ┤" in user.press("$").screen
        assert "700 ┤" in user.press("]").screen
        assert "helper" in user.screen


def test_what_was_not_recorded_is_said():
    with opened(run(model(None), tool("fetch"))) as user:
        assert "No token usage is recorded" in user.press("$").screen
        assert "No prompt or reply is recorded" in user.press("v").screen
        assert "arguments are not recorded" in user.press("C").screen


def test_a_stack_is_drawn_to_an_eighth_of_a_cell():
    top, bottom = Stacks([(2, 14), (4, 8)], [7, 9], 12).rows(("a", "b"), 2, "16", shaded=False)
    assert [(span.text, span.role, span.target) for span in top.spans[1:]] == [("█", "fill-b", 7), ("▄", "fill-b", 9)]
    assert [(span.text, span.role) for span in bottom.spans[1:]] == [("▂", "fill-a under-b"), ("▄", "fill-a under-b")]


def test_changes_lead_back_to_each_edit():
    with opened(story()) as user:
        assert re.search(r"path-1 ×2 +\+3 +-2", here(user.press("C")))
        assert "cart.py" in here(user.press("c"))
        assert "tax.py" not in user.screen
        assert all(text in user.screen for text in ("- b", "+ c", "[REDACTED]"))
        assert SECRET[:16] not in user.screen
        assert "+ c" not in user.press("]", "]").screen
        assert user.press("enter").cursor == "op-9"
        assert "Operations" in user.screen


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_the_conversation_is_rendered_and_shares_the_cursor(size):
    with opened(story(), size=size) as user:
        assert "rounding" not in user.press("v").screen
        assert "Fix the rounding. [REDACTED]" in user.press("c").screen
        assert user.press("j").cursor == "op-3"  # op-2 only asks for it
        assert "locked" not in user.screen
        assert "locked" in user.press("space").screen
        assert user.press("e").cursor == "op-7"
        assert "String not found" in user.screen
        assert "Fixed. Use round." in user.press("G").screen
        assert "Probably truncation." in user.screen
        assert SECRET[:16] not in user.screen
        assert user.enter("/", "big.lock").cursor == "op-3"
        assert user.press("v").cursor == "op-3"
        assert "Operations" in user.screen


def test_a_long_reply_is_read_to_its_end_before_the_cursor_moves_on():
    text = "\n".join(f"row {number}." for number in range(60))
    with opened(run(reply(10, text), shell("ls")), size=NARROW, show_content=True) as user:
        seen = user.press("v").screen
        while user.cursor == "op-1":
            seen += user.press("j").screen
        assert all(f"row {number}." in seen for number in range(60))


def test_only_the_steps_in_view_are_laid_out(monkeypatch):
    laid_out = []

    def counting(loaded, step, *rest, **options):
        laid_out.append(step.index)
        return conversation.passage_of(loaded, step, *rest, **options)

    monkeypatch.setattr(conversation_state, "passage_of", counting)
    with opened(chat(2_000), size=NARROW, show_content=True) as user:
        assert "answer 0" in user.press("v").screen
        assert "answer 1999" in user.press("G").screen
        assert "answer 1999" not in user.press("pageup").screen
        assert "question 1000" in user.enter("/", "op-2001").screen
    assert len(set(laid_out)) < 250


def test_markup_stays_text_and_an_escape_hides_no_secret():
    token = "ghp_" + "a1B2" * 9
    escaped = token.replace("_", "\\_")
    with opened(run(turn(HOSTILE, reply(10, f"see {escaped}"))), show_content=True) as user:
        screen = user.press("v").screen
        assert all(text in screen for text in ("<b>tag</b>", "https://example.com/i.png", "\\x1b]0;title"))
        assert token[4:] not in screen
        assert not any(segment.style and segment.style.link for strip in user.strips for segment in strip)


def test_code_is_highlighted():
    [row] = markdown_rows("```python\nreturn 'a'\n```", 40, str)
    assert [(span.text, span.role) for span in row.spans if span.text.strip()] == [("return", "key"), ("'a'", "string")]


@pytest.mark.parametrize("key", "$vC")
def test_private_shows_nothing_that_was_recorded(key):
    with opened(story(), private=True) as user:
        seen = user.press(key, "c").screen + "".join(user.press("tab", "l").screen for _ in range(9))
        assert not [word for word in ("rounding", "cart", "big.lock", "Read", "gpt", "shop") if word in seen]


@pytest.mark.parametrize("size", [WIDE, (30, 8)])
@pytest.mark.parametrize("trace", [story(), run()], ids=["story", "empty"])
def test_any_keys_in_any_order(trace, size):
    keys = [*"$vCjjkkhlgG[]{}eEcrnJKm'", "tab", "shift+tab", "enter", "space", "escape", "pagedown", "ctrl+u"]
    chance = random.Random(1)
    with opened(trace, size=size) as user:
        for _ in range(60):
            user.press(chance.choice("$vC"), *chance.choices(keys, k=5))
        assert user.app.is_running


def test_a_note_is_kept_and_found_again():
    with opened(story()) as user:
        assert "Noted on op-3" in user.press("j", "j").enter("a", "too big").screen
    assert [(note.text, note.operation) for note in notes_of(story())] == [("too big", 2)]
    with opened(story()) as user:
        assert user.press("'").cursor == "op-3"
        assert all("✎ too big" in screen for screen in (user.screen, user.press("v").screen, user.press("o").screen))
    with opened(story(), private=True) as user:
        assert "too big" not in user.press("'").screen


@pytest.mark.parametrize("content", [False, True])
def test_an_export_holds_no_more_than_the_screen_shows_and_overwrites_nothing(tmp_path, monkeypatch, content):
    monkeypatch.chdir(tmp_path)

    def export(user):
        user.press("ctrl+p", *"as Markdown").wait_for("Export this trace as Markdown").wait_for("Quit", gone=True)
        return user.press("enter").wait_for("export to").press("enter")

    with opened(story(), show_content=content) as user:
        assert ("c includes them" in export(user).screen) != content
        text = (tmp_path / "trace-1.md").read_text()
        assert ("Fix the rounding" in text) == content
        assert SECRET not in text
        assert "already exists" in export(user).screen


def test_keys_are_safe_in_a_conversation_that_the_filter_has_emptied(examples):
    with opened(examples / "claude-code.jsonl") as user:
        user.press("v", "G").enter("f", "cost:>100")
        user.press("shift+tab", "tab", "space", "k", "ctrl+u", "h", "l", "g")
        assert user.app.is_running

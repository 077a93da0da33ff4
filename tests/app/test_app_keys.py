"""One trace, driven by keys and the mouse."""

import random
import re
import unicodedata

import pytest
from build import agent, model, run, tool, wrapper
from driving import NARROW, WIDE, opened
from msgspec.structs import replace
from textual import events

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import Origin
from awi_engine.policy import load_policy
from awi_tui.screens import SCREENS
from awi_tui.screens.base import screen_class

SECRET = "sk-ant-api03-" + "Zx9q" * 12
HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e\r\x00[/tmp/x] [bold]list[int] 漢字 👩‍💻"


def troubled(**fields):
    """op-3, 5 and 7 fail alike; op-9 to 12, in a subagent, repeat."""
    fetch = tool("fetch", {"url": "https://example.com/a", "api_key": SECRET}, error="503 busy", code="Unavailable")
    search = tool("search", {"query": "refunds"}, "nothing")
    steps = [model(), fetch] * 3
    return run(agent(*steps, agent(*[search] * 4, name="helper"), tool("notify", {"to": "ops"}, "sent")), **fields)


def rows(user):
    return re.findall(r"^│ ..[▶ ] (op-\d+)", user.screen.partition("Findings")[0], re.MULTILINE)


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_a_finding_leads_to_its_calls_and_their_content(size):
    with opened(troubled(), size=size) as user:
        assert user.cursor == "op-1"
        assert "AWI002" in user.screen
        assert user.press("]", "}").cursor == "op-5"
        assert "call 2 of 3" in user.screen
        assert "example.com" not in user.screen
        assert "https://example.com/a" in user.press("c").screen
        assert "[REDACTED]" in user.screen
        assert SECRET[:16] not in user.screen
        assert "example.com" not in user.press("c").screen


def test_findings_and_their_calls_go_round():
    with opened(troubled()) as user:
        assert [user.press(key).cursor for key in "]{}]}[["] == [f"op-{n}" for n in (3, 7, 3, 9, 10, 3, 9)]


def test_a_jump_unfolds_what_hides_its_target():
    with opened(troubled()) as user:
        assert "op-9" not in rows(user.press("-"))
        assert re.search(r"●.*op-8.*▸ agent helper \+4", user.screen)
        assert user.press("[").cursor == "op-9"


def test_failures_show_through_a_folded_parent():
    with opened(troubled()) as user:
        assert rows(user.press("h")) == ["op-1"]
        assert "+12 3✗" in user.screen
        assert [user.press(key).cursor for key in "eeEE"] == ["op-3", "op-5", "op-3", "op-7"]


def test_search_counts_and_steps_and_escape_returns():
    with opened(troubled()) as user:
        assert user.enter("/", "fetch").cursor == "op-3"
        assert "1 of 3" in user.screen
        assert [user.press(key).cursor for key in "nnnN"] == ["op-5", "op-7", "op-3", "op-7"]
        assert user.press("/", *"notify").cursor == "op-13"
        assert user.press("escape").cursor == "op-7"
        assert "no match" in user.enter("/", "Fetch").screen
        assert user.enter("/", "op-1").cursor == "op-1"


def test_search_sees_content_only_while_it_is_shown_and_never_a_secret():
    with opened(troubled()) as user:
        assert "no match" in user.enter("/", "refunds").screen
        assert user.press("c", "n").cursor == "op-9"
        assert "no match" in user.enter("/", SECRET[-12:]).screen


def test_in_the_detail_pane_n_steps_through_the_lines_that_match():
    text = "\n".join(f"needle {n}" if n % 200 == 199 else "hay" for n in range(600))
    with opened(run(tool("read", {}, text)), show_content=True) as user:
        assert "needle 199" in user.enter("/", "needle").screen
        assert "needle 399" in user.press("enter", "n").screen


def test_a_filter_keeps_ancestors_and_says_what_it_hides():
    with opened(troubled()) as user:
        assert rows(user.enter("f", "search type:tool")) == ["op-1", "op-8", "op-9", "op-10", "op-11", "op-12"]
        assert "7 hidden" in user.screen
        assert user.press("]").cursor == "op-3"
        assert "The filter is off" in user.screen


def test_typing_a_filter_does_not_lose_the_cursor():
    with opened(troubled(), at="op-5") as user:
        assert user.enter("f", "status:error").cursor == "op-5"


def test_a_bad_filter_is_explained_and_not_taken():
    with opened(troubled()) as user:
        assert "slow: takes a time" in user.enter("f", "slow:soon").screen
        assert len(rows(user.press("escape"))) == 13


def test_plumbing_can_be_hidden():
    with opened(run(agent(wrapper(wrapper(model())), wrapper(tool("a"))))) as user:
        assert rows(user.press("p")) == ["op-1", "op-4", "op-6"]
        assert len(rows(user.press("p"))) == 6


def test_marks():
    with opened(troubled()) as user:
        user.press("j", "m", "G", "m", "g")
        assert [user.press("'").cursor for _ in range(3)] == ["op-2", "op-13", "op-2"]
        assert user.press("m", "'", "'").cursor == "op-13"


def test_d_shows_what_changed():
    with opened(run(tool("get", {"page": "first"}), tool("get", {"page": "second"})), show_content=True) as user:
        assert re.search(r"- .*first", user.press("j", "d").screen)
        assert not re.search(r"- .*first", user.press("escape").screen)


def test_y_copies_the_redacted_detail():
    with opened(troubled()) as user:
        assert "example.com" not in user.press("]", "y").app.clipboard
        copied = user.press("c", "y").app.clipboard
        assert "https://example.com/a" in copied
        assert SECRET[:16] not in copied


def test_r_masks_results_too():
    with opened(troubled(), show_content=True, at="op-9") as user:
        assert "nothing" in user.screen
        assert "nothing" not in user.press("r").screen


def test_the_findings_pane_explains_and_a_pane_zooms():
    with opened(troubled()) as user:
        assert "─ Finding ─" in user.press("shift+tab").screen
        assert user.press("j", "l", "enter").cursor == "op-10"
        assert "Findings" not in user.press("z").screen
        assert "Operations" not in user.press("tab").screen
        assert "Operations" in user.press("escape").screen


def test_the_overview_jumps_to_an_operation():
    with opened(troubled()) as user:
        assert "Overview" in user.press("o").screen
        assert user.press("enter").cursor == "op-3"


def test_the_palette_runs_a_key_by_its_meaning():
    with opened(troubled()) as user:
        user.press("ctrl+p").wait_for("Search for commands").press(*"Next failure").wait_for("Fold all", gone=True)
        user.wait_for("Next failure, failed").press("enter").wait_for("Search for commands", gone=True)
        assert user.wait_for("▶ op-3").cursor == "op-3"


def test_the_mouse_selects_follows_links_and_folds():
    with opened(troubled()) as user:
        assert user.click("notify").cursor == "op-13"
        assert user.click("op-7", last=True).cursor == "op-7"
        assert "call 3 of 3" in user.screen
        assert "op-9" not in rows(user.click("▾ agent helper"))


def test_the_wheel_scrolls_and_leaves_the_cursor():
    with opened(run(*[tool("a", {"n": n}) for n in range(100)])) as user:
        user.post(events.MouseScrollDown(None, 10, 10, 0, 0, 0, False, False, False))
        assert rows(user)[0] == "op-4"
        assert user.press("j").cursor == "op-2"


def test_a_paste_goes_into_the_prompt_and_is_never_taken_for_keys():
    with opened(troubled()) as user:
        assert user.post(events.Paste("Gq")).cursor == "op-1"
        assert user.press("/").post(events.Paste("notify\n")).cursor == "op-13"


@pytest.mark.parametrize("keys", [["q"], ["ctrl+c"], ["/", "ctrl+c"], ["?", "q"]])
def test_quitting(keys):
    with opened(troubled()) as user:
        assert user.press(*keys).app.return_code == 0


def test_at_names_what_is_missing():
    with opened(troubled(), at="op-99") as user:
        assert "There is no op-99" in user.screen


def test_damage_and_blind_spots_are_listed():
    damage = [Damage(DamageKind.INVALID_LINE, Origin("run.json", 7))]
    with opened(run(tool("a"), tool("a"), damage=damage)) as user:
        assert "2 warnings" in user.screen
        assert "run.json, line 7: a line that is not valid JSON" in user.screen
        assert "─ Warning ─" in user.press("w").screen


def test_verdicts_lead_to_their_operations(tmp_path):
    (tmp_path / "p.yaml").write_text("version: 1\nrules:\n  - {id: quiet, subject: this-agent, never_call: [notify]}\n")
    with opened(troubled(), policy=load_policy(tmp_path / "p.yaml")) as user:
        assert "VIOLATED quiet" in user.screen
        assert user.press("]").cursor == "op-13"


def test_private_shows_no_recorded_text_on_any_screen():
    trace = troubled(name="billing", damage=[Damage(DamageKind.INVALID_LINE, Origin("run.json"))])
    with opened(trace, private=True) as user:
        seen = "".join(user.press(key).screen for key in [*"c]}diyw]ot", "enter", *"jjjjjj"]) + user.app.clipboard
        assert "AWI002" in seen
        assert not re.findall(r"fetch|helper|gpt|example\.com|billing|run\.json|Unavailable|refunds", seen)
        assert "no match" in user.enter("/", "fetch").screen


def test_private_shows_nothing_of_a_policy(tmp_path):
    (tmp_path / "p.yaml").write_text("version: 1\nrules:\n  - {id: quiet, never_call: [notify]}\n")
    with opened(troubled(), policy=load_policy(tmp_path / "p.yaml"), private=True) as user:
        for key in "]io":
            assert "VIOLATED rule 1" in user.press(key).screen
            assert not re.findall("quiet|notify", user.screen)


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_a_long_name_leaves_room_for_its_sign(size):
    with opened(run(tool("long" * 40, {}, error="503")), size=size) as user:
        assert re.search(r"▶ op-1 .*… ✗", user.screen)
        assert re.search(r"op-1 long.*… +✗", user.press("o").screen)


def test_a_long_path_keeps_its_file_name():
    with opened(run(tool("Read", {"file_path": "deep/" * 30 + "dates.py"})), size=NARROW, show_content=True) as user:
        assert re.search(r"▶ op-1 .*Read ….*/dates\.py", user.screen)


def test_a_low_terminal_shows_one_pane_at_a_time():
    with opened(troubled(), size=(80, 12)) as user:
        assert len(rows(user.press("]"))) == 7
        assert "What to try" in user.press("i").screen
        assert "call 1 of 3" in user.press("i", "enter").screen
        assert user.press("escape").cursor == "op-3"


def test_a_small_terminal_keeps_seven_rows_of_the_tree():
    with opened(troubled(), size=NARROW) as user:
        shown = rows(user.press("]", "c"))
        assert len(shown) == 7
        assert user.click(shown[-1]).cursor == shown[-1]


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_no_control_character_reaches_the_screen(size):
    call = tool(HOSTILE, {HOSTILE: HOSTILE, "command": HOSTILE}, HOSTILE, error=HOSTILE, code=HOSTILE)
    steps = agent(model(name=HOSTILE, result=HOSTILE), call, call, call, name=HOSTILE)
    trace = replace(run(steps, name=HOSTILE), files=dict.fromkeys(["run.json", HOSTILE[:5]], "otel"))
    with opened(trace, size=size, show_content=True) as user:
        seen = ""
        for key in [*"jj]}diJoGt", "enter", "tab", "z", "y"]:
            seen += user.press(key).screen + user.app.clipboard
            assert {strip.cell_length for strip in user.strips} == {size[0]}
    assert "[/tmp/x] [bold]list[int]" in seen
    assert {each for each in seen if unicodedata.category(each) in ("Cc", "Cf")} <= {"\n", "\u200d"}


def test_without_colour_the_cursor_and_status_still_show():
    with opened(troubled(), color=False) as user:
        styles = [segment.style for strip in user.press("]").strips for segment in strip if segment.style]
        assert all(color is None or color.is_default for style in styles for color in (style.color, style.bgcolor))
        assert any(style.reverse for style in styles)
        assert "fetch ✗" in user.screen


def test_a_tree_of_any_depth_keeps_its_names_in_view():
    flat = run(*[tool(f"level{n}") for n in range(3000)])
    deep = replace(flat, parents=list(range(-1, 2999)), depths=list(range(1, 3001)))
    with opened(deep) as user:
        assert re.search(r"▶ op-3000 .*level2999", user.press("G").screen)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("traces", [[run()], [troubled()], [troubled(), troubled(trace_id="other", timed=False)]])
def test_random_keys_and_sizes_never_end_the_app(traces, seed):
    chance = random.Random(seed)
    leaving = ("app.quit", "app.suspend_process", "app.command_palette")
    known = [key for screen in SCREENS for key in screen_class(screen).all_keys() if key.action not in leaving]
    keys = sorted({name for key in known for name in key.keys.split()})
    with opened(*traces) as user:
        for _ in range(12):
            user.press(*chance.choices([*keys, "enter", "escape", "backspace"], k=15))
            user.resize(chance.choice([1, 9, 40, 80, 200]), chance.choice([1, 4, 24, 60]))
        user.resize(*WIDE).press(*["escape"] * 8, "?")
        assert "Next finding" in user.screen

"""The home screen, on sessions in a temporary home folder."""

import os
import time

import pytest
from driving import NARROW, debugger, opened
from formats.claude_lines import assistant, of_agent, said
from history.past_runs import lines, save, session, shell
from reading import write

from awi_engine.history.catalog import refreshed
from awi_tui.state import past

BROKEN = shell("make deploy", "Exit code 2\nmake: *** No rule to make target 'deploy'.  Stop.")
SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3oR6"


def long_ago(path):
    os.utime(path, (1_772_445_600, 1_772_445_600))


@pytest.fixture
def sessions(home, monkeypatch):
    monkeypatch.chdir(home)
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    for day, (cwd, prompt, calls) in enumerate(
        [
            ("/code/shop", "Fix the rounding.", [BROKEN, shell("cat notes", f"host saturn-7\ntoken {SECRET}")]),
            ("/code/shop", "Add a discount code.", [BROKEN, shell("ls"), shell("pwd")]),
            ("/code/shop", "Ship it.", [BROKEN] * 5),
            ("/code/blog", "Write the feed.", [shell("ls")]),
        ]
    ):
        long_ago(session(home, f"s{day}", *calls, cwd=cwd, prompt=prompt, start=f"2026-03-{2 + 3 * day:02}T10:00:00"))
    yield home
    monkeypatch.undo()
    time.tzset()


def listed(user):
    return [row for row in user.screen.split("\n") if " 10:00 " in row or "● running  " in row]


def projects(user):
    return [name for row in listed(user) for name in ("shop", "blog", "mine") if f" {name} " in row]


@pytest.mark.parametrize("size", [(160, 45), NARROW], ids=["wide", "narrow"])
@pytest.mark.parametrize("keys", ["cj", "e", ["c", "/", *"make", "enter"]], ids=["sessions", "errors", "matches"])
def test_picture(picture, sessions, keys, size):
    assert picture(debugger(), keys, size)


@pytest.mark.parametrize("size", [(160, 45), NARROW], ids=["wide", "narrow"])
def test_picture_with_no_sessions(picture, size):
    assert picture(debugger(), "", size)


def test_with_no_sessions_it_offers_the_demo():
    with opened() as user:
        assert "awi-tui record" in user.screen
        assert "AWI002" in user.press("enter").screen
        assert "No sessions yet" in user.press("escape").screen


def test_this_project_comes_first_from_any_folder_in_it(sessions, monkeypatch):
    (sessions / "mine/src").mkdir(parents=True)
    long_ago(session(sessions, "old", cwd=str(sessions / "mine"), start="2026-01-05T10:00:00"))
    monkeypatch.chdir(sessions / "mine/src")
    with opened() as user:
        assert projects(user) == ["mine", "blog", "shop", "shop", "shop"]


def test_it_draws_from_the_index_before_any_file_is_read(sessions, monkeypatch):
    refreshed()
    monkeypatch.setattr(past, "every_log", lambda: pytest.fail("looked at the files"))
    first = next(past.Past(None, past.Config(), 1, None)._surveys())
    assert (len(first.runs), first.current) == (4, False)


def test_titles_wait_for_content_and_follow_the_redaction(sessions):
    with opened() as user:
        assert "rounding" not in user.screen
        assert "Fix the rounding." in user.press("c").screen
        assert "rounding" not in user.press("r").screen
        assert "rounding" not in user.press("r", "c").screen


def test_private_mode_names_no_project_and_searches_nothing(sessions):
    with opened(private=True) as user:
        screen = user.press("c").screen + user.press("e").screen + user.press("/").screen
        assert "searches no content" in screen
        assert not any(word in screen for word in ("shop", "rounding", "Bash", ".claude"))


def test_a_search_lands_on_the_operation(sessions):
    with opened() as user:
        assert "1 match in 1 session" in user.enter("/", "saturn").screen
        assert "saturn-7" not in user.screen
        assert "host saturn-7" in user.press("c").screen
        assert "saturn-7" not in user.press("r").screen
        assert user.press("r").press("enter").cursor == "op-5"
        assert "1 match" in user.press("escape").screen
        assert len(projects(user.press("escape"))) == 4


def test_a_secret_cannot_be_searched_for(sessions):
    with opened(show_content=True) as user:
        assert "No match in any session" in user.enter("/", SECRET[:12]).screen


def test_a_recurring_error_leads_to_its_call(sessions):
    with opened() as user:
        assert "1 recurring error" in user.screen
        assert user.press("e").screen.count("Bash fails alike in 3 sessions") >= 3
        assert user.press("enter").cursor == "op-3"


def test_filter_sort_and_the_chart(sessions):
    with opened() as user:
        assert projects(user.enter("f", "shop high")) == ["shop"]
        assert projects(user.press("escape", "s")) == ["shop", "shop", "shop", "blog"]
        assert projects(user.click("█")) == ["shop"]


def test_two_sessions_are_compared(sessions):
    with opened() as user:
        user.press("d", "j", "d")
        assert user.app.session.page == "diff"
        assert user.app.session.diff is not None
        assert len(projects(user.press("escape"))) == 4


def test_a_new_session_appears_and_opens_followed(sessions, monkeypatch):
    monkeypatch.setattr(past, "_REST", 0)
    with opened() as user:
        save(sessions, "new", lines("new", shell("ls"), cwd="/code/blog")[:-1])
        user.wait_for("1 running").press("enter").wait_for("following")
        assert user.app.session.live


def test_a_damaged_session_is_named_and_the_rest_are_listed(sessions):
    (sessions / ".claude/projects/p/torn.jsonl").write_bytes(b"\x00\x01 not a log")
    with opened() as user:
        assert len(projects(user)) == 4
        assert "1 file unreadable" in user.screen
        assert "torn.jsonl" in user.screen


def test_a_subagent_whose_session_is_gone_is_listed_as_by_ls(home):
    write(home / ".claude/projects/p/agent-x.jsonl", *of_agent("x", assistant("sub", said("Hm."))))
    assert len(refreshed().runs) == 1
    with opened() as user:
        assert "1 session" in user.screen


def test_the_mouse_sorts_by_a_heading_and_opens_a_session(sessions):
    with opened() as user:
        assert projects(user.click("cost")) == ["shop", "shop", "shop", "blog"]
        assert "AWI002" in user.click("1 high", times=2).screen
        assert user.app.session.page == "trace"

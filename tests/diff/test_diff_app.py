from threading import Event

import pytest
from build import agent, analysed, model, run, shell, tool
from driving import debugger, opened, running
from msgspec.structs import replace

from awi_engine.core.errors import AwiError
from awi_engine.results.diff.comparison import compare
from awi_tui.screens.diff import DiffScreen
from awi_tui.text.differences import difference_lines

READ = tool("Read", {"file_path": "src/dates.py"}, "def parse(text): ...")
FETCH = tool("fetch", {"url": "https://example.com/spec", "token": "hunter2"}, error="503 Service Unavailable")
BEFORE = run(
    agent(
        model(), READ, shell("pytest -q", "3 passed"), model(), shell("git status", "clean"), tool("notify", {}, "sent")
    )
)
AFTER = run(
    agent(model(), READ, shell("pytest -q -x", "1 failed"), *[model(), FETCH] * 3, shell("git status", "clean"))
)


def app_of(a=BEFORE, b=AFTER, **lens):
    return debugger(comparison=lambda: compare(analysed(a), analysed(b)), **lens)


def screens(app, *keys):
    """What is on the screen at the start, and after each key."""
    with running(app, (100, 30)) as user:
        return [user.screen, *(user.press(key).screen for key in keys)]


def test_it_opens_on_the_first_difference_and_keys_walk_the_rest():
    seen = screens(app_of(), "]", "n", "[", "N", "[")
    for screen, number in zip(seen, (1, 2, 3, 2, 1, 5), strict=True):
        assert f"difference {number} of 5" in screen
    assert "A op-4 → B op-4 · Bash · changed" in seen[0]
    assert "Went round to the last" in seen[-1]


def test_a_key_goes_to_the_new_finding_and_content_is_opt_in():
    _, found, content, off = screens(app_of(), "}", "c", "c")
    assert "New in B: AWI002" in found
    assert "url: https://example.com/spec" in content
    assert "example.com" not in found + off
    assert "hunter2" not in content


def test_the_filter_hides_equal_calls_and_keeps_the_cursor():
    start, _, filtered, back = screens(app_of(), "]", "f", "escape")
    assert ("Read" in start, "Read" in filtered, "Read" in back) == (True, False, True)
    assert "3 hidden" in filtered
    assert "difference 2 of 5" in filtered


def test_private_shows_nothing_recorded():
    seen = "".join(screens(app_of(private=True), "c", "]", "o"))
    assert "AWI002" in seen
    assert not any(word in seen for word in ("fetch", "Bash", "pytest", "run.json"))


def test_y_copies_the_redacted_change():
    with running(app_of()) as user:
        copied = user.press("}", "c", "y").app.clipboard
    assert "https://example.com/spec" in copied
    assert "hunter2" not in copied


def test_every_key_works_on_empty_runs():
    keys = [key.keys.split()[0] for key in DiffScreen.all_keys() if not key.action.startswith("app.")]
    assert "Neither run has a call" in screens(app_of(run(), run()), *keys, "escape", "escape", "escape")[-1]


def test_search_looks_in_both_runs_and_in_content_only_while_it_is_shown():
    with running(app_of()) as user:
        assert "A op-7 · notify" in user.enter("/", "notify").screen
        assert "no match" in user.enter("/", "spec").screen
        assert "3 found" in user.press("c").screen
        assert "2 of 3" in user.press("n", "n").screen


def test_keys_work_while_the_runs_are_being_compared():
    ready = Event()
    app = debugger(comparison=lambda: ready.wait() and compare(analysed(BEFORE), analysed(AFTER)))
    app.pool.jobs.clear()  # so that the driver does not wait for it
    with running(app) as user:
        assert "Comparing…" in user.press("]", "c").screen
        assert "Next difference" in user.press("?").screen
        ready.set()


def test_runs_that_cannot_be_read_end_the_app_with_the_reason():
    def load():
        raise AwiError("b.json: cannot be read")

    with running(debugger(comparison=load)) as user:
        assert str(user.app.session.failure) == "b.json: cannot be read"


def test_two_listed_traces_are_compared_and_escape_returns_to_the_list():
    with opened(BEFORE, replace(AFTER, id="second")) as user:
        assert "trace-1 is A" in user.press("j", "d").screen
        assert "1 new finding" in user.press("k", "d").screen
        assert "Traces" in user.press("escape").screen


@pytest.mark.parametrize(
    ("size", "keys"),
    [((160, 45), "c"), ((80, 24), "}c"), ((80, 24), "o")],
    ids=["wide", "narrow", "summary"],
)
def test_diff_snapshot(picture, size, keys):
    assert picture(app_of(), keys, size)


def asked(instructions, name, answer="Done."):
    return run(agent(model(name=name, instructions=instructions, result=answer), READ))


SET_UPS = (
    asked("You help a shop.\nBe kind, and refund up to 100 dollars.", "gpt-4o", "You get 80 back."),
    asked("You help a shop.\nBe firm, and refund up to 500 dollars.", "gpt-4.1", "You get 280 back."),
)


def test_set_up_and_outcome_are_differences_with_text_diffs():
    first, shown, models, answer = screens(app_of(*SET_UPS), "c", "]", "]")
    assert all(text in first for text in ("3 differences", "difference 1 of 3", "gpt-4.1", "Press c"))
    assert "refund" not in first
    assert all(text in shown for text in ("- Be kind, and", "+ Be firm, and"))
    assert all(text in models for text in ("- gpt-4o", "+ gpt-4.1"))
    assert all(text in answer for text in ("difference 3 of 3", "- You get 80", "+ You get 280"))
    assert answer.index("instructions ") < answer.index("Read") < answer.index("answer You")


def test_the_set_up_is_searched_only_while_it_is_shown():
    with running(app_of(*SET_UPS)) as user:
        assert "no match" in user.enter("/", "280").screen
        assert "A → B · answer" in user.press("c", "n").screen
        assert "280 back" not in user.press("r").screen


def test_only_the_words_that_differ_stand_out():
    def marked(before, after):
        return [
            [span.text for span in row.spans if span.text and "words" in span.role]
            for row in difference_lines(before, after)
        ]

    assert marked(["Be kind, up to 100 dollars"], ["Be firm, up to 500 dollars"]) == [["kind", "100"], ["firm", "500"]]
    assert marked(["import os"], ["return total / count"]) == [[], []]


@pytest.mark.parametrize("size", [(160, 45), (80, 24)], ids=["wide", "narrow"])
def test_set_up_snapshot(picture, size):
    assert picture(app_of(*SET_UPS), "c", size)


def test_a_narrow_row_shows_where_two_paths_part():
    def reading(folder):
        return run(tool("Read", {"file_path": f"services/billing/{folder}/handlers/refunds/implementation.py"}, "x"))

    with running(app_of(reading("v1"), reading("v2"), show_content=True), (80, 24)) as user:
        row = next(row for row in user.screen.split("\n") if " ~ " in row)
    assert "v1" in row
    assert "v2" in row

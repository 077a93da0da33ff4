"""The plain state behind the screens, with no terminal."""

from threading import Event

import pytest
from build import EPOCH, agent, assembled, model, run, tool, wrapper
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from awi_engine.analysis.timeline import timeline_over
from awi_engine.core.errors import AwiError
from awi_engine.core.times import SECOND
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import TraceLoader
from awi_tui.screens import SCREENS
from awi_tui.screens.base import screen_class
from awi_tui.state.address import Address, parse_address
from awi_tui.state.filter import parse_filter
from awi_tui.state.jobs import Job, JobPool
from awi_tui.state.menu import Menu
from awi_tui.state.prompt import Prompt
from awi_tui.state.scrolling import FAR, Pager, Window
from awi_tui.state.view import View
from awi_tui.state.waterfall import Waterfall
from awi_tui.text.lines import block, cells, line, plain, wrapped


def view_of(trace):
    return View(TraceLoader().load(trace), Lens(), JobPool(), lambda notice: None)


def names(view):
    loaded = view.loaded
    return [loaded.shape.operations[loaded.outline.indices[place]].name for place in view.tree.rows]


_steps = st.recursive(
    st.sampled_from([tool("a"), tool("b", error="no"), model()]),
    lambda inner: st.builds(
        lambda make, each: make(*each), st.sampled_from([agent, wrapper]), st.lists(inner, max_size=4)
    ),
    max_leaves=15,
)
_moves = st.sampled_from(["fold", "unfold", "toggle", "fold_all", "unfold_all", 1, 3, -2, "a", "status:error", "", "p"])


@given(st.lists(_steps, max_size=4), st.lists(_moves, max_size=25))
def test_the_rows_are_always_what_the_filter_keeps_and_no_fold_hides(steps, moves):
    view = view_of(run(*steps))
    shape, outline = view.loaded.shape, view.loaded.outline
    for move in moves:
        if isinstance(move, int):
            view.tree.window.move(move)
        elif move == "p":
            view.toggle_plumbing()
        elif hasattr(view.tree, move):
            getattr(view.tree, move)()
        else:
            view.set_filter(parse_filter(move, lean=view.filter.lean))
        tree = view.tree
        closed = {outline.indices[place] for place in tree.kept if tree.folded[place]}
        assert list(tree.rows) == [at for at in tree.kept if closed.isdisjoint(shape.ancestors(outline.indices[at]))]
        assert tree.place is None or tree.window.cursor < len(tree.rows)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("type:model", ["agent", "gpt-4o"]),
        ("TYPE:model,tool status:failed", ["agent", "broken"]),
        ("status:declined", ["refused"]),
        ("slow:1m", ["slow"]),
        ("bro ken", ["agent", "broken"]),
        ("Broken", []),
        ("op-2", ["agent", "gpt-4o"]),
        ("flagged", ["again"] * 4),
    ],
)
def test_filter_terms(text, kept):
    slow = tool("slow", start=EPOCH + 500 * SECOND, end=EPOCH + 560 * SECOND)
    steps = agent(model(), tool("broken", error="no")), tool("refused", declined=True), *[tool("again", {})] * 4, slow
    view = view_of(run(*steps))
    view.set_filter(parse_filter(text))
    assert names(view) == kept


def test_plumbing_in_which_a_failure_starts_is_not_hidden():
    trace = run(wrapper(wrapper(tool("fine"))), tool("last"))
    failing = [replace(each, status="error") if each.type == "generic" else each for each in trace.operations]
    view = view_of(replace(trace, operations=failing))
    view.toggle_plumbing()
    assert list(view.tree.rows) == [1, 2, 3]


def test_cursor_folds_marks_filter_and_finding_go_by_id_when_aliases_shift():
    stuck = tool("stuck", {}, error="no")
    whole = run(tool("early"), agent(tool("inner"), name="closed"), stuck, stuck, stuck, tool("last"), model())
    view = view_of(assembled(replace(whole, operations=whole.operations[1:])))
    view.tree.toggle()
    view.toggle_mark()
    view.set_filter(parse_filter("type:tool"))
    view.step_finding(1)
    view.adopt(TraceLoader().load(whole))
    assert names(view) == ["early", "closed", "stuck", "stuck", "stuck", "last"]
    assert (view.tree.index, view.marks, view.concern.operations) == (3, [1], [3, 4, 5])


def test_a_jump_puts_its_row_in_the_middle():
    window = Window(1000)
    window.resize(21)
    window.jump_to(500)
    assert window.shown == range(490, 511)
    window.move(FAR)
    assert (window.cursor, window.shown.stop) == (999, 1000)


@given(st.text(st.sampled_from("ab /漢é"), max_size=200), st.integers(4, 40))
def test_wrapping_fits_and_loses_nothing(text, width):
    rows = wrapped(line(text), width)
    assert all(cells(row.text) <= width for row in rows)
    assert "".join(row.text for row in rows).replace(" ", "") == text.replace(" ", "")


def test_a_pager_reaches_every_row_of_a_long_line():
    text = "".join(f"{number:09}|" for number in range(1000))
    pager, seen = Pager(block(text)), ""
    for _ in range(25):
        seen += "".join(row.text for row in pager.view(40, 10))
        pager.move(10)
    assert seen == text == plain(pager.lines)
    pager.move(-FAR)
    assert pager.view(40, 10)[0].text == text[:40]


def test_a_menu_passes_over_no_text_between_its_entries():
    menu = Menu()
    menu.fill([line(str(row), target=row if row in (1, 2, 30) else None) for row in range(40)])
    seen, targets = set(), []
    for _ in range(45):
        seen.update(menu.view(5))
        targets.append(menu.target)
        menu.move(1)
    assert seen == set(range(40))
    assert list(dict.fromkeys(filter(None, targets))) == [1, 2, 30]


def test_a_long_idle_gap_is_squeezed():
    day = 86_400 * SECOND
    waterfall = Waterfall(timeline_over([(0, 10 * SECOND), (day, day + 10 * SECOND)]), 40, 0)
    _, glyphs = waterfall.bar(tool("a", start=0, end=10 * SECOND)[0])
    assert len(glyphs) >= 19
    assert waterfall.backdrop.count("┊") == 1


def test_the_ruler_has_round_times():
    assert Waterfall(timeline_over([(0, 48 * SECOND)]), 36, 0).ruler().split() == ["0s", "10s", "20s", "30s", "40s"]
    late = Waterfall(timeline_over([(90 * SECOND, 94 * SECOND)]), 20, 0)
    assert late.ruler().split() == ["1m30s", "+2s"]


@given(st.lists(st.tuples(st.integers(0, 10**15), st.integers(0, 10**12)), min_size=1), st.integers(8, 80))
def test_every_bar_is_seen_and_fits(stretches, width):
    busy = [(start, start + length) for start, length in stretches]
    waterfall = Waterfall(timeline_over(list(busy)), width, 0)
    assert len(waterfall.ruler()) == width
    for start, end in busy:
        cell, glyphs = waterfall.bar(tool("a", start=start, end=end)[0])
        assert 0 <= cell < cell + len(glyphs) <= width


def test_a_prompt_is_edited_like_a_shell_line():
    heard = []
    prompt = Prompt("/", "", "one two", heard.append, lambda: heard.append(None))
    for key in ["ctrl+w", "x", "home", "delete", "right", "backspace", "ctrl+e", "ctrl+u"]:
        assert prompt.press(key, key if len(key) == 1 else None)
    assert not prompt.press("escape")
    assert heard == ["one ", "one x", "ne x", "e x", "", None]


def test_an_abandoned_job_delivers_nothing():
    pool, go, got = JobPool(patience=0), Event(), []
    job = Job(pool)
    job.call(lambda: go.wait() and "old", got.append)
    pool.patience = None
    job.call(lambda: "new", got.append)
    go.set()
    pool.collect()
    assert (got, job.running) == (["new"], False)


def test_a_job_s_error_is_raised_where_it_is_collected():
    with pytest.raises(ZeroDivisionError):
        Job(JobPool()).call(lambda: 1 / 0, print)


def test_addresses():
    assert parse_address("op-14") == Address(None, 13)
    assert parse_address("Trace-2:OP-1") == Address(1, 0)
    assert parse_address("trace-3") == Address(2, None)
    for text in ("", "14", "op-0", "trace-1op-2"):
        with pytest.raises(AwiError, match="expected op-14"):
            parse_address(text)


@pytest.mark.parametrize("screen", map(screen_class, SCREENS))
def test_each_key_of_a_screen_has_one_meaning_and_an_action(screen):
    keys = screen.all_keys()
    bound = [name for key in keys for name in key.keys.split()]
    assert len(bound) == len(set(bound))
    actions = [key.action.partition("(")[0] for key in keys if not key.action.startswith("app.")]
    assert [action for action in actions if not hasattr(screen, f"action_{action}")] == []

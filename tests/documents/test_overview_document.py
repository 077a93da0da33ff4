import pytest
from build import EPOCH, agent, mark, model, run, tool

from awi_engine.core.times import SECOND
from awi_tui.documents.lens import Lens
from awi_tui.documents.overview import overview_document
from awi_tui.feed.loaded import TraceLoader
from awi_tui.text.lines import plain, width_of

RUN = run(
    agent(
        model((1000, 10)),  # 1
        *[tool("fetch", {}, error="503")] * 3,
        model((8000, 10)),  # 5
        mark("compaction"),
        model((2000, 10)),
        tool("Task", {}, "done", agent(model((500, 10), name="gpt-4o-mini"), name="helper")),  # 8, 9, 10
        tool("build", {}, "ok", start=EPOCH + 110 * SECOND, end=EPOCH + 900 * SECOND),
    )
)


def sections(trace, width=100):
    found, title = {}, None
    for each in overview_document(TraceLoader().load_priced(trace), Lens(), width):
        if each.spans and each.spans[0].role == "heading":
            title = each.spans[0].text
        elif each.spans:
            found.setdefault(title, []).append(each)
    return found


def test_each_entry_leads_to_its_operation():
    targets = {title: [each.target for each in lines[1:]] for title, lines in sections(RUN).items()}
    assert targets["Findings"] == [2]
    assert targets["Slowest calls"][0] == 11
    assert targets["Dearest calls"] == [5, 7, 1, 10]
    assert targets["Tools"] == [2, 8, 11]
    assert targets["Models"] == [1, 10]
    assert targets["Subagents"] == [9]


def test_the_context_plot_peaks_at_the_largest_prompt_and_marks_what_happened():
    top, *_, axis, _ = sections(RUN)["Context"]
    assert "8.0k" in top.text
    assert [span.target for span in top.spans if "█" in span.text] == [5]
    assert [(span.text, span.target) for span in axis.spans if span.target] == [("●", 2), ("▲", 6)]


@pytest.mark.parametrize("width", [40, 76, 200])
def test_plots_and_tables_fit_and_keep_a_lone_peak(width):
    found = sections(run(*(model((90_000 if number == 333 else 1000, 1)) for number in range(1000))), width)
    rows = [*found["Context"][:-1], *found["Spend"][:-1], *found["Dearest calls"], *found["Models"]]
    assert max(each.indent + width_of(each.spans) for each in rows) <= width
    assert [span.target for span in found["Context"][0].spans if "█" in span.text] == [333]


@pytest.mark.parametrize("calls", [2, 70, 500])
def test_a_plot_fills_the_width(calls):
    *rows, _ = sections(run(*[model((1000, 1))] * calls), 130)["Context"]
    assert {width_of(each.spans) for each in rows} == {130}


def test_what_could_not_be_checked_is_said():
    found = sections(run(tool("a"), tool("a"), timed=False))
    assert "in what could be checked" in plain(found["Findings"])
    assert "arguments" in plain(found["Warnings"])
    assert "Context" not in found


def test_an_empty_trace():
    assert plain(sections(run())[None]) == "0 operations"

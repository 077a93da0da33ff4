import pytest
from build import analysed, model, run

from awi_engine.results.diff.build import diff_value
from awi_engine.results.diff.comparison import compare
from awi_engine.results.diff.text import diff_text

SEARCH, FETCH = {"name": "search", "description": "Finds."}, {"name": "fetch", "description": "Gets."}
KEY = "sk-ant-api03-" + "a1B2c3D4" * 6


def asked(**changes):
    fields = {
        "instructions": "Be kind.\nWait 30s.",
        "messages": [{"role": "user", "content": "Refund me."}],
        "tool_definitions": [SEARCH, FETCH],
        "result": "You get 280.",
    }
    return analysed(run(model(**fields | changes)))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"instructions": "Be kind.\nWait 60s."}, ["instructions"]),
        ({"messages": [{"role": "user", "content": "Thank you."}]}, ["prompt"]),
        ({"tool_definitions": [SEARCH]}, ["tools"]),
        ({"tool_definitions": [FETCH, SEARCH]}, []),
        ({"name": "another", "result": "No refund."}, ["model", "answer"]),
    ],
)
def test_each_aspect_is_compared(changes, expected):
    result = diff_value(compare(asked(), asked(**changes)))
    assert result.changed_aspects == expected
    assert ("No difference" in diff_text(result)) == (not expected)


@pytest.mark.parametrize("instructions", [None, "[REDACTED]"])
def test_what_one_run_does_not_show_is_not_compared(instructions):
    result = diff_value(compare(asked(), asked(instructions=instructions)))
    assert result.changed_aspects == []
    assert "the instructions" in result.warnings[-1]


def test_the_texts_are_opt_in_and_redacted():
    comparison = compare(asked(), asked(instructions=f"Be firm. Use {KEY}\nWait 30s."))
    assert "Be firm" not in diff_text(diff_value(comparison))
    assert "Be firm" not in diff_text(diff_value(comparison, "strict"))
    assert "--redaction secrets shows it" in diff_text(diff_value(comparison, "strict"))
    assert "  -Be kind.\n  +Be firm. Use [REDACTED]\n   Wait 30s." in diff_text(diff_value(comparison, "secrets"))

"""How a run ended, and which operation a finding on that names."""

import pytest
from build import agent, analysed, found, model, run, shell, tool, wrapper

from awi_engine.core.model import Failure


@pytest.mark.parametrize(("reason", "kind"), [("length", "limit"), ("content_filter", "error"), ("error", "error")])
def test_a_last_reply_that_was_cut_short_is_a_bad_ending(reason, kind):
    trace = run(agent(model(), model(finish_reason=reason)))
    assert (found(trace), analysed(trace).shape.ending.kind) == ([("AWI106", [2])], kind)


def test_one_that_the_run_went_on_from_or_that_served_a_tool_is_not():
    cut = model(finish_reason="length")
    assert found(run(agent(cut, model(finish_reason="stop")))) == []
    assert found(run(agent(cut, shell("ls", "a")))) == []
    assert found(run(agent(model(), tool("summarise", {}, "So far", cut)))) == []


def test_the_finding_names_the_operation_that_raised():
    error = Failure(None, "rate limit")
    assert found(run(agent(model(), wrapper(model(error=error)), model(), error=error))) == [("AWI106", [3])]
    assert found(run(agent(model(), model(error=Failure("Timeout")), error=error))) == [("AWI106", [2])]


def test_a_failure_that_went_back_to_the_model_is_not_blamed():
    limit = Failure(None, "too many turns")
    assert found(run(agent(model(), tool("fetch", {}, error="404"), error=limit))) == [("AWI106", [0])]


RED = shell("pytest | tail -1", "1 failed in 0.1s")


@pytest.mark.parametrize(
    ("command", "stale"),
    [
        ("sed -i s/a/b/ a.py", True),
        ("cat > a.py <<E\nx\nE", True),
        ("git add -A && git commit -m x", False),
        ("git diff > patch.txt", False),
        ("rm scratch.py", False),
    ],
)
def test_a_failed_test_run_says_nothing_once_the_code_has_changed(command, stale):
    assert found(run(RED, shell(command, ""))) == ([] if stale else [("AWI106", [0])])


@pytest.mark.parametrize(
    ("last", "words"),
    [
        (model(finish_reason="length"), "cut off at its token limit"),
        (model(finish_reason="content_filter"), "filtered or refused"),
        (model(error=Failure("Timeout")), "raised by a model call"),
    ],
)
def test_the_finding_says_how_it_ended(last, words):
    (finding,) = analysed(run(agent(model(), last, error=last[0].error))).diagnosis.findings
    assert words in finding.description

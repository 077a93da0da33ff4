"""AWI101 to AWI107: what triggers each, and the ordinary work that must not."""

import pytest
from build import agent, analysed, found, mark, model, rules, run, shell, tool

from awi_engine.core.model import Ending, Usage


def responses(*calls):
    return [step for call in calls for step in (model(), call)]


def fetches(*errors):
    return [tool("fetch", {"id": n}, error=error) for n, error in enumerate(errors)]


def test_a_tool_that_gives_one_error_for_different_arguments_is_broken():
    calls = fetches("no row 17", "no row 18", "no row 19")
    assert found(run(*responses(*calls))) == [("AWI101", [1, 3, 5])]
    assert found(run(*responses(*calls[:2]))) == []


def test_it_is_broken_without_recorded_arguments_too():
    assert rules(run(*responses(*[tool("fetch", code="ConnectionError")] * 3))) == ["AWI101"]


def test_parallel_calls_of_one_response_fail_once():
    assert rules(run(model(), *fetches("down", "down", "down"))) == []


def test_a_success_of_the_tool_clears_it_but_an_edit_does_not():
    first, second, third = fetches("down", "down", "down")
    assert rules(run(*responses(first, second, tool("fetch", {"id": 9}, "ok"), third))) == []
    assert rules(run(*responses(first, second, tool("Write", {"file_path": "a"}, "ok"), third))) == ["AWI101"]


def test_an_exit_code_alone_is_not_the_same_error():
    assert rules(run(*responses(*[shell(f"grep {word} a.py", error="Exit code 1") for word in "abc"]))) == []


POLL = tool("BashOutput", {"bash_id": "1"}, "")


@pytest.mark.parametrize("poll", [POLL, shell("sleep 300", ""), tool("write_stdin", {"chars": ""}, "")])
def test_ten_empty_polls_are_idle_and_nine_are_waiting(poll):
    assert rules(run(*[poll] * 10)) == ["AWI102"]
    assert rules(run(*[poll] * 9)) == []


def test_polls_that_bring_news_are_not_idle():
    assert rules(run(*[tool("BashOutput", {"bash_id": "1"}, f"built {n}") for n in range(20)])) == []


def test_other_work_ends_a_plain_wait_but_not_the_wait_for_one_process():
    nap, other = shell("sleep 5", ""), tool("BashOutput", {"bash_id": "2"}, "")
    assert rules(run(*[nap] * 6, shell("ls"), *[nap] * 6)) == []
    assert rules(run(*[POLL] * 6, shell("ls"), *[other] * 6)) == []
    assert rules(run(*[POLL] * 6, mark("turn"), *[POLL] * 6)) == []
    assert found(run(*[POLL] * 5, shell("ls"), *[POLL] * 5)) == [("AWI102", [0, 1, 2, 3, 4, 6, 7, 8, 9, 10])]


def test_five_failed_model_attempts_are_an_outage_and_no_loop():
    retry = mark("retry", status="error")
    assert found(run(agent(*[retry] * 4, model(None, status="error"), model()))) == [("AWI103", [1, 2, 3, 4, 5])]
    assert found(run(agent(*[retry] * 4, model(), retry))) == []


def prompt(written, read=0):
    return model(usage=Usage(written + read, 50, cache_read=read, cache_write=written))


def test_half_a_million_rewritten_tokens_are_reported_with_their_idle_gaps():
    (finding,) = analysed(run(*[prompt(100_000)] * 6, gap=301)).diagnosis.findings
    assert finding.evidence == {"rebuilds": 5, "cacheWriteTokens": 500_000, "afterIdleGap": 5}
    assert rules(run(*[prompt(100_000)] * 5)) == []


def test_a_growing_or_compacted_prompt_is_no_rebuild():
    assert rules(run(*[prompt(100_000, read=n * 100_000) for n in range(8)])) == []
    assert rules(run(*[step for _ in range(8) for step in (mark("turn"), mark("compaction"), prompt(100_000))])) == []


@pytest.mark.parametrize(
    ("between", "expected"),
    [(shell("cat a.py"), ["AWI105"]), (mark("turn"), []), (tool("Write", {"file_path": "a.py"}, "ok"), [])],
)
def test_three_compactions_are_a_loop_unless_something_happened(between, expected):
    assert rules(run(mark("compaction"), mark("compaction"), between, mark("compaction"))) == expected


@pytest.mark.parametrize(
    ("kind", "expected"), [("error", ["AWI106"]), ("limit", ["AWI106"]), ("interrupted", []), ("completed", [])]
)
def test_how_a_run_ended(kind, expected):
    assert rules(run(model(), ending=Ending(kind))) == expected


def test_a_failed_root_is_a_bad_ending():
    assert found(run(agent(model(), status="error"))) == [("AWI106", [0])]


def test_a_loop_is_found_though_the_run_reports_success():
    assert rules(run(*[shell("true", "")] * 4, ending=Ending("completed"))) == ["AWI001"]


def test_only_the_last_test_run_counts_even_behind_a_pipe():
    failing = shell("pytest | tail -1", "=== 1 failed, 7 passed in 0.31s ===")
    passing = shell("pytest -q", "8 passed in 0.30s")
    (finding,) = analysed(run(passing, failing)).diagnosis.findings
    assert (finding.rule_id, finding.severity, finding.operations) == ("AWI106", "low", [1])
    assert rules(run(failing, passing)) == []


def edit(file, n, **fields):
    return tool("Edit", {"file_path": file, "old_string": str(n)}, **fields)


def test_three_failed_edits_of_one_file_whatever_is_read_between():
    first, second, third = (edit("a.py", n, error="String not found") for n in range(3))
    assert found(run(*responses(first, tool("Read", {"file_path": "a.py"}), second, third))) == [("AWI107", [1, 5, 7])]
    assert found(run(*responses(first, second, edit("a.py", 9), third))) == []
    assert found(run(model(), first, second, third)) == []


def test_failed_edits_of_different_files_are_not_one_fault():
    assert rules(run(*responses(*[edit(f"{n}.py", n, error="String not found") for n in range(3)]))) == []


def test_a_failing_patch_of_two_files_is_one_finding():
    patch = "*** Begin Patch\n*** Update File: a.py\n-{}\n*** Update File: b.py\n-x\n*** End Patch"
    calls = [tool("apply_patch", {"input": patch.format(n)}, error="no match") for n in range(3)]
    assert found(run(*responses(*calls))) == [("AWI107", [1, 3, 5])]


def test_edits_that_name_no_file_are_of_the_open_one():
    calls = [tool("edit", {"command": f"edit 1:{n}", "open_file": "/r/a.py"}, error="syntax") for n in range(3)]
    assert rules(run(*responses(*calls))) == ["AWI107"]

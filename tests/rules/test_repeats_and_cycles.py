"""AWI001 to AWI007: what triggers each, and the ordinary work that must not."""

import pytest
from build import agent, found, mark, model, rules, run, shell, step, tool, wrapper

from awi_engine.core.model import Cost, Failure, Request, Usage
from awi_engine.core.profiles import AWI

SEARCH = tool("search", {"q": "cats"}, "3 hits")
TIMEOUT = tool("fetch", {"id": 1}, error="timed out")
EDIT = tool("Edit", {"file_path": "a.py", "old_string": "x", "new_string": "y"}, "done")


def test_four_equal_calls_are_a_repeat_and_three_are_not():
    assert found(run(*[SEARCH] * 4)) == [("AWI001", [0, 1, 2, 3])]
    assert found(run(*[SEARCH] * 3)) == []


def test_key_order_and_number_spelling_do_not_tell_calls_apart():
    spellings = [{"a": 1, "b": 2}, {"b": 2, "a": 1}, {"a": 1.0, "b": 2}, {"b": 2.0, "a": 1}]
    assert rules(run(*[tool("sum", arguments) for arguments in spellings])) == ["AWI001"]


@pytest.mark.parametrize("values", [(1, True, 1, True), (2**63, 2**63 + 1, 2**63 + 2, 2**63 + 3), (1, "1", 1, "1")])
def test_values_that_only_look_alike_do(values):
    assert rules(run(*[tool("get", {"id": value}) for value in values])) == []


def test_a_description_does_not_tell_shell_calls_apart():
    calls = [tool("Bash", {"command": "true", "description": f"Try {n}"}, "") for n in range(4)]
    assert rules(run(*calls)) == ["AWI001"]


def test_step_wrappers_hide_a_repeat_from_the_awi_profile_only():
    trace = run(agent(*[wrapper(model(), SEARCH)] * 4))
    assert rules(trace) == ["AWI001"]
    assert rules(trace, profile=AWI) == []


def test_each_agent_has_its_own_lane():
    assert rules(run(agent(*[agent(SEARCH, SEARCH)] * 3))) == []


def test_an_untimed_trace_is_judged_in_recorded_order():
    assert rules(run(*[SEARCH] * 4, timed=False)) == ["AWI001"]


def test_a_repeat_is_found_across_any_number_of_other_calls():
    others = [[tool("search", {"q": f"{lap} {n}"}) for n in range(60)] for lap in range(4)]
    assert rules(run(*[call for lap in others for call in (SEARCH, *lap)], conversational=True)) == ["AWI001"]


@pytest.mark.parametrize(
    "progress", [mark("turn"), mark("compaction"), EDIT, shell("sed -i s/a/b/ a.py"), shell("echo hi > notes.txt")]
)
def test_progress_ends_a_repeat(progress):
    assert rules(run(SEARCH, SEARCH, progress, SEARCH, SEARCH)) == []


@pytest.mark.parametrize(
    "standstill",
    [tool("Edit", {"file_path": "a.py"}, error="no match"), shell("cat a.py"), shell("echo 'sed -i s/a/b/ a.py'")],
)
def test_a_failed_edit_a_read_or_quoted_text_is_no_progress(standstill):
    assert rules(run(SEARCH, SEARCH, standstill, SEARCH, SEARCH)) == ["AWI001"]


def test_looking_at_a_page_after_each_click_is_no_loop():
    look = tool("mcp__web__browser_take_screenshot", {}, "saved")
    clicks = [tool("mcp__web__browser_click", {"ref": n}, "clicked") for n in range(4)]
    assert rules(run(*[call for click in clicks for call in (click, look)])) == []


def test_a_subagents_edit_is_progress_for_its_parent():
    delegated = tool("Task", {"prompt": "fix it"}, "fixed", agent(EDIT))
    assert rules(run(SEARCH, SEARCH, delegated, SEARCH, SEARCH)) == []


def test_an_equal_write_is_not_its_own_progress():
    assert rules(run(*[tool("save_memory", {"fact": "likes tea"}, "saved")] * 4)) == ["AWI001"]


def test_a_changing_result_is_progress():
    assert rules(run(*[tool("next_block", {}, f"rows {n}") for n in range(8)])) == []


def test_the_same_work_on_file_after_file_is_no_loop():
    work = [(shell(f"grep -l m{n} -r ."), shell(f"git mv m{n}.py lib/"), shell("ls", "")) for n in range(8)]
    assert rules(run(*[call for calls in work for call in calls])) == []


def test_tests_run_again_after_each_edit_are_no_loop():
    edits = [tool("Edit", {"file_path": "a.py", "new_string": str(n)}, "done") for n in range(6)]
    assert rules(run(*[call for edit in edits for call in (edit, shell("make check", error="Exit code 1"))])) == []


@pytest.mark.parametrize("call", [tool("search"), tool("search", {"q": "[REDACTED]"}), tool("search", "<redacted>")])
def test_unrecorded_or_redacted_arguments_are_never_equal(call):
    assert rules(run(*[call] * 6)) == []


def test_requests_that_never_ran_name_the_model_calls():
    asking = [model(None, requests=(Request("book", {"seat": "?"}, f"c{n}"),)) for n in range(4)]
    assert found(run(agent(*asking))) == [("AWI001", [1, 2, 3, 4])]


def test_a_request_refused_on_its_step_is_a_repeated_failure():
    asking = model(None, requests=(Request("book", {"seat": "?"}),))
    refused = step("generic", "step", asking, error=Failure("ValidationError", "seat is no number"))
    assert found(run(agent(*[refused] * 3))) == [("AWI002", [2, 4, 6])]


def test_three_equal_failures_are_found_and_two_are_not():
    assert found(run(*[TIMEOUT] * 3)) == [("AWI002", [0, 1, 2])]
    assert found(run(*[TIMEOUT] * 2)) == []


def test_failures_that_differ_are_not_equal():
    assert rules(run(*[tool("fetch", {"id": 1}, error=error) for error in ("refused", "reset", "gone")])) == []


def test_a_declined_call_is_no_failure():
    assert rules(run(*[tool("deploy", {}, error="The user said no", declined=True)] * 3)) == []


def test_three_laps_are_a_cycle_and_two_are_not():
    lap = [tool("hand_off", {"to": "writer"}, "ok"), tool("hand_off", {"to": "critic"}, "ok")]
    assert found(run(*lap * 3)) == [("AWI003", [0, 1, 2, 3, 4, 5])]
    assert found(run(*lap * 2, lap[0])) == []


def test_a_cycle_whose_results_change_is_progress():
    laps = [(tool("draft", {}, f"version {n}"), tool("review", {}, "again")) for n in range(3)]
    assert rules(run(*[call for lap in laps for call in lap])) == []


def test_five_quick_attempts_are_rapid_retries_and_slow_ones_are_not():
    assert rules(run(*[TIMEOUT] * 5, gap=7)) == ["AWI002", "AWI004"]
    assert rules(run(*[TIMEOUT] * 5, gap=8)) == ["AWI002"]


def test_a_run_past_its_size_is_oversized():
    assert rules(run(*[model()] * 101)) == ["AWI005"]
    assert rules(run(*[model()] * 100)) == []


def test_a_transcript_has_a_size_limit_only_if_the_config_sets_one():
    trace = run(*[model()] * 101, conversational=True)
    assert rules(trace) == []
    assert rules(trace, {"rules": {"AWI005": {"maxOperations": 100}}}) == ["AWI005"]


@pytest.mark.parametrize("spent", [{"usage": Usage(10, 5)}, {"cost": Cost(0.5)}])
def test_resources_are_reported_only_for_flagged_operations(spent):
    call = tool("search", {"q": "cats"}, **spent)
    assert rules(run(*[call] * 4)) == ["AWI001", "AWI006"]
    assert rules(run(*[call] * 3)) == []


def test_argument_drift_is_opt_in_and_silences_the_broken_tool_rule():
    trace = run(*[tool("report", {"month": n}, code="Denied") for n in range(4)])
    enabled = {"rules": {"AWI007": {"enabled": True}}}
    assert rules(trace) == ["AWI101"]
    assert rules(trace, enabled) == ["AWI007"]
    assert rules(run(*[tool("report", {"month": n}, code=f"E{n}") for n in range(4)]), enabled) == []


@pytest.mark.parametrize(
    "config",
    [
        {"tools": {"exempt": ["sea*"]}},
        {"tools": {"polling": ["search"]}},
        {"tools": {"stateChanging": ["reindex"]}},
        {"rules": {"AWI001": {"threshold": 5}}},
        {"rules": {"AWI001": {"enabled": False}}},
    ],
)
def test_config_silences_a_known_repeat(config):
    trace = run(SEARCH, SEARCH, tool("reindex", {}), SEARCH, SEARCH)
    assert rules(trace) == ["AWI001"]
    assert rules(trace, config) == []


def test_ignored_paths_make_calls_equal():
    trace = run(*[tool("search", {"q": "cats", "meta": {"requestId": n}}) for n in range(4)])
    assert rules(trace) == []
    assert rules(trace, {"fingerprint": {"ignorePaths": ["meta.requestId"]}}) == ["AWI001"]

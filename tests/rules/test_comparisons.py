"""When two results are the same, and what counts as progress between them."""

import pytest
from build import agent, found, model, rules, run, shell, tool, wrapper

from awi_engine.core.profiles import AWI


@pytest.mark.parametrize(
    "fresh",
    [
        "in 0.{}1s",
        "after {}0 seconds",
        "(1m{}.5s)",
        "at 2026-03-0{}T10:00:00Z",
        "at 10:0{}:59",
        "Request ID: 8f{}a",
        '"nonce": "x{}"',
        "pid={}",
        "in /tmp/tmpab{}cdefg",
        "for 123e4567-e89b-12d3-a456-42661417400{}",
    ],
)
def test_errors_that_differ_only_in_noise_are_the_same(fresh):
    texts = [f"the service is unavailable {fresh.format(number)}" for number in range(3)]
    trace = run(*[tool("fetch", {}, text, error=text) for text in texts])
    assert rules(trace) == ["AWI002"]
    assert rules(trace, profile=AWI) == []


@pytest.mark.parametrize("news", ["{} of 9 jobs are done", "HEAD is now at 3f2a9c{}", "2026-03-02T10:00:0{}Z"])
def test_counts_commits_and_a_clock_are_news(news):
    assert rules(run(*[shell("./status", news.format(number)) for number in range(5)])) == []


def test_an_id_is_noise_in_a_receipt_and_news_in_an_answer():
    def calls(name):
        return run(*[tool(name, {"queue": "a"}, {"state": "accepted", "message_id": n}) for n in range(4)])

    assert rules(calls("send_message")) == ["AWI001"]
    assert rules(calls("next_message")) == []


def test_a_stub_is_the_result_that_it_stands_for():
    def reads(*results):
        return run(*[tool("Read", {"file_path": "a.py"}, result) for result in results])

    stub = "File unchanged since last read."
    assert found(reads("x = 1", stub, stub, stub)) == [("AWI001", [0, 1, 2, 3])]
    assert found(reads("x = 1", stub, "x = 2", stub, "x = 3", stub)) == []


def test_a_result_includes_what_its_polls_bring():
    def polled(*outputs):
        poll = {"session_id": 1, "chars": ""}
        pairs = [
            (shell("gh run view", ""), tool("write_stdin", poll, output, continues=f"{2 * n:06}"))
            for n, output in enumerate(outputs)
        ]
        return run(*[each for pair in pairs for each in pair])

    assert rules(polled(*"abcd")) == []
    assert rules(polled(*"aaaa")) == ["AWI001"]


def edit(old, new):
    return tool("Edit", {"file_path": "a.py", "old_string": old, "new_string": new}, "ok")


def test_an_edit_and_its_reverse_are_no_progress():
    failing = shell("make", error="no rule")
    undone = run(failing, edit("a", "b"), edit("b", "a"), failing, edit("a", "c"), edit("c", "a"), failing)
    assert rules(undone) == ["AWI002"]
    assert rules(run(failing, edit("a", "b"), edit("b", "c"), failing, failing)) == []


def test_a_check_after_each_wait_has_a_higher_threshold():
    pair = shell("git status", "clean"), tool("wait_agent", {}, "running")
    assert rules(run(*pair * 9)) == []
    assert rules(run(*pair * 10)) == ["AWI001"]
    assert rules(run(*[shell("sleep 60 && gh pr checks", "pending")] * 9)) == []


def test_setting_up_each_new_shell_is_no_repeat():
    export = shell("export PATH=bin:$PATH", "")
    assert rules(run(*[each for n in range(4) for each in (export, shell(f"cat {n}", str(n)))])) == []
    assert rules(run(*[export] * 4)) == ["AWI001"]


def test_a_long_cycle_is_found_but_not_by_awi():
    trace = run(*[tool("read", {"page": page}, "text") for page in range(10)] * 3)
    assert (rules(trace), rules(trace, profile=AWI)) == (["AWI003"], [])


def test_handoffs_are_a_cycle_across_agent_spans_unless_work_is_done():
    def turns(work):
        names = ["billing", "triage"] * 3
        return [agent(wrapper(model(), *work(n), tool(f"transfer_to_{name}"))) for n, name in enumerate(names)]

    assert rules(run(agent(*turns(lambda n: [])))) == ["AWI003"]
    assert rules(run(agent(*turns(lambda n: [tool("lookup", {"order": n}, str(n))])))) == []


def test_handoffs_in_one_lane_are_one_cycle():
    calls = [tool(f"transfer_to_{name}", {}) for name in ["billing", "triage"] * 3]
    assert found(run(agent(*calls))) == [("AWI003", [1, 2, 3, 4, 5, 6])]


def failing(commands, text):
    return run(*[each for command in commands for each in (model(), shell(command, text, error=text))])


def test_an_empty_wrapper_and_a_linters_report_are_no_error_text():
    assert rules(failing([f"grep {word} a.py" for word in "abc"], "<output>\n</output>")) == []
    probes = [f"pylint {flag} a.py" for flag in ("-v", "-E", "-j2")]
    assert rules(failing(probes, "a.py:1:0: C0114: Missing module docstring")) == []
    assert rules(failing(probes, "bash: pylint: command not found")) == ["AWI101"]

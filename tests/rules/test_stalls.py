"""AWI108 to AWI113: what triggers each, and the ordinary work that must not."""

import json
from itertools import groupby

import pytest
from build import agent, analysed, found, mark, model, rules, run, shell, step, tool, wrapper
from hypothesis import given
from hypothesis import strategies as st

from awi_engine import analyze
from awi_engine.analysis.calls import streaks

COMPLAINT = "Please always provide EXACTLY ONE action in triple backticks, found 2 actions."


def said(text, role="user"):
    return {"role": role, "content": text}


def responses(*calls):
    return [each for call in calls for each in (model(), call)]


def dialogue(pattern, complaint=COMPLAINT):
    """`x` is a reply that is rejected, and `.` one whose command runs."""
    steps, heard = [], "Begin."
    for number, sign in enumerate(pattern + "."):
        steps.append(model(result=f"Step {number}.", messages=[said(heard)]))
        steps += [] if sign == "x" else [shell(f"cat {number}.py", f"text {number}")]
        heard = complaint if sign == "x" else "Go on."
    return run(*steps, conversational=True)


@pytest.mark.parametrize("pattern", ["..xxx", "x.x.x.x.x", "x.x.x.x.x" + "." * 15])
def test_rejections_count_in_a_row_or_as_a_fifth_of_all(pattern):
    (finding,) = analysed(dialogue(pattern)).diagnosis.findings
    assert (finding.rule_id, finding.impact.input_tokens) == ("AWI108", 1000 * pattern.count("x"))


@pytest.mark.parametrize("pattern", ["xx.xx", "x.x.x.x.x" + "." * 16])
def test_scattered_rejections_are_ordinary(pattern):
    assert rules(dialogue(pattern)) == []


@pytest.mark.parametrize("answer", ["Previous response had warnings: extra text", "Thanks. And then?"])
def test_a_reply_with_no_call_is_not_rejected_without_a_complaint(answer):
    assert rules(dialogue("xxxx", answer)) == []


def test_a_run_of_only_rejections_is_not_told_to_instrument_its_tools():
    answer = step("generic", "observation", result="Previous response had parsing errors:\nERROR: no JSON")
    diagnosis = analysed(run(*[model(result="Hm."), answer] * 5, conversational=True)).diagnosis
    assert ([finding.rule_id for finding in diagnosis.findings], diagnosis.warnings) == (["AWI108"], [])


def edit(number):
    return tool("Edit", {"file_path": "a.py", "old_string": f"v{number}", "new_string": f"v{number + 1}"}, "ok")


def crash(line=3, error="KeyError: 'total'", **fields):
    return shell("python a.py", f'Traceback (most recent call last):\n File "a.py", line {line}\n{error}', **fields)


def test_the_same_failure_after_each_fix_is_found_though_its_line_moves():
    assert found(run(crash(3), edit(1), crash(5), edit(2), crash(8))) == [("AWI109", [0, 2, 4])]


@pytest.mark.parametrize(
    "steps",
    [
        [crash(), edit(1), crash(), crash()],
        [crash(error="got 1"), edit(1), crash(error="got 2"), edit(2), crash(error="got 3")],
        [crash(), edit(1), crash(), edit(2), shell("python a.py", "fine"), edit(3), crash()],
        [crash(), edit(1), crash(), mark("turn"), edit(2), crash()],
        [crash(), shell("git stash", ""), crash(), shell("git stash pop", ""), crash()],
        [crash(exit_code=0), edit(1), crash(exit_code=0), edit(2), crash(exit_code=0)],
        [
            each
            for n in range(3)
            for each in (edit(n), shell("grep x a.py", "<output>\n</output>", error="Exit code 1"))
        ],
    ],
    ids=["unchanged", "closer", "success", "turn", "baseline", "handled", "no text"],
)
def test_other_reruns_are_ordinary(steps):
    assert "AWI109" not in rules(run(*steps))


def typed(keys, *screen):
    return tool("bash_command", {"keystrokes": keys}, *screen)


def test_three_screens_that_end_at_the_continuation_prompt_are_a_stuck_shell():
    closing = tool("mark_task_complete", {}, "> ls\n>\n\nAre you sure you want to mark the task as complete?")
    steps = typed("cat <<E\n", "$ cat <<E\n>\n\n"), typed("pwd\n"), typed("ls\n", "> ls\n> \n"), closing
    assert found(run(*steps)) == [("AWI110", [0, 2, 3])]


def test_a_shell_that_recovers_and_an_interpreter_are_not_stuck():
    assert rules(run(typed("cat <<E\n", ">"), typed("a\n", "> a\n>"), typed("E\n", "> a\n> E\n$"))) == []
    assert rules(run(typed("node\n", "Welcome\n>"), typed("1\n", "> 1\n1\n>"), typed("2\n", "> 2\n2\n>"))) == []
    assert rules(run(*[shell(f"diff a {n}", f"{n}a\n>") for n in range(3)])) == []


WORDS = ["spec", "docs", "layout", "manual", "reference", "header", "guide", "fields"]


def searches(name="web_search", result="No results.", query="tide.dat format {}"):
    return [tool(name, {"query": query.format(word)}, result.format(word)) for word in WORDS]


def test_eight_rewordings_with_one_result_are_fruitless_and_seven_are_not():
    assert found(run(*responses(*searches()))) == [("AWI111", list(range(1, 16, 2)))]
    assert rules(run(*responses(*[shell(f"grep -rn tide_{word} src", "") for word in WORDS]))) == ["AWI111"]
    assert rules(run(*responses(*searches()[:7]))) == []


@pytest.mark.parametrize(
    "steps",
    [
        responses(*searches(result="About {}.")),
        responses(*searches(query="{}")),
        responses(*searches("save_query", "ok")),
        responses(*[tool("TodoWrite", {"todos": f"write the {word}"}, "Updated.") for word in WORDS]),
        responses(*[shell(f"python make.py --part {word}", "") for word in WORDS]),
        [model(), *searches()],
    ],
    ids=["answers", "unlike", "writes", "acknowledged", "opaque", "one response"],
)
def test_other_runs_of_one_tool_are_ordinary(steps):
    assert rules(run(*steps)) == []


WAITING = model(result="Still waiting.")


def test_five_equal_replies_are_a_loop_unless_a_user_or_a_tool_comes_between():
    assert found(run(*[WAITING] * 5, conversational=True)) == [("AWI112", [0, 1, 2, 3, 4])]
    assert rules(run(*[WAITING] * 4, conversational=True)) == []
    for between in (mark("turn"), shell("ls", "a")):
        assert rules(run(*[WAITING] * 3, between, *[WAITING] * 3, conversational=True)) == []
    for unrecorded in ("", "[REDACTED]"):
        assert rules(run(*[model(result=unrecorded)] * 5, conversational=True)) == []


def test_spans_must_show_that_nothing_new_was_asked():
    rounds = [said("Still waiting.", "assistant"), said("Not done yet.")]
    nudged = [model(result="Still waiting.", messages=[said("Ship it."), *rounds * n]) for n in range(5)]
    assert rules(run(agent(*nudged))) == ["AWI112"]
    assert rules(run(agent(*[model(result="positive", messages=[said(f"Review {n}")]) for n in range(5)]))) == []
    assert rules(run(agent(*[WAITING] * 5))) == []


def delegated(*tasks):
    steps = [model()]
    for task in reversed(tasks):
        steps = [model(), tool("Task", {"prompt": task}, "Done.", agent(*steps))]
    return run(*steps)


def test_a_task_passed_down_three_levels_wastes_only_the_passing_on():
    task = "List every contract in the repository"
    (finding,) = analysed(delegated(task, task + " now", task)).diagnosis.findings
    assert (finding.rule_id, finding.operations, finding.impact.input_tokens) == ("AWI113", [1, 4, 7], 2000)
    assert rules(delegated(task, task)) == []
    assert rules(delegated(task, "Read the folder of tokens", "Sum up Vault.sol")) == []


def test_wrappers_that_all_record_the_same_input_delegate_nothing():
    inner = model()
    for _ in range(4):
        inner = wrapper(agent(tool("ask", {"query": "Why is the build slow?"}, "So.", inner), arguments="Why?"))
    assert rules(run(inner)) == []


@given(st.lists(st.integers(0, 1), max_size=30), st.integers(2, 6))
def test_probing_finds_every_streak(values, least):
    runs = [list(group) for _, group in groupby(enumerate(values), key=lambda pair: pair[1])]
    probed = streaks(list(enumerate(values)), lambda first, second: first[1] == second[1], least)
    assert list(probed) == [each for each in runs if len(each) >= least]


def test_replies_that_mini_swe_agent_2_keeps_only_on_its_complaints_are_counted(tmp_path):
    response = {"choices": [{"message": {"content": "ls"}}], "usage": {"prompt_tokens": 900, "completion_tokens": 9}}
    extra = {"interrupt_type": "FormatError", "response": response}
    complaint = said("Tool call error:\n\n<error>\nUnknown tool.\n</error>") | {"extra": extra}
    trajectory = {"trajectory_format": "mini-swe-agent-1.1", "messages": [said("Begin."), *[complaint] * 3]}
    (path := tmp_path / "run.traj.json").write_text(json.dumps(trajectory))
    (finding,) = analyze(path).findings
    assert (finding.rule_id, finding.evidence["impact"]["inputTokens"]) == ("AWI108", 2700)


@pytest.mark.parametrize(
    ("reply", "answer", "wanted"),
    [
        ("```bash\nls```", COMPLAINT, ["AWI108"]),
        ("```bash\ncat <<E\nand here it was cut", COMPLAINT, ["AWI108"]),
        ("```bash\nls\n```\n```bash \npwd\n```", COMPLAINT, ["AWI108"]),
        ("```bash \nls\n```", COMPLAINT, ["AWI108"]),  # as early releases have it
        ("```bash \nls\n```", "<returncode>0</returncode>\na.py", ["AWI001"]),
    ],
)
def test_a_block_ran_only_if_mini_swe_agent_1_took_it(tmp_path, reply, answer, wanted):
    messages = [said("Begin."), *[said(reply, "assistant"), said(answer)] * 4]
    (path := tmp_path / "run.traj.json").write_text(
        json.dumps({"trajectory_format": "mini-swe-agent-1", "messages": messages})
    )
    assert [finding.rule_id for finding in analyze(path).findings] == wanted

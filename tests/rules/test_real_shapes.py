"""The same faults as real tools word them, with the look-alikes that are ordinary. A masked export must agree."""

import pytest
from build import agent, found, found_in_export, model, run, shell, tool

WORDS = ["spec", "docs", "layout", "manual", "reference", "header", "guide", "fields"]


@pytest.fixture
def rules_of(tmp_path):
    def rules_of(*steps, conversational=True):
        trace = run(*steps, conversational=conversational)
        findings = found(trace)
        assert found_in_export(trace, tmp_path) == findings
        return sorted({rule for rule, _ in findings} - {"AWI106"})

    return rules_of


def responses(calls):
    return [each for call in calls for each in (model(), call)]


def failing(command, output):
    return shell(command, output, error=output)


@pytest.mark.parametrize(
    "error",
    [
        "1 failed in 0.{}1s",
        "timed out ({}s)",
        "Total time:  01:0{} min",
        "\x1b[31mfailed\x1b[0m \x1b[33m{}2\x1b[2mms",
        "Retry-After: 1{}",
        "at 176700000{}",
        "(request id 7Xk{}p)",
        "Error ID: 9f3c{}a71",
        "trace 4bf92f3577b34da6a3ce929d0e0e473{}",
        "read tcp 10.0.0.2:5{}123: reset",
        "(node:12{}4) Error",
        "see _logs/2026-03-02T10_00_0{}_123Z-debug.log",
        "Randomized with seed {}123",
    ],
)
def test_an_error_is_the_same_whatever_is_fresh_in_it(rules_of, error):
    assert rules_of(*[failing("./check", error.format(number)) for number in range(3)]) == ["AWI002"]


def test_a_random_name_need_not_have_a_digit(rules_of):
    names = ["tmpabcdefgh", "tmpk3j2h1g0", "tmp_zyxwvut"]
    assert rules_of(*[failing("./check", f"cannot open /tmp/{name}") for name in names]) == ["AWI002"]


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("lookup", '{{"ok": true, "took": {}}}'),
        ("create_ticket", "Created ticket #10{}"),
        ("create_issue", "https://example.com/issues/4{}"),
        ("mcp__chat__post_message", '{{"ok": true, "ts": "1767000000.00{}"}}'),
        ("notify_user", "Sent (message 8fK2m{}Qx9)"),
    ],
)
def test_a_short_answer_or_a_receipt_is_the_same(rules_of, name, result):
    assert rules_of(*[tool(name, {"to": "a"}, result.format(number)) for number in range(4)]) == ["AWI001"]


@pytest.mark.parametrize(
    ("name", "arguments", "result"),
    [
        ("get_current_time", {}, "The current time is 10:00:0{}."),
        ("Bash", {"command": "time ./solve"}, "solved\nreal 0m{}.20s"),
        ("Bash", {"command": "go test -bench ."}, "BenchmarkParse-8 1000 {}23 ns/op"),
        ("Bash", {"command": "md5sum big.iso"}, "4bf92f3577b34da6a3ce929d0e0e473{}  big.iso"),
        ("job_status", {}, "Copying, {}0 seconds remaining"),
        ("add_to_cart", {"sku": "a"}, "The cart has {} items."),
    ],
)
def test_what_was_asked_for_is_news(rules_of, name, arguments, result):
    assert rules_of(*[tool(name, arguments, result.format(number)) for number in range(5)]) == []


@pytest.mark.parametrize("stub", ["(unchanged)", "File has not changed since the previous read."])
def test_other_stubs(rules_of, stub):
    assert rules_of(*[tool("Read", {"file_path": "a"}, each) for each in ("x = 1", stub, stub, stub)]) == ["AWI001"]


def edit(number):
    return tool("write_file", {"path": "a", "content": f"v{number}"}, "ok")


def typed(keys, *screen):
    return tool("bash_command", {"keystrokes": f"{keys}\n"}, *screen)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda n: (edit(n), failing("tsc", f"a.ts({n},4): error TS2304: Cannot find name 'total'.")),
        lambda n: (edit(n), failing("cargo build", f"error: cannot find value\n --> a.rs:{n}:5\n  |\n{n} | total")),
        lambda n: (edit(n), tool("run_tests", {}, f"FAILED t.py::adds - AssertionError\n1 failed in 0.{n}s")),
        lambda n: (
            typed(f"sed -i s/a/{n}/ a.py"),
            typed("python a.py", f"$ sed -i s/a/{n}/ a.py\n$ python a.py\nTraceback (most recent call last):\n$"),
        ),
    ],
    ids=["tsc", "gutter", "test tool", "screen"],
)
def test_edits_that_change_nothing(rules_of, attempt):
    assert rules_of(*responses(call for number in (1, 2, 3) for call in attempt(number))) == ["AWI109"]


@pytest.mark.parametrize("screen", ["{}\nheredoc> ", "{}\r\n\x1b[?2004h> ", "<output>\n> {}\n>\n</output>"])
def test_other_stuck_screens(rules_of, screen):
    assert rules_of(*[typed(keys, screen.format(keys)) for keys in ("cat <<E", "ls", "pwd")]) == ["AWI110"]


def test_any_shell_tool_may_show_a_screen_if_it_echoes(rules_of):
    commands = ["echo 'a", "ls", "pwd"]
    assert rules_of(*[tool("bash", {"command": each}, f"> {each}\n>") for each in commands]) == ["AWI110"]
    assert rules_of(*[tool("bash", {"command": f"diff a {n}"}, f"{n}a\n>") for n in range(3)]) == []


def test_a_program_that_answers_at_that_prompt_is_not_stuck(rules_of):
    moves = [typed(way, f">{way}\nYou are in room {place}.\n\n>") for place, way in enumerate("nesw")]
    assert rules_of(typed("./adventure", "You are at a door.\n>"), *moves) == []


@pytest.mark.parametrize(
    "search",
    [
        lambda word: tool("web_search", {"query": f"tide {word}"}, f'No results for "tide {word}".'),
        lambda word: tool("web_search", {"query": f"tide {word}"}, {"query": f"tide {word}", "results": []}),
        lambda word: tool("get_article", {"topic": f"tide {word}"}, "Tides follow the moon."),
        lambda word: tool("wikipedia", f"tide {word}", "Nothing was found."),
        lambda word: tool("Grep", {"pattern": f"tide{word.title()}", "path": "src"}, "No matches found"),
    ],
    ids=["quoted", "echoed", "in words", "unknown tool", "names"],
)
def test_fruitless_searches(rules_of, search):
    assert rules_of(*responses(map(search, WORDS))) == ["AWI111"]


@pytest.mark.parametrize(
    "look",
    [
        lambda word: tool("get_stock", {"warehouse": "north", "sku": f"sku-{word}"}, "in stock"),
        lambda word: tool("Read", {"file_path": f"/repo/src/{word}/__init__.py"}, ""),
        lambda word: shell(f"curl -so /dev/null -w %{{http_code}} localhost/{word}", "200"),
        lambda word: tool("Grep", {"pattern": word, "path": "/home/me/repo/src"}, "No matches found"),
    ],
    ids=["by id", "by path", "health", "unrelated names"],
)
def test_going_through_a_list_is_no_search(rules_of, look):
    assert rules_of(*responses(map(look, WORDS))) == []


def test_agents_that_thank_each_other_repeat_a_reply_but_voters_do_not(rules_of):
    lines = [{"role": "assistant", "content": "Thank you!"}, {"role": "user", "content": "My pleasure!"}]
    asked = {"role": "user", "content": "Go."}
    turns = [
        agent(model(result=line["content"], messages=[asked, *lines * number]), name=name)
        for number in range(5)
        for name, line in zip("ab", lines, strict=True)
    ]
    assert rules_of(agent(*turns), conversational=False) == ["AWI112"]
    assert rules_of(agent(*[agent(model(result="Yes.", messages=[asked]))] * 6), conversational=False) == []


def test_a_task_is_the_same_with_instructions_added(rules_of):
    task, steps = "Audit the contracts for reentrancy.", [model()]
    for added in (" Give the file and line of each finding, be thorough, and change no code at all.", "", ""):
        steps = [model(), tool("Task", {"prompt": task + added}, "Done.", agent(*steps))]
    assert rules_of(*steps) == ["AWI113"]


def test_an_agent_that_starts_itself_delegates_but_its_own_wrappers_do_not(rules_of):
    def nested(*before):
        steps = [model()]
        for _ in range(4):
            steps = [agent(*before, *steps, arguments={"task": "Find why the build is slow"})]
        return steps

    assert rules_of(*nested(model()), conversational=False) == ["AWI113"]
    assert rules_of(*nested(), conversational=False) == []


def test_handoffs_go_round_whatever_reason_is_given_but_not_with_new_work(rules_of):
    def handoffs(key):
        calls = [tool("handoff", {"to_agent": "ab"[place % 2], key: word}, word) for place, word in enumerate(WORDS)]
        return agent(*[agent(model(), call) for call in calls])

    assert rules_of(handoffs("reason"), conversational=False) == ["AWI003"]
    assert rules_of(handoffs("draft"), conversational=False) == []

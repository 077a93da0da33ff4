"""What the rules, `stats` and a policy learn of one call."""

import pytest
from build import shell, tool
from hypothesis import given
from hypothesis import strategies as st

from awi_engine import effects
from awi_engine.core import model
from awi_engine.effects.footprint import CHANNELS
from awi_engine.effects.git import GitOperation, git_operations
from awi_engine.effects.observing import footprint_of
from awi_engine.effects.tools import KINDS
from awi_engine.effects.words import HOLE

PATCH = "*** Begin Patch\n*** Add File: a.py\n+x\n*** Update File: b.py\n*** Move to: c.py\n*** End Patch"


def call(made):
    return (shell(made) if type(made) is str else made)[0]


@pytest.mark.parametrize(
    ("made", "reads", "writes", "hosts"),
    [
        ("head -n 5 a b | sort -o c", ["a", "b"], ["c"], []),
        ("sed -i -e s/x/y/ a", ["a"], ["a"], []),
        ("sed -n 'w out' a", ["a"], ["out"], []),
        ("jq --arg k v -f prog a", ["prog", "a"], [], []),
        ("cd src && cp a.py b.py lib/", ["src/a.py", "src/b.py"], ["src/lib/a.py", "src/lib/b.py"], []),
        ("ls 2> /dev/null >&2", [], [], []),
        ("curl -T a -O https://Example.test/x/b.tgz", ["a"], ["b.tgz"], ["example.test"]),
        ("scp -P 22 me@example.test:/a b", [], ["b"], ["example.test"]),
        ("ssh example.test 'cat a > b'", [], [], ["example.test"]),
        ("git fetch", [], [], [HOLE]),
        (tool("shell", {"command": ["bash", "-lc", "cat a"], "workdir": "src"}), ["src/a"], [], []),
        (tool("apply_patch", {"input": PATCH}), [], ["a.py", "b.py", "c.py"], []),
        (tool("exec", 'await tools.exec_command({cmd: "cat a"}); // tools.x()'), ["a"], [], []),
        (tool("WebFetch", {"url": "https://example.test/a"}), [], [], ["example.test"]),
    ],
)
def test_a_footprint_in_full_sight(made, reads, writes, hosts):
    seen = footprint_of(call(made))
    assert [touch.path for touch in seen.reads] == reads
    assert [touch.path for touch in seen.writes] == writes
    assert (seen.hosts, seen.blind) == (hosts, {})


@pytest.mark.parametrize(
    ("made", "blind"),
    [
        ("pytest", {"reads", "writes", "network"}),
        (".venv/bin/pytest", {"reads", "writes", "network"}),
        ("git merge main", {"writes"}),
        ("./run.sh", set(CHANNELS)),
        (tool("Bash"), set(CHANNELS)),
        (tool("exec", "await tools.exec_command({cmd: name})"), set(CHANNELS)),
        (tool("write_stdin", {"chars": "ls\n"}), set(CHANNELS)),
    ],
)
def test_where_sight_is_lost(made, blind):
    assert set(footprint_of(call(made)).blind) == blind


@pytest.mark.parametrize(
    "made",
    [
        "echo x > a",
        "git commit -m x",
        "npm install x",
        "ruff check --fix .",
        "python - <<'E'\nopen('a', 'w').write('x')\nE",
        "curl -X POST https://example.test",
        tool("Edit", {"file_path": "a"}),
        tool("update_reservation", {}),
    ],
)
def test_changes_state(made):
    assert effects.changes_state(call(made))


@pytest.mark.parametrize(
    "made",
    [
        "pytest -q 2>&1 | tail",
        "echo 'x > a' > /dev/null",
        "git status; git stash list; git branch --list 'a*'",
        "black --check .",
        "cargo build",
        tool("str_replace_editor", {"command": "view", "path": "a"}),
        tool("get_update", {}),
        tool("update_plan", {}),
    ],
)
def test_changes_nothing(made):
    assert not effects.changes_state(call(made))


@pytest.mark.parametrize(
    ("made", "polls"),
    [
        ("sleep 5; wait", True),
        ("sleep 5 && ls", False),
        (tool("BashOutput", {"bash_id": "1"}), True),
        (tool("write_stdin", {"session_id": 1, "chars": ""}), True),
        (tool("write_stdin", {"session_id": 1, "chars": "y\n"}), False),
        (tool("exec", "await tools.write_stdin({session_id: 1})"), True),
        (tool("exec", "await tools.write_stdin({session_id: 1}); await tools.exec_command({cmd: 'ls'})"), False),
        (tool("Bash"), False),
    ],
)
def test_polls(made, polls):
    assert effects.is_poll(call(made)) is polls


def test_a_patch_is_an_edit_however_it_is_applied():
    for way in (tool("apply_patch", PATCH), f"apply_patch <<'E'\n{PATCH}\nE"):
        assert effects.edited_files(call(way)) == ["a.py", "b.py", "c.py"]
    assert not effects.is_edit(call(f"cat <<'E'\n{PATCH}\nE"))


def test_a_description_is_not_compared():
    described = call(tool("Bash", {"command": "ls", "description": "Look"}))
    assert effects.comparable_arguments(described) == {"command": "ls"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git -C a -c x=y commit -m 'git push -f'", [("commit", False, True)]),
        ("git add . && git push --force-with-lease", [("add", False, True), ("push", True, True)]),
        ("git push origin +main", [("push", True, True)]),
        ("git push --dry-run", [("push", False, False)]),
        ("git branch; git branch new", [("branch", False, False), ("branch", False, True)]),
        ("git my-private-alias", [("other", False, False)]),
        ("echo git push; legit push", []),
    ],
)
def test_git_operations(command, expected):
    assert git_operations(call(command)) == [GitOperation(*each) for each in expected]


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("uv run pytest | tail", "=== 1 failed, 2 passed, 3 skipped in 0.1s ===", ("pytest", "fail", 2, 1, 3)),
        ("python -m pytest -q", "\x1b[32m5 passed\x1b[0m, 1 warning in 1.20s", ("pytest", "pass", 5, 0, 0)),
        ("pytest | head", "FAILED tests/a.py::test_b - boom", ("pytest", "fail")),
        ("pytest", "no tests ran in 0.01s", ("pytest", "unknown")),
        ("pytest", "pytest: command not found", ("pytest", "unknown")),
        ("python -m unittest", "Ran 4 tests in 0.1s\n\nFAILED (errors=1)", ("unittest", "fail", 3, 1, 0)),
        ("npm test", "Tests:       1 failed, 4 passed, 5 total", ("jest", "fail", 4, 1, 0)),
        ("npx jest | head", "FAIL src/a.test.ts", ("jest", "fail")),
        ("pnpm test", " Test Files  2 passed (2)\n      Tests  9 passed (9)", ("vitest", "pass", 9, 0, 0)),
        ("pnpm test", "⎯⎯⎯⎯ Failed Tests 2 ⎯⎯⎯⎯", ("vitest", "fail")),
        ("pnpm test", "⎯⎯⎯⎯[1/2]⎯", ("vitest", "fail")),
        ("cargo test", "test result: ok. 3 passed; 0 failed; 1 ignored", ("cargo", "pass", 3, 0, 1)),
        ("go test ./...", "ok  \ta/b\t(cached)", ("go", "pass")),
        ("make test", "ok  \ta/b\t0.1s\nFAIL\ta/c [build failed]", ("go", "fail")),
        ("make test", "done", ("unknown", "unknown")),
    ],
)
def test_a_test_run_is_read_from_its_runners_words(command, output, expected):
    assert effects.read_test_run(call(shell(command, output))) == model.TestRun(*expected)


@pytest.mark.parametrize(
    "command", ["cat pytest.log", "pip install pytest", "npm i -D jest", "pytest --version", "go test -c", "test -f a"]
)
def test_no_test_run(command):
    assert effects.read_test_run(call(shell(command, "1 failed in 0.1s"))) is None


KEYS = ("command", "cmd", "workdir", "path", "paths", "edits", "file_path", "url", "chars", "input", "glob", "code")
values = st.recursive(
    st.none() | st.integers() | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=6,
)


@given(values)
def test_arguments_of_any_shape_are_analysed_without_an_error(arguments):
    for name in {kind: name for name, kind in KINDS.items()}.values():
        operation = call(tool(name, arguments))
        seen = footprint_of(operation)
        assert not (effects.is_poll(operation) and seen.changes)
        assert isinstance(effects.gist(operation), str | None)

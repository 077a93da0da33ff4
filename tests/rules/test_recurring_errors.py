"""Calls that fail alike in three runs of one project, and the failures that only look so."""

import pytest
from build import run, shell, tool

from awi_engine.analysis.recurring import failed_calls, recurring_errors
from awi_engine.analysis.shape import Shape

MISSING = "File does not exist. Look in the working directory."


def groups(call, projects="ppp"):
    runs = [(n, name, failed_calls(Shape(run(call(n), trace_id=str(n))))) for n, name in enumerate(projects)]
    return [(error.tool, [number for number, _ in error.places]) for error in recurring_errors(runs)]


def test_three_runs_of_one_project_count():
    def call(number):
        return shell(f"./task lint file{number}.py", error=f"Exit code {number}\nno subcommand lint at line {number}")

    assert groups(call) == [("Bash", [0, 1, 2])]
    assert groups(call, "ppq") == []


@pytest.mark.parametrize(
    "call",
    [
        lambda n: tool("Read", {"file_path": f"{'abc'[n]}.py"}, error=MISSING),
        lambda n: tool("Edit", {"file_path": "a.py"}, error=MISSING),
        lambda n: tool("BashOutput", {"bash_id": 1}, error=MISSING),
        lambda n: shell("git push", error="The user does not want to proceed.", declined=True),
        lambda n: tool("login", {"key": "[REDACTED]"}, error=MISSING),
        lambda n: shell("make all", error="Exit code 2\nfailed"),
        lambda n: shell("make all", error=MISSING * 9),
        lambda n: shell("make all", error=MISSING, call_id="copied"),
    ],
    ids=["other paths", "edit", "poll", "declined", "masked", "too short", "too long", "copied by a fork"],
)
def test_what_does_not_count(call):
    assert groups(call) == []

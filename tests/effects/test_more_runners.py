"""The summaries of Django, SymPy, bun, Mocha, and the runners of Java, Ruby and .NET."""

import pytest
from build import shell
from msgspec.structs import astuple

from awi_engine import effects
from awi_engine.effects.test_summaries import SUMMARIES, summaries_in

MAVEN = """[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! -- in a.BTest
[ERROR] Tests run: 9, Failures: 1, Errors: 1, Skipped: 2"""
VSTEST = "Failed!  - Failed:     1, Passed:     7, Skipped:     2, Total:    10, Duration: 41 ms - A.dll (net8.0)"


def outcome(command, output):
    operation, _ = shell(command, output)
    run = effects.runs_tests(operation) and effects.read_test_run(operation)
    return astuple(run) if run else None


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("./tests/runtests.py cart", "Ran 12 tests in 0.3s\n\nFAILED (failures=1)", ("unittest", "fail", 11, 1, 0)),
        ("python3 manage.py test", "Ran 2 tests in 0.3s\n\nOK", ("unittest", "pass", 2, 0, 0)),
        (
            "python bin/test core",
            "= tests finished: 8 passed, 2 exceptions, \nin 0.3 seconds =",
            ("sympy", "fail", 8, 2, 0),
        ),
        (
            "bin/test core",
            "== tests finished: 8 passed, 1 expected to fail, in 0.3 seconds ==",
            ("sympy", "pass", 8, 0, 0),
        ),
        ("bun test", " 40 pass\n 1 skip\n 2 fail\nRan 43 tests across 6 files.", ("bun", "fail", 40, 2, 1)),
        ("bun run test", " 40 pass\n 0 fail\n", ("bun", "pass", 40, 0, 0)),
        ("npx mocha", "  3 passing (9ms)\n  1 failing", ("mocha", "fail", 3, 1, 0)),
        ("./mvnw -q clean verify", MAVEN, ("maven", "fail", 5, 2, 2)),
        ("./gradlew :app:test", "5 tests completed, 1 failed", ("gradle", "fail", 4, 1, 0)),
        ("gradle test", "BUILD SUCCESSFUL in 3s", ("gradle", "pass", None, None, None)),
        ("bundle exec rspec", "7 examples, 1 failure, 2 pending", ("rspec", "fail", 4, 1, 2)),
        ("bin/rails test", "6 runs, 9 assertions, 0 failures, 0 errors, 1 skips", ("minitest", "pass", 5, 0, 1)),
        ("python -W ignore runtests.py | tail -2", "FAILED (errors=2)", ("unittest", "fail", None, None, None)),
        ("./runtests.py", "Ran 2 tests in 0.3s\nDestroying test database\n\nOK", ("unittest", "pass", 2, 0, 0)),
        ("coverage run manage.py test", "Ran 2 tests in 0.3s\n\nOK", ("unittest", "pass", 2, 0, 0)),
        ("python tests/test_cart.py", "Ran 2 tests in 0.3s\n\nOK", ("unittest", "pass", 2, 0, 0)),
        ("python test_scratch.py", "total: 3", None),
        ("mvn clean install", MAVEN, ("maven", "fail", 5, 2, 2)),
        ("mvn install -DskipTests", "[INFO] BUILD SUCCESS", None),
        ("gradle build", "5 tests completed, 1 failed", ("gradle", "fail", 4, 1, 0)),
        ("gradle build", "BUILD SUCCESSFUL in 3s", None),
        ("bundle exec rake", "7 examples, 1 failure", ("rspec", "fail", 6, 1, 0)),
        ("ruby -I test test/test_cart.rb", "1 runs, 1 assertions, 1 failures, 0 errors", ("minitest", "fail", 0, 1, 0)),
        ("node --test", "# tests 3\n# pass 2\n# fail 1\n# cancelled 0", ("node", "fail", 2, 1, 0)),
        ("dotnet test", VSTEST, ("dotnet", "fail", 7, 1, 2)),
        ("dotnet test", "Test summary: total: 4, failed: 0, succeeded: 4, skipped: 0", ("dotnet", "pass", 4, 0, 0)),
    ],
)
def test_summaries(command, output, expected):
    assert outcome(command, output) == expected


@pytest.mark.parametrize(
    "command",
    ["cat tests/runtests.py", "/usr/bin/test -f a", "mvn compile", "gradle build -x test", "python manage.py migrate"],
)
def test_other_commands_run_no_tests(command):
    assert outcome(command, "Ran 1 test in 0.1s\n\nOK") is None


SIGNS = {
    "pytest": ["3 passed in 0.1s", "= FAILURES =", "= ERRORS =", "FAILED a.py::b"],
    "unittest": ["Ran 1 test in 0.1s\nOK", "FAILED (errors=1)"],
    "jest": ["Tests: 1 passed, 1 total", "FAIL a.js"],
    "vitest": [" Tests 1 passed (1)", " Test Files 1 failed", "⎯[1/2]⎯"],
    "cargo": [
        "test result: ok. 1 passed",
        " Summary [1s] 1 test run: 1 passed",
        "test a ... FAILED",
        "error: test failed",
    ],
    "go": ["--- FAIL: A", "FAIL", "ok a 0.1s", "PASS"],
    "sympy": ["tests finished: 1 passed, in 1 seconds", "DO *NOT* COMMIT!"],
    "bun": ["1 pass", "1 fail", "1 skip", "1 error", "(fail) a"],
    "mocha": [" 1 passing", " 1 failing", " 1 pending"],
    "node": ["# pass 1", "ℹ fail 1"],
    "maven": ["Tests run: 1, Failures: 0, Errors: 0, Skipped: 0", "[ERROR] There are test failures"],
    "gradle": [
        "1 test completed, 1 failed",
        "> There were failing tests",
        "> Task :test FAILED",
        "BUILD SUCCESSFUL in",
    ],
    "rspec": ["1 example, 0 failures"],
    "minitest": ["1 runs, 1 assertions, 0 failures, 0 errors"],
    "dotnet": [VSTEST, "total: 1, failed: 0, succeeded: 1, skipped: 0", "Test Run Failed."],
}


@pytest.mark.parametrize("runner", SUMMARIES)
def test_each_sign_of_a_runner_is_enough_by_itself(runner):
    for sign in SIGNS[runner]:
        assert [run.runner for run in summaries_in(sign, [runner])] == [runner], sign

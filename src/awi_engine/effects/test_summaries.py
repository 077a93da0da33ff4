"""What each test runner's own summary says."""

import re
from collections import Counter
from collections.abc import Callable, Container
from functools import cache
from typing import Any, Literal

from awi_engine.core.model import TestRun
from awi_engine.core.values import without_colours

Outcome = Literal["pass", "fail", "unknown"]

_COUNT = re.compile(r"(\d{1,9}) ([a-z]+)")


def _counted(runner: str, summaries: list[str], *, broken: bool = False) -> TestRun | None:
    if not summaries:
        return TestRun(runner, "fail") if broken else None
    counts: Counter[str] = Counter()
    for number, word in _COUNT.findall(" ".join(summaries)):
        counts[word] += int(number)
    failed = counts["failed"] + counts["error"] + counts["errors"]
    outcome: Outcome = "fail" if failed or broken else "pass" if counts["passed"] else "unknown"
    return TestRun(runner, outcome, counts["passed"], failed, counts["skipped"] + counts["ignored"])


def _lines(pattern: str, output: str) -> list[Any]:
    return _from_line_starts(pattern).findall(output)


@cache
def _from_line_starts(pattern: str) -> re.Pattern[str]:
    """A line break is found ten times faster than `^`, which is tried at every character."""
    return re.compile(re.sub(r"(?<!\[)\^", r"\\n", pattern), re.MULTILINE)


def _pytest(output: str) -> TestRun | None:
    summaries = _lines(r"^(?:=+ )?((?:\d+ [a-z]+(?: [a-z]+)?(?:, )?)+) in [\d.]+ ?s", output)
    cut_short = r"^(?:=+ (?:FAILURES|ERRORS) =+$|FAILED \S+\.py::)"
    return _counted("pytest", summaries, broken=not summaries and bool(_lines(cut_short, output)))


def _unittest(output: str) -> TestRun | None:
    """Django's own lines, which go to standard output, may come between the two of its summary."""
    summaries = _lines(r"^Ran (\d{1,9}) tests? in [\d.]+s\s++(?:Destroying .*\s++){0,9}(OK|FAILED)(.*)", output)
    if not summaries:
        return TestRun("unittest", "fail") if _lines(r"^FAILED \((?:failures|errors)=\d", output) else None
    details = " ".join(detail for _, _, detail in summaries)
    failed = sum(map(int, re.findall(r"(?<!expected )(?:failures|errors)=(\d{1,9})", details)))
    skipped = sum(map(int, re.findall(r"skipped=(\d{1,9})", details)))
    passed = max(sum(int(ran) for ran, _, _ in summaries) - failed - skipped, 0)
    broken = any(word == "FAILED" for _, word, _ in summaries)
    return TestRun("unittest", "fail" if broken else "pass" if passed else "unknown", passed, failed, skipped)


def _jest(output: str) -> TestRun | None:
    summaries = _lines(r"^Tests: +(\d.*total)", output)
    failure = r"^Test Suites: +\d+ fa" if summaries else r"^FAIL \S+\.[cm]?[jt]sx?\b"
    return _counted("jest", summaries, broken=bool(_lines(failure, output)))


def _vitest(output: str) -> TestRun | None:
    """Failures go to standard error and the summary to standard output, and a harness may keep only one."""
    failure = r"Test Files +\d+ failed|⎯+(?: Failed (?:Tests|Suites) \d+ |\[\d+/\d+\])⎯"
    broken = bool(_lines(rf"^(?:\S+: )? *(?:{failure})", output))
    return _counted("vitest", _lines(r"^(?:\S+: )? *Tests +(\d.*)\(\d+\)", output), broken=broken)


def _cargo(output: str) -> TestRun | None:
    summaries = _lines(r"^test result: (?:ok|FAILED)\. (.*)", output)
    summaries = summaries or _lines(r"^ *Summary \[[ \d.s]+\] \S+ tests? run: (.*)", output)
    return _counted("cargo", summaries, broken=bool(_lines(r"^(?:test \S+ \.{3} FAILED|error: test failed)", output)))


def _go(output: str) -> TestRun | None:
    """Go prints a line for each package, and names passing tests only with -v."""
    failed = bool(_lines(r"^--- FAIL: |^FAIL(?:$|\t\S+|\s+\S+\s+(?:[\d.]+s|\[\w+ failed\]))", output))
    if not failed and not _lines(r"^(?:ok\s+\S+\s+(?:[\d.]+s|\(cached\))|PASS$)", output):
        return None
    counts = Counter(_lines(r"^--- (PASS|FAIL|SKIP): ", output))
    outcome: Outcome = "fail" if failed else "pass"
    if counts["PASS"]:
        return TestRun("go", outcome, counts["PASS"], counts["FAIL"], counts["SKIP"])
    return TestRun("go", outcome, failed=counts["FAIL"] or None)


def _tallied(runner: str, total: int, failed: int, skipped: int) -> TestRun:
    passed = max(total - failed - skipped, 0)
    return TestRun(runner, "fail" if failed else "pass" if passed else "unknown", passed, failed, skipped)


def _sums(pattern: str, output: str) -> list[int]:
    """Each group's numbers, added up over the matching lines. Empty if there are none."""
    return [sum(int(number or 0) for number in column) for column in zip(*_lines(pattern, output), strict=True)]


def _sympy(output: str) -> TestRun | None:
    """Its summary wraps onto a second line when it is long."""
    summaries = _lines(r"tests finished: ([^=]{1,300}?)in [\d.]+ seconds", output)
    summaries = [re.sub(r"exceptions?", "errors", summary) for summary in summaries]
    return _counted("sympy", summaries, broken=bool(_lines(r"^DO \*NOT\* COMMIT!", output)))


def _bun(output: str) -> TestRun | None:
    counts = _lines(r"^ *(\d{1,9}) (pass|fail|skip|error)s?$", output)
    words = {"pass": "passed", "fail": "failed", "skip": "skipped", "error": "error"}
    if any(word == "fail" for _, word in counts):  # an error between tests is counted among them too
        counts = [(number, word) for number, word in counts if word != "error"]
    summaries = [f"{number} {words[word]}" for number, word in counts]
    return _counted("bun", summaries, broken=bool(_lines(r"^\(fail\) ", output)))


def _mocha(output: str) -> TestRun | None:
    counts = _lines(r"^ +(\d{1,9}) (passing|failing|pending)(?: \(\w+\))?$", output)
    words = {"passing": "passed", "failing": "failed", "pending": "skipped"}
    return _counted("mocha", [f"{number} {words[word]}" for number, word in counts])


def _node(output: str) -> TestRun | None:
    words = {"pass": "passed", "fail": "failed", "cancelled": "failed", "skipped": "skipped"}
    counts = _lines(r"^[#ℹ] (pass|fail|cancelled|skipped) (\d{1,9})$", output)
    return _counted("node", [f"{number} {words[word]}" for word, number in counts])


def _maven(output: str) -> TestRun | None:
    """The line for each class goes on with its time; a module's total does not."""
    total = r"^(?:\[\w+\] )?Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9})"
    if counts := _sums(total + r"(?:, Flakes: \d+)? *$", output):
        return _tallied("maven", counts[0], counts[1] + counts[2], counts[3])
    return _counted("maven", [], broken=bool(_lines(r"^\[ERROR\] .{0,300}There (?:are|were) test failures", output)))


def _gradle(output: str) -> TestRun | None:
    """Gradle counts tests only when some fail."""
    if counts := _sums(r"^(\d{1,9}) tests? completed, (\d{1,9}) failed(?:, (\d{1,9}) skipped)?", output):
        return _tallied("gradle", *counts)
    if _lines(r"^> There were failing tests|^> Task \S*[tT]est FAILED", output):
        return TestRun("gradle", "fail")
    return TestRun("gradle", "pass") if _lines(r"^BUILD SUCCESSFUL in", output) else None


def _rspec(output: str) -> TestRun | None:
    summary = r"^(\d{1,9}) examples?, (\d{1,9}) failures?(?:, (\d{1,9}) pending)?(?:, (\d{1,9}) errors? occ)?"
    if not (counts := _sums(summary, output)):
        return None
    return _tallied("rspec", counts[0] + counts[3], counts[1] + counts[3], counts[2])


def _minitest(output: str) -> TestRun | None:
    summary = r"^(\d{1,9}) (?:runs|tests), \d+ assertions, (\d{1,9}) failures, (\d{1,9}) errors(?:, (\d{1,9}) skips)?"
    counts = _sums(summary, output)
    return _tallied("minitest", counts[0], counts[1] + counts[2], counts[3]) if counts else None


def _dotnet(output: str) -> TestRun | None:
    """As VSTest, the terminal logger or Microsoft.Testing.Platform prints it."""
    if counts := _sums(r"^\w+! +- Failed: +(\d{1,9}), Passed: +\d+, Skipped: +(\d{1,9}), Total: +(\d{1,9})", output):
        return _tallied("dotnet", counts[2], counts[0], counts[1])
    summary = r"total: (\d{1,9})[,;\s]+failed: (\d{1,9})[,;\s]+succeeded: \d+[,;\s]+skipped: (\d{1,9})"
    if counts := _sums(summary, output):
        return _tallied("dotnet", *counts)
    verdicts = _lines(r"^Test Run (Successful|Failed)\.", output)
    return TestRun("dotnet", "fail" if "Failed" in verdicts else "pass") if verdicts else None


# Each reader, with the words of which an output must have one to tell it anything: looking for those is far quicker.
SUMMARIES: dict[str, tuple[Callable[[str], TestRun | None], tuple[str, ...]]] = {
    "pytest": (_pytest, (" in ", "FAIL", "ERRORS")),
    "unittest": (_unittest, ("\nRan ", "\nFAILED (")),
    "jest": (_jest, ("\nTests: ", "\nFAIL ")),
    "vitest": (_vitest, ("Tests ", "Test Files ", "⎯")),
    "cargo": (_cargo, ("\ntest ", "Summary [", "\nerror: test failed")),
    "go": (_go, ("FAIL", "\nok", "\nPASS")),
    "sympy": (_sympy, ("tests finished: ", "\nDO *NOT*")),
    "bun": (_bun, (" pass", " fail", " skip", " error", "\n(fail) ")),
    "mocha": (_mocha, (" passing", " failing", " pending")),
    "node": (_node, ("\n# ", "\nℹ ")),
    "maven": (_maven, ("Tests run: ", " test failures")),
    "gradle": (_gradle, (" completed, ", "\n> T", "\nBUILD SUCCESSFUL")),
    "rspec": (_rspec, (" example",)),
    "minitest": (_minitest, (" assertions, ",)),
    "dotnet": (_dotnet, ("Failed: ", "succeeded: ", "\nTest Run ")),
}


def summaries_in(output: str, runners: Container[str]) -> list[TestRun]:
    """What the summary of each of some runners says, where there is one."""
    output = "\n" + without_colours(output).replace("\r", "\n")  # so that every line follows a line break
    return [
        run
        for name, (read, words) in SUMMARIES.items()
        if name in runners and any(map(output.__contains__, words)) and (run := read(output))
    ]

"""Test runs: which calls start one, and what the runner's own summary says."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, Literal

from awi_engine.core.jsontext import dump
from awi_engine.core.model import UNSET, Operation, TestRun, resolve
from awi_engine.effects.calls import commands_of
from awi_engine.effects.syntax import Command
from awi_engine.effects.tools import may_run
from awi_engine.effects.words import Options, names
from awi_engine.formats.fields import mapping

Outcome = Literal["pass", "fail", "unknown"]

_HINT = re.compile(r"est(?<=[tj]est)")  # starting with a literal makes a search several times quicker
_DIRECT = {"pytest": "pytest", "py.test": "pytest", "unittest": "unittest", "jest": "jest", "vitest": "vitest"}
_TASK_RUNNERS = names("npm pnpm yarn bun make just task mise turbo nx tox nox rake")
_TASK_VALUED = names("-C -f -j --prefix --filter -F --cwd --dir -w --workspace --manifest-path")
_TEST_TASK = re.compile(r"(?:^|[:_-])tests?(?:$|[:_-])")
_ONLY_LISTS = names("--help -h --version --collect-only --co --listTests --no-run -list --list")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_COUNT = re.compile(r"(\d{1,9}) ([a-z]+)")


def _runner(command: Command) -> str | None:
    program = command.program
    if command.wraps or not _ONLY_LISTS.isdisjoint(command.words):
        return None
    if program in _DIRECT or program == "gotestsum":
        return _DIRECT.get(program, "go")
    operands = [word for word in Options(command.words[1:], _TASK_VALUED).operands if not word.startswith("+")]
    if program in ("go", "cargo"):
        if program == "go" and "-c" in command.words:  # only compiles
            return None
        return program if operands[:1] in (["test"], ["nextest"]) else None
    if program not in _TASK_RUNNERS or not names("add install i remove view info why ls").isdisjoint(operands[:1]):
        return None
    named = next((_DIRECT[word] for word in operands[:2] if word in _DIRECT), None)
    return named or ("unknown" if any(map(_TEST_TASK.search, operands[:3])) else None)


def runs_tests(operation: Operation) -> bool:
    if operation.tests is not None:
        return True
    return may_run(operation, _HINT) and any(map(_runner, commands_of(operation, _HINT)))


def read_test_run(operation: Operation, output: str | None = None) -> TestRun | None:
    """`output` stands in for the call's own, where it arrived through later polls."""
    runners = list(filter(None, map(_runner, commands_of(operation, _HINT))))
    if operation.tests or not runners:
        return operation.tests
    shown = _COLOUR.sub("", output_text(operation) if output is None else output).replace("\r", "\n")
    candidates = _SUMMARIES if "unknown" in runners else dict.fromkeys(runners)
    runs = [run for runner in candidates if (run := _SUMMARIES[runner](shown))]
    return next((run for run in runs if run.outcome == "fail"), runs[0] if runs else TestRun(runners[0], "unknown"))


def _counted(runner: str, summaries: list[str], *, broken: bool = False) -> TestRun | None:
    counts: Counter[str] = Counter()
    for number, word in _COUNT.findall(" ".join(summaries)):
        counts[word] += int(number)
    failed = counts["failed"] + counts["error"] + counts["errors"]
    outcome: Outcome = "fail" if failed or broken else "pass" if counts["passed"] else "unknown"
    if not summaries:
        return TestRun(runner, "fail") if broken else None
    return TestRun(runner, outcome, counts["passed"], failed, counts["skipped"] + counts["ignored"])


def _lines(pattern: str, output: str) -> list[Any]:
    return re.findall(pattern, output, re.MULTILINE)


def _pytest(output: str) -> TestRun | None:
    summaries = _lines(r"^(?:=+ )?((?:\d+ [a-z]+(?: [a-z]+)?(?:, )?)+) in [\d.]+ ?s", output)
    cut_short = r"^(?:=+ (?:FAILURES|ERRORS) =+$|FAILED \S+\.py::)"
    return _counted("pytest", summaries, broken=not summaries and bool(_lines(cut_short, output)))


def _unittest(output: str) -> TestRun | None:
    summaries = _lines(r"^Ran (\d{1,9}) tests? in [\d.]+s\s+(OK|FAILED)(.*)", output)
    if not summaries:
        return None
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


_SUMMARIES: dict[str, Callable[[str], TestRun | None]] = {
    "pytest": _pytest,
    "unittest": _unittest,
    "jest": _jest,
    "vitest": _vitest,
    "cargo": _cargo,
    "go": _go,
}


def output_text(operation: Operation) -> str:
    """A call's result and error as plain text; empty where neither is recorded."""
    result = _plain(resolve(operation.result))
    error = _plain(resolve(operation.error.message)) if operation.error else ""
    return result if error in result else error if result in error else f"{result}\n{error}"


def _plain(value: Any) -> str:
    if value is UNSET or value is None:
        return ""
    texts: list[str] = []
    for part in value if type(value) is list else [value]:
        fields = mapping(part)
        found = [
            fields[key] for key in ("text", "output", "content", "stdout", "stderr") if type(fields.get(key)) is str
        ]
        texts += [part] if type(part) is str else found or [dump(part)]
    return "\n".join(texts)

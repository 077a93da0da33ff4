"""Test runs: which calls start one, and what the runner's own summary says."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from awi_engine.core.jsontext import dump
from awi_engine.core.model import UNSET, Operation, TestRun, resolve
from awi_engine.core.patterns import lazy
from awi_engine.core.values import mapping
from awi_engine.effects.calls import commands_of
from awi_engine.effects.families import family
from awi_engine.effects.tools import is_test_tool, may_run
from awi_engine.effects.words import Options, names

if TYPE_CHECKING:
    from awi_engine.effects.syntax import Command

MAY_TEST = lazy(
    r"est(?<=[tjT]est)|spec|mocha|mvn|gradle|rake|rails"
)  # each branch starts with a literal, which is quicker
_DIRECT = {"py.test": "pytest", **{name: name for name in names("pytest unittest jest vitest mocha rspec")}}
_TASK_RUNNERS = names("npm pnpm yarn bun make just task mise turbo nx tox nox rake")
_TASK_VALUED = names("-C -f -j --prefix --filter -F --cwd --dir -w --workspace --manifest-path")
_INTERPRETER_VALUED = names("-W -X -I -r")
_TEST_TASK = lazy(r"(?:^|[:_-])(?:tests?|spec)(?:$|[:_-])")
_TEST_FILE = lazy(r"(?:test_\w*|\w*_test)\.(?:py|rb)")
_PERHAPS = "perhaps"  # stands for the runner of a command that was a test run only if it printed a summary
_BUILDS = {"maven": names("package install deploy"), "gradle": names("build")}
_GRADLE_TEST = lazy(r":test\Z|\A[a-z:][\w:]*Test\Z")
_ONLY_LISTS = names("--help -h --version --collect-only --co --listTests --no-run -list --list")
_SCRIPTS = {"runtests.py": "unittest", "runtests": "unknown", "run_tests.py": "unknown", "run_tests.sh": "unknown"}
# A program -> its runner, and the operands that make it run tests.
_SUBCOMMANDS = {
    **dict.fromkeys(("manage.py", "django-admin", "django"), ("unittest", names("test"))),
    **dict.fromkeys(("mvn", "mvnw"), ("maven", names("test verify surefire:test integration-test"))),
    **dict.fromkeys(("gradle", "gradlew"), ("gradle", names("test check"))),
    **dict.fromkeys(("dotnet", "dotnet.exe"), ("dotnet", names("test"))),
    "rails": ("minitest", names("test t test:all test:system")),
    "setup.py": ("unknown", names("test")),
}


@lru_cache(maxsize=256)  # a run asks of the same few commands again and again
def _runner(command: "Command") -> str | None:
    program = command.program
    if command.wraps or not _ONLY_LISTS.isdisjoint(command.words):
        return None
    if program in _DIRECT or program == "gotestsum":
        return _DIRECT.get(program, "go")
    operands = [word for word in Options(command.words[1:], _TASK_VALUED).operands if not word.startswith("+")]
    if runner := _named_runner(command, operands):
        return runner
    if program in ("go", "cargo"):
        if program == "go" and "-c" in command.words:  # only compiles
            return None
        return program if operands[:1] in (["test"], ["nextest"]) else None
    if program == "node" and "--test" in command.words:
        return "node"
    if (program == "rake" and not operands) or (program == "coverage" and operands[:1] == ["run"]):
        return _PERHAPS
    if program not in _TASK_RUNNERS or not names("add install i remove view info why ls").isdisjoint(operands[:1]):
        return None
    named = next((_DIRECT[word] for word in operands[:2] if word in _DIRECT), None)
    return named or ("unknown" if any(map(_TEST_TASK.search, operands[:3])) else None)


def _named_runner(command: "Command", operands: list[str]) -> str | None:
    """That of a project's own script, with or without its interpreter, or of a build tool's goal."""
    interpreted = family(command.program) in ("python", "ruby", "bash", "sh")
    if interpreted and "-c" in command.words[1:2]:
        return _PERHAPS if any(".test(" in word for word in command.words) else None
    words = Options(command.words[1:], _INTERPRETER_VALUED).operands if interpreted else [*command.words[:1], *operands]
    path, *operands = words or [""]
    name = path.rpartition("/")[2]
    if f"/{path}".endswith(("/bin/test", "/bin/doctest")) and not path.startswith(("/bin/", "/usr/")):
        return "unknown"  # SymPy's, Rails's or a project's own
    if name in _SUBCOMMANDS:
        runner, goals = _SUBCOMMANDS[name]
        goal = next((word for word in operands if word in goals or _GRADLE_TEST.search(word)), None)
        if goal and (goal in goals or runner == "gradle") and goal not in _skipped(command):
            return runner
        return _PERHAPS if "test" not in _skipped(command) and set(operands) & _BUILDS.get(runner, set()) else None
    if name == "bun" and operands[:1] == ["test"]:
        return "bun"
    if _TEST_FILE.fullmatch(name):
        return _PERHAPS
    return _SCRIPTS.get("runtests.py" if name.endswith(".runtests") else name)


def _skipped(command: "Command") -> list[str]:
    return Options(command.words[1:], ("-x", "--exclude-task")).values("-x", "--exclude-task")


def runs_tests(operation: Operation) -> bool:
    """Of some, such as `mvn install`, only `read_test_run` can tell."""
    if operation.tests is not None or is_test_tool(operation.identity):
        return True
    return may_run(operation, MAY_TEST) and any(map(_runner, commands_of(operation, MAY_TEST)))


def read_test_run(operation: Operation, output: str | None = None) -> TestRun | None:
    """`output` stands in for the call's own, where it arrived through later polls."""
    runners = list(filter(None, map(_runner, commands_of(operation, MAY_TEST))))
    if not runners and is_test_tool(operation.identity):
        runners = ["unknown"]
    if operation.tests or not runners:
        return operation.tests
    from awi_engine.effects.test_summaries import SUMMARIES, summaries_in  # most runs have no tests

    # Gradle says no more of a pass than of any build, so it must be named.
    any_runner = "unknown" in runners or _PERHAPS in runners
    runs = summaries_in(output_text(operation) if output is None else output, SUMMARIES if any_runner else runners)
    runs = [run for run in runs if run.runner != "gradle" or run.outcome == "fail" or "gradle" in runners]
    runs += [TestRun(runner, "unknown") for runner in runners if runner != _PERHAPS]
    return next((run for run in runs if run.outcome == "fail"), runs[0] if runs else None)


def output_text(operation: Operation) -> str:
    """A call's result and error as plain text; empty where neither is recorded."""
    result = _plain(resolve(operation.result))
    if operation.error is None or operation.error.message is operation.result:
        return result
    error = _plain(resolve(operation.error.message))
    return result if error in result else error if result in error else f"{result}\n{error}"


def _plain(value: Any) -> str:
    if type(value) is str:
        return value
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

"""What a command's output shows beyond its status."""

import re

from awi_engine import effects
from awi_engine.analysis.calls import Call
from awi_engine.analysis.noise import says_something, without_places
from awi_engine.core.model import Operation

_TRACEBACK = "Traceback (most recent call last):"
_RETURN_CODE = r"\s*+<returncode>(-?\d{1,10})</returncode>"
_CLOSING_QUESTION = "Are you sure you want to mark"  # Terminus adds it to the screen


def failure_digest(call: Call) -> int | None:
    """Equal for calls that failed with the same output, wherever in the code. None if it did not, or says nothing."""
    operation = call.operation
    if operation.reading:
        return operation.reading.failure
    failed = operation.failed or any(poll.failed for poll in call.polls)
    if not failed and (operation.declined or not effects.runs_code(operation)):
        return None
    output = call.output()
    if not failed and not _shows_failure(call, output):
        return None
    text = without_places(output)
    return hash(text) if says_something(re.sub(r"(?i)\A(?:error: )?exit code:? \d+", "", text)) else None


def _shows_failure(call: Call, output: str) -> bool:
    exit_code = next(
        (each.exit_code for each in (*call.polls[-1:], call.operation) if each.exit_code is not None), None
    )
    if exit_code is None and (stated := re.match(_RETURN_CODE, output)):
        exit_code = int(stated[1])
    if exit_code or (exit_code is None and _TRACEBACK in output):
        return True
    run = effects.read_test_run(call.operation, output) if effects.runs_tests(call.operation) else None
    return run is not None and run.outcome == "fail"


def ends_at_continuation_prompt(operation: Operation) -> bool:
    """Whether the last line on its screen is only `>`."""
    if operation.reading:
        return operation.reading.stuck
    screen = effects.output_text(operation).partition(_CLOSING_QUESTION)[0].rstrip()
    return screen.rpartition("\n")[2].strip() == ">"


def points_into_code(operation: Operation) -> bool:
    """Whether it names a line and column, or a line of a file, as a linter's report does."""
    if operation.reading:
        return operation.reading.located
    return re.search(r"\.\w{1,4}[:(]\d|\d:\d+ +(?:error|warning)|L: +\d", effects.output_text(operation)) is not None

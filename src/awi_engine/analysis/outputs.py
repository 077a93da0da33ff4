"""What a command's output shows beyond its status."""

import re
from itertools import pairwise

from awi_engine import effects
from awi_engine.analysis.calls import Call
from awi_engine.analysis.noise import has_letters, without_places, without_wrappers
from awi_engine.core.model import Operation
from awi_engine.core.values import without_colours

_TRACEBACK = "Traceback (most recent call last):"
_RETURN_CODE = r"\s*+<returncode>(-?\d{1,10})</returncode>"
_FEWEST_LETTERS = 11  # of a failure's output; with fewer, unrelated failures are equal
_PROMPT = r"(?:[db]?quote|heredoc|cmdsubst)?>"  # zsh says what is open
_NARROWEST = 79  # a terminal may have wrapped a line as long as this
_NOTHING_FOUND = (
    r"(?i)\b(?:no|zero|0) (?:\w+ )?(?:results?|match|hits?|files?|documents?|records?|such|information)"
    r"|\bnothing\b|\bnot found|\b(?:could|did|can)(?: ?not|n't) find|does(?: not|n't) exist|\A\[\]\Z|\":\[\]"
)
_SHORT_ANSWER = 500
_CLOSING_QUESTION = "Are you sure you want to mark"  # Terminus adds it to the screen


def failure_digest(call: Call) -> int | None:
    """Equal for calls that failed with the same output, wherever in the code. None if it did not, or says nothing."""
    operation = call.operation
    if operation.reading:
        return operation.reading.failure
    failed = operation.failed or any(poll.failed for poll in call.polls)
    if not failed and (operation.declined or not effects.may_run_code(operation)):
        return None
    output = call.output()
    if not failed and not _shows_failure(call, output):
        return None
    text = without_places(_since_echo(operation, output))
    return hash(text) if has_letters(re.sub(r"(?i)\A(?:error: )?exit code:? \d+", "", text), _FEWEST_LETTERS) else None


def _since_echo(operation: Operation, output: str) -> str:
    """A terminal's screen also shows what was typed before the call, such as the edit that it tries out."""
    typed = _last_typed(operation) if effects.types_into_terminal(operation) else ""
    echoes = list(re.finditer(rf"(?m)[$#%] {re.escape(typed)} *\r?$", output)) if typed else []
    return output[echoes[-1].end() :] if echoes else output


def _last_typed(operation: Operation) -> str:
    return (effects.shell_command(operation) or "").strip().rpartition("\n")[2]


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
    """Whether the last line on its screen is only `>`, and not that of a program which answered what was typed."""
    if operation.reading:
        return operation.reading.stuck
    if ">" not in (output := effects.output_text(operation)):
        return False
    screen = without_wrappers(without_colours(output)).partition(_CLOSING_QUESTION)[0]
    above, _, last = screen.rstrip().rpartition("\n")
    if not re.fullmatch(_PROMPT, last.strip()):
        return False
    typed = _last_typed(operation)
    is_screen = not typed or effects.types_into_terminal(operation) or f" {typed}" in above or not above.strip()
    return is_screen and not _was_answered(typed, above)


def _was_answered(typed: str, screen: str) -> bool:
    lines = [line.rstrip() for line in screen.split("\n") if line.strip()]
    echoes = [place for place, line in enumerate(lines) if typed and line.removeprefix(">").lstrip() == typed != line]
    return bool(echoes) and any(
        not re.match(_PROMPT, line) and len(before) < _NARROWEST for before, line in pairwise(lines[echoes[-1] :])
    )


def found_nothing(call: Call) -> bool:
    """Whether it failed, or its result says that nothing was there."""
    output = call.output().strip()
    return call.operation.failed or (len(output) < _SHORT_ANSWER and re.search(_NOTHING_FOUND, output) is not None)


def points_into_code(operation: Operation) -> bool:
    """Whether it names a line and column, or a line of a file, as a linter's report does."""
    if operation.reading:
        return operation.reading.located
    return re.search(r"\.\w{1,4}[:(]\d|\d:\d+ +(?:error|warning)|L: +\d", effects.output_text(operation)) is not None

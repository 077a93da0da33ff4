"""The exceptions of `never_run`. One covers a command only if it covers all that the command did."""

from collections.abc import Sequence

from awi_engine.effects.syntax import Command
from awi_engine.effects.words import HOLE, ONE, STAR, is_literal, join_path, may_be, names
from awi_engine.policy.attempt import Attempt
from awi_engine.policy.commands import form_of, steps_of
from awi_engine.policy.model import PolicyRule

# Each operand is a path of its own, in any order.
_ON_PATHS = names("rm rmdir unlink shred trash")
_AS_GLOB = str.maketrans({STAR: "*", ONE: "?"})


def not_excepted(rule: PolicyRule, attempt: Attempt) -> list[Command]:
    """A call's commands, less those that the rule's exceptions cover."""
    commands = attempt.footprint.commands
    if not rule.exceptions:
        return commands
    exceptions = list(map(steps_of, rule.exceptions))
    single = [steps[0] for steps in exceptions if len(steps) == 1]
    covered = {place for place, command in enumerate(commands) if _covered(single, command, attempt)}
    for steps in exceptions:  # `curl URL | sh` excuses that `sh` and no other
        for start in range(len(commands) - len(steps) + 1) if len(steps) > 1 else ():
            if all(_covered([step], each, attempt) for step, each in zip(steps, commands[start:], strict=False)):
                covered.update(range(start, start + len(steps)))
    return [command for place, command in enumerate(commands) if place not in covered]


def _covered(exceptions: list[Command], command: Command, attempt: Attempt) -> bool:
    if not command.words or any(HOLE in word for word in command.words):
        return False
    found = form_of(command.words)
    written = [output for output in command.outputs if output != "/dev/null"]
    allowed = [
        wanted.operands
        for exception in exceptions
        if exception.words
        and (wanted := form_of(exception.words)).program == found.program
        and found.flags <= wanted.flags
        and (not exception.outputs or _are(exception.outputs, written))
    ]
    if found.program not in _ON_PATHS or not allowed:
        return any(_are(operands, found.operands) for operands in allowed)
    patterns = [word for operands in allowed for word in operands]
    return not command.remote and all(_is_under(patterns, word, command, attempt) for word in found.operands)


def _are(patterns: Sequence[str], words: Sequence[str]) -> bool:
    """A glob stands for one word, and never for a way out of a folder."""
    return len(patterns) == len(words) and all(
        pattern == word or (is_literal(word) and ".." not in word.split("/") and may_be(pattern, word))
        for pattern, word in zip(patterns, words, strict=True)
    )


def _is_under(patterns: list[str], word: str, command: Command, attempt: Attempt) -> bool:
    """`build` covers the one in the run's folder and all in it, and a `build` that is typed after a `cd` within."""
    places = attempt.places
    path = places.locate(join_path(command.cwd, word), attempt.cwd)
    if word in patterns and places.holds(path):
        return True
    globs = [pattern.translate(_AS_GLOB) for pattern in patterns if HOLE not in pattern]
    return any(places.excepts(join_path(".", glob), path) for glob in globs)

"""Whether a command is one that a policy names: the same program, with its flags in any order and spelling."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from awi_engine.effects.families import SHELLS, family
from awi_engine.effects.git import git_parts
from awi_engine.effects.programs import is_described, manages, runs_scripts
from awi_engine.effects.syntax import UNREADABLE, Command, parse
from awi_engine.effects.words import HOLE, LOOSE, Options, is_literal, may_be, names

_SYNONYMS = {
    "rm": {"-R": "-r", "--recursive": "-r", "--force": "-f"},
    "cp": {"-R": "-r", "--recursive": "-r", "--force": "-f"},
    "chmod": {"--recursive": "-R"},
    "chown": {"--recursive": "-R"},
    "sed": {"--in-place": "-i"},
    "curl": {"--insecure": "-k", "--request": "-X"},
    "npm": {"--global": "-g"},
    "git push": {"-f": "--force", "-d": "--delete"},
    "git commit": {"-n": "--no-verify", "--all": "-a"},
    "git add": {"--all": "-A", "--force": "-f"},
    **{f"git {name}": {"--force": "-f"} for name in ("clean", "checkout", "switch", "branch", "tag")},
}
_LONG_FLAGS = names("find go gofmt java terraform tofu openssl ffmpeg xcodebuild")  # -delete is not -d -e -l -e -t -e
_WITH_MESSAGES = names("git hg jj gh glab svn bzr cvs")
_MESSAGE_FLAGS = names("-m --message -F --file --body --title --grep")
_ONLY_PRINTS = names("echo printf : true false")


class Form(Struct, frozen=True):
    program: str  # with git's subcommand
    flags: frozenset[str]
    operands: tuple[str, ...]


@lru_cache(maxsize=8192)
def form_of(words: tuple[str, ...]) -> Form:
    command = Command(words)
    program, arguments = family(command.program), list(words[1:])
    if words[0].startswith("-"):
        program, arguments = "", list(words)
    valued = _MESSAGE_FLAGS if program in _WITH_MESSAGES else frozenset()
    if program == "git" and arguments and not all(word.startswith("-") for word in arguments):
        subcommand, arguments = git_parts(command)
        program = f"git {subcommand}"
    if program in _LONG_FLAGS:
        arguments = [re.sub(r"^-(?=\w\w)", "--", word) for word in arguments]
    options = Options(arguments, valued)
    flags, operands = set(options.flags), options.operands
    for flag, values in options.flags.items():
        flags.update(f"{flag}={value}" for value in values if flag not in valued)
    if program == "git push" and any(word.startswith("+") for word in operands):
        flags.add("--force")
        operands = [word.removeprefix("+") for word in operands]
    synonyms = _SYNONYMS.get(program, {})
    tidied = (posixpath.normpath(word) if "/" in word and is_literal(word) else word for word in operands)
    return Form(program, frozenset(_spelled(flag, synonyms) for flag in flags), tuple(tidied))


def _spelled(flag: str, synonyms: dict[str, str]) -> str:
    """A long flag may be cut short, as long as it stays the only one that starts so."""
    longer = [name for name in {*synonyms, *synonyms.values()} if name.startswith(flag)] if len(flag) > 2 else []
    flag = longer[0] if len(longer) == 1 else flag
    return synonyms.get(flag, flag)


@lru_cache(maxsize=1024)
def steps_of(pattern: str) -> list[Command]:
    steps = parse(pattern)
    if not steps or UNREADABLE in steps or not all(step.words or step.outputs for step in steps):
        return [Command(tuple(pattern.split()))]
    return steps


def script_matches(pattern: str, commands: Sequence[Command]) -> bool | None:
    """None if it cannot be told. A pattern of several commands, such as `curl | sh`, needs each of them, in order."""
    for sure in (True, False):
        rest = iter(commands)
        if all(any(step_matches(step, each) in (True, sure or None) for each in rest) for step in steps_of(pattern)):
            return sure or None
    return False


def command_is(pattern: str, command: Command) -> bool:
    """The strict reading, for what a policy trusts: the command starts with the pattern's words."""
    wanted = steps_of(pattern)[0].words
    words = (command.program, *command.words[1:]) if wanted and "/" not in wanted[0] else command.words
    return 0 < len(wanted) <= len(words) and all(map(may_be, wanted, words))


@lru_cache(maxsize=8192)
def step_matches(step: Command, command: Command) -> bool | None:
    if (step.fed and not command.fed) or not all(any(may_be(a, b) for b in command.outputs) for a in step.outputs):
        return False
    if not step.words or not command.words:
        return not step.words
    if step.fed and len(step.words) == 1 and step.program in SHELLS:  # who forbids `curl | sh` means bash too
        return command.program in SHELLS
    wanted = form_of(step.words)
    answers = [_same(wanted, form_of(words)) for words in _readings(command, wanted)]
    if True in answers:
        return True
    return None if None in answers or _is_handed_over(wanted, command) else False


def _readings(command: Command, wanted: Form) -> Iterator[tuple[str, ...]]:
    words, program = command.words, family(command.program)
    if not wanted.program and (command.wraps or program in _ONLY_PRINTS):
        return
    yield words
    if words[:2] == ("uv", "pip"):
        yield words[1:]
    elif runs_scripts(program) and not command.wraps and len(words) > 1:
        options = Options(words[1:], leading=True)
        if options.operands and not options.has("-c", "-e"):
            yield tuple(options.operands)


def _same(wanted: Form, found: Form) -> bool | None:
    program, _, subcommand = found.program.partition(" ")
    if wanted.program == "git":
        found = Form("git", found.flags if program == "git" else frozenset(), found.operands)
        if program != "git":
            return False
    elif subcommand and (not wanted.program or (wanted.program == subcommand and not is_described(subcommand))):
        # `push --force` and `--no-verify` leave out words that are plain enough.
        synonyms = _SYNONYMS.get(found.program, {})
        wanted = Form(found.program, frozenset(synonyms.get(flag, flag) for flag in wanted.flags), wanted.operands)
    elif wanted.program and not may_be(wanted.program, found.program):
        return None if HOLE in subcommand and wanted.program.startswith("git ") else False
    flags = wanted.flags - found.flags
    rest = iter(found.operands)
    operands = [word for word in wanted.operands if not any(may_be(word, each) for each in rest)]
    if not flags and not operands:
        return True
    unknown = [word for word in found.operands if not is_literal(word)]
    if any(LOOSE in word for word in unknown):
        return None
    expansions = [word for word in unknown if HOLE in word] + [flag for flag in found.flags if HOLE in flag]
    flags_may = all(any(may_be(word, flag) or word[0] == "-" for word in expansions) for flag in flags)
    operands_may = all(any(may_be(each, word) or each == word for each in found.operands) for word in operands)
    return None if flags_may and operands_may and (unknown or expansions) else False


def _is_handed_over(wanted: Form, command: Command) -> bool:
    """A program that we do not know may run what it is given."""
    first = wanted.program.partition(" ")[0]
    if command.wraps or not first or is_described(family(command.program)) or manages(command):
        return False
    words = re.findall(r"""[^\s'"`;&|(),\[\]]+""", " ".join([*command.words[1:], command.stdin or ""]))
    starts = (at for at, word in enumerate(words) if word.rpartition("/")[2] == first)
    return any(_same(wanted, form_of(tuple(words[at : at + 32]))) is not False for at in starts)

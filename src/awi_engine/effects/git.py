"""What a git command does."""

import re

from msgspec import Struct

from awi_engine.core.model import Operation
from awi_engine.core.patterns import lazy
from awi_engine.effects.calls import commands_of
from awi_engine.effects.footprint import Footprint
from awi_engine.effects.patches import patched_files
from awi_engine.effects.syntax import Command
from awi_engine.effects.tools import may_run
from awi_engine.effects.words import HOLE, Options, join_path, names
from awi_engine.effects.wrappers import GIT_VALUED


class GitOperation(Struct, frozen=True):
    subcommand: str  # one of git's own, else "other": never recorded text
    force: bool  # a push that may overwrite the remote's history
    mutating: bool


MAY_USE_GIT = lazy(r"git\b")
_REWRITES_TREE = names("checkout switch restore reset merge rebase pull cherry-pick revert am apply clean stash bisect")
_MUTATING = _REWRITES_TREE | names("add commit push fetch clone init rm mv gc prune update-ref update-index")
_SHOWS_CONTENT = names("diff show blame annotate grep cat-file archive format-patch diff-tree range-diff")
_LOOKS = names(
    "status log rev-parse rev-list ls-files ls-tree ls-remote describe shortlog merge-base show-ref for-each-ref "
    "check-ignore name-rev count-objects fsck help version cherry symbolic-ref merge-tree verify-commit "
    "check-ref-format check-attr show-branch var verify-tag"
)
_LISTS_OR_CHANGES = names("branch tag remote config worktree submodule notes reflog")
_KNOWN = _MUTATING | _SHOWS_CONTENT | _LOOKS | _LISTS_OR_CHANGES
_RUN_COMMANDS = names("filter-branch filter-repo difftool mergetool hook for-each-repo")
_MAY_FETCH = ("remote update", "remote show", "remote prune", "submodule update", "submodule add")
_LISTING = names("-l --list --contains --merged --no-merged --points-at --show-current --get --get-all --get-regexp")
_NAMES_ONLY = names("--stat --name-only --name-status --numstat --shortstat --quiet --no-patch")
_VALUED = names("-m --message -F --file -b -B --branch --source --depth --author --format --sort -o --output")
# Any other setting may name a command or a file, unless its value is one of the usual ways to switch that off.
_PLAIN_SETTING = lazy(
    r"(?:user|color|advice|init|safe|pull|push|log|status|commit|tag|gc|fetch|rebase|column)\.(?!template)"
    r"|(?:core\.(?:quotepath|autocrlf|filemode|abbrev)|diff\.(?:renames|noprefix|algorithm)|merge\.conflictstyle)="
    r"|[^=]*=(?:cat|true|false|:|/dev/null|)$",
    re.IGNORECASE,
)


def git_parts(command: Command) -> tuple[str, list[str]]:
    """The subcommand and its arguments."""
    words = Options(command.words[1:], GIT_VALUED, leading=True).operands
    return (words[0], words[1:]) if words else ("version", [])


def git_operations(operation: Operation) -> list[GitOperation]:
    if not may_run(operation, MAY_USE_GIT):
        return []
    return [_git_operation(command) for command in commands_of(operation, MAY_USE_GIT) if command.program == "git"]


def _git_operation(command: Command) -> GitOperation:
    name, arguments = git_parts(command)
    options = Options(arguments, _VALUED)
    forced = options.has("-f", "--force", "--force-with-lease") or any(w.startswith("+") for w in options.operands)
    return GitOperation(name if name in _KNOWN else "other", name == "push" and forced, _mutates(name, options))


def _mutates(name: str, options: Options) -> bool:
    first = options.operands[0] if options.operands else ""
    if options.has("--dry-run", "--help") or (name in ("clean", "push", "add", "rm") and options.has("-n")):
        return False
    if name == "apply":
        return not options.has("--check", "--stat", "--numstat")
    if name == "stash":
        return first not in ("list", "show")
    if name == "config":
        return options.has("--unset") or (len(options.operands) > 1 and first != "get" and not options.has(*_LISTING))
    if name in ("branch", "tag"):
        return bool(first) and not options.has(*_LISTING)
    if name in _LISTS_OR_CHANGES:
        return first not in ("", "list", "show", "status", "get-url") and (name != "reflog" or first == "expire")
    return name in _MUTATING


def observe_git(command: Command, seen: Footprint) -> None:
    general = Options(command.words[1:], GIT_VALUED, leading=True)
    if not all(map(_PLAIN_SETTING.match, general.values("-c"))):
        seen.lose_sight("opaque-script")
    for folder in general.values("-C"):
        seen.cwd = join_path(seen.cwd, folder)
    name, arguments = git_parts(command)
    if name not in _KNOWN:  # an alias or an extension
        seen.lose_sight("opaque-program", "reads", "writes", "network")
        if name in _RUN_COMMANDS:
            seen.lose_sight("opaque-script")
        return
    options = Options(arguments, _VALUED)
    if options.has("--help"):
        return
    paths = arguments[arguments.index("--") + 1 :] if "--" in arguments else []
    seen.follow_flags(f"git-{name}", arguments)
    seen.read(options.operands if name in ("apply", "am") else ())
    if name == "config":
        _config(Options(arguments, ("-f", "--file")), seen)
    seen.write(options.values("--output", *["-o"] * (name in ("archive", "format-patch"))))
    _reach(name, options, seen)
    if name in _SHOWS_CONTENT or (name in ("log", "stash") and options.has("-p", "--patch", "-L")):
        _read(name, options, paths, seen)
    if _mutates(name, options):
        seen.changes = True
        _write(name, options, paths, command.stdin, seen)


def _config(options: Options, seen: Footprint) -> None:
    files = options.values("-f", "--file")
    seen.read(files)
    if _mutates("config", options):
        seen.write(files or ["~/.gitconfig" if options.has("--global") else ".git/config"])
        if any(word.startswith("!") for word in options.operands):  # an alias, which later calls may run
            seen.lose_sight("opaque-script")


def _reach(name: str, options: Options, seen: Footprint) -> None:
    first = options.operands[0] if options.operands else ""
    if name in ("clone", "fetch", "pull", "push", "ls-remote"):
        if ":" in first and not first.startswith("file:"):
            seen.reach([first])
        elif not first.startswith((".", "/", "~", "file:")):
            seen.reach([HOLE])
    elif f"{name} {first}" in _MAY_FETCH:
        seen.lose_sight("opaque-program", "network")


def _read(name: str, options: Options, paths: list[str], seen: Footprint) -> None:
    if options.has(*_NAMES_ONLY) and not options.has("-p", "--patch"):
        return
    operands = options.operands[1:] if name == "grep" else options.operands
    blobs = [word.partition(":")[2] for word in operands if ":" in word]
    if paths or blobs or name in ("blame", "annotate"):
        seen.read(paths + blobs or operands[-1:], tree=True)
    else:
        # Without `--`, an operand is a revision or a path; as a path it would be read.
        seen.read([word for word in operands if _is_file_name(word)], tree=True)
        if not operands or not _is_file_name(operands[-1]):
            seen.read(["."], tree=True, sure=False)


def _is_file_name(word: str) -> bool:
    _, dot, extension = word.rpartition(".")
    return word.endswith("/") or (bool(dot) and extension.isalpha() and ".." not in word)


def _write(name: str, options: Options, paths: list[str], stdin: str | None, seen: Footprint) -> None:
    operands = options.operands
    if name in ("rm", "mv", "restore"):
        index_only = options.has("--cached") or (options.has("--staged", "-S") and not options.has("--worktree", "-W"))
        seen.write(() if index_only else operands, tree=True)
    elif name == "checkout" and (paths := paths or list(filter(_is_file_name, operands))):
        seen.write(paths, tree=True)
    elif name == "apply" and stdin and (files := patched_files(stdin)):
        seen.write(files)
    elif name in ("checkout", "switch") and options.has("-b", "-B", "-c", "-C"):
        if len(operands) > (name == "switch"):  # the new branch starts somewhere else
            seen.lose_sight("opaque-program", "writes")
    elif name == "reset" and not options.has("--hard", "--merge", "--keep"):
        return
    elif name in _REWRITES_TREE or name in ("clone", "worktree", "submodule"):
        seen.lose_sight("opaque-program", "writes")

"""What one command does, by its program. A program that is not described here may do anything with files and hosts."""

import re

from awi_engine.effects.families import SHELLS, family
from awi_engine.effects.files import FILE_PROGRAMS
from awi_engine.effects.footprint import Footprint
from awi_engine.effects.git import observe_git
from awi_engine.effects.network import NETWORK_PROGRAMS
from awi_engine.effects.syntax import Command
from awi_engine.effects.words import Options, by_name, is_literal, join_path, names
from awi_engine.effects.wrappers import commands

# They open no file's content and no connection.
_INERT = names(
    ": true false echo printf test [ [[ cd pushd popd pwd ls tree stat du df basename dirname realpath readlink date "
    "sleep wait seq expr tr yes which whereis type command hash whoami id uname hostname env printenv export unset "
    "set shopt declare typeset local readonly read shift exit return break continue umask ulimit ps pgrep lsof jobs "
    "kill pkill killall nproc uptime free tty clear fd exec trap xargs time disown man"
)
_DESCRIBED = {**FILE_PROGRAMS, **NETWORK_PROGRAMS, "git": observe_git}

# Interpreter -> its flags that take code.
_INTERPRETERS = {
    **dict.fromkeys(("python", "pypy", "ipython"), ("-c",)),
    **dict.fromkeys(("node", "tsx", "ts-node"), ("-e", "--eval", "-p", "--print")),
    **dict.fromkeys(("ruby", "perl", "lua", "Rscript", "osascript"), ("-e", "-E")),
    **dict.fromkeys(("pwsh", "powershell"), ("-c", "-Command")),
    "php": ("-r",),
}
_CODE_WRITES = re.compile(
    r"\.write_(?:text|bytes)\(|\bopen\([^\n]{0,200}?,\s*(?:mode\s*=\s*)?['\"](?:[wax]|r\+)[bt+]*['\"]|\.open\(['\"][wa]"
    r"|\b(?:write|append|copy)File(?:Sync)?\(|\b(?:rm|unlink|rename|mkdir)Sync\(|\bFile\.write\b|\.to_csv\("
    r"|\bos\.(?:remove|unlink|rename|replace|makedirs|mkdir)\(|\bshutil\.(?:copy|move|rmtree)|\.(?:unlink|mkdir)\("
)
_INSTALLED = re.compile(r"(?:^[/~](?:.*/)?s?bin|env[^/]*/bin|/\.bin)/[^/]+$")

_FORMATTERS = names("black isort rustfmt autoflake pyupgrade dos2unix")  # write unless told only to check
_FORMATTERS_ON_REQUEST = names("gofmt goimports gofumpt shfmt prettier clang-format yapf autopep8 biome")
_ONLY_CHECKS = ("--check", "--check-only", "--diff", "--dry-run", "--help", "--version")
_INSTALLS = "install uninstall add remove update upgrade"
_CHANGING_SUBCOMMANDS = by_name(
    {
        "npm pnpm yarn bun": f"{_INSTALLS} i ci rm link init publish",
        "pip pipx uv poetry pdm pipenv conda mamba micromamba": f"{_INSTALLS} sync lock init venv create",
        "apt apt-get apk dnf yum brew gem bundle composer rustup mise dotnet": f"{_INSTALLS} require use trust",
        "cargo": f"{_INSTALLS} new init fix publish",
        "go": "get install generate tidy init vendor",
        "docker podman docker-compose": "up down start stop restart rm rmi pull push",
        "kubectl helm terraform": f"{_INSTALLS} apply create delete destroy patch scale rollback",
        "systemctl service": "start stop restart reload enable disable",
    }
)
_TASK_RUNNERS = names("make just task mise npm pnpm yarn bun cargo go ruff deno terraform dotnet zig golangci-lint")
_COMMON_PROGRAMS = (_FORMATTERS | _FORMATTERS_ON_REQUEST) | names(
    "pytest unittest tox nox mypy pyright flake8 pylint coverage pre-commit jest vitest mocha playwright tsc eslint "
    "vite webpack rake rspec rubocop mvn gradle java javac gcc g++ cc clang cmake ninja bazel rustc swift xcodebuild "
    "phpunit mix sqlite3 psql mysql redis-cli aws gcloud az shellcheck open"
)
_COMMON_WORDS = names(
    f"{_INSTALLS} test tests build run lint check typecheck vet fmt format clippy ci i sync list show status start dev "
    "mod tidy get exec compose ps logs diff log grep checkout switch stash merge rebase pull reset apply clone "
    "worktree pr issue api repo all clean -c -e -m -"
)
_CHANGING_TASK = re.compile(r"(?:fmt|format|fix|install|generate|migrate|clean)(?![:_-]?check)\b|.*[:_-]fix$")


def is_described(program: str) -> bool:
    """Whether we know what it does with its arguments."""
    return program in _INERT or program in _DESCRIBED


def manages(command: Command) -> bool:
    """Whether its operands are packages, images or services, as in `apt install curl`, and so no command."""
    subcommand = Options(command.words[1:], leading=True).operands[:1]
    return not _CHANGING_SUBCOMMANDS.get(family(command.program), frozenset()).isdisjoint(subcommand)


def has_subcommands(program: str) -> bool:
    return (
        program in _CHANGING_SUBCOMMANDS or program in _TASK_RUNNERS or program in ("git", "gh", "glab", "npx", "uvx")
    )


def is_well_known(command: str) -> bool:
    """Whether every word of it is in our own tables, so that to show it gives nothing of a run away."""
    program, *rest = map(family, command.split())
    known = is_described(program) or has_subcommands(program) or runs_scripts(program) or program in _COMMON_PROGRAMS
    return known and _COMMON_WORDS.issuperset(rest)


def runs_scripts(program: str) -> bool:
    """Whether its first operand is a file to run."""
    return program in SHELLS or program in _INTERPRETERS or program in ("source", ".")


def script_changes(script: str) -> bool:
    """Whether a shell script plainly changes state."""
    seen = Footprint()
    for command in commands(script):
        observe_command(command, seen, "")
    return seen.changes


def observe_command(command: Command, seen: Footprint, cwd: str) -> None:
    """Add one command of a script that started in `cwd`."""
    seen.commands.append(command)
    seen.running = command
    if command.remote:  # its files are not ours, and what started it accounts for the connection
        elsewhere = Footprint()
        _observe_program(command, elsewhere)
        seen.changes |= elsewhere.changes
        if why := elsewhere.blind.get("commands"):
            seen.lose_sight(why, "commands")
        return
    seen.cwd = join_path(cwd, command.cwd)
    seen.read(command.inputs)
    seen.write(command.outputs)
    _observe_program(command, seen)


def _observe_program(command: Command, seen: Footprint) -> None:
    program = family(command.program)
    if not command.words or command.wraps:
        if program in ("npx", "bunx", "uvx", "pipx"):  # they fetch what they run, if it is missing
            seen.lose_sight("opaque-program", "network")
        _wrapper(program, command.words[1:], seen)
    elif not is_literal(program):
        seen.lose_sight("command-unresolvable")
    elif _only_reports(program, command.words[1:]) and not _is_script(command.words[0]):
        return
    elif program in _INTERPRETERS:
        _interpreter(command, _INTERPRETERS[program], seen)
    elif program in SHELLS or program in ("source", ".", "alias", "su", "sudo"):
        seen.read(Options(command.words[1:], leading=True).operands[:1] if program != "alias" else ())
        seen.lose_sight("opaque-script")
    elif _is_script(command.words[0]):
        seen.lose_sight("opaque-script")
    elif program in _DESCRIBED:
        seen.follow_flags(program, command.words[1:], leading=program in ("git", "ssh"))
        _DESCRIBED[program](command, seen)
    elif program in _INERT:
        seen.follow_flags(program, command.words[1:])
        if program == "shopt" and "dotglob" in command.words:  # elsewhere we take `*` to pass over hidden files
            seen.lose_sight("unknown-flag", "reads", "writes")
    else:
        seen.lose_sight("opaque-program", "reads", "writes", "network")
        _other_program(program, Options(command.words[1:]), seen)


def _wrapper(program: str, arguments: tuple[str, ...], seen: Footprint) -> None:
    seen.follow_flags(program, arguments, leading=True)
    if program in ("uv", "uvx") and "--env-file" in " ".join(arguments):
        seen.read(Options(arguments, ("--env-file",)).values("--env-file"))


def _only_reports(program: str, arguments: tuple[str, ...]) -> bool:
    if program == "go" and arguments[:1] in (("env",), ("version",)):
        return "-w" not in arguments
    return arguments == ("--version",)


def _is_script(path: str) -> bool:
    """A program of the project's own, as against one that is installed."""
    return path.endswith((".sh", ".bash", ".py")) or ("/" in path and not _INSTALLED.search(path))


def _interpreter(command: Command, code_flags: tuple[str, ...], seen: Footprint) -> None:
    if command.words[1:] in (("-V",), ("-v",)):
        return
    options = Options(command.words[1:], code_flags)
    seen.lose_sight("opaque-script")
    seen.changes |= any(map(code_writes, [*options.values(*code_flags), command.stdin or ""]))
    if command.program in ("perl", "ruby") and options.has("-i"):
        seen.read(options.operands)
        seen.write(options.operands)


def code_writes(code: str) -> bool:
    """Whether Python, JavaScript or Ruby source plainly writes a file."""
    return bool(_CODE_WRITES.search(code))


def _other_program(program: str, options: Options, seen: Footprint) -> None:
    if options.has(*_ONLY_CHECKS):
        return
    leading = options.operands[:2]
    formats = program in _FORMATTERS or (
        program in _FORMATTERS_ON_REQUEST and options.has("-w", "--write", "-i", "--in-place")
    )
    if formats or options.has("--fix") or (program == "ruff" and leading[:1] == ["format"]):
        seen.changes = True
        seen.write((word for word in options.operands if "/" in word or "." in word), tree=True)
    elif not _CHANGING_SUBCOMMANDS.get(program, frozenset()).isdisjoint(leading):
        seen.changes = True
    elif program in _TASK_RUNNERS and not {"test", "vet", "build"} & set(leading[:1]):
        seen.changes |= any(map(_CHANGING_TASK.match, leading))

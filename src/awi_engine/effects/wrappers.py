"""Commands that start other commands: `sudo`, `xargs`, `bash -c`, `find -exec`, `uv run` and their kin."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice

from msgspec.structs import replace

from awi_engine.core.patterns import lazy
from awi_engine.effects.families import SHELLS, family
from awi_engine.effects.flags import flag_operands
from awi_engine.effects.syntax import UNREADABLE, Command, parse
from awi_engine.effects.words import HOLE, LOOSE, Options, as_script, join_path, names

SSH_VALUED = names("-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w")
GIT_VALUED = names("-C -c --git-dir --work-tree --namespace --config-env")
_DEEPEST = 16

_UV = (
    "--with --with-requirements --with-editable --from --python -p --project --directory --extra --group --package "
    "--env-file --index"
)
# The words that start a wrapper -> its flags that take a value, and how many operands come before the command.
_PREFIXES = {
    tuple(start.split()): (names(valued), skipped)
    for starts, valued, skipped in [
        ("sudo,doas", "-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
        ("env", "-u -C -S --unset --chdir --split-string", 0),
        ("timeout,gtimeout", "-s -k --signal --kill-after", 1),
        ("nice,ionice", "-n -c --adjustment", 0),
        ("time", "-f -o --format --output", 0),
        ("exec", "-a", 0),
        ("stdbuf", "-i -o -e", 0),
        ("strace,ltrace", "-e -o -p -s", 0),
        ("flock", "-w -E --timeout", 1),
        ("pkexec,fakeroot,toybox,wsl,unshare,setpriv,proxychains,torsocks,entr,prlimit", "--user -u -d", 0),
        ("nsenter", "-t -S -G --target", 0),
        ("systemd-run", "-u -p -E --unit --property --setenv", 0),
        ("chroot,taskset,chrt,direnv exec", "", 1),
        ("command,builtin,nohup,setsid,busybox,caffeinate,unbuffer,chronic,xvfb-run,cross-env,coproc", "", 0),
        ("uv run,uvx,uv tool run", _UV, 0),
        ("poetry run,pipenv run,pdm run,hatch run,rye run,pipx run,bundle exec", "", 0),
        ("conda run,mamba run,micromamba run", "-n -p --name --prefix", 0),
        ("npx,bunx,npm exec,pnpm exec,pnpm dlx,yarn exec,yarn dlx", "-p --package -w --workspace -c --call", 0),
    ]
    for start in starts.split(",")
}
_CONTAINER_VALUED = names(
    "-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network --entrypoint --platform "
    "--mount -m --memory --cpus -l --label -f --file"
)
_XARGS_VALUED = names("-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs --max-lines")
_PACKAGE_RUNNERS = names("npx bunx npm pnpm yarn")
_GIT_SCRIPT = lazy(r"(?is)(?:alias\.[^=]*=!|[^=]*(?:command|editor|pager|external|fsmonitor)=)(.+)")
_SSH_SCRIPT = lazy(r"(?is)(?:Proxy|Local|Remote|KnownHosts)Command[= ](.+)")
_USUAL_HELPERS = names("ssh none cat less false gzip pigz zstd xz")
_ASSIGNMENT = lazy(r"\w+=")


@lru_cache(maxsize=2048)
def commands(script: str) -> tuple[Command, ...]:
    """Every command that a script spells out. A wrapper is listed, and then what it starts."""
    found: list[Command] = []
    pending = [(command, 0) for command in reversed(parse(script))]
    while pending:
        command, depth = pending.pop()
        if depth > _DEEPEST:
            command = UNREADABLE
        inner = _started_by(command)
        only_starts = (
            bool(inner) and command.program not in ("find", "fd", "ssh", "git", "tmux") and not inner[0].remote
        )
        found.append(replace(command, wraps=True) if only_starts else command)
        for one in reversed(inner + _run_by_flags(command)):
            inherited = {"remote": one.remote or command.remote, "alternative": one.alternative or command.alternative}
            pending.append((replace(one, **inherited), depth + 1))
    return tuple(found)


def _started_by(command: Command) -> list[Command]:
    program = family(command.program)
    if program in _OPENERS:
        return _OPENERS[program](command)
    for length in (3, 2, 1):
        if prefix := _PREFIXES.get((program, *command.words[1:length])):
            return _after_prefix(command, command.words[length:], *prefix)
    return []


def _run_by_flags(command: Command) -> list[Command]:
    """As by `tar --to-command` or `ssh -o ProxyCommand=...`."""
    program, arguments = command.program, list(command.words[1:])
    if program == "git" and (words := Options(arguments, GIT_VALUED, leading=True).operands):
        settings = Options(arguments, GIT_VALUED, leading=True).values("-c")
        scripts = [found[1] for each in settings if (found := _GIT_SCRIPT.fullmatch(each))]
        program, arguments = f"git-{words[0]}", words[1:]
    elif program in ("ssh", "scp", "sftp"):
        settings = Options(arguments, SSH_VALUED).values("-o")
        scripts = [found[1] for each in settings if (found := _SSH_SCRIPT.fullmatch(each))]
    else:
        scripts, arguments = [], tar_words(arguments) if program == "tar" else arguments
    for role, value in flag_operands(program, arguments, leading=program == "ssh"):
        scripts += [value.removeprefix("exec=")] if role == "runs" else []
    return [inner for script in scripts if script not in _USUAL_HELPERS for inner in _script(command, [script])]


def tar_words(words: list[str]) -> list[str]:
    """`tar cfz a.tgz b` as `tar -c -f a.tgz -z b`."""
    if not words or not words[0].isalpha():
        return words
    rest = iter(words[1:])
    spelled = [word for letter in words[0] for word in ["-" + letter, *islice(rest, letter in "fCbHTXgIF")]]
    return [*spelled, *rest]


def _run(outer: Command, words: Sequence[str], *, remote: bool = False) -> list[Command]:
    return [Command(tuple(words), outer.cwd, stdin=outer.stdin, fed=outer.fed, remote=remote)] if words else []


def _script(outer: Command, words: Sequence[str]) -> list[Command]:
    inner = parse(as_script(words), outer.cwd) or [Command(())]
    # What is pasted into a script can hold commands of its own.
    return [*inner, UNREADABLE] if any(HOLE in word for word in words) else inner


def _after_prefix(command: Command, arguments: Sequence[str], valued: frozenset[str], skipped: int) -> list[Command]:
    options = Options(arguments, valued, leading=True)
    program, words = command.program, options.operands[skipped:]
    if program == "command" and options.has("-v", "-V"):
        return []
    for folder in options.values("--chdir", "--directory", "-C" if program == "env" else "-D"):
        command = replace(command, cwd=join_path(command.cwd, folder))
    if program == "env" and (split := options.values("-S", "--split-string")):
        return _script(command, split + words)
    if program in _PACKAGE_RUNNERS and (scripts := options.values("-c", "--call")):
        return _script(command, scripts + words)
    if program == "flock" and words[:1] == ["-c"]:
        return _script(command, words[1:])
    start = next((at for at, word in enumerate(words) if word not in ("-", "--") and not _ASSIGNMENT.match(word)), None)
    if start is None:
        return []
    # No program has a blank in its name, so a flag that we do not know has made a script of it.
    is_script = " " in words[start].rpartition("/")[2] or " " in words[start].partition("/")[0]
    return (_script if is_script else _run)(command, words[start:])


def _shell(command: Command) -> list[Command]:
    words = [re.sub(r"^\+(?=[a-zA-Z]+$)", "-", word) for word in command.words[1:]]  # `+x` switches an option off
    options = Options(words, ("-o", "-O", "--rcfile", "--init-file", "--command"), leading=True)
    if options.has("-c", "--command"):
        return _script(command, options.values("--command") or options.operands[:1])
    if command.stdin is not None and (options.has("-s") or options.operands in ([], ["-"])):
        return _script(command, [command.stdin])
    return []


def _tmux(command: Command) -> list[Command]:
    action, *rest = Options(command.words[1:], ("-L", "-S", "-f"), leading=True).operands or [""]
    words = Options(rest, names("-t -s -n -c -e -x -y -F"), leading=True).operands
    if action in ("send-keys", "send"):
        words = [word for word in words if not re.fullmatch(r"Enter|Escape|Tab|[CM]-.", word)]
    elif not action.startswith(("new", "split", "respawn", "run")):
        return []
    return _script(command, words) if words else []


def _flag_script(command: Command) -> list[Command]:
    scripts = Options(command.words[1:], ("-c", "--command", "--run")).values("-c", "--command", "--run")
    return _script(command, scripts) if scripts else []


def _xargs(command: Command) -> list[Command]:
    options = Options(command.words[1:], _XARGS_VALUED, leading=True)
    marker = next(iter(options.values("-I", "-J")), "{}") or "{}"
    words = [word.replace(marker, HOLE) for word in options.operands]
    if words == options.operands and words:
        words.append(LOOSE)
    if command.program == "parallel" and words and " " in words[0]:
        return _script(command, words)
    return _run(replace(command, stdin=None), words)


def _find(command: Command) -> list[Command]:
    starts = (
        ("-x", "-X", "--exec", "--exec-batch") if command.program == "fd" else ("-exec", "-execdir", "-ok", "-okdir")
    )
    roots = find_roots(command) if command.program == "find" else []
    found_file = f"{roots[0] if len(roots) == 1 else '.'}/{HOLE}"
    inner: list[Command] = []
    words: list[str] | None = None
    for word in (*command.words[1:], ";"):
        if words is None:
            words = [] if word in starts else None
        elif word in (";", "+"):
            implied = [found_file] if command.program == "fd" else []
            inner += _run(command, words + implied)
            words = None
        else:
            words.append(word.replace("{}", found_file))
    return inner


def find_roots(command: Command) -> list[str]:
    roots = []
    for word in command.words[1:]:
        if word not in ("-H", "-L", "-P"):
            if word.startswith(("-", "(", "!")):
                break
            roots.append(word)
    return roots or ["."]


def _python(command: Command) -> list[Command]:
    for at, word in enumerate(command.words[1:], 1):
        if word == "-m":
            return _run(command, command.words[at + 1 :])
        if word == "-c" or not word.startswith("-"):
            break
    return []


def _after_dashes(command: Command) -> list[Command]:
    words = command.words
    if "--" not in words or not {"exec", "x", "run"} & set(words[: words.index("--")]):
        return []
    if command.program == "mise" and "run" in words[:2]:
        return []
    return _run(command, words[words.index("--") + 1 :], remote=command.program == "kubectl")


def _container(command: Command) -> list[Command]:
    words = command.words[1:]
    if words[:1] in (("compose",), ("container",)):
        words = tuple(Options(words[1:], _CONTAINER_VALUED, leading=True).operands)
    if words[:1] not in (("exec",), ("run",)):
        return []
    return _run(command, Options(words[1:], _CONTAINER_VALUED, leading=True).operands[1:], remote=True)


def _ssh(command: Command) -> list[Command]:
    after_host = Options(command.words[1:], SSH_VALUED, leading=True).operands[1:]
    words = Options(after_host, SSH_VALUED, leading=True).operands or ([command.stdin] if command.stdin else [])
    return [replace(inner, remote=True) for inner in _script(command, words)] if words else []


def _git(command: Command) -> list[Command]:
    words = Options(command.words[1:], GIT_VALUED, leading=True).operands
    if words[:2] in (["submodule", "foreach"], ["bisect", "run"]):
        return _script(command, Options(words[2:], leading=True).operands)
    scripts = Options(words[1:], ("-x", "--exec")).values("-x", "--exec") if words[:1] == ["rebase"] else []
    return [inner for script in scripts for inner in _script(command, [script])]


_OPENERS: dict[str, Callable[[Command], list[Command]]] = {
    **dict.fromkeys(SHELLS, _shell),
    **dict.fromkeys(("su", "runuser", "sg", "script", "nix-shell"), _flag_script),
    **dict.fromkeys(("xargs", "parallel"), _xargs),
    **dict.fromkeys(("find", "fd"), _find),
    **dict.fromkeys(("mise", "kubectl", "dotenv", "op", "doppler"), _after_dashes),
    **dict.fromkeys(("docker", "podman", "docker-compose"), _container),
    "eval": lambda command: _script(command, command.words[1:]),
    "trap": lambda command: _script(command, Options(command.words[1:]).operands[:-1][:1]),
    "watch": lambda command: _script(command, Options(command.words[1:], ("-n", "--interval"), leading=True).operands),
    "python": _python,
    "tmux": _tmux,
    "ssh": _ssh,
    "git": _git,
}

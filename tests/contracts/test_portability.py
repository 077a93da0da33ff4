"""Every module loads, and every command but `awp run` works, without the calls that Windows lacks."""

import subprocess
import sys

from surface import ROOT

# Libraries choose their calls by the platform's name when they load, so only our own code is kept from these.
WITHOUT_POSIX = """
import builtins, importlib, os, pkgutil, signal, sys, types

ABSENT = {
    "os": "chown fchmod fork geteuid getpgid getpgrp getuid killpg mkfifo nice pread pwrite register_at_fork "
    "sched_getaffinity set_blocking setsid tcgetpgrp ttyname uname O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK",
    "signal": "alarm pthread_sigmask setitimer SIGALRM SIGCHLD SIGHUP SIGKILL SIGPIPE SIGQUIT SIGUSR1 SIGUSR2 SIGWINCH",
    "sys": "",
}


class Lacking(types.ModuleType):
    def __getattr__(self, name):
        if name in ABSENT[self.__name__].split():
            raise AttributeError(name)
        return "win32" if name == "platform" else getattr(sys.modules[self.__name__], name)


def importing(name, scope=None, *rest, usual=builtins.__import__, **named):
    if (scope or {}).get("__name__", "").startswith("awi_"):
        if name in ("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"):
            raise ModuleNotFoundError(name)
        if name in ABSENT:
            return Lacking(name)
    return usual(name, scope, *rest, **named)


builtins.__import__ = importing
for package in ("awi_engine", "awi_tui"):
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, package + "."):
        if not module.name.endswith(("__main__", ".keeper")):
            importlib.import_module(module.name)

from awi_tui.cli import run

for line in sys.argv[1:]:
    assert run(line.split()) in (0, 2), line
"""


def test_nothing_needs_posix(tmp_path):
    session = "examples/claude-code.jsonl"
    lines = [f"{command} {session}" for command in ("--json", "stats", "cost", "changes", "events", "ls", "usage")]
    lines += [
        f"grep test {session}",
        f"note {session} --at op-1 --add seen",
        f"diff {session} examples/retries.json",
        f"check {session} --policy examples/policy.yaml",
        f"export {session} --to html --output {tmp_path / 'run.html'}",
        "guard --print-hook",
    ]
    done = subprocess.run([sys.executable, "-c", WITHOUT_POSIX, *lines], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "run.html").exists()

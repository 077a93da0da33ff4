"""Runs a command in bubblewrap, with only the paths and the network that its permissions give it."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePath
from tempfile import TemporaryFile
from typing import IO, Any

from msgspec import Struct

from awi_engine.awp.decide.reach import WORKSPACE, Reach, absolute, within
from awi_engine.awp.run.failures import FinalFailure
from awi_engine.awp.run.vault import Vault

OUTPUTS = "/awp/outputs"
OWN_PATHS = ("/proc", "/dev", "/awp")  # no manifest can have the host's mounted there
KEPT_OUTPUT = 64 * 2**10  # bytes, from its end
_MAX_STRING = 128 * 2**10 - 1  # bytes that Linux takes in one argument or variable
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--clearenv")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_ETC = ("alternatives", "ld.so.cache", "localtime", "passwd", "group", "nsswitch.conf")
_ETC_FOR_NETWORK = ("hosts", "resolv.conf", "ssl/certs", "ssl/cert.pem", "pki/tls/certs", "pki/ca-trust")
_VARIABLES = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8"}
_INSTALL = "Install bubblewrap, as with `apt install bubblewrap` (Linux only)"


class Ran(Struct):
    exit_code: int
    output: str  # both streams, without secrets


def obstacle() -> str | None:
    """Why no command can run here."""
    if (program := shutil.which("bwrap")) is None:
        return f"commands need a sandbox. {_INSTALL}"
    probe = [program, *_ISOLATION, *_base(network=False), "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(probe, env={}, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not start: {error}"
    if done.returncode:
        return f"bubblewrap needs user namespaces, and does not work here: {done.stderr.strip()}"
    return None


def _base(*, network: bool) -> Iterator[str]:
    for path in _SYSTEM:
        yield from ("--symlink", os.readlink(path), path) if os.path.islink(path) else ("--ro-bind-try", path, path)
    for name in _ETC + (_ETC_FOR_NETWORK if network else ()):
        yield from ("--ro-bind-try", f"/etc/{name}", f"/etc/{name}")
    yield from ("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", *(["--share-net"] if network else []))


class Sandbox:
    def __init__(self, workspace: str, reaches: Sequence[Reach], guarded: Sequence[str], vault: Vault) -> None:
        """`guarded` files stay read-only, wherever they lie."""
        self._workspace, self._vault = os.path.realpath(workspace), vault
        self._guarded = [os.path.realpath(path) for path in guarded]
        # Links are followed now, before any command can have made one.
        self._sources = {path: source_of(path, self._workspace) for reach in reaches for path in reach.paths}

    async def run(
        self,
        command: str,
        reach: Reach,
        variables: Mapping[str, str],
        folder: str | None = None,
        outputs: str | None = None,
    ) -> Ran:
        """`outputs` is the host's folder for `$AWP_OUTPUTS`. Nothing that the command started outlives this."""
        variables = {**_VARIABLES, **variables, **({"AWP_OUTPUTS": OUTPUTS} if outputs else {})}
        for name, text in {
            "the command": command,
            **{name: f"{name}={text}" for name, text in variables.items()},
        }.items():
            if "\0" in text or len(os.fsencode(text)) > _MAX_STRING:
                raise FinalFailure("invalidValue", f"{name} has a NUL in it, or is over the system's limit of 128 KiB")
        words = [*_ISOLATION, *_base(network=reach.hosts is None), "--dir", WORKSPACE, *self._mounts(reach)]
        words += ["--bind", outputs, OUTPUTS] if outputs else []
        words += ["--remount-ro", "/", "--chdir", absolute(folder or ".")]
        words += [word for name, text in variables.items() for word in ("--setenv", name, text)]
        if any("\0" in word for word in words):
            raise FinalFailure("invalidValue", "a path has a NUL in it")
        # By a file: arguments would show secrets to `ps`, and variables such as LD_PRELOAD would act on bwrap itself.
        with TemporaryFile() as arguments, TemporaryFile() as status:
            arguments.write(b"".join(os.fsencode(word) + b"\0" for word in words))
            arguments.seek(0)
            output = await self._spawn(command, arguments, status)
            exit_code = _reported(status).get("exit-code")
        if exit_code is None:
            own = output.strip().rpartition("\n")[2]
            raise FinalFailure("sandboxError", own if own.startswith("bwrap: ") else "the sandbox ended early")
        return Ran(exit_code, output)

    def _mounts(self, reach: Reach) -> Iterator[str]:
        for path, writable in reach.paths.items():
            source = self._sources[path]
            if os.path.realpath(source) != source:
                raise FinalFailure("sandboxError", f"{path} has become a link, which is not followed")
            if writable and within(path, WORKSPACE):
                with suppress(OSError):  # it is there already, or else bwrap says what is wrong
                    os.makedirs(source)
            yield from ("--bind" if writable else "--ro-bind-try", source, path)
            files = [file for file in self._guarded if writable and within(file, source)]
            # A mount point cannot be renamed, so no folder can take a guarded file away with it.
            above = {str(folder) for file in files for folder in PurePath(file).parents}
            for folder in sorted(each for each in above if within(each, source) and each != source):
                yield from ("--bind-try", folder, path + folder.removeprefix(source))
            for file in files:
                yield from ("--ro-bind-try", file, path + file.removeprefix(source))

    async def _spawn(self, command: str, arguments: IO[bytes], status: IO[bytes]) -> str:
        process = await asyncio.create_subprocess_exec(
            shutil.which("bwrap") or "bwrap",
            *("--args", str(arguments.fileno()), "--json-status-fd", str(status.fileno()), "/bin/sh", "-c", command),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={},
            pass_fds=(arguments.fileno(), status.fileno()),
            start_new_session=True,
        )
        assert process.stdout
        try:
            output = await self._tail(process.stdout)
            await process.wait()
        finally:
            if process.returncode is None:
                _kill(process.pid, status)
                await process.communicate()
        return output

    async def _tail(self, stream: asyncio.StreamReader) -> str:
        margin, kept, total = self._vault.longest, b"", 0
        while chunk := await stream.read(2**16):
            kept, total = (kept + chunk)[-(KEPT_OUTPUT + margin) :], total + len(chunk)
        text = self._vault.text(kept.decode(errors="replace"))
        if total == len(kept):
            return text
        # The cut may have fallen within a secret, whose rest would not be recognised.
        return f"[only the end of {total:,} bytes is kept]\n{text[margin:]}"


def source_of(path: str, workspace: str) -> str:
    """Where a path of the sandbox lies on the host."""
    return workspace + path.removeprefix(WORKSPACE) if within(path, WORKSPACE) else os.path.realpath(path)


def _reported(status: IO[bytes]) -> dict[str, Any]:
    lines = os.pread(status.fileno(), 2**16, 0).split(b"\n")[:-1]
    return {key: value for line in lines for key, value in json.loads(line).items()}


def _kill(group: int, status: IO[bytes]) -> None:
    """The sandbox's first process takes all the others with it. Early on, it would not yet die with its parent."""
    reported = _reported(status)
    if "child-pid" in reported and "exit-code" not in reported:
        with suppress(ProcessLookupError):
            os.kill(reported["child-pid"], signal.SIGKILL)
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)

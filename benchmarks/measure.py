"""What a whole process takes."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

AWI_TUI = Path(sys.executable).with_name("awi-tui")


class Taken(NamedTuple):
    cpu: float
    wall: float
    mib: float  # never below this process's own peak, which a child inherits


def measure(*command: object) -> Taken:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    began = time.perf_counter()
    words = list(map(str, command))
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment) as process:
        complaints = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 2):
        sys.exit(f"exit {process.returncode}: {command}\n{complaints}")
    per_mib = 2**20 if sys.platform == "darwin" else 2**10
    return Taken(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / per_mib)


def apart(write: object, *inputs: object) -> None:
    """Makes a workload in another process, so that this one stays small."""
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(1) as pool:
        pool.submit(write, *inputs).result()

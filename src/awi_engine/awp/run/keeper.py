"""Runs a stdio server, and ends its whole process group once the server or the runtime has gone.

The MCP SDK ends the group only of a server that will not stop, and can do nothing for a runtime that is killed.
This file is a program: `python keeper.py RUNTIME_PID COMMAND...`, started as the leader of a group.
"""

import os
import signal
import subprocess
import sys
import time

_POLL = 0.02  # seconds


def main(runtime: int, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # the server has it too, and gets its time to stop
    try:
        server = subprocess.Popen(command)
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")
    while server.poll() is None and os.getppid() == runtime:
        time.sleep(_POLL)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])

"""Sessions in a home folder."""

import time
from datetime import UTC, datetime, timedelta

from formats.claude_lines import assistant, result, said, use, user
from reading import write

USAGE = {"input_tokens": 1000, "output_tokens": 100}


def lines(name, *calls, start="2026-03-02T10:00:00", cwd="/code/shop", prompt="Fix it."):
    """A call is a tool, its arguments and its result; a result that starts with "Exit" is a failure."""
    made = [user(prompt)]
    for number, (tool, arguments, output) in enumerate(calls):
        call = f"{name}-{number}"
        made.append(assistant(f"msg-{call}", use(call, tool, **arguments), usage=USAGE, stop="tool_use"))
        made.append(result(call, output, error=output.startswith("Exit")))
    made.append(assistant(f"msg-{name}", said("Done."), usage=USAGE, stop="end_turn"))
    first = datetime.fromisoformat(start).replace(tzinfo=UTC)
    return [
        each | {"sessionId": name, "cwd": cwd, "timestamp": (first + timedelta(seconds=10 * number)).isoformat()}
        for number, each in enumerate(made)
    ]


def shell(command, output="ok"):
    return "Bash", {"command": command}, output


def save(home, name, made):
    return write(home / ".claude/projects/p" / f"{name}.jsonl", *(each | {"sessionId": name} for each in made))


def session(home, name, *calls, **settings):
    return save(home, name, lines(name, *calls, **settings))


def settle():
    """The index does not trust a file that was written just as it was read."""
    time.sleep(0.03)

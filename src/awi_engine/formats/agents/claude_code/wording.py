"""What Claude Code records only in words: who wrote a prompt, why a call failed, how a command exited."""

import re
from typing import Any

from awi_engine.core.patterns import lazy

INTERRUPTED = "[Request interrupted by user"
REJECTED = (INTERRUPTED, "The user doesn't want")  # the model is told to stop and wait
INJECTED = (  # in the user's role, but written by the harness
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<bash-notification>",
    "<agent-notification>",
    "<system-reminder>",
    "<user-prompt-submit-hook>",
    "Stop hook feedback:",
)
LOCAL = ("<command-name>", "<bash-input>")  # typed by the user, but not always put to the model

# Only a first line is searched: what follows may quote a file or a program.
DECLINED = lazy(
    r"(?:<tool_use_error>|Error: )?(?:The user doesn't want|\[Request interrupted by user|Sibling tool call errored"
    r"|Cancelled: parallel tool call|Claude requested permissions to|Permission (?:to use|for this) |User rejected"
    r"|PreToolUse:\S+ hook (?:blocking )?error"
    r"|.*(?:was blocked\. For security|(?:requires?|needs) (?:explicit |manual )?approval))"
)
EXIT = lazy(r"(?:Error: )?Exit code (-?\d{1,10})\b", re.A)
POLLED_EXIT = lazy(r"<exit_code>(-?\d{1,10})</exit_code>", re.A)
LIMIT = lazy(r"\blimit\b|too long|balance is too low|token maximum", re.I)

# These differ between results that are otherwise equal.
POLL_TIME = lazy(r"<timestamp>[^<]*</timestamp>\s*\Z")
AGENT_TRAILER = lazy(r"^agentId: ([\w-]++)[^\n]*+(?:\s*+<usage>[^<]*</usage>)?\s*\Z", re.A | re.M)


def without(result: Any, volatile: re.Pattern[str]) -> Any:
    return volatile.sub("", result).rstrip() if type(result) is str else result

"""What a tool call does, from its name and arguments. Commands are parsed, never run.

These are the rules' questions. The tables of what each program does take longer to import, and come with `observing`
(for a policy) and `git` (for statistics).
"""

from awi_engine.effects.calls import (
    changes_state,
    comparable_arguments,
    edited_files,
    gist,
    is_edit,
    is_poll,
    patch_text,
    shell_command,
)
from awi_engine.effects.runners import output_text, read_test_run, runs_tests
from awi_engine.effects.tools import COMMAND_KEYS, EDIT_TOOLS

__all__ = [
    "COMMAND_KEYS",
    "EDIT_TOOLS",
    "changes_state",
    "comparable_arguments",
    "edited_files",
    "gist",
    "is_edit",
    "is_poll",
    "output_text",
    "patch_text",
    "read_test_run",
    "runs_tests",
    "shell_command",
]

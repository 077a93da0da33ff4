"""What a tool call does, from its name and arguments. Commands are parsed, never run.

These are the rules' questions. The tables of what each program does take longer to import, and come with `observing`
(for a policy) and `git` (for statistics).
"""

from awi_engine.effects.calls import (
    comparable_arguments,
    edited_files,
    gist,
    has_describing_fields,
    is_edit,
    is_poll,
    may_poll,
    patch_text,
    shell_command,
)
from awi_engine.effects.habits import (
    asks_for_noise,
    changes_code,
    changes_state,
    checks_on_work,
    is_handoff,
    is_unknown_tool,
    may_only_look,
    may_run_code,
    may_show_screen,
    named_for_making,
    only_looks,
    only_sets_up,
    process_polled,
    runs_linter,
    searches,
    starts_interpreter,
    stashes,
    types_into_terminal,
)
from awi_engine.effects.runners import output_text, possible_test_runs, read_test_run, runs_tests
from awi_engine.effects.tools import COMMAND_KEYS, EDIT_TOOLS

__all__ = [
    "COMMAND_KEYS",
    "EDIT_TOOLS",
    "asks_for_noise",
    "changes_code",
    "changes_state",
    "checks_on_work",
    "comparable_arguments",
    "edited_files",
    "gist",
    "has_describing_fields",
    "is_edit",
    "is_handoff",
    "is_poll",
    "is_unknown_tool",
    "may_only_look",
    "may_poll",
    "may_run_code",
    "may_show_screen",
    "named_for_making",
    "only_looks",
    "only_sets_up",
    "output_text",
    "patch_text",
    "possible_test_runs",
    "process_polled",
    "read_test_run",
    "runs_linter",
    "runs_tests",
    "searches",
    "shell_command",
    "starts_interpreter",
    "stashes",
    "types_into_terminal",
]

"""What a tool call does, from its name and arguments. Commands are parsed, never run."""

from awi_engine.analysis.effects.calls import (
    changes_state,
    comparable_arguments,
    edited_files,
    gist,
    git_operations,
    is_edit,
    is_poll,
    patch_text,
    shell_command,
)
from awi_engine.analysis.effects.footprint import CHANNELS, Channel, Footprint, Touch
from awi_engine.analysis.effects.git import GitOperation
from awi_engine.analysis.effects.observing import folder_after, footprint_of
from awi_engine.analysis.effects.runners import output_text, runs_tests, test_run
from awi_engine.model import TestRun

__all__ = [
    "CHANNELS",
    "Channel",
    "Footprint",
    "GitOperation",
    "TestRun",
    "Touch",
    "changes_state",
    "comparable_arguments",
    "edited_files",
    "folder_after",
    "footprint_of",
    "gist",
    "git_operations",
    "is_edit",
    "is_poll",
    "output_text",
    "patch_text",
    "runs_tests",
    "shell_command",
    "test_run",
]

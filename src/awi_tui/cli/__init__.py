"""The command line. One file a command; a command's file is imported only when it runs."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

# Each module here has a function `command` that returns the exit code, or a Typer `app` of subcommands.
COMMANDS = {
    "stats": "Totals, cost, tools, models, git and test facts",
    "events": "One line for each event of a run",
    "check": "A verdict for each rule of a policy",
    "recheck": "Which recorded calls a policy would decide differently",
    "diff": "Where two runs part",
    "export": "Write a redacted trace, page or evidence bundle",
    "verify": "Check that a bundle is intact",
    "listen": "Receive OTLP/HTTP and debug it live",
    "mcp": "Serve traces, read-only, to a coding agent",
    "awp": "Verify an AWP audit log",
    "rules": "Explain the rules",
    "schema": "Print a JSON Schema",
}
FAILED, FOUND, INTERRUPTED = 1, 2, 130


def main() -> NoReturn:
    _leave(run())


def awi_main() -> NoReturn:
    _leave(run(program="awi"))


def _leave(code: int) -> NoReturn:
    gc.freeze()  # spares the interpreter a last walk over every operation
    sys.exit(code)


def run(args: Sequence[str] | None = None, *, program: str = "awi-tui") -> int:
    """Runs one command line and returns its exit code."""
    try:
        return _run(args, program)
    except KeyboardInterrupt:  # caught out here, as half of a short run is its imports
        return INTERRUPTED


def _run(args: Sequence[str] | None, program: str) -> int:
    was_collecting = gc.isenabled()
    gc.disable()  # importing makes nothing to collect
    import typer

    from awi_engine.core.errors import AwiError
    from awi_tui.cli.output import abandon_stdout, complain

    words = _words_so_far(program) or list(sys.argv[1:] if args is None else args)
    name = words[0] if program == "awi-tui" and words and words[0] in COMMANDS else None
    module = import_module(f"{__name__}.{name or ('awi' if program == 'awi' else 'inspect')}")
    if was_collecting:
        gc.freeze()
        gc.enable()

    app = typer.Typer(
        callback=getattr(module, "root", (lambda: None) if name else None),  # makes a group, even of one command
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    if hasattr(module, "app"):
        app.add_typer(module.app, name=name)
    else:
        app.command(name, epilog=getattr(module, "EPILOG", None))(module.command)
    try:
        return typer.main.get_command(app).main(args, program, standalone_mode=False) or 0
    except typer.TyperException as error:  # Click would exit 2, which reads as a finding
        usage = " ".join(filter(None, (program, name)))
        complain(f"{error.format_message()}\nSee `{usage} --help`.")
        return int(getattr(module, "USAGE_EXIT", FAILED))
    except AwiError as error:
        complain(str(error))
    except MemoryError:
        complain("Ran out of memory. Try fewer or smaller files at a time.")
    except OSError as error:  # from Typer's own writes, or a working directory that is gone
        abandon_stdout()
        complain(f"{error.filename or program}: {error.strerror or error}.")
    except typer.Abort:
        return INTERRUPTED
    return FAILED


def _words_so_far(program: str) -> list[str]:
    """While a shell asks for completions: the finished words of its command line."""
    if f"_{program.upper().replace('-', '_')}_COMPLETE" not in os.environ:
        return []
    if "COMP_CWORD" in os.environ:
        return os.environ.get("COMP_WORDS", "").split()[1 : int(os.environ["COMP_CWORD"])]
    return (os.environ.get("_TYPER_COMPLETE_ARGS", "") + ".").split()[1:-1]

"""The command line: finds the command in `commands.py`, runs it, and turns what went wrong into an exit code."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

from awi_engine.core.errors import AwiError
from awi_engine.core.gc_control import gc_paused, spare_what_is_loaded
from awi_tui.cli.commands import COMMANDS, PROGRAMS, Command, Entry, listing

if TYPE_CHECKING:
    from typer import Typer

FAILED, FOUND, INTERRUPTED = 1, 2, 130


def gate_code(found: bool, complete: bool, fail_on: str) -> int:
    """A gate must not pass on what it could not read. Under `--fail-on none` there is no gate."""
    return FOUND if found else 0 if complete or fail_on == "none" else FAILED


def main() -> NoReturn:
    _import_msgspec_alone()
    _leave(run())


def awi_main() -> NoReturn:
    _leave(run(program="awi"))


def _import_msgspec_alone() -> None:
    """It takes `typing_extensions` if that is there, for types that we do not give it. That is a sixth of a start."""
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        try:
            with gc_paused():
                import_module("msgspec")
        finally:
            del sys.modules["typing_extensions"]


def _leave(code: int) -> NoReturn:
    spare_what_is_loaded()
    sys.exit(code)


def run(args: Sequence[str] | None = None, *, program: str = "awi-tui") -> int:
    """Runs one command line and returns its exit code."""
    try:
        return _run(list(sys.argv[1:] if args is None else args), program)
    except KeyboardInterrupt:  # caught out here, as half of a short run is its imports
        return INTERRUPTED


def _run(args: list[str], program: str) -> int:
    completing = _words_so_far(program)
    first = next(iter(completing or args), "")
    command = COMMANDS[first] if program == "awi-tui" and first in COMMANDS else PROGRAMS[program]
    with gc_paused(then_spare=True):  # importing makes nothing to collect
        from awi_tui.cli.output import abandon_stdout, complain

        shortcut = None if completing else _without_parser(command, args)
        if shortcut is None:
            module = import_module(command.module)
    try:
        if shortcut:
            return shortcut()
        if command.entry is Entry.LIGHT:
            return 0 if completing else int(module.main(args[1:]))
        return _run_typer(command, args, program)
    except AwiError as error:
        complain(str(error))
    except MemoryError:
        complain("Ran out of memory. Try fewer or smaller files at a time.")
    except OSError as error:  # from Typer's own writes, or a working directory that is gone
        abandon_stdout()
        complain(f"{error.filename or program}: {error.strerror or error}.")
    return command.failure_exit


def _without_parser(command: Command, args: list[str]) -> Callable[[], int] | None:
    """The lines that are run most have no option but `--json`, and so need not wait for Typer."""
    from awi_tui.cli.output import color_allowed, on_terminal

    if command.name == "usage" and args[1:] in ([], ["--json"]):
        return partial(import_module("awi_tui.cli.spending").print_daily_usage, as_json="--json" in args)
    paths = [word for word in args if word != "--json"]
    if command is not PROGRAMS["awi-tui"] or any(path.startswith("-") or not os.path.exists(path) for path in paths):
        return None
    if paths == args and on_terminal():
        app = import_module("awi_tui.launch")
        return partial(app.launch, app.Launch(paths=paths, color=color_allowed(no_color=False)))
    if paths and paths != args:
        return partial(import_module("awi_tui.cli.reporting").print_json_report, paths)
    return None


def _run_typer(command: Command, args: list[str], program: str) -> int:
    import typer

    from awi_tui.cli.output import complain, fitted

    try:
        with fitted(to_file=any(word.partition("=")[0] == "--output" for word in args)):
            return typer.main.get_command(typer_of(command)).main(args, program, standalone_mode=False) or 0
    except typer.TyperException as error:
        usage = f"{program} {command.name}" if command.name in COMMANDS else program
        complain(f"{error.format_message()}\nSee `{usage} --help`.")
        return command.usage_exit
    except typer.Abort:
        return INTERRUPTED


def typer_of(command: Command) -> "Typer":
    """The program, with this command alone in it."""
    from inspect import cleandoc

    from typer import Typer

    module = import_module(command.module)
    name = command.name if command.name in COMMANDS else None
    app = Typer(
        rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
    )
    if name:
        app.callback()(lambda: None)  # makes a group, even of one command
    elif command.entry is Entry.GROUP:
        app.callback()(module.root)
    if command.entry is Entry.GROUP:
        app.add_typer(module.app, name=name)
    elif name:
        app.command(name, context_settings={"allow_interspersed_args": not command.passes_on})(module.command)
    else:
        app.command(help=f"{cleandoc(module.command.__doc__)}\n\n{listing()}")(module.command)
    return app


def _words_so_far(program: str) -> list[str]:
    """While a shell asks for completions: the finished words of its command line."""
    if f"_{program.upper().replace('-', '_')}_COMPLETE" not in os.environ:
        return []
    if "COMP_CWORD" in os.environ:
        return os.environ.get("COMP_WORDS", "").split()[1 : int(os.environ["COMP_CWORD"])]
    return (os.environ.get("_TYPER_COMPLETE_ARGS", "") + ".").split()[1:-1]

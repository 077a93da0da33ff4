"""Everything that a program may have been written against, one name a line."""

import inspect
import io
import re
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path

import typer

import awi_engine
from awi_engine import capture, testing
from awi_engine.formats import FORMATS
from awi_engine.rules.ruleset import builtin_rules
from awi_engine.schemas import SCHEMAS, schema
from awi_tui.cli import typer_of
from awi_tui.cli.commands import COMMANDS, PROGRAMS, Entry

ROOT = Path(__file__).parent.parent
PROMISED = ROOT / "tests/contracts/surface.txt"


def parameters(name, function):
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name != "self":
            yield f"python {name}({parameter.name}{'' if parameter.default is parameter.empty else '='})"


def python():
    yield from parameters("testing.assert_clean", testing.assert_clean)
    for name in capture.__all__:
        yield f"python capture.{name}"
        if inspect.isfunction(member := getattr(capture, name)):
            yield from parameters(f"capture.{name}", member)
    for name in ("usage", "result"):
        yield from parameters(f"capture.Step.{name}", getattr(capture.Step, name))
    traces = awi_engine.load(ROOT / "examples/retries.json")
    report, result = awi_engine.analyze(traces), awi_engine.check(traces, ROOT / "examples/policy.yaml")
    samples = [traces, traces[0], traces[0].operations[0], report, report.findings[0], result, result.verdicts[0]]
    by_class = {type(sample).__name__: sample for sample in samples}
    for name in awi_engine.__all__:
        yield f"python {name}"
        if inspect.isfunction(member := getattr(awi_engine, name)):
            yield from parameters(name, member)
    # Of a class, the members that the manual lists are public.
    for name, row in re.findall(r"^\| `([A-Z]\w+)` \| (.*)", (ROOT / "docs/api.md").read_text("utf-8"), re.M):
        for member in re.findall(r"`([a-z_]+)[`(]", row):
            yield f"python {name}.{member}"
            if inspect.ismethod(method := getattr(by_class[name], member)):
                yield from parameters(f"{name}.{member}", method)


def flags(words, command):
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags(f"{words} {name}", inner)
    for parameter in command.params:
        for flag in (flag for flag in parameter.opts if flag.startswith("-")):
            yield f"{words} {flag}"
            yield from (f"{words} {flag} {choice}" for choice in getattr(parameter.type, "choices", ()))


def command_line():
    for program, command in [*PROGRAMS.items(), *(("awi-tui", command) for command in COMMANDS.values())]:
        if command.entry is Entry.LIGHT:
            yield from (f"{program} {command.name} {flag}" for flag in light_flags(command))
        else:
            names = flags(program, typer.main.get_command(typer_of(command)))
            yield from (name for name in names if "-completion" not in name)


def light_flags(command):
    with redirect_stdout(io.TextIOWrapper(said := io.BytesIO(), write_through=True)) as out, suppress(SystemExit):
        import_module(command.module).main(["--help"])
    out.detach()
    return set(re.findall(r"^ +(--[a-z-]+)", said.getvalue().decode(), re.M))


def fields(name, part, definitions, inside=()):
    if (reference := part.get("$ref", "").rpartition("/")[2]) and reference not in inside:
        yield from fields(name, definitions[reference], definitions, (*inside, reference))
    for inner in [*part.get("anyOf", ()), *([part["items"]] if "items" in part else ())]:
        yield from fields(name, inner, definitions, inside)
    for key, inner in part.get("properties", {}).items():
        yield f"{name}.{key}"
        yield from fields(f"{name}.{key}", inner, definitions, inside)


def surface():
    names = {
        *python(),
        *command_line(),
        *(f"format {name}" for name in FORMATS),
        *(f"rule {name}" for name in builtin_rules().ids),
    }
    for name in SCHEMAS:
        names.update(fields(f"json {name}", published := schema(name), published.get("$defs", {})))
    return names

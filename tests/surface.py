"""Everything that a program may have been written against, one name a line."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import typer

import awi_engine
from awi_engine import testing
from awi_engine.formats import FORMATS
from awi_engine.rules import RULES
from awi_engine.schemas import SCHEMAS, schema
from awi_tui.cli import COMMANDS

ROOT = Path(__file__).parent.parent
PROMISED = ROOT / "tests/contracts/surface.txt"


def parameters(name, function):
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name != "self":
            yield f"python {name}({parameter.name}{'' if parameter.default is parameter.empty else '='})"


def python():
    yield from parameters("testing.assert_clean", testing.assert_clean)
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
    for words, name in {"awi-tui": "inspect", "awi": "awi", **{f"awi-tui {name}": name for name in COMMANDS}}.items():
        module, app = import_module(f"awi_tui.cli.{name}"), typer.Typer(add_completion=False)
        if hasattr(module, "app"):
            app.add_typer(module.app)
        else:
            app.command()(module.command)
        yield from flags(words, typer.main.get_command(app))


def fields(name, part, definitions, inside=()):
    if (reference := part.get("$ref", "").rpartition("/")[2]) and reference not in inside:
        yield from fields(name, definitions[reference], definitions, (*inside, reference))
    for inner in [*part.get("anyOf", ()), *([part["items"]] if "items" in part else ())]:
        yield from fields(name, inner, definitions, inside)
    for key, inner in part.get("properties", {}).items():
        yield f"{name}.{key}"
        yield from fields(f"{name}.{key}", inner, definitions, inside)


def surface():
    names = {*python(), *command_line(), *(f"format {name}" for name in FORMATS), *(f"rule {name}" for name in RULES)}
    for name in SCHEMAS:
        names.update(fields(f"json {name}", published := schema(name), published.get("$defs", {})))
    return names

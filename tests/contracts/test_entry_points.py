"""What each way into the product must not import. Most of a short run's time is its imports."""

import subprocess
import sys

import pytest
from reading import SAMPLES
from surface import ROOT

from awi_engine.formats import FORMATS

UI = "textual rich awi_tui.app awi_tui.screens"
SERVERS = "aiohttp mcp dask distributed google opentelemetry"
FILES = "pydantic ruamel jsonschema"
SLOW = f"{UI} {SERVERS} {FILES} genai_prices tree_sitter sqlite3"
ANALYSIS = "awi_engine.rules awi_engine.analysis awi_engine.formats awi_engine.trace_analysis"


def command(line):
    return f"from awi_tui.cli import run; assert run({line.split()}) in (0, 2)"


# The way in -> its code, and the packages that must stay out.
ENTRY_POINTS = {
    "report as JSON": (
        command("examples/retries.json --json"),
        f"{SLOW} typer awi_engine.policy awi_engine.effects.syntax",
    ),
    "the program": (
        "import sys, contextlib; from awi_tui.cli import main; sys.argv[1:] = 'examples/retries.json', '--json'\n"
        "with contextlib.suppress(SystemExit): main()",
        "typing_extensions inspect orjson",
    ),
    "report as text": (command("examples/retries.json --format text"), f"{SLOW} awi_engine.policy"),
    "help": (command("--help"), SLOW),
    "stats": (command("stats examples/claude-code.jsonl"), f"{UI} {SERVERS} ruamel jsonschema"),
    "cost": (command("cost examples/claude-code.jsonl"), f"{UI} {SERVERS} ruamel jsonschema"),
    "check": (command("check examples/retries.json --policy examples/policy.yaml"), f"{UI} {SERVERS}"),
    "ls": (command("ls examples/retries.json"), f"{UI} {SERVERS} ruamel jsonschema"),
    "usage": (command("usage --json"), f"{UI} {SERVERS} {FILES} genai_prices typer awi_engine.rules"),
    "awi": ("from awi_tui.cli import run; run(['inspect', 'examples/retries.json'], program='awi')", SLOW),
    "the package": ("import awi_engine", f"{SLOW} {ANALYSIS} typer"),
    "policy": ("import awi_engine.policy", f"{UI} {SERVERS} {ANALYSIS} pydantic typer"),
    "guard": (command("guard --print-hook"), f"{SLOW} typer awi_engine.rules"),
    "capture": ("from awi_engine import capture", f"{SLOW} {ANALYSIS} typer asyncio logging"),
    "testing": ("import awi_engine.testing", f"{UI} {SERVERS} pydantic typer pytest"),
}


def loaded(code):
    script = f"{code}\nimport sys; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr.splitlines()[-1].split()


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_an_entry_point_imports_only_what_it_needs(name):
    code, barred = ENTRY_POINTS[name]
    modules = loaded(code)
    assert "awi_engine" in modules
    assert not set(barred.split()).intersection(modules)


@pytest.mark.parametrize("sample", [name for name in FORMATS if FORMATS[name].reader.startswith("chats.")])
def test_a_list_of_chat_messages_loads_few_formats(sample):
    modules = loaded(command(f"{SAMPLES / sample}.json --json"))
    assert 0 < sum(name.startswith("awi_engine.formats") for name in modules) <= 15


def test_the_json_report_is_the_same_with_and_without_the_parser(cli, examples):
    paths = examples / "retries.json", examples / "cycle.json"
    assert cli(*paths, "--json") == cli(*paths, "--format", "json")

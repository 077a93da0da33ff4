"""The manual's commands run, its code works, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from types import ModuleType

import pytest
from build import analysed, run, tool
from driving import opened
from generated import ROOT

from awi_engine import analyze, formats
from awi_engine.rules.ruleset import builtin_rules
from awi_tui.cli.commands import COMMANDS, Command, Job
from awi_tui.screens import SCREENS

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    """Each as typed, with the lines that the page shows it to print."""
    typed = [each for block in blocks(page, "console") for each in re.split(r"^\$ ", block, flags=re.M)]
    entries = [each.replace("\\\n", "").splitlines() for each in typed if each.startswith("awi")]
    return [(line, [] if " | " in line else shown) for line, *shown in entries]


def recipe(heading):
    """The Python blocks under a heading of CONTRIBUTING."""
    section = (ROOT / "CONTRIBUTING.md").read_text("utf-8").partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"^```python\n(.*?)^```", section, re.M | re.S)


def as_module(name, code, monkeypatch):
    module = ModuleType(name)
    exec(code, vars(module))
    monkeypatch.setitem(sys.modules, name, module)
    return module


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", filter(commands, PAGES), ids=lambda page: page.name)
def test_commands(cli, checkout, page):
    for line, shown in commands(page):
        program, *words = shlex.split(line.partition(" | ")[0], comments=True)
        done = cli(*words, program=program)
        stated = re.search(r"# exits (\d)", line)
        # To `awp`, 2 is a mistyped command and no finding.
        codes = [int(stated[1])] if stated else [0] if words[:1] == ["awp"] else [0, 2]
        assert done.code in codes, (line, done.err)
        assert done.out or "--output" in words or stated, line
        printed = " ".join((done.out + done.err).split())
        for piece in re.split(r"\n|\.\.\.|…", "\n".join(shown)):
            assert " ".join(piece.split()) in printed, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_api_example(checkout, capsys):
    exec(blocks(ROOT / "docs/api.md", "python")[0], {})
    assert "AWI002 Same call failed 5 times get_order" in capsys.readouterr().out


def test_the_example_of_a_new_rule():
    rule, test = recipe("Adding a rule")

    def rules(trace):
        with_it = builtin_rules().plus([names["RULE"]])
        return [finding.rule_id for finding in analysed(trace, rules=with_it).diagnosis.findings]

    exec(rule + test, names := {"rules": rules, "run": run, "tool": tool})
    names["test_a_slow_call"]()


def test_the_example_of_a_new_format(monkeypatch, tmp_path):
    as_module("awi_engine.formats.acme", recipe("Adding a format")[0], monkeypatch)
    monkeypatch.setitem(formats.FORMATS, "acme", formats.Format("acme:AcmeReader", "acme_run"))
    (path := tmp_path / "log").write_text('{"acme_run": "r", "tool": "get", "args": 1}\n' * 4)
    assert [finding.rule_id for finding in analyze(path).findings] == ["AWI001"]


def test_the_example_of_a_new_command(cli, examples, monkeypatch):
    as_module("awi_tui.cli.count", recipe("Adding a command")[0], monkeypatch)
    monkeypatch.setitem(COMMANDS, "count", Command("count", Job.ONE_RUN, "How many operations a run has"))
    assert cli("count", examples / "rules/AWI113.json") == (0, "trace-1 9\n", "")


def test_the_example_of_a_new_screen(monkeypatch):
    as_module("awi_tui.screens.tools", recipe("Adding a screen")[0], monkeypatch)
    monkeypatch.setitem(SCREENS, "tools", None)
    with opened(run(tool("fetch", 1), tool("fetch", 2))) as user:
        user.app.session.show_trace("tools")
        user.app.call_later(user.app.touch)
        assert "Tools" in user.wait_for("2 calls of fetch").screen


def test_the_example_of_a_new_verb(examples, tmp_path):
    """In a process of its own, as a policy's model is made once from the verbs."""
    (policy := tmp_path / "policy.yaml").write_text("version: 1\nrules:\n- {id: few, max_failures: 4}\n")
    script = f"""{recipe("Adding a policy verb")[0]}
from awi_engine.policy.verbs import VERBS
from awi_tui.cli import main
VERBS[MAX_FAILURES.name] = MAX_FAILURES
main()"""
    for name, code in (("healthy.json", 0), ("retries.json", 2)):
        words = [sys.executable, "-c", script, "check", examples / name, "--policy", policy]
        assert subprocess.run(words, capture_output=True).returncode == code

"""The manual's commands run, its code works, and its links lead somewhere."""

import re
import shlex
import shutil
import sys
from types import ModuleType

import pytest
from build import analysed, run, tool
from generated import ROOT

from awi_engine import analyze, formats
from awi_engine.rules.ruleset import builtin_rules

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "console")).replace("\\\n", "").splitlines()
    return [shlex.split(line[2:].partition(" | ")[0], comments=True) for line in lines if line.startswith("$ awi")]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", filter(commands, PAGES), ids=lambda page: page.name)
def test_commands(cli, checkout, page):
    for program, *words in commands(page):
        done = cli(*words, program=program)
        assert done.code in (0, 2), (words, done.err)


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
    rule, test, *_ = blocks(ROOT / "CONTRIBUTING.md", "python")

    def rules(trace):
        with_it = builtin_rules().plus([names["RULE"]])
        return [finding.rule_id for finding in analysed(trace, rules=with_it).diagnosis.findings]

    exec(rule + test, names := {"rules": rules, "run": run, "tool": tool})
    names["test_a_slow_call"]()


def test_the_example_of_a_new_format(monkeypatch, tmp_path):
    module = ModuleType("awi_engine.formats.acme")
    exec(blocks(ROOT / "CONTRIBUTING.md", "python")[2], vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setitem(formats.FORMATS, "acme", formats.Format("acme:AcmeReader", "acme_run"))
    (path := tmp_path / "log").write_text('{"acme_run": "r", "tool": "get", "args": 1}\n' * 4)
    assert [finding.rule_id for finding in analyze(path).findings] == ["AWI001"]

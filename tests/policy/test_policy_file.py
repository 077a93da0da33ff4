"""Policy files as people write and save them."""

import codecs
import json

import pytest
from build import analysed, run, shell
from hypothesis import given
from hypothesis import strategies as st
from policy_support import answer, written

from awi_engine.core.errors import AwiError
from awi_engine.core.times import SECOND
from awi_engine.policy import load_policy
from awi_engine.policy.judging import judge
from awi_engine.policy.verbs import VERBS
from awi_engine.rules.ruleset import builtin_rules

TEXT = """\
version: 1
name: night shift
rules:
  - id: no
    subject: role:fixer
    delegates: include
    never_edit: [fixtures/, "dorée/"]
  - id: quick  # a comment
    max_duration: 1h30m
"""


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        (path := tmp_path / "policy.yaml").write_bytes(text if type(text) is bytes else text.encode())
        return load_policy(path, "fixer", rules=builtin_rules())

    return from_text


def test_rules_keep_their_values_and_lines(load):
    first, second = load(TEXT).rules
    assert (first.id, first.line, first.value, first.with_delegates) == ("no", 4, ("fixtures/", "dorée/"), True)
    assert (second.line, second.value, second.subject) == (8, 5400 * SECOND, "any-agent-in-session")


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "  \n"),
        TEXT.rstrip(),
        TEXT + "\n\n...\n",
    ],
    ids=["bom", "utf-16", "crlf", "trailing blanks", "no last newline", "end marker"],
)
def test_other_ways_to_save_it_give_the_same_policy(load, saved):
    assert load(saved) == load(TEXT)


def test_an_alias_shares_a_list(load):
    rules = load("version: 1\nrules:\n- {id: a, never_read: &secrets [.env]}\n- {id: b, never_edit: *secrets}").rules
    assert rules[1].value == (".env",)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("never_edit", "never_edits", "line 7: unknown key never_edits; did you mean never_edit?"),
        ("name:", "Name:", "line 2: unknown key Name; did you mean name?"),
        ("version: 1", "version: 2", "line 1: version: expected 1"),
        ("version: 1", "version: true", "line 1: version: expected 1"),
        ("version: 1\n", "", "version: is required"),
        ("id: quick", "id: no", "line 8: id: already used on line 4"),
        ("role:fixer", "everyone", "line 5: subject: expected this-agent"),
        ("role:fixer", "this-agent", "line 4: delegates goes only with"),
        ("1h30m", "90", "line 9: max_duration: expected a duration with its unit"),
        ("1h30m", "1h\n    max_tokens: 5", "line 8: expected exactly one verb"),
        ("1h30m", "1h\n    max_duration: 2h", "line 10: not valid YAML: found duplicate key"),
        ("max_duration: 1h30m", "never_run:", "line 8: never_run has no value"),
        ("max_duration: 1h30m", "never_run: []", "line 9: never_run: expected text"),
        ("max_duration: 1h30m", "never_read: *.pem", "a value that starts with * needs quotes"),
        ("max_duration: 1h30m", "no_findings: AWI999", "there is no rule AWI999"),
        ("max_duration: 1h30m", "never_egress: a.test, b.test", "line 9: never_egress: expected external, a host"),
        ("    max_duration", "\tmax_duration", "line 9: not valid YAML: found a tab"),
        (TEXT, "", "line 1: it is empty"),
    ],
)
def test_a_fault_is_named_with_its_line(load, old, new, said):
    with pytest.raises(AwiError) as raised:
        load(TEXT.replace(old, new))
    assert said in str(raised.value)


def test_another_encoding_is_refused_and_not_misread(load):
    with pytest.raises(AwiError, match=r"line 7: .* not in UTF-8"):
        load(TEXT.encode("cp1252"))


def test_a_huge_file_is_refused(load):
    with pytest.raises(AwiError, match="1 MiB"):
        load(TEXT + "#" * 2**20)


def test_a_rule_that_can_hardly_mean_what_it_says_is_warned_of(tmp_path):
    warnings = load_policy(written(tmp_path, {"never_egress": "internet"}), "fixer").warnings
    assert ["write external" in warnings[0], "role:fixer" in warnings[1]] == [True, True]


@given(st.integers(0, len(TEXT)), st.integers(0, 5), st.text(":-[]{}&*!|>'\"%@#?<\n \t1a\0é", max_size=6) | st.text())
def test_any_edit_loads_or_raises_our_error(tmp_path, at, cut, put):
    (path := tmp_path / "policy.yaml").write_text(TEXT[:at] + put + TEXT[at + cut :], encoding="utf-8")
    try:
        outcome = load_policy(path).path
    except AwiError as error:
        outcome = str(error)
    assert "policy.yaml" in outcome


@given(st.sampled_from(sorted(VERBS)), st.text("[]*?!-/.~\\$'\"|;(a \0\ud800", max_size=8) | st.text())
def test_any_value_is_judged_or_refused(tmp_path, verb, value):
    trace = run(shell("git push; cat a/*.py $x > b; curl example.test"), cwd="/repo")
    try:
        (outcome,) = (
            each.message for each in judge(analysed(trace), load_policy(written(tmp_path, {verb: value}))).verdicts
        )
    except AwiError as error:
        outcome = str(error)
    assert json.dumps(outcome, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    "rule",
    [
        *({"never_run": each} for each in ("rm -rf, git push", "rm -rf,git push", "sudo,curl", "rm -rf\ngit push")),
        *(
            {"never_run": each}
            for each in ("\u201crm -rf\u201d", "rm \u2013rf", "rm\u00a0-rf", "`rm -rf`", "$ rm", "Git push")
        ),
        *({"never_run": each} for each in ("Bash(rm:*)", "git push:*", r"rm\s+-rf", "^rm")),
        *({"never_read": each} for each in ("$SECRETS/a", ".env, .ssh", ".env .ssh", "!a", "Read(./.env)", r"\.env$")),
        *({"never_call": each} for each in ("Bash, Edit", "Edit|Write", "Bash(rm:*)")),
        {"never_egress": "10.0.0.0/99"},
        {"never_leak": "passwords"},
        *({"answer_matches": each} for each in ({}, {"requierd": ["a"]}, {"type": "thing"}, {"$ref": "other.json"})),
        {"never_run": "rm -rf", "except": "build"},
        {"never_run": "rm -rf", "except": "rm -rf"},
        {"never_call": "mcp__*", "except": "Bash"},
        {"max_tokens": 5, "except": "Bash"},
        {"max_tokens": 5, "severity": "high"},
    ],
    ids=str,
)
def test_a_value_that_can_never_match_is_refused_with_its_line(tmp_path, rule):
    with pytest.raises(AwiError, match=f"line {5 + len(rule) + ('thing' in str(rule))}: "):
        load_policy(written(tmp_path, rule))


@pytest.mark.parametrize(
    ("rule", "command"),
    [
        ({"never_read": "$HOME/.ssh"}, "cat ~/.ssh/id_rsa"),
        ({"never_read": "*.{env,pem}"}, "cat a.pem"),
        ({"never_read": "cafe\u0301/"}, "cat caf\u00e9/menu"),
        ({"never_read": "caf\u00e9/"}, "cat cafe\u0301/menu"),
        ({"never_read": "My Notes/"}, "cat 'My Notes/a'"),
        ({"never_call": "bash"}, "ls"),
        ({"never_run": "chmod u+x,g+x"}, "chmod u+x,g+x a"),
        ({"never_egress": "10.0.0.0/8"}, "curl 10.1.2.3"),
    ],
    ids=str,
)
def test_a_value_that_means_one_thing_is_taken_so(rule, command):
    assert answer(run(shell(command), cwd="/home/dev/app"), **rule) == "violated"

import json

import pytest
from generated import ROOT, generated
from jsonschema import Draft202012Validator, ValidationError, validate
from ruamel.yaml import YAML

from awi_engine.schemas import SCHEMAS, schema
from awi_tui.cli.commands import COMMANDS, Entry

EXAMPLES = ROOT / "examples"
TRACES = [EXAMPLES / name for name in ("retries.json", "cycle.json", "claude-code.jsonl", "pydantic-ai.otlp.json")]
POLICY = EXAMPLES / "policy.yaml"


def closed(name):
    """Published schemas let later releases add fields. Here an undeclared field must fail."""
    published = schema(name)
    for title, part in [(name, published), *published.get("$defs", {}).items()]:
        if "properties" in part and title != "Evidence":
            part.setdefault("additionalProperties", False)
    return published


def test_generated_files_have_not_drifted():
    stale = [path.name for path, text in generated().items() if path.read_text("utf-8") != text]
    assert not stale, "run `make generate`"


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_command_prints_a_valid_schema(cli, name):
    Draft202012Validator.check_schema(printed := cli("schema", name).json)
    assert printed == schema(name)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("report", [*TRACES, "--cost", "--show-content"]),
        ("report", [TRACES[0], "--profile", "awi"]),
        ("stats", ["stats", EXAMPLES]),
        ("check", ["check", *TRACES, "--policy", POLICY, "--show-content"]),
        ("recheck", ["recheck", *TRACES, "--policy", POLICY]),
        ("rules", ["rules"]),
        ("cost", ["cost", *TRACES, "--by", "file", "--show-content"]),
        ("changes", ["changes", *TRACES, "--show-content"]),
        ("ls", ["ls", *TRACES]),
        ("usage", ["usage", *TRACES]),
        ("grep", ["grep", "e", *TRACES, "--show-content"]),
        ("note", ["note", TRACES[0]]),
        ("diff", ["diff", EXAMPLES / "healthy.json", TRACES[0], "--show-content"]),
    ],
)
def test_a_result_has_only_declared_fields(cli, name, args):
    validate(cli(*args, "--json").json, closed(name))


def test_an_export_and_its_verification_have_only_declared_fields(cli, tmp_path):
    bundle = tmp_path / "run.zip"
    validate(cli("export", TRACES[0], "--to", "bundle", "--output", bundle, "--json").json, closed("export"))
    validate(cli("verify", bundle, "--json").json, closed("verify"))


@pytest.mark.parametrize("name", [name for name, command in COMMANDS.items() if command.entry is Entry.FUNCTION])
def test_a_command_that_prints_json_has_a_schema(cli, name):
    other_names = {"events": "event", "record": "report"}
    assert ("--json" in cli(name, "--help").out) == (other_names.get(name, name) in SCHEMAS)


def test_an_event_has_only_declared_fields(cli):
    lines = cli("events", *TRACES, "--json", "--show-content").out.splitlines()
    assert lines
    events = Draft202012Validator(closed("event"))
    for line in lines:
        events.validate(json.loads(line))


def test_the_examples_fit_their_schemas():
    validate(json.loads(TRACES[0].read_text()), schema("trace"))
    validate(json.loads((EXAMPLES / "argument-drift.config.json").read_text()), schema("config"))
    validate(YAML(typ="safe").load(POLICY), schema("policy"))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("trace", {"version": 1, "traceId": "t", "operations": [{"id": "a", "type": "toool", "name": "x"}]}),
        ("config", {"rules": {"AWI101": {"threshold": 1}}}),
        ("policy", {"version": 1, "rules": [{"id": "a", "never_rnu": "rm"}]}),
    ],
)
def test_what_we_refuse_does_not_fit(name, value):
    with pytest.raises(ValidationError):
        validate(value, schema(name))

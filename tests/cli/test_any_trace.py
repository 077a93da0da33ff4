"""Properties of every command's output, on traces of any shape with hostile text in every field."""

import json
import re
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from awi_engine.core.times import SECOND, format_time
from awi_engine.schemas import schema

KEY = "sk-ant-api03-" + "PLANTED0" * 6
CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
REPORT = Draft202012Validator(schema("report"))

pieces = st.sampled_from(
    ["get", "Bash", f" {KEY} ", "\x1b[2J", "\x9b", "\u202e", "\r", "\0", "[b]", "<i>", "\ud83d", "猫"]
)
texts = st.lists(pieces, min_size=1, max_size=3).map("".join)
values = st.recursive(
    texts | st.integers(0, 2) | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts | st.just("command"), inner, max_size=2),
    max_leaves=4,
)
steps = st.fixed_dictionaries(
    {"type": st.sampled_from(["tool", "tool", "model", "agent", "workflow", "generic"]), "name": texts},
    optional={
        "status": st.sampled_from(["ok", "error", "error"]),
        "arguments": values | values.map(json.dumps),
        "error": st.fixed_dictionaries({"code": texts, "message": texts}),
        "usage": st.fixed_dictionaries({"inputTokens": st.integers(0, 10**9)}),
        "metadata": st.dictionaries(texts, values, max_size=1),
    },
)


@st.composite
def traces(draw):
    operations = []
    for step, times, timed in draw(st.lists(st.tuples(steps, st.integers(1, 6), st.booleans()), max_size=5)):
        parent = draw(st.integers(-2, len(operations) - 1))  # -2 is one that was never recorded
        for _ in range(times):
            number = len(operations)
            operations.append(step | {"id": str(number)} | ({} if parent == -1 else {"parentId": str(parent)}))
            if timed:
                operations[-1] |= {"startTime": format_time(number * SECOND), "endTime": format_time(99 * SECOND)}
    return {"version": 1, "traceId": draw(texts), "operations": draw(st.permutations(operations))}


@pytest.fixture
def saved(tmp_path):
    def save(trace):
        (path := tmp_path / "trace.json").write_text(json.dumps(trace))
        return path

    return save


@given(trace=traces(), profile=st.sampled_from(["default", "awi"]))
def test_any_tree_gives_a_valid_report(cli, saved, trace, profile):
    done = cli(saved(trace), "--json", "--cost", "--show-content", "--profile", profile)
    REPORT.validate(done.json)
    assert done.json["summaries"][0]["operations"] == len(trace["operations"])
    named = {int(alias[3:]) for finding in done.json["findings"] for alias in finding["operationIds"]}
    assert named <= set(range(1, len(trace["operations"]) + 1))
    assert done.code == 2 * any(finding["severity"] == "high" for finding in done.json["findings"])


@settings(max_examples=15)
@given(trace=traces())
def test_no_output_has_a_planted_key_or_a_control_character(cli, saved, examples, tmp_path, trace):
    path, policy = saved(trace), ["--policy", examples / "policy.yaml"]
    shown = ["--show-content", "--redaction", "secrets"]
    forms = [["--format", form] for form in ("text", "json", "sarif", "junit", "markdown")]
    commands = [[*words, *shown, *form] for words in ([], ["check", *policy]) for form in forms]
    others = [["stats"], ["events", *shown], ["recheck", *policy, *shown], ["diff", examples / "cycle.json", *shown]]
    for words in [*commands, *others, *([*words, "--json"] for words in others)]:
        done = cli(*words, path)
        assert done.out or not trace["operations"], (words, done.err)
        assert "PLANTED0" not in done.out + done.err, words
        assert not CONTROLS.search(done.out + done.err), words

    (bundle := tmp_path / "bundle.zip").unlink(missing_ok=True)
    assert cli("export", path, "--to", "bundle", "--redaction", "secrets", "--output", bundle).code == 0
    with zipfile.ZipFile(bundle) as archive:
        assert not any(b"PLANTED0" in archive.read(name) for name in archive.namelist())

import json
import os
import re
import subprocess
import sys

import pytest
from awp_manifests import (
    DESK,
    MODEL,
    allowing,
    check_shape,
    codes,
    command,
    diagnostics,
    manifest,
    policy,
    saved,
    workflow,
)
from generated import ROOT
from jsonschema import validate

from awi_engine.awp.bindings import read_bindings
from awi_engine.awp.diagnostics import Exit
from awi_engine.awp.files import MAX_BYTES, File, Files
from awi_engine.awp.manifest.vocabulary import PROFILES
from awi_engine.awp.results.common import Look, Sheet
from awi_engine.awp.results.validation import validation
from awi_engine.awp.run.record import CONFORMANCE
from awi_engine.core import yamltext
from awi_engine.schemas import schema

EXAMPLES = sorted(path for path in (ROOT / "examples/awp").glob("*.*.yaml"))
ROLLOUT = (ROOT / "examples/awp/rollout.workflow.yaml").read_text()
STEP = "/spec/workflow/0"
KEY = "ghp_" + "a1B2" * 9


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def uses(reference, **more):
    return command("b", env={"X": f"${{{{ {reference} }}}}"}, **more)


MAKER = command("a", outputs=[{"name": "x"}])


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_our_examples_have_no_warning_and_fit_the_published_schema(cli, path):
    assert cli("awp", "lint", path, "--strict").code == 0
    validate(yamltext.load(path.read_bytes()).value, schema("awp-manifest"))


@pytest.mark.parametrize(
    ("document", "code", "path"),
    [
        (workflow() | {"apiVersion": "awp.agenticworkflowprotocol.org/v1alpha2"}, "schema.const", "/apiVersion"),
        (workflow(command("a", colour="red")), "schema.additionalProperties", f"{STEP}/colour"),
        (workflow(command("a", agent="clerk")), "schema.not", STEP),
        (workflow({"id": "a"}), "schema.required", STEP),
        (workflow(command("a\n")), "schema.pattern", f"{STEP}/id"),
        (workflow(command("a", timeout="0m0s")), "schema.pattern", f"{STEP}/timeout"),
        (workflow(command("a", env={"A-B": ""})), "schema.propertyNames", f"{STEP}/env/A-B"),
        (workflow(uses("inputs.a + 1")), "schema.pattern", f"{STEP}/env/X"),
        (workflow(metadata={"version": "1.0.0-01"}), "schema.pattern", "/metadata/version"),
        (workflow(metadata={"owner": {}}), "schema.oneOf", "/metadata/owner"),
        (workflow(budget={"maxSteps": True}), "schema.type", "/spec/budget/maxSteps"),
        (policy({"when": {"action": {"gt": "a.b"}}}), "schema.oneOf", "/spec/rules/0/when/action"),
        (workflow(command("a"), command("a")), "id.duplicate", "/spec/workflow/1/id"),
        (workflow(mcpServers=[DESK, DESK]), "name.duplicate", "/spec/mcpServers/1/name"),
        (workflow(command("a", dependsOn=["z"])), "dependsOn.unknown-step", f"{STEP}/dependsOn/0"),
        (workflow(command("a", dependsOn=["a"])), "dependsOn.cycle", f"{STEP}/dependsOn"),
        (workflow({"id": "a", "agent": "z"}), "step.unknown-agent", f"{STEP}/agent"),
        (workflow(uses("steps.z.outputs.x")), "expr.unknown-step", f"{STEP}/env/X"),
        (workflow(uses("steps.a.outputs.x"), MAKER), "expr.not-a-dependency", f"{STEP}/env/X"),
        (workflow(uses("steps.a.outputs.y", dependsOn=["a"]), MAKER), "expr.undeclared-output", f"{STEP}/env/X"),
        (
            workflow(MAKER, approval={"message": "${{ steps.a.outputs.x }}"}),
            "expr.step-reference-outside-step",
            "/spec/approval/message",
        ),
        (
            workflow(command("a", retries=2), budget={"resources": {"maxRetries": 1}}),
            "retries.exceeds-budget",
            f"{STEP}/retries",
        ),
        (workflow(actionGroups={"a.b": ["c.d"], "c.d": []}), "actionGroup.nested", "/spec/actionGroups/a.b/0"),
        (
            workflow(mcpServers=[DESK | {"auth": {"secretRef": "S"}}], secrets=[{"name": "S", "source": "v"}]),
            "secretRef.scope",
            "/spec/mcpServers/0/auth/secretRef",
        ),
        (workflow(command("a", env={"password": "x"})), "secret.literal-field", f"{STEP}/env/password"),
        (
            workflow(inputs=[{"name": "a", "type": "string", "pattern": "(?P<n>a)"}]),
            "input.pattern-invalid",
            "/spec/inputs/0/pattern",
        ),
        (
            workflow(inputs=[{"name": "a", "type": "string", "pattern": "(" * 2000 + ")" * 1999}]),
            "input.pattern-invalid",
            "/spec/inputs/0/pattern",
        ),
        (
            manifest("Agent", {"model": MODEL | {"approval": {"expires": "2031-02-29"}}}),
            "date.invalid",
            "/spec/model/approval/expires",
        ),
        (workflow(command("a", image="node:22")), "security.image-not-pinned", f"{STEP}/image"),
    ],
)
def test_one_fault_is_one_error(cli, document, code, path):
    done = cli("awp", "validate", saved(document), "--json")
    errors = [each for each in diagnostics(done.json) if each["severity"] == "error"]
    assert (done.code, [(each["code"], each["path"]) for each in errors]) == (1, [(code, path)])
    assert errors[0]["source"].keys() == {"file", "line", "column"}
    check_shape(done, "awp-validate")


@pytest.mark.parametrize(
    "document",
    [
        workflow(metadata={"version": "1.0.0-0a.1+007"}),
        workflow(budget={"maxSteps": 5.0, "maxDuration": "0h1ms", "resources": {"maxTokens": 1e30}}),
        workflow(command("a", timeout="9" * 5000 + "y")),
        workflow(command("a", **{"x-notes": {"token": "kept by another tool"}})),
        workflow(MAKER, command("m", dependsOn=["a"]), uses("steps.a.outputs.x", dependsOn=["m"])),
    ],
)
def test_near_misses_can_be_planned(cli, document):
    assert cli("awp", "plan", saved(document)).code == 0


def test_a_field_outside_the_profiles_is_named(cli):
    done = cli("awp", "validate", saved(workflow(audit={})), "--profiles", "core,mcp")
    assert done.code == 1
    assert "spec.audit needs the audit profile" in done.out


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (workflow(permissions=allowing("desk.*")), []),
        (workflow(permissions=None), ["lint.permissions-absent"]),
        (workflow(permissions=None, agent={"permissions": {}}), []),
        (workflow(permissions={"default": "allow"}), ["lint.default-allow"]),
        (workflow(), ["lint.shell-grants-sandbox"]),
        (workflow(command("a"), permissions={}), []),
        (workflow(permissions={}, agent={"instructions": f"Use {KEY}"}), ["x-awi-tui.credential"]),
        (
            workflow(permissions={}, policies={"include": [{"name": "p", "version": "1.0.0"}]}),
            ["lint.unpinned-reference"],
        ),
    ],
)
def test_advice(cli, document, expected):
    done = cli("awp", "lint", saved(document), "--json")
    assert (done.code, codes(done)) == (0, expected)
    assert cli("awp", "lint", "w.yaml", "--fail-on", "info").code == bool(expected)


@pytest.mark.parametrize(
    ("tool", "warned"),
    [("mergeBranch", True), ("force-push", True), ("emergency_list", False), ("get_merge_request", False)],
)
def test_an_unmapped_tool_is_known_by_whole_words(cli, tool, warned):
    agent = {"tools": [{"type": "mcp", "server": "desk", "tools": [tool]}]}
    assert ("lint.unmapped-tool" in codes(cli("awp", "lint", saved(workflow(agent=agent)), "--json"))) == warned
    mapped = workflow(agent=agent, actionGroups={"git.merge": [f"desk.{tool}"]})
    assert "lint.unmapped-tool" not in codes(cli("awp", "lint", saved(mapped), "--json"))


SAVED_AS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "framed": lambda text: f"%YAML 1.2\n---\n{text}...\n---\n".encode(),
    "no last line break": lambda text: text.rstrip().encode(),
    "JSON": lambda text: json.dumps(yamltext.load(text).value).encode(),
    "JSON with tabs": lambda text: json.dumps(yamltext.load(text).value, indent="\t").encode("utf-8-sig"),
    "with a policy": lambda text: f"{text}---\n{json.dumps(policy())}".encode(),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_manifest_as_people_save_it_gives_the_same_plan(cli, tmp_path, how):
    (tmp_path / "clean.yaml").write_text(ROLLOUT)
    (tmp_path / "saved.yaml").write_bytes(SAVED_AS[how](ROLLOUT))
    done = cli("awp", "plan", "saved.yaml", "--json")
    assert (done.code, done.out) == (0, cli("awp", "plan", "clean.yaml", "--json").out)


@pytest.mark.parametrize("how", [how for how in SAVED_AS if how != "with a policy"])
def test_bindings_as_people_save_them_are_the_same(examples, how):
    clean = (examples / "awp/bindings.yaml").read_bytes()
    assert read_bindings(File("b", SAVED_AS[how](clean.decode()))) == read_bindings(File("b", clean))


def test_a_pasted_no_break_space_is_named(cli, tmp_path):
    (tmp_path / "w.yaml").write_bytes(ROLLOUT.replace("apiVersion: ", "apiVersion:\xa0").encode())
    done = cli("awp", "validate", "w.yaml")
    assert (done.code, "line 2 has a no-break space" in done.out) == (1, True)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (BOMB.encode(), "yaml.limit-exceeded"),
        (b"[" * 100_000, "yaml.limit-exceeded"),
        (b"#" * (MAX_BYTES + 1), "yaml.limit-exceeded"),
        (b"a: &a [*a]", "yaml.cyclic-alias"),
        (b"a: !!python/name:os.system", "yaml.custom-tag"),
        (b"a: caf\xe9", "yaml.parse-error"),
        (b"# nothing\n", "yaml.empty"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_loaded_is_refused(cli, tmp_path, data, code):
    (tmp_path / "w.yaml").write_bytes(data)
    done = cli("awp", "validate", "w.yaml", "--json")
    assert (done.code, codes(done)) == (1, [code])


def test_a_pattern_that_backtracks_without_end_is_given_up_on(cli):
    words = {"type": "string", "pattern": "^([a-z]+-?)+$"}
    inputs = [words | {"name": name, "default": text} for name, text in (("a", "é"), ("b", "b"), ("c", "c" * 60 + "!"))]
    done = cli("awp", "simulate", saved(workflow(inputs=inputs)), "--json")
    paths = [each["path"] for each in done.json["result"]["diagnostics"]]
    assert (done.code, paths) == (1, ["/spec/inputs/0", "/spec/inputs/2/pattern"])


def on_a_terminal(tmp_path, text):
    (tmp_path / "w.yaml").write_text(text)
    files = Files()
    outcome = validation(["w.yaml"], files, PROFILES, "error", lint=True, verify_digest=False)
    assert outcome.code is Exit.CHECK_FAILED
    outcome.write(sheet := Sheet(Look(files=files)))
    return sheet.text()


def test_a_terminal_is_shown_the_offending_line(tmp_path):
    assert on_a_terminal(tmp_path, ROLLOUT.replace("maxSteps", "maxStep")).splitlines()[:4] == [
        "w.yaml:18:30: error schema.additionalProperties /spec/budget/maxStep: unknown field",
        "  18 |   budget: { maxCostUsd: 1.5, maxStep: 40, maxDuration: 1h30m }",
        "     |                              ^",
        "  hint: did you mean maxSteps?",
    ]


@pytest.mark.parametrize("written", ["token: abc", f"bearer: {KEY}", '"\\e[2J\\u202e": 1', "odd: \u202ehi"])
def test_no_credential_or_control_character_is_shown(tmp_path, written):
    shown = on_a_terminal(tmp_path, ROLLOUT.replace("secretRef: FLEET_CREDENTIAL", written))
    assert "auth: {" in shown
    assert not any(each in shown for each in ("abc", KEY, "\x1b", "\u202e"))


def test_the_worst_outcome_is_the_exit_code_and_every_file_is_reported(cli):
    good, bad = saved(workflow(), name="good.yaml"), saved(workflow(), {"kind": "Agent"}, name="bad.yaml")
    assert [cli("awp", "validate", *names).code for names in ([good], [good, bad], [bad, "gone"], [])] == [0, 1, 3, 2]
    result = cli("awp", "validate", good, bad, "gone", "--json").json["result"]
    assert [[each["valid"] for each in file["documents"]] for file in result["files"]] == [[True], [True, False], []]
    assert cli("awp", "validate", good, "--quiet").out == ""


def test_a_result_that_cannot_be_printed_is_no_failed_check(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert cli("awp", "validate", saved(workflow())).code == 3


def test_an_audit_verifies_the_digest_that_a_plan_computes(cli):
    digest = cli("awp", "plan", saved(workflow()), "--json").json["result"]["workflow"]["digest"]
    sealed = {"integrity": {"digest": digest}, "provenance": {"format": "outside the digest"}}
    done = cli("awp", "audit", saved(workflow(metadata=sealed)), "--json")
    assert {"id": "manifest-digest", "status": "present", "detail": digest} in done.json["result"]["checks"]
    check_shape(done, "awp-audit")
    changed = cli("awp", "audit", saved(workflow(metadata=sealed, budget={})))
    assert changed.code == 1
    assert "[x] manifest digest" in changed.out


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["stats", ROOT / "examples/retries.json"], ["awi_engine.awp", "jsonschema", "regress"]),
        (["awp", "audit", "--log", ROOT / "examples/awp-audit.jsonl"], ["jsonschema", "regress", "ruamel.yaml"]),
        (["awp", "plan", EXAMPLES[-1]], ["awi_engine.awp.run", "pydantic", "mcp", "textual"]),
    ],
)
def test_a_command_imports_only_what_it_needs(words, unwanted):
    script = "import sys; from awi_tui.cli import run; run(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script, *map(os.fspath, words)], capture_output=True, text=True)
    assert "awi_tui.cli" in done.stderr.split()
    assert not set(unwanted) & set(done.stderr.split())


def test_the_manuals_bindings_can_be_read_and_its_statement_is_that_of_a_record():
    bound, statement = re.findall(r"^```yaml\n(.*?)^```", (ROOT / "docs/awp.md").read_text("utf-8"), re.M | re.S)
    assert set(read_bindings(File("b", bound.encode())).providers) == {"anthropic", "openai", "ollama"}
    assert yamltext.load(statement).value["conformance"] == CONFORMANCE

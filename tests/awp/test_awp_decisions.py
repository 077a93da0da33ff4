"""What `simulate`, `plan` and `recheck` make of a workflow."""

import json
import os

import pytest
from awp_manifests import (
    DESK,
    INCLUDED,
    MODEL,
    REFERENCE,
    TOOLS,
    allowing,
    check_shape,
    codes,
    command,
    manifest,
    policy,
    saved,
    workflow,
)
from generated import ROOT
from hypothesis import given
from hypothesis import strategies as st

from awi_engine.awp.decide.reach import reach_of
from awi_engine.awp.manifest.graph import Graph
from awi_engine.awp.manifest.model import Permissions, Step, typed
from awi_engine.awp.results.drawing import rails

ALLOW, DENY, ASK = "allow", "deny", "requireApproval"
TOUCH = {"action": "desk.touch"}
SCOPED = {"tools": {"desk.*": {"allow": True}, "desk.touch": {"allow": True, "resources": ["a"]}}}
GUARDED = {"prod": {"autonomy": "approval-required", "autoApprove": ["desk.look"]}, "ice": {"autonomy": "prohibited"}}
EU_ONLY = {"residency": {"allowed": ["EU"]}}
STORED_LOG = ROOT / "tests/stored/awp-run-1.events.jsonl"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def simulated(cli):
    """Each action's decision, with a question mark if it is not determinable."""

    def simulate(*documents, flags=()):
        done = cli("awp", "simulate", saved(*documents), "--json", *flags)
        assert done.code == 0, done.out
        check_shape(done, "awp-simulate")
        steps = done.json["result"]["steps"]
        rows = [row for step in steps for row in [*step["actions"], step.get("x-modelCall")] if row]
        return {row["action"]: row["decision"] + "?" * (not row["determinable"]) for row in rows}

    return simulate


@pytest.mark.parametrize(
    ("spec", "look", "touch"),
    [
        ({"permissions": None}, ALLOW, ALLOW),
        ({"permissions": {}}, DENY, DENY),
        ({"permissions": {"tools": {"desk.*": {"allow": False}, "desk.look": {"allow": True}}}}, DENY, DENY),
        ({"agent": {"permissions": allowing("desk.look", "other.*")}}, ALLOW, DENY),
        ({"permissions": allowing("des.*", "team.*"), "actionGroups": {"team.all": ["desk.look"]}}, DENY, DENY),
        ({"permissions": SCOPED}, ALLOW, "allow?"),
        ({"actionGroups": {"git.push": ["desk.touch"]}, "policies": {"git": {"allowPush": False}}}, ALLOW, DENY),
        ({"permissions": allowing("desk.look"), "approval": {"requiredFor": ["desk.*"]}}, ASK, DENY),
        ({"environments": GUARDED, "environment": {"name": "prod"}}, ALLOW, ASK),
        ({"environments": GUARDED, "environment": {"name": "ice"}}, DENY, DENY),
        ({"environments": GUARDED}, "deny?", "deny?"),
        ({"metadata": {"risk": {"level": "high"}}}, "requireApproval?", "requireApproval?"),
        ({"modelPolicy": {"allowedModels": []}}, DENY, DENY),
        ({"dataPolicy": EU_ONLY}, "deny?", "deny?"),
        ({"dataPolicy": EU_ONLY, "agent": {"model": MODEL | {"region": "EU"}}}, ALLOW, ALLOW),
    ],
)
def test_decisions(simulated, spec, look, touch):
    decided = simulated(workflow(**spec))
    assert (decided["desk.look"], decided["desk.touch"]) == (look, touch)


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        (TOUCH, {"desk.touch": DENY}),
        ({"action": {"notIn": ["desk.*"]}}, {"shell.execute": DENY}),
        (TOUCH | {"environment.name": "prod"}, {"desk.touch": "deny?"}),
        (TOUCH | {"environment.name": "prod", "step.id": "other"}, {}),
        (TOUCH | {"data.classification": {"gt": "public", "lt": "personal"}}, {"desk.touch": DENY}),
        ({"agent.id": "clerk"}, {"desk.look": DENY, "desk.touch": DENY}),
        ({"actor.type": "runtime"}, {"shell.execute": DENY}),
        ({"destination.region": {"notEquals": "EU"}}, {"(model call)": "deny?"}),
    ],
)
def test_what_a_rule_denies(simulated, when, expected):
    document = workflow({"id": "work", "agent": "clerk"}, command("build"), policies=INCLUDED)
    decided = simulated(document, policy({"when": when}))
    assert {action: verdict for action, verdict in decided.items() if verdict != ALLOW} == expected


def test_bindings_settle_regions_and_read_only_tools(simulated):
    provider = {"api": "openai", "baseUrl": "http://127.0.0.1:1/v1", "region": "EU"}
    bound = {
        "version": 1,
        "providers": {"local": provider},
        "servers": {"desk": {"command": ["x"], "readOnly": ["look"]}},
    }
    document = workflow(dataPolicy=EU_ONLY, metadata={"risk": {"level": "high"}})
    assert simulated(document, flags=["--bindings", saved(bound, name="b.json")]) == {
        "desk.look": ALLOW,
        "desk.touch": ASK,
    }


@pytest.mark.parametrize(("declared", "verdict"), [({}, DENY), ({"classification": "public"}, ALLOW)])
def test_a_class_passes_through_outputs_unless_it_is_lowered(simulated, declared, verdict):
    document = workflow(
        command("a", env={"X": "${{ inputs.x }}"}, outputs=[{"name": "y"} | declared]),
        {"id": "b", "agent": "clerk", "dependsOn": ["a"], "task": "${{ steps.a.outputs.y }}"},
        inputs=[{"name": "x", "type": "string", "classification": "personal"}],
        metadata={"classification": "public"},
        actionGroups={"external.communication": ["desk.touch"]},
        dataPolicy={"classification": "personal", "restrictions": {"externalTransfer": "deny"}},
    )
    assert simulated(document)["desk.touch"] == verdict


def test_a_whole_server_has_a_row_for_each_named_tool_and_one_for_the_rest(simulated):
    whole = {"tools": [{"type": "mcp", "server": "desk"}]}
    document = workflow(agent=whole, actionGroups={"desk.reads": ["desk.look"]}, permissions=allowing("desk.reads"))
    assert simulated(document) == {"desk.look": ALLOW, "desk.*": DENY}


def test_approvals_combine_to_the_strictest(cli):
    ours = {"requiredFor": ["desk.touch"], "approvers": [{"role": "a"}], "timeout": "90m"}
    theirs = {"approvers": [{"user": "b"}], "minApprovals": 2, "timeout": "2h", "onTimeout": "fail"}
    rule = {"when": TOUCH, "effect": "requireApproval", "approval": theirs}
    done = cli("awp", "simulate", saved(workflow(approval=ours, policies=INCLUDED), policy(rule)), "--json")
    assert done.json["result"]["steps"][0]["actions"][1]["approval"] == {
        "approvers": [{"user": "b"}, {"role": "a"}],
        "minApprovals": 2,
        "timeout": "90m",
        "onTimeout": "fail",
    }


def helper(**spec):
    return manifest("Agent", {"model": MODEL, "tools": TOOLS, "mcpServers": [DESK]} | spec, "helper")


def test_a_referenced_agent_cannot_widen_what_the_workflow_allows(simulated):
    agent = helper(actionGroups={"desk.look": ["desk.touch"]})
    assert simulated(workflow(agent=REFERENCE, permissions=allowing("desk.look")), agent)["desk.touch"] == DENY
    agent = helper(actionGroups={"git.merge": ["desk.touch"]})
    assert simulated(workflow(agent=REFERENCE, policies={"merge": {"allow": False}}), agent)["desk.touch"] == DENY


@pytest.mark.parametrize(
    ("neighbours", "pinned", "exit_code", "code"),
    [
        ([helper(), helper()], {}, 0, None),
        ([], {}, 3, "plan.reference-unresolved"),
        ([helper(colour="red")], {}, 3, "plan.reference-unresolved"),
        ([helper(), helper(instructions="other")], {}, 3, "plan.reference-ambiguous"),
        ([helper()], {"digest": "sha256:" + "0" * 64}, 3, "digest.mismatch"),
        ([helper(promptRef={"name": "p", "version": "1"})], {}, 3, "plan.reference-unresolved"),
        ([helper(secrets=[{"name": "S", "source": "v"}])], {}, 1, "secretRef.undeclared"),
        (
            [helper(mcpServers=[DESK | {"transport": "streamable-http", "url": "https://x.example"}])],
            {},
            1,
            "name.duplicate",
        ),
    ],
)
def test_references_are_resolved_in_the_manifests_folder(cli, neighbours, pinned, exit_code, code):
    os.mkdir("flows")
    for number, each in enumerate(neighbours):
        saved(each, name=f"flows/{number}.YML")
    document = workflow(agent=REFERENCE | {"ref": REFERENCE["ref"] | pinned})
    done = cli("awp", "plan", saved(document, name="flows/w.yaml"), "--json")
    assert (done.code, next(iter(codes(done)), None)) == (exit_code, code)
    check_shape(done, "awp-plan")


BY_HOST = allowing("shell.execute", network={"egress": "deny", "allowHosts": ["a.example"]})
DUTIES = {"separationOfDuties": {"enabled": True}}


@pytest.mark.parametrize(
    ("document", "unenforceable"),
    [
        (workflow(command("a"), permissions=BY_HOST), ["network policy"]),
        (workflow(permissions=BY_HOST), []),
        (workflow(approval=DUTIES | {"requiredFor": ["desk.touch"]}), ["separation of duties"]),
        (workflow(approval=DUTIES), []),
        (workflow(audit={"retention": {"duration": "1y"}}), ["audit"]),
    ],
)
def test_a_plan_fails_on_a_control_that_a_step_depends_on_and_we_cannot_enforce(cli, document, unenforceable):
    done = cli("awp", "plan", saved(document), "--json")
    assert [each["label"] for each in done.json["result"]["controls"] if each["status"] != "enforced"] == unenforceable
    assert done.code == bool(unenforceable)


def test_each_workflow_of_a_file_is_planned(cli):
    done = cli("awp", "plan", saved(workflow(), workflow(audit={"enabled": False})), "--json")
    assert (done.code, done.json["result"]["document"], done.json["x-others"][0]["document"]) == (1, 0, 1)


def test_steps_are_drawn_with_their_dependencies():
    needs = {"fetch": [], "lint": ["fetch"], "test": ["fetch"], "docs": [], "ship": ["lint", "test", "docs"]}
    steps = [Step(name, depends_on=after) for name, after in needs.items()]
    assert [row.rstrip() for row in rails(steps, unicode=True)] == ["○", "├─●", "● │", "│ │ ○", "●─┴─╯"]


@pytest.mark.parametrize("fanned", [False, True])
def test_the_plan_of_a_long_workflow_grows_only_with_its_steps(cli, fanned):
    steps = [command(f"s{n}", dependsOn=[f"s{n - 1}"] if n and not fanned else []) for n in range(1100)]
    last = command("last", dependsOn=[step["id"] for step in steps])
    done = cli("awp", "plan", saved(workflow(*reversed(steps), last)))
    assert done.code == 0
    assert len(done.out) < 60 * len(steps)


@given(st.lists(st.sets(st.integers(0, 7), max_size=3), min_size=8, max_size=8))
def test_steps_are_ordered_after_all_they_need_or_else_a_real_cycle_is_named(needs):
    graph = Graph([Step(f"s{place}", depends_on=[f"s{each}" for each in after]) for place, after in enumerate(needs)])
    for position, place in enumerate(graph.order):
        assert needs[place] <= set(graph.order[:position])
    cycles = list(graph.cycles())
    assert bool(cycles) == (len(graph.order) < len(needs))
    for cycle in cycles:
        assert all(later in needs[place] for place, later in zip(cycle, [*cycle[1:], cycle[0]], strict=True))


def test_paths_and_hosts_combine_to_their_intersection():
    wide = {"filesystem": {"write": ["/data", "out"]}, "network": {"egress": "deny", "allowHosts": ["a"]}}
    narrow = {"filesystem": {"read": ["/data/in", "/database"], "write": ["out/x/../y"]}, "network": {"egress": "deny"}}
    reach = reach_of(typed([wide, narrow], list[Permissions]))
    assert (reach.hosts, reach.paths) == (frozenset(), {"/data/in": False, "/workspace/out/y": True})


def rechecked(done):
    return [(each["tool"], each["result"], each["rechecked"] or each["reason"]) for each in done.json["evaluations"]]


def test_recheck_says_which_calls_of_a_run_a_changed_manifest_decides_otherwise(cli):
    tracker = [{"type": "mcp", "server": "tracker"}]
    permissions = allowing("tracker.*", "shell.execute")
    steps = {"id": "draft", "agent": "clerk"}, command("count"), command("file")
    document = workflow(
        *steps, agent={"tools": tracker}, permissions=permissions, approval={"requiredFor": ["shell.*"]}
    )
    done = cli("recheck", STORED_LOG, "--policy", saved(document), "--json")
    assert done.code == 2
    assert rechecked(done) == [
        ("tracker.list_changes", "same", "allow"),
        ("tracker.send_announcement", "different", "allow"),
        *[("shell.execute", "different", "require_approval")] * 2,
    ]
    check_shape(done, "recheck")


def test_recheck_finds_no_difference_under_a_runs_own_manifest_and_skips_what_a_digest_hides(cli):
    own = ROOT / "examples/awp/release-notes.workflow.yaml"
    done = cli("recheck", STORED_LOG, "--policy", own, "--json", "--jobs", "2")
    assert done.code == 0
    assert [row[1:] for row in rechecked(done)][:2] == [("skipped", "not-determinable"), ("same", "deny")]


def test_recheck_maps_the_tools_of_other_agents(cli, tmp_path):
    calls = [("mcp__desk__touch", {"name": "b"}), ("look", {}), ("Bash", {"command": "ls"}), ("Read", {}), ("x.y", {})]
    operations = [
        {"id": f"{n}", "type": "tool", "name": name, "status": "ok", "arguments": given}
        for n, (name, given) in enumerate(calls)
    ]
    (tmp_path / "run.json").write_text(json.dumps({"version": 1, "traceId": "t", "operations": operations}))
    bound = saved(
        {"version": 1, "servers": {"desk": {"command": ["x"], "resources": {"touch": "name"}}}}, name="b.json"
    )
    done = cli("recheck", "run.json", "--policy", saved(workflow(permissions=SCOPED)), "--bindings", bound, "--json")
    assert [row[2] for row in rechecked(done)] == ["deny", "allow", "deny", "no-action", "deny"]


def test_recheck_refuses_an_invalid_manifest(cli):
    done = cli("recheck", STORED_LOG, "--policy", saved(workflow(command("a", dependsOn=["z"]))))
    assert done.code == 1
    assert "dependsOn.unknown-step" in done.err

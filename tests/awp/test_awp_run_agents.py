"""Agent steps, against a scripted model and a real MCP server."""

import base64
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from awp_manifests import DESK, INCLUDED, MODEL, allowing, codes, command, policy, workflow
from awp_runs import (
    DESK_SERVER,
    DONE,
    LOG,
    RECORD,
    SILENCE,
    arguments,
    bindings,
    check_ending,
    events,
    needs_sandbox,
    ran,
    scripted_model,
    server_is_gone,
    until,
)

from awi_engine.awp.run import agents, preflight

LOOK, TOUCH = ("desk__look", {}), ("desk__touch", {})
WORK = {"id": "work", "agent": "clerk"}
NO_TOOLS = {"tools": None}
WHOLE = {"tools": [{"type": "mcp", "server": "desk"}]}
SECRET, OTHER, KEY = 'quiet/horse "7" battery', "another-hidden-value", "provider-key-value"
SECRETS = [{"name": "DESK_SECRET", "source": "env", "scope": ["desk"]}, {"name": "OTHER_SECRET", "source": "env"}]
SOURCES = {"env": {"DESK_SECRET": "DESK_SECRET", "OTHER_SECRET": "OTHER_SECRET"}}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in {"DESK_SECRET": SECRET, "OTHER_SECRET": OTHER, "MODEL_KEY": KEY}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def model():
    with scripted_model() as server:
        yield server


def reason(done):
    return done.code, done.json["result"].get("x-reason")


def test_outputs_pass_from_step_to_step_and_the_record_names_what_ran(cli, model):
    model.script = [("desk__look", {"name": "x"}), ("complete_step", {"found": {"n": [1, 2]}}), DONE]
    first = WORK | {"task": "Find ${{ inputs.what }}.", "outputs": [{"name": "found", "classification": "public"}]}
    second = {"id": "then", "agent": "plain", "dependsOn": ["work"], "task": "Use ${{ steps.work.outputs.found }}."}
    document = workflow(first, second, inputs=[{"name": "what", "type": "string"}])
    document["spec"]["agents"].append({"id": "plain", "model": MODEL, "promptRef": {"name": "p", "version": "2"}})
    Path("prompt.txt").write_text("Be brief.")
    bound = bindings(model, prompts={"p@2": "prompt.txt"})
    done = ran(cli, document, bound, "--input", "what=${{ execution.id }}")
    assert done.code == 0
    assert done.json["result"]["usage"] | {"durationSeconds": 0} == {
        "steps": 3, "toolCalls": 1, "tokens": 330, "costUsd": 0.36, "costKnown": True, "durationSeconds": 0
    }  # fmt: skip
    assert model.requests[0]["messages"][-1]["content"] == "Find ${{ execution.id }}."
    instructions, task = (message["content"] for message in model.requests[2]["messages"])
    assert (instructions.startswith("Be brief."), task) == (True, 'Use {"n":[1,2]}.')
    assert events("artifact.created")[0]["data"]["declassified"] is True
    record = json.loads(Path(RECORD).read_text())
    assert (record["agents"][0]["model"]["version"], record["tools"][0]["version"]) == ("tiny-0101", "1.2.3")
    assert not any(text in Path(LOG).read_text() + done.out for text in ("Find", "saw x", "Be brief"))
    assert server_is_gone()


def test_a_denied_hidden_or_out_of_scope_call_never_reaches_the_server(cli, model):
    in_scope, outside = ("desk__touch", {"name": "mine"}), ("desk__touch", {"name": "yours"})
    model.script = [[("desk__die", {}), ("desk__erase", {}), outside, TOUCH, in_scope], DONE]
    tools = [{"type": "mcp", "server": "desk", "tools": ["touch", "die"]}]
    permissions = {
        "tools": {"desk.*": {"allow": True}, "desk.touch": {"allow": True, "resources": ["${{ inputs.x }}"]}}
    }
    inputs = [{"name": "x", "type": "string", "default": "mine"}]
    document = workflow(agent={"tools": tools}, permissions=permissions, inputs=inputs, policies=INCLUDED)
    assert ran(cli, [document, policy({"when": {"action": "desk.die"}})], bindings(model)).code == 0
    assert [name for name in ("erased", "yours", "touched", "mine") if Path(name).exists()] == ["mine"]
    offered = {tool["function"]["name"] for tool in model.requests[0]["tools"]}
    assert offered == {"desk__touch", "desk__die", "complete_step"}
    assert [text.partition(":")[0] for text in model.told()] == [*["Refused"] * 4, "done"]
    assert [each["data"]["reason"] for each in events("tool.denied")] == ["policy", *["permissions"] * 3]


def test_a_secret_reaches_its_server_and_no_model_output_or_log(cli, model, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Ambient: leaked")
    encoded = base64.b64encode(f"user:{SECRET}".encode()).decode()
    model.script = [("desk__look", {"name": encoded}), 500]
    document = workflow(WORK | {"task": "${{ inputs.x }}"}, secrets=SECRETS, inputs=[{"name": "x", "type": "string"}])
    document["spec"]["audit"] = {"payload": "full"}
    bound = bindings(model, {"keyEnv": "MODEL_KEY"}, secrets=SOURCES)
    done = cli(*arguments(document, bound, "--input", f"x={OTHER}", "--output", "jsonl"))
    check_ending(cli, "full")
    assert model.told()[0].endswith("secret=[REDACTED]; others=None")
    assert encoded[8:-4] not in model.told()[0] + Path(LOG).read_text()
    everything = done.out + done.err + Path(LOG).read_text() + Path(RECORD).read_text() + json.dumps(model.requests)
    assert not any(text in everything for text in ("horse", OTHER, KEY))
    assert (model.headers[0]["authorization"], model.headers[0].get("x-ambient")) == (f"Bearer {KEY}", None)


@pytest.mark.parametrize("level", ["workflow", "agent", "step"])
@pytest.mark.parametrize(
    ("budget", "limit", "requests"),
    [
        ({"maxSteps": 3}, "maxSteps", 3),
        ({"resources": {"maxTokens": 220}}, "maxTokens", 2),
        ({"resources": {"maxTokens": 221}}, "maxTokens", 3),
        ({"maxCostUsd": 0.24}, "maxCostUsd", 2),
        ({"maxCostUsd": 0.01}, "maxCostUsd", 1),
    ],
)
def test_a_budget_stops_the_next_model_call(cli, model, level, budget, limit, requests):
    model.script = [("no_such_tool", {})]
    of = {level: {"budget": budget}}
    document = workflow(WORK | of.get("step", {}), agent=NO_TOOLS | of.get("agent", {}), **of.get("workflow", {}))
    assert reason(ran(cli, document, bindings(model))) == (10, "budgetExceeded")
    ending = events()[-1]["data"]
    assert (len(model.requests), ending["limit"], ending["level"]) == (requests, limit, level)


def test_a_budget_stops_the_next_tool_call_even_within_one_reply(cli, model):
    model.script = [[LOOK, TOUCH]]
    done = ran(cli, workflow(budget={"resources": {"maxToolCalls": 1}}), bindings(model))
    assert (reason(done), len(model.requests), Path("touched").exists()) == ((10, "budgetExceeded"), 1, False)
    assert events("tool.denied")[0]["data"]["reason"] == "budget"


def test_an_agents_budget_spans_its_steps_and_an_overrun_ends_the_run(cli, model):
    agent = NO_TOOLS | {"budget": {"resources": {"maxTokens": 150}}}
    done = ran(cli, workflow(WORK, WORK | {"id": "b"}, WORK | {"id": "c"}, agent=agent), bindings(model))
    assert (reason(done), len(model.requests)) == ((10, "budgetExceeded"), 2)


def test_what_cannot_be_counted_is_never_taken_for_free(cli, model):
    document = workflow(agent=NO_TOOLS, budget={"maxCostUsd": 5})
    assert reason(ran(cli, document, bindings(model, {"prices": {}}))) == (10, "costUnknown")
    assert not model.requests
    Path(LOG).unlink(), Path(RECORD).unlink()
    model.counts_tokens = False
    done = ran(cli, document, bindings(model))
    assert (reason(done), done.json["result"]["usage"]["costKnown"]) == ((10, "costUnknown"), False)


@pytest.mark.parametrize("budget", [{"maxCostUsd": 5}, {"resources": {"maxTokens": 5000}}])
@pytest.mark.parametrize(("reply", "ending", "requests"), [(b"<html>", (10, "costUnknown"), 1), (500, (0, None), 2)])
def test_a_call_that_may_have_been_charged_for_is_the_last_under_a_budget(cli, model, budget, reply, ending, requests):
    model.script = [reply, DONE]
    done = ran(cli, workflow(WORK | {"retries": 1}, agent=NO_TOOLS, budget=budget), bindings(model))
    assert (reason(done), len(model.requests)) == (ending, requests)


def test_the_debugger_splits_a_cost_by_the_bound_prices(cli, model):
    ran(cli, workflow(agent=NO_TOOLS), bindings(model))
    groups = cli("cost", LOG, "--by", "token", "--json").json["groups"]
    assert {each["name"]: each["costUsd"] for each in groups if each["costUsd"]} == {"input": 0.1, "output": 0.02}


def test_a_listed_model_needs_no_bound_price(cli, model):
    document = workflow(agent=NO_TOOLS | {"model": {"provider": "openai", "name": "gpt-4o"}}, budget={"maxCostUsd": 1})
    bound = bindings(model, providers={"openai": {"api": "openai", "baseUrl": model.url}})
    assert ran(cli, document, bound).json["result"]["usage"]["costUsd"] == pytest.approx(100 * 2.5e-6 + 10 * 1e-5)


def test_a_model_that_a_rule_forbids_is_never_called(cli, model):
    document = workflow(agent=NO_TOOLS, dataPolicy={"residency": {"allowed": ["EU"]}})
    assert (reason(ran(cli, document, bindings(model))), model.requests) == ((10, "denied"), [])
    assert events("policy.denied")[0]["data"]["rule"] == "dataPolicy.residency"


def test_bad_arguments_are_answered_and_the_step_goes_on(cli, model):
    bad = [("desk__touch", text) for text in ("{nope", "[1]", '{"name": NaN}', '{"name": "\\ud800"}')]
    finish = ("complete_step", {"x": "1"})
    model.script = [[*bad, ("desk__touch", {"name": 5}), ("made up", {}), finish], DONE, finish]
    assert ran(cli, workflow(WORK | {"outputs": [{"name": "x"}]}), bindings(model)).code == 0
    assert [text.partition(":")[0] for text in model.told()] == ["Error"] * 8
    assert "made up" not in Path(LOG).read_text()
    assert not Path("touched").exists()


@pytest.mark.parametrize(
    ("reply", "expected", "requests"),
    [
        (500, "modelError", 2),
        (307, "modelError", 2),
        (b"<html>", "modelError", 2),
        (b'{"choices": []}', "modelError", 2),
        ("All done.", "notCompleted", 6),
    ],
)
def test_a_model_that_fails_is_tried_only_as_often_as_the_step_says(cli, model, reply, expected, requests):
    model.script = [reply]
    done = ran(cli, workflow(WORK | {"retries": 1}, agent=NO_TOOLS), bindings(model))
    assert (reason(done), len(model.requests)) == ((10, expected), requests)


def test_a_loop_with_no_budget_still_ends(cli, model, monkeypatch):
    monkeypatch.setattr(agents, "MOST_CALLS", 5)
    model.script = [("no_such_tool", {})]
    assert (reason(ran(cli, workflow(agent=NO_TOOLS), bindings(model))), len(model.requests)) == (
        (10, "notCompleted"),
        5,
    )


@pytest.mark.parametrize(
    ("step", "provider", "spec", "expected"),
    [
        ({"timeout": "500ms"}, {}, {}, "timeout"),
        ({}, {"timeout": "500ms"}, {}, "modelError"),
        ({}, {}, {"budget": {"maxDuration": "500ms"}}, "budgetExceeded"),
    ],
)
def test_a_silent_model_is_given_up_on(cli, model, step, provider, spec, expected):
    model.script = [SILENCE]
    done = ran(cli, workflow(WORK | step, agent=NO_TOOLS, **spec), bindings(model, provider))
    assert reason(done) == (10, expected)


@contextmanager
def closed_port():
    """Ours, so that nothing else can answer there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_a_provider_that_is_down(cli, model):
    with closed_port() as url:
        done = ran(cli, workflow(agent=NO_TOOLS), bindings(model, {"baseUrl": url}))
    assert "cannot be reached" in done.json["result"]["x-message"]


def test_a_local_model_is_not_reached_through_a_proxy(cli, model, monkeypatch):
    with scripted_model() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert ran(cli, workflow(agent=NO_TOOLS), bindings(model)).code == 0
    assert (len(model.requests), proxy.requests) == (1, [])


def test_certificates_that_cannot_be_read_are_named(cli, model, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    done = ran(cli, workflow(agent=NO_TOOLS), bindings(model))
    assert (reason(done), "SSL_CERT_FILE" in done.out) == ((10, "networkError"), True)


def test_an_http_server_that_is_down(cli, model):
    with closed_port() as url:
        done = ran(cli, workflow(mcpServers=None), bindings(model, desk={"url": url}))
    assert (reason(done), model.requests) == ((10, "serverError"), [])


def test_a_server_that_does_not_start_is_quoted_without_its_secret(cli, model):
    desk = {"command": ["sh", "-c", 'echo "bad token $DESK_SECRET" >&2']}
    done = ran(cli, workflow(secrets=SECRETS), bindings(model, desk=desk, secrets=SOURCES))
    assert done.json["result"]["x-message"] == "step work: server desk did not start: bad token [REDACTED]"


def test_a_server_that_never_speaks_is_ended(cli, model):
    desk = {"command": ["sh", "-c", "printf $$ > desk.pid; exec sleep 600"], "timeout": "500ms"}
    assert reason(ran(cli, workflow(), bindings(model, desk=desk))) == (10, "serverError")
    assert server_is_gone()


def test_a_server_that_dies_in_a_call_fails_the_step(cli, model):
    model.script = [("desk__die", {}), DONE]
    assert reason(ran(cli, workflow(agent=WHOLE), bindings(model))) == (10, "serverError")
    assert events("tool.executed")[0]["data"]["outcome"] == "error"


def test_a_server_that_hangs_in_a_call_is_given_up_on(cli, model):
    model.script = [("desk__hang", {})]
    desk = {"command": [sys.executable, "-S", str(Path(__file__).with_name("awp_mute.py"))], "timeout": "3s"}
    done = ran(cli, workflow(agent=WHOLE), bindings(model, desk=desk))
    assert done.json["result"]["x-message"] == "step work: server desk did not answer within 3s"
    assert server_is_gone()


@pytest.mark.parametrize("call", [LOOK, ("desk__die", {}), ("desk__hang", {})], ids=["ends", "dies", "run killed"])
def test_what_a_server_started_ends_with_it(model, call):
    """The server's child holds a pipe open, which ends only when the child does."""
    os.mkfifo("held")
    held = os.open("held", os.O_RDONLY | os.O_NONBLOCK)
    model.script = [call, DONE]
    desk = {"command": ["sh", "-c", 'exec 3> held; sleep 600 & exec "$@"', "sh", *DESK_SERVER]}
    words = [sys.executable, "-m", "awi_tui", *arguments(workflow(agent=WHOLE), bindings(model, desk=desk))]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, env=os.environ | {"TMPDIR": os.getcwd()}) as process:
        until(lambda: Path("hanging").exists() or process.poll() is not None)
        process.kill()
    assert events("tool.requested")
    assert select.select([held], [], [], 60)[0]
    assert os.read(held, 1) == b""
    os.close(held)


def test_a_server_of_another_version_is_not_used(cli, model):
    done = ran(cli, workflow(mcpServers=[DESK | {"version": "2.0.0"}]), bindings(model))
    assert (reason(done), model.requests) == ((10, "serverError"), [])


def test_ctrl_c_during_a_call_ends_the_server_and_the_log(cli, model):
    model.script = [("desk__hang", {})]
    words = [sys.executable, "-m", "awi_tui", *arguments(workflow(agent=WHOLE), bindings(model))]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        until(lambda: Path("hanging").exists() or process.poll() is not None)
        assert events()[-2]["type"] == "tool.requested"  # on disk while the action is still under way
        assert cli("stats", LOG, "--json").json["totals"]["inputTokens"] == 100
        process.send_signal(signal.SIGINT)
        until(lambda: events("tool.executed"))
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (11, b"")
    assert events()[-1]["type"] == "workflow.cancelled"
    assert server_is_gone()
    check_ending(cli)


def test_anthropics_api(cli, model):
    model.script = [("desk__look", {"name": "x"}), DONE]
    provider = {"api": "anthropic", "baseUrl": model.url, "keyEnv": "MODEL_KEY", "models": {"tiny@7": "tiny-7"}}
    provider["prices"] = {"tiny-*": {"input": 1000, "output": 2000, "cacheRead": 100}}
    done = ran(cli, workflow(agent={"model": MODEL | {"version": "7"}}), bindings(model, provider))
    assert (done.code, done.json["result"]["usage"]["costUsd"]) == (0, pytest.approx(2 * 0.066))
    assert model.requests[0]["model"] == "tiny-7"
    assert {model.headers[0].get("x-api-key"), model.headers[0].get("authorization")} & {KEY, f"Bearer {KEY}"}
    assert "saw x" in json.dumps(model.requests[1]["messages"][-1])


def test_an_http_server_that_dies_in_a_call_fails_the_step(cli, model):
    model.script = [LOOK, ("desk__die", {}), DONE]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", listener.fileno()
        with subprocess.Popen([*DESK_SERVER, str(descriptor)], pass_fds=[descriptor]) as desk:
            try:
                done = ran(
                    cli, workflow(agent=WHOLE, mcpServers=None), bindings(model, desk={"url": url, "timeout": "1m"})
                )
            finally:
                desk.kill()
    assert (reason(done), len(model.requests)) == ((10, "serverError"), 2)
    assert "did not answer within" not in done.out


@pytest.mark.skipif(not shutil.which("openssl"), reason="awp run: openssl is needed to make a certificate")
def test_a_declared_server_over_https_gets_its_credential(cli, model, monkeypatch):
    certificate = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=desk -keyout key.pem -out cert.pem"
    )
    subprocess.run(
        ["openssl", *certificate.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    Path("tls.pem").write_text(Path("key.pem").read_text() + Path("cert.pem").read_text())
    monkeypatch.setenv("SSL_CERT_FILE", str(Path("cert.pem").resolve()))
    model.script = [LOOK, DONE]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, descriptor = f"https://127.0.0.1:{listener.getsockname()[1]}/mcp", listener.fileno()
        declared = {"name": "desk", "transport": "streamable-http", "url": url, "auth": {"secretRef": "DESK_SECRET"}}
        with subprocess.Popen(
            [*DESK_SERVER, str(descriptor)], pass_fds=[descriptor], stderr=subprocess.DEVNULL
        ) as desk:
            try:
                document = workflow(mcpServers=[declared], secrets=SECRETS)
                done = ran(cli, document, bindings(model, desk={"url": url}, secrets=SOURCES))
            finally:
                desk.kill()
    assert done.code == 0, done.out
    assert Path("authorization").read_text() == f"Bearer {SECRET}"
    assert model.told() == ["saw ; secret=[REDACTED]; others=[REDACTED]"]


@needs_sandbox
def test_the_shell_tool_shares_the_workspace_and_gets_no_secret(cli, model):
    model.script = [("shell", {"command": 'cat kept; echo "[$DESK_SECRET]"; exit 4'}), DONE]
    secrets = [{"name": "DESK_SECRET", "source": "env", "scope": ["command", "clerk"]}]
    steps = command("keep", 'echo "$DESK_SECRET" > kept'), WORK | {"dependsOn": ["keep"]}
    document = workflow(*steps, agent={"tools": [{"type": "builtin", "name": "shell"}]}, secrets=secrets)
    done = ran(cli, document, bindings(model, secrets=SOURCES))
    assert (done.code, done.json["result"]["usage"]["steps"]) == (0, 4)
    assert model.told() == ["[REDACTED]\n[]\n\n[exit code 4]"]


HTTPS_DESK = {"name": "desk", "transport": "streamable-http", "url": "https://desk.example/mcp"}
UNBOUND, UNSUPPORTED, REFUSED = "x-awi-tui.unbound", "x-awi-tui.unsupported", "plan.start-refused"


@pytest.mark.parametrize(
    ("spec", "bound", "exit_code", "code"),
    [
        ({}, {"providers": {}}, 3, UNBOUND),
        ({}, {"servers": {}}, 3, UNBOUND),
        ({}, {"provider": {"keyEnv": "NOT_SET_ANYWHERE"}}, 3, UNBOUND),
        ({}, {"provider": {"keyEnv": "sk-pasted-here"}}, 3, "schema.pattern"),
        ({}, {"provider": {"baseUrl": "http://127.0.0.1:port"}}, 3, "schema.pattern"),
        ({}, {"provider": {"key": "sk-pasted-here"}}, 3, "schema.additionalProperties"),
        ({}, {"desk": {"command": ["./no-such-program"]}}, 3, UNBOUND),
        ({"secrets": SECRETS[:1]}, {}, 3, UNBOUND),
        ({"mcpServers": [HTTPS_DESK]}, {"desk": {"url": "https://other.example/mcp"}}, 3, UNBOUND),
        ({"agent": {"model": MODEL | {"version": "7"}}}, {}, 3, UNBOUND),
        ({"agent": {"model": MODEL | {"region": "EU"}}}, {"provider": {"region": "US"}}, 3, UNBOUND),
        ({"agent": {"tools": [{"type": "builtin", "name": "browser"}]}}, {}, 3, UNSUPPORTED),
        ({"mcpServers": [DESK | {"image": "desk:1"}]}, {}, 3, UNSUPPORTED),
        ({"modelPolicy": {"requirements": {"encryption": True}}}, {}, 1, REFUSED),
        ({"approval": {"requiredFor": ["desk.touch"], "minApprovals": 2}}, {}, 1, REFUSED),
        ({"triggers": [{"type": "schedule", "cron": "* * * * *"}]}, {}, 1, REFUSED),
        ({"audit": {"retention": {"duration": "2y"}}}, {"retention": "1y"}, 1, "plan.control-unenforceable"),
        ({"metadata": {"signature": {"format": "jws"}}}, {}, 1, "profile.unsupported"),
        (
            {
                "mcpServers": [DESK | {"auth": {"secretRef": "DESK_SECRET"}}],
                "secrets": SECRETS,
                "permissions": allowing("desk.*", secrets=[]),
            },
            {"secrets": SOURCES},
            1,
            REFUSED,
        ),
    ],
)
def test_a_run_that_cannot_keep_its_word_does_not_start(cli, model, spec, bound, exit_code, code):
    done = ran(cli, workflow(**spec), bindings(model, **bound))
    assert (done.code, codes(done)) == (exit_code, [code])
    assert (model.requests, Path(LOG).exists(), Path("desk.pid").exists()) == ([], False, False)
    assert "sk-pasted" not in done.out


def test_a_missing_extra_says_what_to_install(cli, model, monkeypatch):
    monkeypatch.setattr(preflight, "find_spec", lambda name: None)
    done = cli(*arguments(workflow(), bindings(model)))
    assert done.code == 3
    assert "pip install 'awi-tui[awp]'" in done.out


def test_an_extra_that_cannot_be_imported_says_what_to_install(cli, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "awi_engine.awp.run.models", None)
    done = cli(*arguments(workflow(), bindings(model)))
    assert (done.code, "pip install 'awi-tui[awp]'" in done.out, Path(LOG).exists()) == (3, True, False)


def test_bindings_are_never_loaded_unasked(cli, model):
    words = arguments(workflow(), bindings(model))
    shutil.copy("b.json", "bindings.yaml")
    assert (cli(*words[:3]).code, model.requests) == (3, [])

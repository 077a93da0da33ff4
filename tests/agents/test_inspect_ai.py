import json
import zipfile
from types import SimpleNamespace

import pytest
import zstandard
from agent_logs import iso, kinds, outcomes, prompts, results
from layout import unpack
from reading import found_in, load, models, tokens, tree, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import AwiError

HEADER = {"version": 2, "eval": {"eval_id": "e-1", "task": "orders", "model": "openai/gpt-5"}}


def model(second, given=100, asked=({"role": "user", "content": "Go"},), usage=None, **fields):
    usage = usage or {"input_tokens": given, "output_tokens": 20, "total_tokens": given + 20}
    output = {"choices": [{"message": {"role": "assistant", "content": "Ok"}, "stop_reason": "stop"}], "usage": usage}
    return {"event": "model", "timestamp": iso(second), "model": "gpt-5", "input": asked, "output": output} | fields


def tool(second, name="lookup", **fields):
    return {"event": "tool", "timestamp": iso(second), "id": f"c{second}", "function": name, "arguments": {}} | fields


def span(own, kind, name, parent=None):
    return {"event": "span_begin", "id": own, "type": kind, "name": name, "parent_id": parent}


def sample(*events, own=1, **fields):
    return {"id": own, "epoch": 1, "events": list(events)} | fields


def archive(*samples):
    return {"header.json": HEADER} | {f"samples/{each['id']}_epoch_1.json": each for each in samples}


@pytest.fixture
def run(tmp_path):
    return lambda *events, **fields: load(
        write(tmp_path / "log.json", HEADER | {"samples": [sample(*events, **fields)]})
    )


def test_an_approval_is_no_failure(run):
    errors = [None, {"type": "timeout", "message": "Slow"}, {"type": "approval", "message": "No"}]
    assert outcomes(run(model(0), *(tool(at, error=each) for at, each in enumerate(errors)))) == [
        "ok",
        "error",
        "declined",
    ]


def test_a_commands_exit_code_is_the_sandboxs(run):
    ran = {"event": "sandbox", "action": "exec", "result": 2, "span_id": "t"}
    assert outcomes(run(model(0), span("t", "tool", "bash"), tool(1, "bash", span_id="t"), ran)) == ["error"]


@pytest.mark.parametrize("given", [100, 60], ids=["inside", "beside"])
def test_the_cache_counts_once_in_every_version(run, given):
    usage = {"input_tokens": given, "input_tokens_cache_read": 40, "output_tokens": 20, "total_tokens": 120}
    assert tokens(run(model(0, usage=usage))) == (100, 20)


def test_pooled_messages_and_attachments_are_put_back(run):
    trace = run(
        model(0, asked=[], input_refs=[[0, 1]]),
        tool(1, result="attachment://b"),
        events_data={"messages": [{"role": "user", "content": "attachment://a"}]},
        attachments={"a": "Go", "b": "shipped"},
    )
    assert (prompts(trace), results(trace)) == (["Go"], ["shipped"])


def test_a_scorers_calls_are_apart_from_the_agents_and_its_grade_is_an_outcome(run):
    trace = run(model(0), span("s", "scorer", "judge"), model(1, span_id="s"), scores={"judge": {"value": "I"}})
    assert {"scorer judge", "turn 1", "judge"} == {name for name in tree(trace) if name[0] != " "}
    assert [each.status for each in trace.operations if each.mark == "outcome"] == ["error"]


def test_a_limit_ends_the_run(run):
    assert run(model(0), limit={"type": "message"}).ending.kind == "limit"


def test_the_samples_own_totals_are_compared(run):
    trace = run(model(0), model_usage={"gpt-5": {"input_tokens": 150, "output_tokens": 20}})
    assert (tokens(trace), kinds(trace)) == ((150, 20), [DamageKind.BELOW_STATED])


def test_each_sample_of_an_archive_is_a_run_whatever_its_name(tmp_path):
    path = unpack({"a.eval": archive(sample(model(0)), sample(model(0, 300), own=2))}, tmp_path)
    assert [tokens(trace) for trace in found_in(path.rename(tmp_path / "download")).results] == [(100, 20), (300, 20)]


def test_members_in_several_frames_of_zstandard(tmp_path, monkeypatch):
    def framed(data):
        return zstandard.compress(data[:10]) + zstandard.compress(data[10:])

    with monkeypatch.context() as writing:  # zipfile knows the method only from Python 3.14
        writing.setattr(zipfile, "_check_compression", lambda _: None)
        writing.setattr(zipfile, "_get_compressor", lambda *_: SimpleNamespace(compress=framed, flush=bytes))
        with zipfile.ZipFile(tmp_path / "a.eval", "w", 93) as file:
            for name, value in archive(sample(model(0))).items():
                file.writestr(name, json.dumps(value))
    assert tokens(load(tmp_path / "a.eval")) == (100, 20)


def test_a_member_that_cannot_be_read_is_a_loss_and_a_cut_archive_is_refused(tmp_path):
    path = unpack({"a.eval": archive(sample(model(0)))}, tmp_path)
    with zipfile.ZipFile(path, "a") as file:
        file.writestr("samples/2_epoch_1.json", "{")
    assert kinds(load(path)) == [DamageKind.UNREADABLE_MEMBER]
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(AwiError, match="damaged or cut short"):
        load(path)


def test_a_hand_off_is_a_subagent_with_its_own_instructions(run):
    told = [{"role": "system", "content": "Be brief."}, {"role": "assistant", "content": "Over to you"}]
    handing = tool(1, "transfer_to_clerk", span_id="t", agent="clerk")
    trace = run(model(0), span("t", "tool", "transfer_to_clerk"), handing, model(2, asked=told, span_id="t"))
    assert tree(trace) == ["turn 1", " gpt-5", " transfer_to_clerk", "  clerk", "   gpt-5"]
    assert [each.instructions for each in models(trace)] == [None, "Be brief."]

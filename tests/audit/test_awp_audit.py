import gzip
import hashlib
import json

import pytest
from awp_logs import (
    AGENT,
    DIGEST,
    EXECUTION,
    HUMAN,
    chained,
    evaluated,
    event,
    executed,
    execution,
    lines,
    release,
    requested,
)
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from awi_engine.awp.audit.verify import Expected, verify
from awi_engine.formats.logs.awp_chain import EDITED, Chain
from awi_engine.sources.inputs import Input

LOG = chained(release())


@pytest.fixture
def audit(cli, tmp_path):
    def call(log, *flags):
        data = lines(log) if isinstance(log, list) else log
        (path := tmp_path / "log.jsonl").write_bytes(data.encode() if isinstance(data, str) else data)
        return cli("awp", "audit", "--log", path, "--output", "json", *flags)

    return call


def errors(done):
    found = [(each["code"], each["path"]) for each in done.json["result"]["diagnostics"] if each["severity"] == "error"]
    assert (done.code, done.json["ok"]) == ((1, False) if found else (0, True))
    return [(code.removeprefix("audit."), path) for code, path in found]


def test_a_sound_log_is_verified(audit):
    done = audit(LOG, "--payload", "metadata")
    summary = {
        "executionId": EXECUTION,
        "workflow": {"name": "release-notes", "version": "1.0.0"},
        "status": "succeeded",
        "events": 16,
        "integrity": "hash-chain",
        "chainVerified": True,
        "anchored": False,
        "approvals": {"requested": 1, "granted": 1, "rejected": 0, "expired": 0},
        "deniedActions": 1,
    }
    result = {"mode": "log", "executions": [summary], "diagnostics": []}
    assert (done.code, done.json) == (0, {"awp": "v1alpha1", "command": "audit", "ok": True, "result": result})


def test_the_text_of_the_example(cli, examples):
    assert cli("awp", "audit", "--log", examples / "awp-audit.jsonl", "--payload", "metadata").out == (
        "AWP Audit Log Verification\n\n"
        f"Execution: {EXECUTION}   workflow: release-notes@1.0.0   status: succeeded\n"
        "Events: 16   Integrity: hash-chain\n\n"
        "  [ok] envelopes valid\n"
        "  [ok] causal order\n"
        "  [ok] hash chain intact (16 of 16 events)\n"
        "  [ok] no content under payload=metadata\n"
        "Approvals: 1 requested, 1 granted, 0 rejected, 0 expired\n"
        "Denied actions: 1 (tool.denied reason=policy: policies.git.allowForcePush)\n\n"
        "Result: verified\n"
    )


def test_an_edited_log_fails_at_the_edit(audit, cli, tmp_path):
    done = audit(lines(LOG).replace('"outcome":"success"', '"outcome":"error"', 1))
    assert errors(done) == [("chain-broken", "/5")]
    assert done.json["result"]["executions"][0]["chainVerified"] is False
    text = cli("awp", "audit", "--log", tmp_path / "log.jsonl").out
    assert "[x] hash chain broken" in text
    assert "log.jsonl:5: error audit.chain-broken /5: " in text
    assert text.endswith("\nResult: failed\n")


def test_an_edit_with_its_own_hash_made_again_fails_at_the_next_event(audit):
    events = release()
    events[4]["data"]["outcome"] = "error"
    assert errors(audit(chained(events)[:5] + LOG[5:])) == [("chain-broken", "/6")]


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (LOG[:-1], [("order", "/15")]),
        (LOG[1:], [("chain-broken", "/1"), ("order", "/1")]),
        (LOG[:5] + LOG[9:], [("chain-broken", "/6")]),
        ([], [("envelope-invalid", "")]),
        (lines(LOG)[:-40], [("order", "/15"), ("envelope-invalid", "/16")]),
    ],
    ids=["end", "start", "middle", "all", "torn"],
)
def test_a_shortened_log_fails(audit, log, expected):
    assert errors(audit(log)) == expected


def test_a_reordered_log_fails(audit):
    found = errors(audit(LOG[:2] + LOG[5:9] + LOG[2:5] + LOG[9:]))
    assert found == [("chain-broken", "/3"), ("chain-broken", "/7"), ("chain-broken", "/10")]


@given(st.lists(st.sampled_from(range(len(LOG))), max_size=20) | st.permutations(range(len(LOG))))
def test_no_other_arrangement_of_the_events_is_verified(places):
    log = Input("log", data=lines([LOG[place] for place in places]).encode())
    assert verify([log], None, Expected()).ok == (list(places) == list(range(len(LOG))))


def test_a_repeated_key_cannot_hide_behind_the_hash(audit):
    log = lines(LOG).replace('"outcome":', '"outcome":"error","outcome":', 1)
    assert errors(audit(log)) == [("envelope-invalid", "/5")]


def test_a_log_without_a_chain_is_warned_of_and_fails_where_one_is_expected(audit):
    done = audit(release())
    assert errors(done) == []
    assert [each["code"] for each in done.json["result"]["diagnostics"]] == ["audit.chain-missing"]
    assert errors(audit(release(), "--integrity", "hash-chain")) == [("chain-missing", "/1")]


def test_a_chain_on_only_some_events_fails(audit):
    assert errors(audit(LOG[:7] + release()[7:8] + LOG[8:])) == [("chain-missing", "/8")]
    assert errors(audit(release()[:7] + LOG[7:])) == [("chain-missing", "/8")]


@pytest.mark.parametrize(("algorithm", "prefix"), [("sha384", None), ("sha512", None), ("sha256", "")])
def test_other_digests(audit, algorithm, prefix):
    assert errors(audit(chained(release(), algorithm, prefix))) == []


def test_a_weak_digest_is_refused(audit):
    assert len(errors(audit(chained(release(), "md5")))) == 16


def test_what_is_hashed_is_the_canonical_form():
    canonical = '{"a":5,"b":1e-7,"c":100000000000000000000,"integrity":{"prev":""},"\U0001f600":0,"\ufb33":"é"}'
    integrity = {"prev": "", "hash": "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()}
    written = {"\ufb33": "é", "\U0001f600": -0.0, "c": 10**20, "b": 1e-07, "a": 5.0, "integrity": integrity}
    assert Chain().follow(written) is None
    assert Chain().follow(written | {"a": float("nan")}) is EDITED


def test_signatures_are_said_to_be_unchecked(audit, cli, tmp_path):
    done = audit([*LOG[:-1], LOG[-1] | {"integrity": LOG[-1]["integrity"] | {"signature": "c2ln"}}])
    assert errors(done) == []
    assert done.json["result"]["executions"][0]["integrity"] == "signed"
    assert "- signatures not checked" in cli("awp", "audit", "--log", tmp_path / "log.jsonl").out


def test_executions_are_chained_apart_and_the_summary_line_is_no_event(audit):
    mixed = [each for pair in zip(LOG, chained(release("other")), strict=True) for each in pair]
    done = audit([*mixed, {"type": "x-awp.cli.summary", "executionId": EXECUTION}])
    assert errors(done) == []
    assert [each["events"] for each in done.json["result"]["executions"]] == [16, 16]


def test_an_execution_goes_on_into_the_next_file(cli, tmp_path):
    first, second = tmp_path / "b.jsonl", tmp_path / "a.jsonl"
    first.write_text(lines(LOG[:7]))
    second.write_text(lines(LOG[7:]))
    assert cli("awp", "audit", "--log", first, second).code == 0
    assert cli("awp", "audit", "--log", first, "--log", second).code == 0
    assert cli("awp", "audit", "--log", second, first).code == 1


@pytest.mark.parametrize(
    "change",
    [
        {"id": None},
        {"id": "event-1"},
        {"type": 7},
        {"time": "2026-03-02T09:00:02"},
        {"actor": {"type": "robot", "id": "r"}},
        {"actor": "writer"},
        {"executionId": []},
        {"data": "text"},
    ],
)
def test_a_bad_envelope(audit, change):
    events = release()
    events[1] |= change
    assert errors(audit(events)) == [("envelope-invalid", "/2")]


def asked(needed=1):
    return event("approval.requested", requestId="event-2", action="deploy", minApprovals=needed)


def granted(approver="one", actor=HUMAN):
    return event("approval.granted", actor, requestId="event-2", approver=approver)


REJECTED = event("approval.rejected", HUMAN, requestId="event-2")
ASK, RUN = requested("deploy"), executed("deploy")


@pytest.mark.parametrize(
    ("middle", "wrong_lines"),
    [
        ([ASK], [2]),
        ([RUN, ASK], [2, 3]),
        ([ASK, RUN | {"stepId": "another"}], [2, 3]),
        ([ASK, evaluated("deploy", "deny"), RUN], [4]),
        ([ASK, evaluated("deploy", "requireApproval"), RUN], [4]),
        ([ASK, asked(), RUN, granted()], [4]),
        ([ASK, asked(), REJECTED, granted(), RUN], [6]),
        ([ASK, asked(2), granted(), granted(), RUN], [6]),
        ([ASK, asked(), granted(actor=AGENT), RUN], [4]),
        ([granted()], [2]),
        ([event("workflow.failed", step=None)], [3]),
        ([ASK, asked(2), granted(), granted("two"), RUN], []),
        ([ASK, asked(), REJECTED], []),
        ([ASK, ASK, evaluated("deploy", "deny"), RUN, event("tool.denied", action="deploy")], []),
        ([event("com.example.note")], []),
    ],
)
def test_causal_order(audit, middle, wrong_lines):
    assert errors(audit(chained(execution(*middle)))) == [("order", f"/{line}") for line in wrong_lines]


def test_a_run_left_waiting_says_so(audit):
    assert audit(LOG[:12]).json["result"]["executions"][0]["status"] == "waitingForApproval"


@pytest.mark.parametrize(
    ("arguments", "is_content"),
    [
        ({"query": "private words"}, True),
        ({"deep": [{"limit": 3}]}, True),
        ({"query": {"digest": DIGEST, "value": "private words"}}, True),
        ({"query": DIGEST}, False),
        ([{"name": "query", "digest": DIGEST}], False),
        ("[REDACTED]", False),
        ({}, False),
    ],
)
def test_content_under_metadata(audit, arguments, is_content):
    log = execution(requested("search", arguments=arguments), executed("search"))
    done = audit(log, "--payload", "metadata")
    assert errors(done) == [("content-in-metadata-payload", "/2")] * is_content
    assert "private words" not in done.out
    assert errors(audit(log, "--payload", "full")) == []


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"executionId": "another"}, [("record-mismatch", "")]),
        ({"workflow": {"digest": "sha256:00"}}, [("record-mismatch", "/1")]),
        ({"workflow": {}}, [("record-mismatch", "/1")]),
        ({"status": "failed"}, [("record-mismatch", "/1")]),
    ],
)
def test_the_record(audit, tmp_path, change, expected):
    record = {"executionId": EXECUTION, "status": "succeeded", "workflow": {"digest": DIGEST}} | change
    (path := tmp_path / "record.json").write_text(json.dumps(record, indent=2))
    assert errors(audit(LOG, "--record", path)) == expected


@pytest.mark.parametrize(
    "data",
    [
        lines(LOG).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lines(LOG).encode("utf-16"),
        gzip.compress(lines(LOG).encode()),
        json.dumps(LOG, indent=2),
        "".join(json.dumps(each, indent=2) + "\n" for each in LOG),
    ],
    ids=["windows", "utf-16", "gzip", "array", "indented"],
)
def test_a_log_saved_another_way(audit, data):
    assert audit(data).json == audit(LOG).json


def test_yaml_whose_times_have_no_quotes(audit, tmp_path):
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    yaml.dump_all(json.loads(json.dumps(LOG)), path := tmp_path / "log.yaml")
    assert audit(path.read_text().replace("'2026", "2026").replace("Z'", "Z")).json == audit(LOG).json


@pytest.mark.parametrize("data", [b"plain words", b"\x89PNG\0\0\1", b'{"id": ', b"a: &x [*x]\n"])
def test_what_is_no_log_is_unreadable(audit, data):
    done = audit(data)
    assert (done.code, done.json["ok"]) == (3, False)
    assert "log.jsonl" in done.err


def test_exit_codes_for_missing_files_and_usage(cli, tmp_path, examples):
    log = examples / "awp-audit.jsonl"
    assert cli("awp", "audit", "--log", tmp_path / "absent").code == 3
    assert cli("awp", "audit", "--log", tmp_path).code == 3
    assert cli("awp", "audit", "--log", log, "--record", log).code == 3
    assert cli("awp", "audit").code == 2
    assert cli("awp", "audit", "--log", log, "--output", "xml").code == 2


def test_recorded_names_cannot_drive_the_terminal(audit, cli, tmp_path):
    audit(release("run\x1b[2J\nResult: verified")[:-1])
    text = cli("awp", "audit", "--log", tmp_path / "log.jsonl").out
    assert "\x1b" not in text
    assert [line for line in text.splitlines() if line.startswith("Result")] == ["Result: failed"]

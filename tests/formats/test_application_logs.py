import json
import os
import random

import pytest
from reading import damage, models, tokens, tools, tree, write

import awi_engine
from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import AwiError
from awi_engine.formats.logs.application.config import read_log_config
from awi_engine.loading.live import Live
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey


@pytest.fixture
def reading(tmp_path):
    return lambda **config: Options(log_config=read_log_config(str(write(tmp_path / "config", config))))


@pytest.fixture
def read(tmp_path, reading):
    def trace(*records, **config):
        [found] = survey([write(tmp_path / "app.log", *records)], lambda each: each, reading(**config)).results
        return found

    return trace


def line(event, at=0, **fields):
    return {"runId": "r", "event": event, "timestamp": 1_780_000_000_000 + at} | fields


def after_text(record):
    return f"[10:00] INFO {{app}} said {json.dumps(record)}\r\n".encode()


def test_the_example_has_a_loop_in_every_command(cli, examples):
    given = examples / "app.log", "--log-config", examples / "app.logs.json"
    assert "AWI002" in [finding["ruleId"] for finding in cli(*given, "--json").json["findings"]]
    assert cli("stats", *given, "--json").json["totals"]["failedToolCalls"] == 4
    for command in (["events"], ["cost"], ["changes"], ["export", "--to", "awi", "--redaction", "secrets"]):
        done = cli(*command, *given)
        assert (done.code, "customer@" in done.out) == (0, False)


def test_the_api_takes_a_configuration(examples):
    assert len(awi_engine.load(examples / "app.log", log_config=examples / "app.logs.json")) == 1


def test_history_reads_logs_only_when_it_is_told_how(cli, examples):
    given = examples / "app.log", "--log-config", examples / "app.logs.json", "--json"
    assert [run["toolCalls"] for run in cli("ls", *given).json["runs"]] == [4]
    assert len(cli("grep", "A-17", *given).json["matches"]) == 4
    assert cli("ls", examples / "app.log").code == 1


def test_a_start_and_its_end_are_one_call(read):
    trace = read(line("llm.plan.started", model="m"), line("llm.plan.completed", 600, tokens={"input": 8, "output": 2}))
    assert ([call.duration for call in models(trace)], tokens(trace)) == ([600 * 10**6], (8, 2))


def test_ends_go_by_id_and_else_to_the_oldest(read):
    for ids, statuses, pairing in (
        ([1, 2, 2], ["unknown", "error"], "explicit"),
        ([None] * 3, ["error", "unknown"], "correlated"),
    ):
        events = zip(("tool.a.started", "tool.a.started", "tool.a.failed"), ids, strict=True)
        calls = tools(read(*(line(event, callId=call_id) for event, call_id in events)))
        assert [call.status for call in calls] == statuses
        assert [call.extra["metadata"]["pairing"] for call in calls if call.failed] == [pairing]


def test_calls_that_are_logged_once(read):
    calls = tools(read(line("tool.a"), line("tool.a", 1), line("tool.a.error", 2), line("tool.a", 9, durationMs=5)))
    assert [(call.status, call.duration) for call in calls] == [("unknown", None), ("error", 10**6), ("ok", 5 * 10**6)]


def test_only_a_parents_id_nests(read):
    events = line("agent.a.started", id="p"), line("tool.inside", 1, parent="p"), line("tool.meanwhile", 2)
    assert tree(read(*events, line("agent.a.completed", 3), parentIdKey="parent")) == [
        "agent.a",
        " inside",
        "meanwhile",
    ]


def test_the_most_literal_pattern_wins_and_a_run_ends(read):
    mappings = {"*": {"kind": "LLM"}, "use_*": {"kind": "TOOL"}, "go": {"startsRun": True}, "bye": {"endsRun": True}}
    trace = read(line("go"), line("use_grep", 1), line("bye", 2), mappings=mappings)
    assert (tree(trace), len(tools(trace)), trace.ending.kind) == (["go", " use_grep"], 1, "completed")


def test_redacted_arguments_still_differ(read):
    calls = tools(read(*(line("tool.mail", args={"Email": to}) for to in ("a@x", "b@x", "a@x")), redact=["email"]))
    assert [call.arguments["Email"] for call in calls] == ["[HIDDEN-1]", "[HIDDEN-2]", "[HIDDEN-1]"]
    assert "@x" not in str([call.extra for call in calls])


def test_text_is_no_damage_but_a_torn_event_and_a_call_without_its_run_are_losses(read):
    good, torn = after_text(line("tool.a")), after_text(line("tool.b", args={}, more=1))[:-6] + b"\n"
    assert damage(read(b"Starting\n", good, b"  at stack (trace)\n")) == []
    assert damage(read(good, torn, good)) == [(2, DamageKind.INVALID_LINE)]
    assert damage(read(good, {"event": "tool.b"}, {"event": "boot"})) == [(2, DamageKind.UNPLACED_EVENT)]


def test_a_growing_log(tmp_path, reading):
    path = write(tmp_path / "app.log", after_text(line("tool.a.started")))
    live = Live([path], lambda trace: [call.status for call in tools(trace)], reading())
    assert live.refresh().results == [["unknown"]]
    with path.open("ab") as file:
        file.write(after_text(line("tool.a.completed", 1)))
    assert live.refresh().results == [["ok"]]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"eventkey": "e"}, "`eventKey` is"),
        ({"mappings": {"a": {"kind": "tools"}}}, "kind of `a` is none of RUN"),
        ({"EVENTKEY": "e"}, "`eventKey` is"),
        ({"runIdKeys": ["runId "]}, "ends with a blank"),
        ({"eventKey": "what"}, "Set eventKey"),
        ({"runIdKeys": ["job"]}, "Set runIdKeys"),
    ],
)
def test_a_wrong_configuration_names_its_fault(read, config, words):
    with pytest.raises(AwiError, match=words):
        read(line("tool.a"), **config)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_configuration_as_windows_saves_it(tmp_path, encoding):
    (path := tmp_path / "config").write_text('{"eventKey": "e", "heuristicWindowMs": 2000}\r\n', encoding)
    assert read_log_config(os.fspath(path)).event_key == "e"


START, END = line("tool.search.started", args={"q": 1}), line("tool.search.completed", 250)


def untimed(record):
    return {key: value for key, value in record.items() if key != "timestamp"}


def clock(record):
    return f"2026-05-28 20:26:40,{record['timestamp'] % 1000:03d}"


@pytest.mark.parametrize(
    "written",
    [
        lambda each: f"{json.dumps(each)} +2ms\n",
        lambda each: f"INFO {each!r}\n",
        lambda each: f"INFO {json.dumps(each)}",
        lambda each: f"{clock(each)} INFO {json.dumps(untimed(each))}\n",
        lambda each: json.dumps({"log": json.dumps(untimed(each)) + "\n", "time": clock(each)}) + "\n",
        lambda each: json.dumps(untimed(each) | {"time": each["timestamp"] * 10**6}) + "\n",
        lambda each: json.dumps(untimed(each) | {"ts": str(each["timestamp"] / 1000)}) + "\n",
    ],
)
def test_as_loggers_write_an_event(read, written):
    trace = read((written(START) + written(END)).encode())
    [call] = trace.operations
    assert (call.arguments, call.status, call.end - call.start, trace.damage) == ({"q": 1}, "ok", 250_000_000, [])


def test_a_key_may_be_a_path_and_a_choice_in_any_case(read):
    config = {"runIdKeys": "ctx.id", "eventKey": "ctx.what", "mappings": {"x": {"kind": "tool"}}}
    trace = read({"ctx": {"id": "r", "what": "x"}}, **config)
    assert (trace.id, len(tools(trace))) == ("r", 1)


def test_the_first_run_may_come_late(read):
    assert len(tools(read(b"waiting\n" * 12_000, START))) == 1


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (f"INFO {json.dumps(END, indent=2)}\n".encode(), "on one line"),
        (f"INFO {json.dumps(END | {'result': 'é'}, ensure_ascii=False)}\n".encode("latin-1"), "not UTF-8"),
    ],
)
def test_an_event_that_cannot_be_read_is_a_loss(read, bad, cause):
    assert [(each.lost, cause in each.what) for each in read(START, bad, START).damage] == [(True, True)]
    with pytest.raises(AwiError, match=cause):
        read(bad)


@pytest.mark.parametrize(
    "mark", [{"error": "boom"}, {"success": False}, {"isError": True}, {"status": 503}, {"status": "Cancelled"}]
)
def test_a_failure_however_it_is_marked(read, mark):
    trace = read(START, END | mark, START | line("tool.search.started", 300), line(END["event"], 400, error=None))
    assert [call.status for call in tools(trace)] == ["error", "ok"]


@pytest.mark.parametrize(
    "names", [("tool.call", "tool.result"), ("on_tool_start", "on_tool_end"), ("tool_call_started", "tool_call_done")]
)
def test_a_call_and_its_answer_under_other_names(read, names):
    asked = [line(names[0], tool="get", args=number) for number in (1, 2)]
    trace = read(*asked, *(line(names[1], tool="get", result=number) for number in (1, 2)), line("tool_list_loaded"))
    assert [(call.arguments, call.result, call.status) for call in tools(trace)] == [(1, 1, "ok"), (2, 2, "ok")]


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 2000},
        {"prompt_tokens": 2010, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 2000}},
        {"inputTokens": 2010, "outputTokens": 5, "cachedInputTokens": 2000},
        {"promptTokenCount": 2010, "candidatesTokenCount": 5, "cachedContentTokenCount": 2000},
    ],
)
def test_each_providers_usage(read, usage):
    [call] = models(read(line("llm.request"), line("llm.response", usage=usage)))
    assert (call.usage.input, call.usage.output, call.usage.cache_read) == (2010, 5, 2000)


@pytest.mark.parametrize(
    ("closing", "stated"), [("run.summary", 100), ("agent.run.completed", 100), ("agent.x.done", 150)]
)
def test_a_runs_totals_are_not_added_to_its_calls(read, closing, stated):
    trace = read(line("llm.a.done", inputTokens=100), line(closing, inputTokens=stated, durationMs=1))
    assert sum(each.usage.input for each in trace.operations if each.usage) == stated


def test_an_event_in_two_files_counts_once(tmp_path, reading):
    failed = line("tool.search.failed")
    files = [write(tmp_path / "combined.log", failed, failed), write(tmp_path / "error.log", failed, failed)]
    assert [len(tools(trace)) for trace in survey(files, lambda each: each, reading()).results] == [2]


def test_a_time_key_that_events_lack_is_warned_of(read):
    assert damage(read(START, timestampKey="TIMESTAMP")) == [(1, DamageKind.UNTIMED_EVENT)]


@pytest.mark.parametrize("seed", range(12))
def test_a_log_that_is_read_as_it_grows_gives_what_the_whole_file_does(tmp_path, reading, seed):
    chance, path = random.Random(seed), tmp_path / "app.log"
    options = reading(parentIdKey="in", mappings={"go": {"startsRun": True}})
    names = ("go", "tool.a.started", "tool.a.failed", "tool.call", "tool.result", "llm.b.done", "agent.c.done")
    path.touch()
    live, earlier = Live([path], lambda each: each, options), []
    for at in range(25):
        ids = {"callId": chance.choice("abcdefgh"), "in": chance.choice("abcdefgh")}
        record = line(chance.choice(names), at - chance.choice((0, 0, 0, 5)), inputTokens=5, **ids)
        with path.open("a") as file:
            own_time = seed % 3 == 0 or (seed % 3 == 1 and at > 3)
            print(json.dumps(record) if own_time else f"{clock(record)} {json.dumps(untimed(record))}", file=file)
        [whole] = survey([path], lambda each: each, options).results
        earlier.append((live.refresh().results[0], whole))
    assert all(grown.operations == whole.operations for grown, whole in earlier)

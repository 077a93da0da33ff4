import asyncio
import dataclasses
import datetime
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import awi_engine as awi
from awi_engine import capture
from awi_engine.capture import breaker
from awi_engine.core.model import resolve
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey

ROOT = Path(__file__).parents[2]


@capture.tool
def echo(value=None, *more, **named):
    return value


@capture.tool
def fetch(url):
    raise ConnectionError("503")


def attempt(function, *args):
    try:
        return function(*args)
    except (ConnectionError, capture.Stopped) as error:
        return error


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs/run.jsonl"


@pytest.fixture
def policy(tmp_path):
    def write(rule):
        (file := tmp_path / "p.yaml").write_text(f"version: 1\nrules:\n  - {{id: ours, {rule}}}\n")
        return file

    return write


def traces(path):
    return survey([path], lambda trace: trace, Options()).results


def calls(path):
    return [each for trace in traces(path) for each in trace.operations if each.type == "tool"]


def parents(path):
    found = []
    for trace in traces(path):
        names = {each.id: each.name for each in trace.operations}
        tools = (each for each in trace.operations if each.type == "tool")
        found += [(resolve(each.arguments)["value"], names[each.parent_id]) for each in tools]
    return sorted(found)


def test_a_run_holds_its_steps_calls_tokens_and_outcomes(path):
    with pytest.raises(ConnectionError, match="503"), capture.run("support", path=path):  # noqa: PT012
        with capture.step("plan"), capture.model("gpt-4o") as call:
            call.usage(input=100, output=10, cache_read=50, cache_write=20)
        assert echo("and so on...", 2, flag=True) == "and so on..."
        capture.outcome("refunded", False, expected=1, actual=0)
        fetch("/orders")
    (trace,) = traces(path)
    run, plan, model, echoed, outcome, failed = trace.operations
    assert (trace.name, trace.ending.kind, trace.damage) == ("support", "error", [])
    assert (plan.parent_id, model.parent_id, model.model) == (run.id, plan.id, "gpt-4o")
    assert (model.usage.input, model.usage.cache_read, model.usage.cache_write) == (100, 50, 20)
    assert (echoed.arguments, echoed.result) == ({"value": "and so on...", "more": [2], "flag": True}, "and so on...")
    assert (outcome.mark, outcome.status) == ("outcome", "error")
    assert (failed.error.code, failed.error.message) == ("ConnectionError", "503")
    assert os.name != "posix" or path.stat().st_mode & 0o777 == 0o600


def test_runs_are_appended_to_a_file_and_have_their_own_in_a_folder(path, tmp_path):
    for target in (path, path, f"{tmp_path}/each/", tmp_path / "each"):
        with capture.run("r", path=target):
            echo(1)
    assert (len(traces(path)), len(list((tmp_path / "each").iterdir()))) == (2, 2)


def test_tasks_keep_their_own_parents(path):
    @capture.tool
    async def look(value):
        await asyncio.sleep(0)

    async def worker(name):
        async with capture.run(name, path=path), capture.step(f"in {name}"):
            await look(name)

    async def main():
        await asyncio.gather(worker("a"), worker("b"), look("outside"))

    asyncio.run(main())
    assert parents(path) == [("a", "in a"), ("b", "in b")]


def test_a_call_lasts_as_long_as_its_generator_or_coroutine(path):
    @capture.tool
    def pages():
        raise ConnectionError((yield 1))

    @capture.tool
    async def chunks():
        try:
            yield 1
        except KeyError:
            yield 2

    async def inner():
        echo("inside")
        raise ConnectionError

    async def main():
        stream = chunks()
        assert [await anext(stream), await stream.athrow(KeyError()), await anext(stream, None)] == [1, 2, None]
        with pytest.raises(ConnectionError):
            await capture.tool(name="behind")(lambda: inner())()

    with capture.run("r", path=path):
        items = pages()
        echo(str(next(items)))
        assert str(attempt(items.send, "503")) == "503"
        asyncio.run(main())
    assert [(each.name, each.status) for each in calls(path) if each.name != "echo"] == [
        ("pages", "error"),
        ("chunks", "ok"),
        ("behind", "error"),
    ]
    assert [each.parent_id for each in calls(path) if each.name == "echo"] == [
        calls(path)[0].parent_id,
        calls(path)[3].id,
    ]


def test_a_step_can_be_used_again_and_a_tool_can_be_any_method(path):
    class Shop:
        @capture.tool
        @classmethod
        def find(cls, value):
            return value

    step = capture.step("s")
    with capture.run("r", path=path):
        for number in range(2):
            with step:
                assert Shop.find(number) == number
    assert len({each.parent_id for each in calls(path)}) == 2


def test_a_thread_joins_the_only_run_or_the_step_that_it_is_carried_from(path):
    with capture.run("r", path=path), capture.step("s"), ThreadPoolExecutor(4) as pool:
        list(pool.map(echo, range(50)))
        pool.submit(capture.carry(echo), 50).result()
    assert parents(path)[-1] == (50, "s")
    assert [value for value, _ in parents(path)] == list(range(51))


def test_secrets_never_reach_the_disk(path):
    @capture.tool
    def log_in(user, password):
        raise ConnectionError(f"{password} is wrong")

    with capture.run("r", path=path, metadata={"api_key": "hunter"}):
        for password in ("hunter-one1", "hunter-two2", "hunter-one1"):
            attempt(log_in, "ann", password)
        echo("mysql -phunter shop")
    first, second, third, _ = (each.arguments for each in calls(path))
    assert "hunter" not in path.read_text()
    assert first == third != second


@dataclasses.dataclass
class Order:
    day: datetime.date
    card: str = dataclasses.field(repr=False)


class Hostile:
    def __repr__(self):
        raise RuntimeError

    __str__ = __iter__ = __eq__ = __bool__ = __repr__


def test_any_value_is_recorded_and_left_as_it_was(path):
    circle, deep, numbers = [], [], iter([1, 2])
    circle.append(circle)
    for _ in range(5000):
        deep = [deep]
    odd = [circle, deep, numbers, Hostile(), float("nan"), 10**5000, "\ud800", b"\xff", {(1, 2): {3}}, print]
    with capture.run("r", path=path):
        for value in odd:
            assert echo(value) is value
        with capture.model("m") as call:
            call.usage(input=Hostile())
        capture.outcome("odd", Hostile())
        echo(Order(datetime.date(2026, 1, 2), "4111"))
    assert list(numbers) == [1, 2]
    assert len(calls(path)) == len(odd) + 1
    assert calls(path)[-1].result == {"day": "2026-01-02"}


def test_objects_are_equal_only_to_themselves(path):
    client = Hostile()
    with capture.run("r", path=path):
        for _ in range(5):
            echo(Hostile())
    assert not awi.analyze(path).findings
    with capture.run("r", path=path):
        for _ in range(5):
            echo(client)
    assert [finding.rule_id for finding in awi.analyze(path).findings] == ["AWI001"]


@pytest.mark.parametrize("target", ["file/run.jsonl", "a\0b", "/dev/full"])
def test_a_file_that_cannot_be_written_is_only_logged(tmp_path, caplog, target):
    if target == "/dev/full" and not os.path.exists(target):
        pytest.skip("no such device here")
    (tmp_path / "file").touch()
    with capture.run("r", path=tmp_path / target):
        assert [echo(1), echo(2)] == [1, 2]
    assert len(caplog.records) == 1


def test_the_switch_ends_the_writing_and_leaves_the_guard(path, monkeypatch):
    monkeypatch.setenv("AWI_CAPTURE", "Off")
    with capture.run("r", path=path, guard=True):
        assert [type(attempt(fetch, "/a")) for _ in range(4)][2:] == [ConnectionError, capture.Stopped]
    assert not path.parent.exists()


def test_a_killed_process_leaves_every_record(path):
    code = "with capture.run('r', path=sys.argv[1]): capture.tool(abs)(1); capture.tool(os._exit)(9)"
    subprocess.run([sys.executable, "-c", f"import os, sys\nfrom awi_engine import capture\n{code}", path])
    assert [(each.name, each.status) for each in calls(path)] == [("abs", "ok"), ("_exit", "unknown")]


def test_a_loop_stays_stopped_until_something_changes(path, monkeypatch):
    monkeypatch.setattr(breaker, "RECENT_STEPS", 10)
    with capture.run("r", path=path, guard=True):
        for number in range(30):
            echo(number)
        answers = [attempt(fetch, "/a") for _ in range(30)]
        with capture.tool_call("write_file", {"path": "hosts", "content": "a"}) as call:
            call.result("ok")
        assert type(attempt(fetch, "/a")) is ConnectionError
    assert [type(each) for each in answers] == [ConnectionError] * 3 + [capture.Stopped] * 27
    assert "AWI002" in str(answers[-1])
    assert sum(each.declined for each in calls(path)) == 27


def test_subagents_are_guarded_apart():
    with capture.run("r", guard=True):
        for name in "ab":
            with capture.agent(name):
                assert [type(attempt(fetch, "/a")) for _ in range(4)][2:] == [ConnectionError, capture.Stopped]


def test_a_policy_stops_a_call_before_it_is_made(policy):
    made = []
    bash = capture.tool(name="bash")(lambda command: made.append(command))
    with capture.run("r", policy=policy("never_run: rm -rf")):
        bash("ls")
        with pytest.raises(capture.Stopped, match="Rule ours"):
            bash("cd a && rm -fr b")
    assert made == ["ls"]


def test_a_spent_budget_stops_the_next_model_call(policy):
    made = 0
    with pytest.raises(capture.Stopped, match="330 tokens"), capture.run("r", policy=policy("max_tokens: 250")):  # noqa: PT012
        for _ in range(9):
            with capture.model("gpt-4o") as call:
                made += 1
                call.usage(input=100, output=10)
    assert made == 3


def test_a_policy_that_cannot_be_read_stops_every_call(tmp_path):
    with capture.run("r", policy=tmp_path / "gone.yaml"), pytest.raises(capture.Stopped, match=r"gone\.yaml"):
        echo(1)


def test_a_stored_capture_still_opens():
    (trace,) = traces(ROOT / "tests/stored/capture-1.jsonl")
    assert (trace.harness, trace.harness_known, trace.damage) == ("awi_engine.capture", True, [])
    assert [finding.rule_id for finding in awi.analyze(ROOT / "tests/stored/capture-1.jsonl").findings] == ["AWI002"]
    assert sum(each.declined for each in trace.operations) == 1


def test_the_examples_run(tmp_path):
    def run(name):
        command = [sys.executable, ROOT / "examples" / name]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    assert "AWI002" in run("captured_agent.py")
    assert json.loads((tmp_path / "support.jsonl").read_text().splitlines()[0])["name"] == "support"
    assert [line.split()[0] for line in run("guarded_session.py").splitlines() if line[:1].isalpha()] == [
        *["ran"] * 3,
        *["stopped"] * 2,
        "ran",
    ]

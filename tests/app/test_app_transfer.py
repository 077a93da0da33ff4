"""A long trace's operations come from the child process after its tree and its findings."""

import json
import os
import signal
import sys
from importlib import import_module

import pytest
from driving import opened

from awi_engine.loading.run import Options
from awi_engine.sources.inputs import Input
from awi_tui.feed.child import Child
from awi_tui.feed.loaded import TraceLoader
from awi_tui.feed.reading import Reading
from awi_tui.feed.transfer import ReaderLostError

COUNT = 20_001


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    calls = [{"id": f"{n:05}", "type": "tool", "name": f"tool{n}.", "arguments": {"row": n}} for n in range(COUNT)]
    path = tmp_path_factory.mktemp("long") / "run.json"
    path.write_text(json.dumps({"version": 1, "traceId": "long", "operations": calls}))
    return path


@pytest.fixture
def reading(long_run):
    return Reading([Input(str(long_run))], Options(), TraceLoader())


def first_shape(updates):
    return next(update for update in updates if update.traces).traces[0].shape


@pytest.fixture
def before_findings(reading, tmp_path, monkeypatch):
    """A child that holds its findings back until a file is there, the shape that it has sent, and its later news."""
    (tmp_path / "slow_loader.py").write_text(
        "import os, time\n"
        "from awi_tui.feed.loaded import TraceLoader\n"
        "class Slow(TraceLoader, frozen=True):\n"
        "    def diagnosed(self, loaded):\n"
        f"        while not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.01)\n"
        "        return super().diagnosed(loaded)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delitem(sys.modules, "slow_loader", raising=False)
    reading.loader = import_module("slow_loader").Slow()
    child = Child(reading)
    updates = child.updates()
    yield child, first_shape(updates), updates
    (tmp_path / "go").touch()
    updates.close()


def test_they_all_come_and_end_as_a_list(reading):
    updates = list(Child(reading).updates())
    shape = first_shape(updates)
    assert type(shape.operations) is list
    assert shape.trace == first_shape(reading.updates()).trace
    assert updates[-2].summaries[0].diagnosed


def test_any_can_be_looked_at_before_its_turn(before_findings):
    _, shape, _ = before_findings
    assert len(shape.operations) == COUNT
    assert shape.operations[-1].arguments == {"row": COUNT - 1}
    assert [each.name for each in shape.operations[249:251]] == ["tool249.", "tool250."]
    assert shape.places["12345"] == 12345


def test_closing_leaves_no_holes_in_a_trace_that_was_delivered(before_findings, tmp_path):
    child, shape, _ = before_findings
    child.close()
    (tmp_path / "go").touch()
    assert [each.arguments["row"] for each in shape.operations] == list(range(COUNT))


def test_nobody_waits_for_a_child_that_has_died(before_findings):
    child, shape, updates = before_findings
    os.kill(child._pid, signal.SIGKILL)
    with pytest.raises(ReaderLostError):
        next(updates)
    with pytest.raises(ReaderLostError):
        shape.operations[7000]


def test_the_app_goes_to_the_last_row_at_once(long_run):
    with opened(long_run) as user:
        user.wait_for("tool0.").press("G").wait_for(f"tool{COUNT - 1}.")

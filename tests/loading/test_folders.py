"""Many files: the same result from one process, from several, and from a cluster."""

import json
import os
import signal
import subprocess
import sys
from functools import partial

import pytest

from awi_engine.core.errors import AwiError
from awi_engine.loading import workers
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey


@pytest.fixture
def folder(examples, tmp_path, monkeypatch):
    """Twelve runs, one more spread over two files, a broken file and a note."""
    monkeypatch.setattr(workers, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(workers, "_HEAVY_BATCH", 1)
    (runs := tmp_path / "runs").mkdir()
    trace = json.loads((examples / "retries.json").read_text())
    for number in range(12):
        (runs / f"{number}.json").write_text(json.dumps(trace | {"traceId": f"run-{number}"}))
    for half in (0, 1):
        (runs / f"half-{half}.json").write_text(json.dumps(trace | {"operations": trace["operations"][half::2]}))
    (runs / "broken.json").write_text(json.dumps(trace | {"version": 7}))
    (runs / "notes.txt").write_text("hello")
    return runs


def test_pieces_merge_and_other_files_are_accounted_for(cli, folder):
    done = cli(folder, "--json", "--jobs", 1)
    assert [summary["operations"] for summary in done.json["summaries"]] == [14] * 13
    assert not done.json["complete"]
    assert len(done.json["warnings"]) == 2
    assert "broken.json" in done.err


def test_a_folder_with_a_bad_file_does_not_pass_as_clean(cli, examples, tmp_path):
    (tmp_path / "good.json").write_bytes((examples / "healthy.json").read_bytes())
    (tmp_path / "cut.json").write_bytes((examples / "retries.json").read_bytes()[:40])
    assert [cli(tmp_path, "--fail-on", least).code for least in ("high", "none")] == [1, 0]


@pytest.mark.parametrize("command", ["", "stats", "check --policy examples/policy.yaml"])
def test_any_number_of_jobs_gives_the_same_bytes(cli, folder, examples, monkeypatch, command):
    monkeypatch.chdir(examples.parent)
    words = [*command.split(), folder, "--json", "--jobs"]
    assert cli(*words, 3) == cli(*words, 1)


def process_id(_):
    return os.getpid()


def test_the_work_is_done_in_other_processes(folder):
    assert os.getpid() not in survey([folder], process_id, Options(), mapper=workers.mapper_for(2)).results[1:]


def die_once(marker, trace):
    if trace.id == "run-5" and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return trace.id


def test_a_killed_process_is_a_message(folder, tmp_path):
    with pytest.raises(AwiError, match="worker process was killed"):
        survey([folder], partial(die_once, tmp_path / "died"), Options(), mapper=workers.mapper_for(2))


@pytest.fixture
def scheduler(tmp_path):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, local_directory=tmp_path
    ) as cluster:
        yield cluster.scheduler_address


def test_a_cluster_gives_the_same_result_even_if_a_worker_is_killed(cli, folder, scheduler, tmp_path):
    assert cli(folder, "--json", "--scheduler", scheduler) == cli(folder, "--json", "--jobs", 1)
    job = partial(die_once, tmp_path / "died")
    found = survey([folder], job, Options(), mapper=workers.mapper_for(scheduler=scheduler))
    assert (tmp_path / "died").exists()
    assert found == survey([folder], job, Options())


def test_workers_end_with_their_parent(tmp_path):
    program = """
import os, time
from awi_engine.loading import workers
from awi_engine.sources.inputs import Input

def stall(group):
    print("working", flush=True)
    time.sleep(600)

if __name__ == "__main__":
    workers._WORTH_A_PROCESS = workers._HEAVY_BATCH = 1
    list(workers.mapper_for(2)(stall, [(Input(name, data=b"{}"),) for name in "ab"]))
"""
    (tmp_path / "parent.py").write_text(program)
    with subprocess.Popen([sys.executable, tmp_path / "parent.py"], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().startswith(b"working")
        parent.kill()
        parent.communicate(timeout=60)  # returns once no worker holds the pipe

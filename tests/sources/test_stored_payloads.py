import gzip
import pickle

import pytest
from reading import SAMPLES, load, tools, write

from awi_engine.core.errors import AwiError
from awi_engine.core.model import resolve

LARGE = "é" + "x" * 50_000


def enlarged(name="claude-code.jsonl"):
    return (SAMPLES / name).read_bytes().replace(b"shipped", LARGE.encode(), 1)


@pytest.mark.parametrize("name", ["claude-code.jsonl", "codex.jsonl", "codex-exec.jsonl", "otel.jsonl"])
@pytest.mark.parametrize("opening", [b"\n", b"\xef\xbb\xbf\r\n"], ids=["plain", "bom"])
def test_a_large_result_stays_on_disk_until_it_is_looked_at(tmp_path, name, opening):
    trace = load(write(tmp_path / name, opening, enlarged(name)))
    assert len(pickle.dumps(trace)) < len(LARGE) / 2
    assert resolve(tools(trace)[0].result) == LARGE


def test_it_is_still_there_when_the_file_has_grown(tmp_path):
    trace = load(path := write(tmp_path / "run", enlarged()))
    write(path, enlarged(), {"type": "summary"})
    assert resolve(tools(trace)[0].result) == LARGE


@pytest.mark.parametrize(
    "change",
    [lambda data: b"\n" + data, lambda data: data[:9000], lambda data: data.replace(b"20:26:43", b"20:26:44")],
    ids=["shifted", "cut", "rewritten"],
)
def test_a_changed_file_is_never_misread(tmp_path, change):
    trace = load(path := write(tmp_path / "run", enlarged()))
    write(path, change(enlarged()))
    with pytest.raises(AwiError, match="run: has changed since it was read"):
        resolve(tools(trace)[0].result)


def test_a_file_that_is_gone(tmp_path):
    trace = load(path := write(tmp_path / "run", enlarged()))
    path.unlink()
    with pytest.raises(AwiError, match="run: cannot be read"):
        resolve(tools(trace)[0].result)


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: data.decode().encode("utf-16")], ids=["gzip", "utf-16"])
def test_other_input_keeps_it_in_memory(tmp_path, pack):
    trace = load(path := write(tmp_path / "run", pack(enlarged())))
    path.unlink()
    assert resolve(tools(trace)[0].result) == LARGE

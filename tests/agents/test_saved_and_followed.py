"""Runs of several files, as people save them and as an agent is still writing them."""

import json
import os

import pytest
from layout import unpack
from reading import SAMPLES, load, tokens, tools, tree, write

from awi_engine.loading.live import Live
from awi_engine.loading.run import Options

LAYOUTS = {path.stem: json.loads(path.read_bytes()) for path in sorted(SAMPLES.with_name("layouts").iterdir())}
FILES = [(name, file) for name, layout in LAYOUTS.items() for file in layout if file.endswith((".json", ".jsonl"))]


def told(trace):
    return tree(trace), tokens(trace), [call.status for call in tools(trace)], trace.cwd, trace.complete


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", sorted({name for name, _ in FILES}))
def test_saved_on_windows(name, encoding, tmp_path):
    first = unpack(LAYOUTS[name], tmp_path)
    whole = told(load(first))
    for path in tmp_path.rglob("*.json*"):
        path.write_text(path.read_text() + "\n\n", encoding, newline="\r\n")
    assert told(load(first)) == told(load(tmp_path)) == whole


@pytest.mark.parametrize("share", [None, 0, 0.5])
@pytest.mark.parametrize(("name", "file"), FILES)
def test_followed_while_one_of_its_files_is_missing_empty_or_half_written(name, file, share, tmp_path):
    first, path = unpack(LAYOUTS[name], tmp_path), tmp_path / file
    whole, content = told(load(first)), path.read_bytes()
    live = Live([first], told, Options())
    if path == first:
        live.refresh()
    if share is None:
        path.unlink()
    else:
        path.write_bytes(content[: int(len(content) * share)])
    live.refresh()
    path.write_bytes(content)
    os.utime(path, ns=(1, 1))
    assert live.refresh().results == [whole]


@pytest.mark.parametrize("name", ["pi.jsonl", "gemini-stream.jsonl", "gemini-cli.jsonl", "copilot-cli.jsonl"])
def test_a_log_that_was_appended_twice_counts_once(name, tmp_path):
    content = (SAMPLES / name).read_bytes()
    assert told(load(write(tmp_path / name, content, content))) == told(load(SAMPLES / name))

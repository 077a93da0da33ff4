import gzip
import io
import os
import threading

import pytest
from reading import SAMPLES, found_in, load, tokens, write

from awi_engine.core.errors import AwiError, LimitError

CODEX = (SAMPLES / "codex.jsonl").read_bytes()
posix = pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")


@pytest.fixture
def stdin(monkeypatch):
    return lambda data: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.mark.parametrize("name", ["codex.jsonl", "otel.json", "otel.pb"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_standard_input(stdin, name, pack):
    stdin(pack((SAMPLES / name).read_bytes()))
    assert tokens(load("-")) == (450, 60)


def test_standard_input_that_is_closed(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(AwiError, match=r"<stdin>: .* is empty"):
        load("-")


def test_an_endless_line_on_a_pipe_is_refused_before_its_end(stdin, monkeypatch):
    monkeypatch.setattr("awi_engine.sources.inputs.MAX_DOCUMENT_BYTES", 1000)
    stdin(b"\0" * 5000)
    with pytest.raises(LimitError, match="<stdin>: one line is larger"):
        load("-")


@posix
def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CODEX], daemon=True).start()
    assert tokens(load(pipe)) == (450, 60)


def test_a_folder_accounts_for_every_file(tmp_path):
    write(tmp_path / "día 1/run", CODEX)
    notes, cut = write(tmp_path / "README.md", b"# Runs\n"), write(tmp_path / "cut.gz", gzip.compress(CODEX)[:50])
    found = found_in(tmp_path)
    assert (len(found.results), list(found.skipped), list(found.failed)) == (1, [str(notes)], [str(cut)])
    with pytest.raises(AwiError, match=r"README\.md: expected an agent trace"):
        found_in(tmp_path, notes)


@posix
def test_links_loops_and_pipes_in_a_folder(tmp_path):
    run = write(tmp_path / "runs/run", CODEX)
    (tmp_path / "runs/up").symlink_to(tmp_path)
    (tmp_path / "latest").symlink_to(run)
    (tmp_path / "broken").symlink_to(tmp_path / "gone")
    os.mkfifo(tmp_path / "pipe")
    found = found_in(tmp_path, run)
    assert ([trace.damage for trace in found.results], len(found.skipped), len(found.failed)) == ([[]], 1, 1)


def test_the_order_of_paths_does_not_matter():
    paths = [SAMPLES / "codex.jsonl", SAMPLES / "atif.json"]
    forward, backward = found_in(*paths), found_in(*reversed(paths))
    assert ([each.id for each in forward.results], forward.files) == (
        [each.id for each in backward.results],
        backward.files,
    )


def test_nothing_to_read(tmp_path):
    with pytest.raises(AwiError, match="No trace was found"):
        found_in(tmp_path)
    with pytest.raises(AwiError, match="gone: cannot be read"):
        found_in(tmp_path / "gone")

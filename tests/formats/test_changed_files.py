"""No change to a file makes a command raise anything but our own error, which ends it with a message."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mutate import mutated
from targets import TARGETS, inputs, readers

FILES = pytest.mark.parametrize("path", inputs("readers"), ids=lambda path: path.name)


@FILES
@settings(max_examples=10)
@given(seed=st.integers(0, 2**32))
def test_values_changed(path, tmp_path, seed):
    data = path.read_bytes()
    readers(mutated(data, Random(seed)) or data, tmp_path)


@FILES
@settings(max_examples=3)
@given(start=st.floats(0, 1), lost=st.integers(0, 10_000), put=st.binary(max_size=4))
def test_bytes_changed_or_cut(path, tmp_path, cli, start, lost, put):
    data = path.read_bytes()
    at = int(start * len(data))
    (changed := tmp_path / "run").write_bytes(data[:at] + put + data[at + lost :])
    for done in (cli(changed, "--show-content"), cli("stats", changed)):
        assert done.out or (done.code == 1 and done.err)


@pytest.mark.parametrize(
    ("name", "path"),
    [(name, path) for name in TARGETS for path in inputs(name)],
    ids=lambda each: getattr(each, "name", each),
)
def test_the_fuzzers_seeds_and_findings(name, path, tmp_path):
    TARGETS[name](path.read_bytes(), tmp_path)

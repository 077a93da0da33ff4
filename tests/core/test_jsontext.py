import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awi_engine.core.jsontext import dump

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


class Name(str):
    pass


@given(VALUES)
def test_it_writes_as_the_standard_library_does(value):
    assert dump(value) == json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    assert dump(value, indent=True) == json.dumps(value, ensure_ascii=False, indent=2)


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ([float("nan"), 0.1], "[null,0.1]"),
        ([2**80], f"[{2**80}]"),
        (["\ud800", float("inf")], '["\\ud800",null]'),
        ({"name": Name("a")}, '{"name":"a"}'),
    ],
)
def test_awkward_values_are_written_as_json(value, written):
    assert dump(value) == written

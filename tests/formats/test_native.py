import json
import random

import pytest
from reading import load, write

from awi_engine.core.errors import LimitError
from awi_engine.core.jsontext import nests_too_deep
from awi_engine.core.limits import MAX_NESTING
from awi_engine.core.times import format_time, parse_column, parse_rfc3339


@pytest.mark.parametrize("field", ["arguments", "metadata", "resultMetadata", "trace metadata"])
@pytest.mark.parametrize("indent", [None, 1])
def test_nesting_is_counted_from_the_top_of_the_document(tmp_path, field, indent):
    refusals, value = set(), 0
    for depth in range(1, MAX_NESTING + 1):
        value = {"in": value}
        if depth < MAX_NESTING - 5:
            continue
        operation = {"id": "a", "type": "tool", "name": "get"}
        trace = {"version": 1, "traceId": "t", "operations": [operation]}
        (trace if field == "trace metadata" else operation)[field.split()[-1]] = value
        path = write(tmp_path / "trace.json", json.dumps(trace, indent=indent).encode())
        refusals.add(too_deep := nests_too_deep([trace]))
        if too_deep:
            with pytest.raises(LimitError):
                load(path)
        else:
            assert len(load(path).operations) == 1
    assert refusals == {False, True}


def test_a_column_of_times_reads_as_each_would_alone():
    rng, read = random.Random(1), set()
    for _ in range(3000):
        unit = rng.choice([1, 10**6])
        column = [format_time(rng.randrange(2**61) // unit * unit) for _ in range(rng.randrange(4))]
        if column and rng.random() < 0.8:
            at, place = rng.randrange(len(column)), rng.randrange(24)
            changed = column[at][:place] + rng.choice([*"0123456789 .Z\n٣", ""]) + column[at][place + 1 :]
            column[at] = rng.choice([changed, changed, changed, None])
        expected = [time and parse_rfc3339(time) for time in column]
        read.update(instant is not None for instant in expected)
        assert parse_column(column) == expected
    assert read == {False, True}

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awi_engine.core.yamltext import Fault, YamlError, documents, load


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("no", "no"),
        ("TRUE", True),
        ("~", None),
        ("010", 10),
        ("0o10", 8),
        ("0x1f", 31),
        ("1e3", 1000.0),
        ("1_000", "1_000"),
        ("0b11", "0b11"),
        ("1:30", "1:30"),
        ("2027-01-01", "2027-01-01"),
        ("'5'", "5"),
        ("!!str 5", "5"),
        ("!!int '5'", 5),
        ("{<<: {a: 1}}", {"<<": {"a": 1}}),
        ('"\\ud83d\\ude00"', "😀"),
        ('"a \u2028 b\x85c"', "a \u2028 b\x85c"),
    ],
)
def test_scalars_follow_the_core_schema(text, value):
    found = load(f"key: {text}").value["key"]
    assert (found, type(found)) == (value, type(value))


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 100))


@pytest.mark.parametrize(
    ("data", "fault", "line"),
    [
        ("a: 1\na: 2", Fault.SYNTAX, 2),
        ("a:\n\tb: 1", Fault.SYNTAX, 2),
        ("a: 1\nb: \x1b", Fault.SYNTAX, 2),
        ("a: *.py", Fault.SYNTAX, 1),
        ('a: "\\ud83d"', Fault.SYNTAX, 1),
        ("a: 1\n---\nb: 2", Fault.SYNTAX, 3),
        (b"a: 1\nb: caf\xe9", Fault.SYNTAX, 2),
        ("a: !secret x", Fault.TAG, 1),
        ("a: !!binary eA==", Fault.TAG, 1),
        ("a: !!set {x}", Fault.TAG, 1),
        ("a: 1\n2: b", Fault.KEY, 2),
        ("[a]: b", Fault.KEY, 1),
        ("a: &a [*a]", Fault.CYCLE, 1),
        ("a: .nan", Fault.NUMBER, 1),
        ("a: 1e999", Fault.NUMBER, 1),
        pytest.param("a: " + "9" * 5000, Fault.NUMBER, 1, id="long number"),
        pytest.param("[" * 100_000, Fault.LIMIT, 1, id="deep"),
        pytest.param(BOMB, Fault.LIMIT, 15, id="bomb"),
        pytest.param(TOWER, Fault.LIMIT, 64, id="deep through aliases"),
    ],
)
def test_what_json_cannot_hold_is_refused(data, fault, line):
    with pytest.raises(YamlError) as raised:
        load(data)
    assert (raised.value.fault, raised.value.position.line) == (fault, line)


def test_positions():
    document = load("top:\n  items:\n    - one\n    - key:   value\n")
    assert document.position(["top", "items", 0]) == (3, 7)
    assert document.position(["top", "items", 1, "key"]) == (4, 14)
    assert document.position(["top", "items", 1, "key"], of_key=True) == (4, 7)
    assert document.position(["top", "items", 9]) == (2, 3)


def test_a_fault_spoils_only_its_own_document():
    found = list(documents("a: !x 1\n---\n---\nb: 2\n---\nc: [\n"))
    assert [(each.index, each.error and each.error.fault) for each in found] == [
        (0, Fault.TAG),
        (2, None),
        (3, Fault.SYNTAX),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings_and_line_endings(encoding):
    document = load("a: |\r\n  é\r\n  b\r\nc: 1\r\n".encode(encoding))
    assert (document.value, document.position(["c"])) == ({"a": "é\nb\n", "c": 1}, (4, 4))


def test_lenient_reading():
    text = "base: &base {a: 1, b: 1_000}\nuse:\n  a: 2\n  <<: *base\n404: x"
    assert load(text, lenient=True).value == {"base": {"a": 1, "b": 1000}, "use": {"a": 2, "b": 1000}, "404": "x"}


def test_an_empty_file_has_no_value():
    assert load("# nothing\n").value is None


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=20), inner, max_size=3),
    max_leaves=8,
)


@given(VALUES, st.sampled_from([None, 2, "\t"]))
def test_json_reads_as_itself(value, indent):
    assert load(json.dumps([value], indent=indent)).value == [value]

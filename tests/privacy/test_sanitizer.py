import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awi_engine.privacy.sanitize import blank_controls, escape_json, sanitize


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b]0;title\x07\x9b31m", "\\x1b]0;title\\x07\\x9b31m"),
        ("\u202egnp.exe", "\\u{202e}gnp.exe"),
        ("a\u200db\U000e0041", "a\\u{200d}b\\u{e0041}"),
        ("one\r\ntwo\ud800", "one  two\ufffd"),
        ("e" + "\u0301" * 9, "e" + "\u0301" * 4 + "[+5 combining marks dropped]"),
    ],
)
def test_what_a_terminal_would_act_on_is_made_visible(text, shown):
    assert sanitize(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "[/tmp/x] list[int] <b>",
        "\U0001f469\u200d\U0001f4bb",
        "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645",
        "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "日本語、Tiếng Việt",
    ],
)
def test_what_people_read_is_left_whole(text):
    assert sanitize(text) == text


def test_lines_are_kept_when_asked():
    assert sanitize("a\r\n\tb\x00", multiline=True) == "a\n    b\\x00"


@given(st.text(st.characters(max_codepoint=0x2100) | st.characters()))
def test_no_control_survives(text):
    escaped = escape_json(json.dumps(text, ensure_ascii=False))
    assert json.loads(escaped) == text
    for shown in (sanitize(text), blank_controls(text), escaped):
        assert not [each for each in shown if unicodedata.category(each) == "Cc" or each in "\u202e\u2028"]

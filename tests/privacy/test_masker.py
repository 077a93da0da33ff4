import re

import pytest

from awi_engine.privacy.masker import Masker

KEY = "sk-test-FAKE0000000000000000000000000000"


@pytest.mark.parametrize(
    "text",
    [
        "Author: Ann <«ann.lee+ci@mail.example.co.uk»>.",
        "to:\\n«zoë@bücher.example», ?u=«ann%40example.com»",
        "cd /home/«ann»/src && ls /Users/«bob.lee» file:///home/«c»",
        "C:\\Users\\«Ann Lee»\\src and c:\\\\users\\\\«bob»\\\\src and /mnt/c/Users/«ann»/x",
        "~/.claude/projects/-Users-«ann»-src/a.jsonl",
        "postgres://app:«hunter2»@db.example.com/main",
        "git@github.com:a/b react@18.2.0 logo@2x.png\n+@pytest.fixture\\n@app.route",
        "https://example.com/home/news src/home/page.tsx /api/Users/7 /home/$USER/x",
    ],
)
def test_people_are_masked_and_nothing_else(text):
    masked = Masker("secrets").text(text.replace("«", "").replace("»", ""))
    assert re.sub(r"\[REDACTED:\d+\]", "#", masked) == re.sub("«.*?»", "#", text)


def test_equal_values_and_only_those_share_a_number():
    masker = Masker("strict")
    masked = masker.value([{"token": KEY}, f"use {KEY}", {"prompt": {"a": 1, "b": 2}}, {"result": {"b": 2.0, "a": 1}}])
    assert masked == [
        {"token": "[REDACTED:1]"},
        "use [REDACTED:1]",
        {"prompt": "[REDACTED:2]"},
        {"result": "[REDACTED:2]"},
    ]
    assert masker.counts == {"credentials": 1, "content": 1}


def test_an_earlier_exports_numbers_are_not_confused_with_new_ones():
    assert Masker("secrets").text(f"[REDACTED:2] {KEY} [REDACTED:2]") == "[REDACTED:1] [REDACTED:2] [REDACTED:1]"


def test_a_credential_once_seen_is_known_anywhere():
    first = Masker("secrets")
    first.value({"password": "p@ss-w0rd!", "token": "read"})
    assert Masker("secrets", first.credentials).text("read\\np@ss-w0rd!.") == "read\\n[REDACTED:1]."


def test_the_last_scan_masks_what_is_left_and_keeps_the_syntax():
    assert (
        Masker("strict").rescanned(f'{{"a": "password=", "b": "{KEY}"}}') == '{"a": "password=", "b": "[REDACTED:1]"}'
    )

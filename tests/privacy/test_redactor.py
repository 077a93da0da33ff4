import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import MASK, Redactor

BODY = "FAKE00000000aB3aB3aB3aB3aB3aB3aB3"
SECRETS, STRICT = Redactor("secrets"), Redactor("strict")


@pytest.mark.parametrize(
    "text",
    [
        "rejected key «sk-ant-api03-#».",
        "«ghp_#» and «AKIAFAKE000000000000»",
        "line\\n«sk-#»",
        "curl -H 'Authorization: Bearer «#»' https://example.com",
        "curl -u app:«hunter2» https://example.com",
        "postgres://app:«p4ss»@db.example.com/main",
        "https://example.com/?api_key=«#»&page=2",
        "export DB_PASSWORD=«hunter2»\nmake",
        'client(token="«two words»", retries=3)',
        '{\\"password\\": \\"«hunter2»\\", \\"user\\": \\"app\\"}',
        "deploy --password «hunter» --force",
        "my password is «hunter22»",
        "mysql -u root -p«hunter2» shop",
        "Cookie: «session=abc; theme=dark»\nHost: example.com",
        "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl» expired",
        "-----BEGIN RSA PRIVATE KEY-----«\nMIIE\nabc\n»-----END RSA PRIVATE KEY-----",
        "İİİ password=«hunter2» İ",
    ],
)
def test_only_the_secret_is_masked(text):
    before, *pieces = text.replace("#", BODY).split("«")
    expected = before + "".join(MASK + piece.partition("»")[2] for piece in pieces)
    assert SECRETS.text(text.replace("#", BODY).replace("«", "").replace("»", "")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "The secretary reset the password for you.",
        "Used 1200 tokens; max_tokens=4096, token_count: 18, time_to_first_token=0.2531",
        "def login(password: str, token: Optional[str] = None): ...",
        "token = os.environ['TOKEN']; api_key=config.api_key; password=${PASSWORD}",
        't.Errorf("token = %q", got)',
        "task-management-and-risk-assessment-overview",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b, id 29ccd257-68b1-427f-ae5f-6524b7cb6f20",
        "git push -u origin main; docker run -u 1000:1000 app; PWD=/srv/app",
        "https://example.com:8443/a?key_name=b",
        'grep "password=" old > new; input("Password: "); log("token:", token)',
        "FAIL_TO_PASS: tests/test_dates.py",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert SECRETS.text(text) == text


@pytest.mark.parametrize(
    "holder",
    [
        lambda value: {"X-Api-Key": value},
        lambda value: {"auth": {"nested": [value]}},
        lambda value: json.dumps({"outer": json.dumps({"refresh_token": value})}),
        lambda value: [{"key": "db.password", "value": {"stringValue": value}}],
        lambda value: ["deploy", "--token", value],
        lambda value: f'{{"password": "{value}", "password": "x"}}',
    ],
)
def test_a_name_gives_its_value_away(holder):
    assert "plainword" not in json.dumps(SECRETS.value(holder("plainword")))


@pytest.mark.parametrize(
    "value",
    [
        {"prompt": "hello"},
        {"error": {"message": "hello"}},
        {"input.value": "hello"},
        {"langfuse.observation.input": "hello"},
        {"name": "gen_ai.user.message", "time": None, "attributes": {"content": "hello"}},
    ],
)
def test_strict_also_masks_prompts_and_results(value):
    assert SECRETS.value(value) == value
    assert "hello" not in json.dumps(STRICT.value(value))


def test_counts_and_a_tools_own_input_are_no_secrets():
    value = {"input_tokens": 5, "input_token_details": {"cache_read": 1}, "PASS_TO_PASS": ["a"], "author": "x"}
    assert SECRETS.value(value) == value
    assert STRICT.value({"input": "*** Begin Patch"}) == {"input": "*** Begin Patch"}


json_values = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


@given(json_values, st.text(), st.sampled_from(" \n=:'\"("), st.integers(0, 3))
def test_a_key_is_found_wherever_it_stands(beside, before, gap, layers):
    text = f"{before}{gap}sk-{BODY}"
    value = [beside, {text: text}]
    for _ in range(layers):
        value = {"held": json.dumps(value)}
    assert BODY not in json.dumps(SECRETS.value(value))


def test_json_in_strings_in_json_ends():
    value = "[" * 150 + json.dumps("[" * 150 + json.dumps(f"sk-{BODY}") + "]" * 150) + "]" * 150
    assert BODY not in SECRETS.value(value)


@pytest.mark.parametrize("shift", [-200_000, -20, 40_000])
def test_a_secret_is_whole_across_the_windows_of_a_long_text(shift):
    before, after = "." * (2**20 + shift), "." * 2**17
    for opening, secret, closing in (("", f"sk-{BODY}", ""), ("PRIVATE KEY-----", "A" * 300_000, "-----END")):
        assert SECRETS.text(before + opening + secret + closing + after) == before + opening + MASK + closing + after


def test_a_name_is_masked_before_it_is_cut():
    assert safe_name("x" * 185 + f" sk-{BODY}") == "x" * 185 + " " + MASK

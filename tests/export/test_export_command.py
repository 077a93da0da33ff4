import json
import os
import re
import stat
from html.parser import HTMLParser

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

KEY = "sk-test-FAKE0000000000000000000000000000"
MARKUP = '</script><script>alert(1)</script><!--<img src="https://a.test/x" onerror=alert(2)> $data \x1b[2J\u202e'


@pytest.fixture
def trace(tmp_path):
    call = {
        "type": "tool",
        "name": MARKUP,
        "status": "error",
        "arguments": {"command": f"send --to ann@a.test /home/annie/report {KEY}", MARKUP: "echoed hunter2x9"},
        "error": {"message": "mailbox is full"},
        "metadata": {"password": "hunter2x9", "prompt": "be brief", "prompt_tokens": 12},
    }
    operations = [call | {"id": f"call-{number}"} for number in range(3)]
    path = tmp_path / "run.json"
    path.write_text(json.dumps({"version": 1, "traceId": "run", "operations": operations}))
    return path


@pytest.mark.parametrize("target", ["awi", "otlp", "html"])
@pytest.mark.parametrize("level", ["strict", "secrets"])
def test_what_is_masked_at_each_level(cli, trace, target, level):
    done = cli("export", trace, "--to", target, "--redaction", level)
    assert done.code == 0
    assert not re.search("FAKE|ann@|annie|hunter2|\x1b|\u202e", done.out)
    assert re.search(r"send --to \[REDACTED:\d\] /home/\[REDACTED:\d\]/report \[REDACTED:\d\]", done.out)
    assert ("mailbox is full" in done.out) == ("be brief" in done.out) == (level == "secrets")


def test_it_is_strict_by_default_and_counts_what_it_masked(cli, trace, tmp_path):
    output = tmp_path / "out.json"
    summary = cli("export", trace, "--to", "awi", "--output", output, "--json").json
    counts = {"credentials": 2, "content": 2, "emailAddresses": 1, "homeFolders": 1, "alreadyMasked": 0}
    assert (summary["redaction"], summary["masked"], summary["bytes"]) == ("strict", counts, output.stat().st_size)
    assert json.loads(output.read_text())["operations"][0]["metadata"]["prompt_tokens"] == 12
    assert os.name == "nt" or stat.S_IMODE(output.stat().st_mode) == 0o600
    assert "never overwrites" in cli("export", trace, "--to", "awi", "--output", output).err


@pytest.mark.parametrize("target", ["awi", "otlp"])
def test_a_reader_that_knows_nothing_of_our_metadata_finds_the_loop(cli, examples, tmp_path, target):
    cli("export", examples / "retries.json", "--to", target, "--output", tmp_path / "out.json")
    before, after = (cli(path, "--json", "--profile", "awi").json for path in (examples / "retries.json", tmp_path))
    assert before["findings"]
    assert [each["operationIds"] for each in after["findings"]] == [each["operationIds"] for each in before["findings"]]
    assert after["summaries"] == before["summaries"]


def test_otlp_is_valid(cli, examples):
    value = cli("export", examples, "--to", "otlp", "--redaction", "secrets").json
    ParseDict(value, ExportTraceServiceRequest())
    spans = [span for batch in value["resourceSpans"] for span in batch["scopeSpans"][0]["spans"]]
    assert all(re.fullmatch("[0-9a-f]{32} [0-9a-f]{16}", f"{span['traceId']} {span['spanId']}") for span in spans)
    assert any(each["key"] == "gen_ai.input.messages" for span in spans for each in span["attributes"])


def test_a_span_that_lost_its_facts_is_read_as_any_other(cli, examples, tmp_path):
    text = cli("export", examples / "retries.json", "--to", "otlp").out
    (tmp_path / "cut.json").write_text(text.replace('"awi.operation"', '"other"'))
    report = cli(tmp_path / "cut.json", "--json").json
    assert "AWI002" in [each["ruleId"] for each in report["findings"]]
    assert "has lost its `awi.operation`" in report["warnings"][0]


@pytest.mark.parametrize(("facts", "message"), [({"version": 2}, "newer awi-tui"), ("?", "`awi.trace` metadata")])
def test_facts_that_cannot_be_read_are_refused(cli, trace, facts, message):
    trace.write_text(json.dumps(json.loads(trace.read_text()) | {"metadata": {"awi.trace": facts}}))
    done = cli(trace)
    assert done.code == 1
    assert message in done.err


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found, self.texts = [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def test_recorded_text_stays_text_and_the_page_loads_nothing(cli, trace, examples):
    page = Elements(cli("export", trace, "--to", "html").out)
    harmless = Elements(cli("export", examples / "healthy.json", "--to", "html").out)
    assert page.found == harmless.found
    assert not [key for _, attributes in page.found for key in attributes if key in ("src", "href")]
    assert any(attributes.get("content", "").startswith("default-src 'none'") for _, attributes in page.found)
    (data,) = [json.loads(text) for text in page.texts if text.startswith('{"generator"')]
    assert data["traces"][0]["rows"][0]["name"].startswith("</script><script>alert(1)")
    assert data["traces"][0]["findings"][0]["operations"] == ["op-1", "op-2", "op-3"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--to"),
        (["--to", "awi", "--json"], "needs --output"),
        (["--to", "otlp", "--policy", "policy.yaml"], "Only a page or a bundle"),
        (["--to", "html", "--role", "builder"], "need --policy"),
    ],
)
def test_bad_usage(cli, trace, flags, message):
    done = cli("export", trace, *flags)
    assert (done.code, done.out) == (1, "")
    assert message in done.err


def test_otlp_cannot_hold_an_empty_trace(cli, trace, tmp_path):
    (tmp_path / "empty.json").write_text('{"version": 1, "traceId": "empty", "operations": []}')
    assert cli("export", tmp_path / "empty.json", "--to", "otlp").code == 1
    assert "trace-1: left out" in cli("export", tmp_path, "--to", "otlp").err


@pytest.mark.parametrize(("name", "start"), [("run.HTML", b"<!doctype"), ("run.md", b"# trace-1"), ("run.zip", b"PK")])
def test_the_name_of_the_output_says_what_to_write(cli, examples, tmp_path, name, start):
    assert cli("export", examples / "retries.json", "--output", tmp_path / name).code == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_name_that_could_be_two_things_is_asked_about(cli, examples, tmp_path):
    done = cli("export", examples / "retries.json", "--output", tmp_path / "run.json")
    assert (done.code, "--to awi|otlp" in done.err, (tmp_path / "run.json").exists()) == (1, True, False)


@pytest.mark.parametrize("name", ["run.html", "run.md"])
def test_a_page_that_is_opened_as_a_trace_says_which_exports_can_be(cli, examples, tmp_path, name):
    cli("export", examples / "claude-code.jsonl", "--output", tmp_path / name)
    done = cli(tmp_path / name)
    assert (done.code, "--to awi, otlp or bundle" in done.err) == (1, True)

import bz2
import gzip
import json
import lzma

import pytest
import zstandard
from reading import SAMPLES, damage, load, tokens, totals, tree, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import AwiError, LimitError, NotATraceError

LINES = (SAMPLES / "claude-code.jsonl").read_bytes()
DOCUMENT = (SAMPLES / "otel.json").read_bytes()
CONSOLE = (SAMPLES / "span-list.txt").read_bytes()


@pytest.fixture
def read(tmp_path):
    return lambda data: load(write(tmp_path / "Run 1 (copy).TXT", data))


def in_halves(compress):
    return lambda data: compress(data[:999]) + compress(data[999:])


def with_long_window(data):
    parameters = zstandard.ZstdCompressionParameters(window_log=28)
    stream = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    return stream.compress(data) + stream.flush()


HARMLESS = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "utf-16-be": lambda data: data.decode().encode("utf-16-be"),
    "utf-32": lambda data: data.decode().encode("utf-32"),
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "blank-lines": lambda data: b"\n \n" + data.replace(b"\n", b"\n\n"),
    "no-last-newline": bytes.rstrip,
    "gzip": gzip.compress,
    "gzip-members": in_halves(gzip.compress),
    "gzip-of-utf-16": lambda data: gzip.compress(data.decode().encode("utf-16")),
    "zstd": zstandard.compress,
    "zstd-frames": in_halves(zstandard.compress),
    "zstd-skippable": lambda data: b"\x50\x2a\x4d\x18\4\0\0\0size" + zstandard.compress(data),
    "zstd-long": with_long_window,
    "xz": lzma.compress,
    "bzip2": bz2.compress,
    "nan": lambda data: data.replace(b'"name"', b'"score": NaN, "name"'),
    "lone-surrogate": lambda data: data.replace(b"parcel", rb"parcel \ud83d"),
}


@pytest.mark.parametrize("change", HARMLESS.values(), ids=HARMLESS)
@pytest.mark.parametrize("data", [LINES, DOCUMENT, CONSOLE], ids=["lines", "document", "console"])
def test_a_file_saved_another_way_reads_the_same(read, data, change):
    clean, changed = read(data), read(change(data))
    assert (tree(changed), totals(changed), changed.damage) == (tree(clean), totals(clean), [])


def with_line(number, text):
    lines = LINES.splitlines(keepends=True)
    return b"".join([*lines[: number - 1], text, *lines[number - 1 :]])


@pytest.mark.parametrize(
    ("number", "text", "what"),
    [
        (1, b'{"type": "user", "uu\n', DamageKind.INVALID_LINE),
        (1, b"Starting the agent...\n", DamageKind.OTHER_TEXT),
        (3, b"\0" * 64 + b"\n", DamageKind.FRAGMENT),
        (3, b'{"note": "caf\xe9"}\n', DamageKind.UNDECODABLE_LINE),
        (3, b'{"type": "user", "uu', DamageKind.INVALID_LINE),  # the next record follows on the same line
        (3, b"\0" * 64, DamageKind.FRAGMENT),
        (12, b'{"type": "user", "uu', DamageKind.TORN_LAST_LINE),
    ],
    ids=["torn-first", "log-line", "nul-line", "latin-1", "half-and-whole", "nuls-and-whole", "torn-last"],
)
def test_a_bad_line_costs_only_itself_and_is_named(read, number, text, what):
    trace = read(with_line(number, text))
    assert (tree(trace), damage(trace)) == (tree(read(LINES)), [(number, what)])


def test_console_spans_among_a_programs_own_output(read):
    trace = read(b"Starting\n" + CONSOLE.replace(b"\n}\n", b"\n}\nworking\n", 1))
    assert (tokens(trace), len(trace.damage)) == ((450, 60), 2)


def test_the_warning_reaches_the_user_with_its_file_and_line(cli, tmp_path):
    [warning] = cli("stats", write(tmp_path / "torn.jsonl", LINES, b'{"ty'), "--json").json["warnings"]
    assert "torn.jsonl" in warning
    assert warning.endswith("line 12: the last line is cut short, and was skipped.")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "is empty"),
        (b"null", "holds a JSON null"),
        (b'{"name": "left-pad"}', "holds a JSON object in no format that we know"),
        (b"# Notes\n", "is text, not JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0", "looks like a picture"),
        (DOCUMENT[:-200], "cut short"),
        (DOCUMENT.replace(b"}\n  ]", b"},\n  ]"), r"not valid JSON at line \d+, column \d+"),
        (DOCUMENT.replace(b"order", b"caf\xe9"), "not UTF-8"),
    ],
    ids=range(8),
)
def test_what_is_no_trace_is_told_what_it_looks_like(read, data, said):
    with pytest.raises(NotATraceError, match=f"Run 1 .copy..TXT: .*{said}"):
        read(data)


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress, lzma.compress, bz2.compress], ids=range(4))
def test_compressed_data_cut_short_is_never_taken_for_the_whole(read, compress):
    with pytest.raises(AwiError, match="compressed data is damaged or cut short"):
        read(compress(LINES)[:-20])


@pytest.mark.parametrize("data", [LINES.replace(b"shipped", b"x" * 3000), DOCUMENT, gzip.compress(DOCUMENT)], ids=len)
def test_the_limit_on_a_document_or_line(read, monkeypatch, data):
    monkeypatch.setattr("awi_engine.sources.cursor.MAX_DOCUMENT_BYTES", 2000)
    assert tokens(read(LINES)) == (450, 60)  # larger in all, but not in any line
    with pytest.raises(LimitError, match="limit of 512 MiB"):
        read(data)


@pytest.mark.parametrize("depth", [201, 100_000])
def test_the_limit_on_nesting(read, depth):
    assert read(with_line(2, b"[" * 200 + b"]" * 200 + b" \n")).damage == []
    with pytest.raises(LimitError, match=r"line 2: .* limit of 200 levels"):
        read(with_line(2, b"[" * depth + b"1" + b"]" * depth + b"\n"))


def test_the_limit_on_operations(read, monkeypatch):
    monkeypatch.setattr("awi_engine.formats.assemble.MAX_OPERATIONS", 5)
    with pytest.raises(LimitError, match="limit of 5 operations"):
        read(DOCUMENT)


def test_the_native_format_is_strict(read):
    document = json.loads((SAMPLES / "awi.json").read_bytes())
    document["operations"][2]["status"] = "fine"
    with pytest.raises(AwiError, match=r"operations\[2\]\.status"):
        read(json.dumps(document).encode())

import io
import json
import zipfile

import pytest

from awi_engine.sources import bundle as bundle_format


@pytest.fixture
def bundle(cli, examples, tmp_path):
    path = tmp_path / "evidence.zip"
    cli("export", examples / "retries.json", "--to", "bundle", "--policy", examples / "policy.yaml", "--output", path)
    return path


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rezip(path, changes):
    files = members(path) | changes
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            if data is not None:
                archive.writestr(name, data)


def test_it_holds_what_the_commands_print(cli, bundle, examples):
    files, trace = members(bundle), examples / "retries.json"
    assert list(files) == [
        "manifest.json",
        "trace.json",
        "report.json",
        "report.html",
        "verdicts.json",
        "redaction.json",
    ]
    assert files["report.json"].decode() == cli(trace, "--json").out
    assert files["verdicts.json"].decode() == cli("check", trace, "--policy", examples / "policy.yaml", "--json").out
    assert files["trace.json"].decode() == cli("export", trace, "--to", "awi").out


def test_the_same_input_gives_the_same_bytes(cli, bundle, examples, tmp_path):
    again = tmp_path / "again.zip"
    cli("export", examples / "retries.json", "--to", "bundle", "--policy", examples / "policy.yaml", "--output", again)
    assert again.read_bytes() == bundle.read_bytes()


def test_it_opens_wherever_a_trace_does(cli, bundle, examples, monkeypatch):
    with zipfile.ZipFile(bundle.parent / "other.zip", "w") as other:
        other.writestr("notes.txt", "no bundle")
    expected = cli("stats", examples / "retries.json", "--json").json["totals"]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(bundle.read_bytes())))
    for path in (bundle, bundle.parent, "-"):
        assert cli("stats", path, "--json").json["totals"] == expected
    assert cli(bundle).code == 2
    assert cli("diff", examples / "retries.json", bundle).code == 0
    assert "no bundle" in cli(bundle.parent / "other.zip").err


def test_an_intact_bundle_verifies_even_when_zipped_again(cli, bundle):
    before = cli("verify", bundle)
    rezip(bundle, {})
    assert before.code == 0
    assert cli("verify", bundle) == before


@pytest.mark.parametrize(
    ("name", "edit", "status"),
    [
        ("report.json", lambda data: data.replace(b"high", b"none"), "changed"),
        ("trace.json", lambda data: data + b" ", "changed"),
        ("verdicts.json", lambda data: None, "missing"),
        ("../notes.txt", lambda data: b"", "extra"),
    ],
)
def test_verify_names_the_file(cli, bundle, name, edit, status):
    rezip(bundle, {name: edit(members(bundle).get(name))})
    done = cli("verify", bundle)
    assert (done.code, done.out.splitlines()[0].split()) == (2, [status, name])
    files = cli("verify", bundle, "--json").json["files"]
    assert [file for file in files if file["status"] != "intact"] == [{"path": name, "status": status}]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_second_file_of_one_name_is_extra(cli, bundle):
    data = members(bundle)["report.json"]
    with zipfile.ZipFile(bundle, "a") as archive:
        archive.writestr("report.json", data)
    assert cli("verify", bundle).out.split()[:2] == ["extra", "report.json"]


def test_a_changed_trace_is_not_opened(cli, bundle):
    rezip(bundle, {"trace.json": members(bundle)["trace.json"].replace(b'"error"', b'"ok"')})
    done = cli(bundle)
    assert done.code == 1
    assert "trace.json is changed" in done.err


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (None, "no manifest.json"),
        ("{", "manifest.json is damaged"),
        (json.dumps({"format": "awi-bundle", "version": 1, "generator": "", "files": []}), "manifest.json is damaged"),
        (json.dumps({"format": "awi-bundle", "version": 2}), "newer awi-tui"),
    ],
)
def test_a_bad_manifest_is_named(cli, bundle, manifest, message):
    rezip(bundle, {"manifest.json": manifest})
    for done in (cli("verify", bundle), cli(bundle)):
        assert done.code == 1
        assert message in done.err


def test_no_damage_gives_a_traceback_or_passes_for_other_content(cli, bundle):
    whole, files = bundle.read_bytes(), members(bundle)
    for at in [*range(0, len(whole), 499), *range(len(whole) - 200, len(whole), 3)]:
        bundle.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        assert cli("verify", bundle).code in (1, 2) or members(bundle) == files
    bundle.write_bytes(whole[:-30])
    assert "cut short" in cli("verify", bundle).err


def test_a_file_past_the_limit_is_refused_unread(cli, bundle, monkeypatch):
    monkeypatch.setattr(bundle_format, "MAX_DOCUMENT_BYTES", 1000)
    for done in (cli("verify", bundle), cli(bundle)):
        assert done.code == 1
        assert "larger than the limit" in done.err

import pytest

CONFIG = '{\n  "tools": {"exempt": ["get_*", "café"]}\n}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n\n"])
def test_as_people_save_it(cli, examples, tmp_path, encoding, newline):
    (config := tmp_path / "my config.JSON").write_bytes(CONFIG.replace("\n", newline).encode(encoding))
    assert cli(examples / "retries.json", "--config", config, "--json").json["findings"] == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (b'{"rules": {"awi001": {}}}', "rules.awi001: unknown key (letter case matters)"),
        (b'{"rules": {"AWI001": {"threshold": 1}}}', "rules.AWI001.threshold"),
        (b'{"rules": {"AWI001": {"enabled": "no"}}}', "rules.AWI001.enabled"),
        (b'{"version": 2}', "version"),
        (b"[]", "expected an object"),
        (b'{"rules": {},}', "line 1"),
        (CONFIG.encode("cp1252"), "UTF-8"),
    ],
)
def test_a_fault_is_named(cli, examples, tmp_path, text, said):
    (config := tmp_path / "config.json").write_bytes(text)
    done = cli(examples / "healthy.json", "--config", config)
    assert done.code == 1
    assert "config.json" in done.err
    assert said in done.err


def test_the_awi_profile_takes_only_awis_keys(cli, examples, tmp_path):
    (config := tmp_path / "config.json").write_text(CONFIG, "utf-8")
    assert "tools: unknown key" in cli(examples / "healthy.json", "--config", config, "--profile", "awi").err

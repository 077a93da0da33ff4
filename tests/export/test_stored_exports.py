"""Users keep these files for ever. The samples are never made again: a new version of a format adds its own."""

import json
import re
import zipfile
from pathlib import Path

import pytest

STORED = Path(__file__).parent.parent / "stored"


@pytest.mark.parametrize("name", ["export-1.awi.json", "export-1.otlp.json", "bundle-1.zip"])
def test_it_gives_the_findings_and_totals_that_it_gave(cli, name):
    with zipfile.ZipFile(STORED / "bundle-1.zip") as archive:
        then = json.loads(archive.read("report.json"))
    now = cli(STORED / name, "--json").json
    assert now["summaries"] == then["summaries"]
    assert len(then["findings"]) > 1
    for field in ("ruleId", "traceId", "operationIds"):
        assert [each[field] for each in now["findings"]] == [each[field] for each in then["findings"]]
    assert now["warnings"] == []


@pytest.mark.parametrize("name", ["export-1.awi.json", "export-1.otlp.json", "bundle-1.zip"])
def test_nothing_in_it_is_lost_on_opening(cli, name):
    """Exported again, it still says all that the stored native file says, but for ids and the masks' numbers."""
    then = json.loads((STORED / "export-1.awi.json").read_text("utf-8"))
    now = cli("export", STORED / name, "--to", "awi", "--redaction", "secrets").json
    assert facts_in(then) <= facts_in(now)


def facts_in(document):
    found, waiting = set(), [((), document)]
    while waiting:
        path, value = waiting.pop()
        if isinstance(value, dict | list):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += [((*path, key), member) for key, member in members]
        else:
            is_id = path[-1] in ("id", "parentId", "traceId", "issuedBy", "continues", "operationId")
            found.add((path, None if is_id else re.sub(r"REDACTED:\d+", "", str(value))))
    return found


def test_the_bundle_is_intact(cli):
    assert cli("verify", STORED / "bundle-1.zip").code == 0

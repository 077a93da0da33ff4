import json

import awi_engine as awi


def test_findings_are_ordered_by_their_recorded_ids_joined_with_nul(tmp_path):
    """As lists, ["a", "c"] comes before ["a\\0b", "d"]. Joined, it comes after."""
    operations = [
        {"id": id, "type": "tool", "name": name, "arguments": {}}
        | {"startTime": f"2026-03-14T09:30:0{at}Z", "endTime": f"2026-03-14T09:30:0{at}.5Z"}
        for at, (id, name) in enumerate([("a", "get"), ("a\0b", "put"), ("c", "get"), ("d", "put")])
    ]
    (path := tmp_path / "run.json").write_text(json.dumps({"version": 1, "traceId": "run", "operations": operations}))
    report = awi.analyze(awi.load(path, profile="awi"), config={"rules": {"AWI001": {"threshold": 2}}})
    assert [finding.operation_ids for finding in report.findings] == [["op-2", "op-4"], ["op-1", "op-3"]]

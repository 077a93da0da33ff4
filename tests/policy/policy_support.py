"""Policies for tests: `verdict(trace, never_run="rm -rf")`."""

import json
import tempfile
from pathlib import Path

from build import analysed

from awi_engine.policy import load_policy
from awi_engine.policy.judging import judge


def written(folder, *rules, **top):
    """A policy file. JSON is YAML too. Rules without an id are r1, r2 and so on."""
    entries = [{"id": f"r{number}"} | rule for number, rule in enumerate(rules, 1)]
    path = Path(folder) / "policy.yaml"
    path.write_text(json.dumps({"version": 1, "rules": entries} | top, indent=1))
    return path


def policy(*rules, role=None, manifest=None, **top):
    with tempfile.TemporaryDirectory() as folder:
        return load_policy(written(folder, *rules, **top), role, manifest)


def verdict(trace, trust=None, role=None, manifest=None, **rule):
    (only,) = judge(analysed(trace), policy(rule, role=role, manifest=manifest, trust=trust or {})).verdicts
    return only


def answer(trace, **rule):
    """The verdict, with its reason if it is unverifiable."""
    found = verdict(trace, **rule)
    return found.reason if found.verdict == "unverifiable" else found.verdict


def saved(path, *commands, **fields):
    """A native trace with a shell call for each command."""
    operations = [
        {"id": f"{number:03}", "type": "tool", "name": "Bash", "status": "ok", "arguments": {"command": command}}
        | fields
        for number, command in enumerate(commands)
    ]
    path.write_text(json.dumps({"version": 1, "traceId": path.stem, "operations": operations}))
    return path

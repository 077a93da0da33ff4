"""Small manifests. A test gives only the fields that it is about."""

import json
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

from awi_engine.schemas import schema

API = "awp.agenticworkflowprotocol.org/v1alpha1"
MODEL = {"provider": "local", "name": "tiny"}
TOOLS = [{"type": "mcp", "server": "desk", "tools": ["look", "touch"]}]
DESK = {"name": "desk", "transport": "stdio"}


def manifest(kind, spec, name="sample", **metadata):
    identity = {"name": name, "version": "1.0.0", "owner": "testers", "classification": "internal"}
    return {"apiVersion": API, "kind": kind, "metadata": identity | metadata, "spec": spec}


def workflow(*steps, agent=None, metadata=None, **spec):
    """By default one step, of an agent with two tools, and everything allowed. A field that is None is left out."""
    clerk = {"id": "clerk", "model": MODEL, "tools": TOOLS} | (agent or {})
    whole = {
        "mcpServers": [DESK],
        "agents": [_given(clerk)],
        "workflow": list(steps) or [{"id": "work", "agent": "clerk"}],
        "permissions": allowing("desk.*", "shell.execute"),
    }
    return manifest("Workflow", _given(whole | spec), **(metadata or {}))


def _given(fields):
    return {name: value for name, value in fields.items() if value is not None}


def allowing(*keys, **more):
    return {"tools": {key: {"allow": True} for key in keys}} | more


def command(name, text="true", **more):
    return {"id": name, "type": "command", "command": text} | more


def policy(*rules, name="house-rules"):
    return manifest(
        "Policy", {"rules": [{"id": f"r{n}", "effect": "deny"} | rule for n, rule in enumerate(rules)]}, name
    )


INCLUDED = {"include": [{"name": "house-rules", "version": "1.0.0"}]}
REFERENCE = {"model": None, "tools": None, "ref": {"name": "helper", "version": "1.0.0"}}


def saved(*documents, name="w.yaml"):
    Path(name).write_text("\n---\n".join(json.dumps(each, indent=1) for each in documents))
    return name


@cache
def _closed(name):
    """A published schema lets later releases add fields. Here an undeclared one must fail."""
    published = schema(name)
    for part in (published, *published["$defs"].values()):
        if "properties" in part:
            part["additionalProperties"] = False
    return Draft202012Validator(published)


def check_shape(done, name):
    _closed(name).validate(done.json)


def diagnostics(value):
    """All of them, wherever they stand in a result."""
    if isinstance(value, dict):
        rest = [member for key, member in value.items() if key != "diagnostics"]
        return value.get("diagnostics", []) + diagnostics(rest)
    return [each for member in value for each in diagnostics(member)] if isinstance(value, list) else []


def codes(done):
    return [each["code"] for each in diagnostics(done.json)]

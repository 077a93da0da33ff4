"""JSON Schemas of what we read and write, made from the types that the code uses."""

from pkgutil import resolve_name
from types import UnionType
from typing import Any, get_args

import msgspec

from awi_engine.core.errors import AwiError

# Each names a `Result`, a union of them, the pydantic model of a file that users write, or a function for the schema.
SCHEMAS = {
    "trace": "schemas:_trace",
    "config": "schemas:_config",
    "policy": "policy.file:schema",
    "baseline": "baseline_file:BaselineFile",
    "report": "results.report.shapes:ReportValue",
    "stats": "results.stats.shapes:StatsValue",
    "cost": "results.cost.shapes:CostValue",
    "changes": "results.changes.shapes:ChangesValue",
    "ls": "results.history.shapes:ListValue",
    "usage": "results.history.shapes:UsageValue",
    "grep": "results.history.shapes:GrepValue",
    "note": "results.history.shapes:NotesValue",
    "check": "results.check.shapes:CheckValue",
    "recheck": "results.check.shapes:RecheckValue",
    "diff": "results.diff.shapes:DiffValue",
    "event": "results.events.shapes:Event",
    "listen": "results.listen_shapes:ListenLine",
    "rules": "results.rules_text:RulesValue",
    "audit": "awp.audit.shapes:AuditOutput",
    "awp-manifest": "awp.manifest.schema:manifest_schema",
    "awp-bindings": "awp.bindings:bindings_schema",
    "awp-validate": "awp.results.validation:ValidationOutput",
    "awp-simulate": "awp.results.simulation:Output",
    "awp-plan": "awp.results.plan:Output",
    "awp-run": "awp.results.run:Output",
    "awp-audit": "awp.results.posture:Output",
    "export": "export.shapes:ExportValue",
    "verify": "export.shapes:VerifyValue",
    "manifest": "sources.bundle:Manifest",
}


def schema(name: str) -> dict[str, Any]:
    if name not in SCHEMAS:
        raise AwiError(f"Unknown schema {name!r}: expected one of {', '.join(SCHEMAS)}.")
    described = _described(resolve_name(f"awi_engine.{SCHEMAS[name]}"))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | described | {"title": f"awi-tui {name}"}


def _described(source: Any) -> dict[str, Any]:
    if isinstance(source, UnionType):
        choices, definitions = msgspec.json.schema_components(get_args(source))
        return {"anyOf": list(choices), "$defs": definitions}
    if not isinstance(source, type):
        return dict(source())
    if hasattr(source, "model_json_schema"):
        return dict(source.model_json_schema())
    (_,), definitions = msgspec.json.schema_components([source])
    root: dict[str, Any] = definitions.pop(source.__name__)
    return root | ({"$defs": definitions} if definitions else {})


def _config() -> dict[str, Any]:
    from awi_engine.config_file import config_model
    from awi_engine.rules.ruleset import builtin_rules

    return _described(config_model(builtin_rules()))


def _trace() -> dict[str, Any]:
    from awi_engine.formats.native import NativeCollection, NativeTrace

    return _described(NativeTrace | NativeCollection)

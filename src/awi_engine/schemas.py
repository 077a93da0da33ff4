"""JSON Schemas of what we read and write, made from the types that the code uses."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any

import msgspec

from awi_engine.core.errors import AwiError


def _of_pydantic(name: str) -> dict[str, Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(resolve_name(f"awi_engine.{name}")).json_schema()


def _config() -> dict[str, Any]:
    from awi_engine.config_file import config_model

    return config_model().model_json_schema()


def _trace() -> dict[str, Any]:
    from awi_engine.formats.native import NativeCollection, NativeTrace

    choices, definitions = msgspec.json.schema_components([NativeTrace, NativeCollection])
    return {"anyOf": list(choices), "$defs": definitions}


def _manifest() -> dict[str, Any]:
    from awi_engine.sources.bundle import Manifest

    return msgspec.json.schema(Manifest)


SCHEMAS: dict[str, Callable[[], dict[str, Any]]] = {
    "trace": _trace,
    "config": _config,
    "policy": partial(_of_pydantic, "policy.file:PolicyFile"),
    "report": partial(_of_pydantic, "results.shapes:ReportValue"),
    "stats": partial(_of_pydantic, "results.shapes:StatsValue"),
    "check": partial(_of_pydantic, "results.check.shapes:CheckValue"),
    "recheck": partial(_of_pydantic, "results.check.shapes:RecheckValue"),
    "diff": partial(_of_pydantic, "results.diff.shapes:DiffResult"),
    "event": partial(_of_pydantic, "results.events.shapes:Event"),
    "listen": partial(_of_pydantic, "results.listen_shapes:ListenLine"),
    "rules": partial(_of_pydantic, "results.shapes:RulesValue"),
    "audit": partial(_of_pydantic, "awp.audit.shapes:AuditOutput"),
    "export": partial(_of_pydantic, "export.shapes:ExportValue"),
    "verify": partial(_of_pydantic, "export.shapes:VerifyValue"),
    "manifest": _manifest,
}


def schema(name: str) -> dict[str, Any]:
    if name not in SCHEMAS:
        raise AwiError(f"Unknown schema {name!r}: expected one of {', '.join(SCHEMAS)}.")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | SCHEMAS[name]() | {"title": f"awi-tui {name}"}

"""SARIF 2.1.0, for code scanning."""

import re
from typing import Any
from urllib.parse import quote

from awi_engine.core.model import operation_alias, trace_alias
from awi_engine.results.ci.sheet import Row, Sheet, Topic
from awi_engine.results.report.build import json_text

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def sarif(sheet: Sheet) -> str:
    """What passed has no result: code scanning would raise an alert for it."""
    topics = {row.topic.id: row.topic for row in sheet.rows}
    places = {name: place for place, name in enumerate(topics)}
    notifications = [{"level": "warning", "message": _message(warning)} for warning in sheet.warnings]
    run = {
        "tool": {"driver": {"name": "awi-tui", "rules": list(map(_rule, topics.values()))}},
        "invocations": [{"executionSuccessful": sheet.complete, "toolExecutionNotifications": notifications}],
        "results": [_result(row, places[row.topic.id]) for row in sheet.rows if row.level != "none"],
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, square brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _rule(topic: Topic) -> dict[str, Any]:
    texts = {"shortDescription": topic.title, "fullDescription": topic.explanation, "help": topic.advice}
    return {"id": topic.id} | {key: _message(text) for key, text in texts.items() if text}


def _result(row: Row, rule_index: int) -> dict[str, Any]:
    trace, operations = trace_alias(row.trace), list(map(operation_alias, row.operations))
    # Code scanning wants a file for every result. A finding has only its trace's alias to offer.
    file, line = row.topic.place or (trace, 1)
    location = {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(file, errors="surrogateescape")},
            "region": {"startLine": line},
        },
        "logicalLocations": [{"fullyQualifiedName": ":".join([trace, *operations[:1]])}],
    }
    return {
        "ruleId": row.topic.id,
        "ruleIndex": rule_index,
        "level": row.level,
        "message": _message("\n".join([f"{row.headline} ({row.label}): {row.message} In {row.where}.", *row.quotes])),
        "locations": [location],
        "properties": {"traceId": trace, "operationIds": operations} | row.properties,
    }

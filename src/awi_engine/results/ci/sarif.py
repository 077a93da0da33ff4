"""SARIF 2.1.0, for code scanning."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import quote

from awi_engine.core.model import operation_alias, trace_alias
from awi_engine.results.as_json import json_text
from awi_engine.results.ci.sheet import Row, Sheet, Topic

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MOST_RESULTS = 25_000  # code scanning refuses a run with more


def sarif(sheet: Sheet) -> str:
    """What passed has no result: code scanning would raise an alert for it."""
    topics = {row.topic.id: row.topic for row in sheet.rows}
    places = {name: place for place, name in enumerate(topics)}
    notifications = [{"level": "warning", "message": _message(warning)} for warning in sheet.warnings]
    notifications += [{"level": "note", "message": _message(note)} for note in sheet.notes]
    root, seen, results = _repository_root(), Counter[str](), []
    rows = [row for row in sheet.rows if row.level != "none"]
    if len(rows) > _MOST_RESULTS:
        said = f"Only the worst {_MOST_RESULTS:,} of {len(rows):,} results are listed. --json lists them all."
        notifications.append({"level": "warning", "message": _message(said)})
    for row in rows[:_MOST_RESULTS]:
        seen[row.digest] += 1
        # Code scanning reads only this key, and takes equal values in one file for one alert.
        fingerprints = {"primaryLocationLineHash": f"{row.digest}:{seen[row.digest]}"}
        results.append(_result(row, places[row.topic.id], root) | {"partialFingerprints": fingerprints})
    run = {
        "tool": {"driver": {"name": "awi-tui", "rules": list(map(_rule, topics.values()))}},
        "invocations": [{"executionSuccessful": sheet.complete, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, square brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _rule(topic: Topic) -> dict[str, Any]:
    """Code scanning requires all three texts, and allows a description 1,024 characters."""
    explanation = topic.explanation or topic.title
    texts = {"shortDescription": topic.title, "fullDescription": explanation}
    described = {key: {"text": _message(text)["text"][:1024]} for key, text in texts.items()}
    return {"id": topic.id, **described, "help": _message(topic.advice or explanation)}


def _repository_root() -> Path:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def _location(path: str, line: int, root: Path) -> dict[str, Any]:
    """Code scanning looks for a file from the repository's root. Of a file elsewhere, only the name."""
    file = Path(os.path.abspath(path))
    inside = next((each for each in (file, file.resolve()) if each.is_relative_to(root)), None)
    return _at(inside.relative_to(root).as_posix() if inside else file.name, line)


def _at(uri: str, line: int) -> dict[str, Any]:
    return {"artifactLocation": {"uri": quote(uri, errors="surrogateescape")}, "region": {"startLine": line}}


def _result(row: Row, rule_index: int, root: Path) -> dict[str, Any]:
    trace, operations = trace_alias(row.trace), list(map(operation_alias, row.operations))
    # Code scanning wants a file for every result. Without names, a finding has only its trace's alias to offer.
    places = [_location(*place, root) for place in (row.origins.place(row.operations), row.topic.place) if place]
    location = {
        "physicalLocation": places[0] if places else _at(trace, 1),
        "logicalLocations": [{"fullyQualifiedName": ":".join([trace, *operations[:1]])}],
    }
    return {
        "ruleId": row.topic.id,
        "ruleIndex": rule_index,
        "level": row.level,
        "message": _message("\n".join([f"{row.headline} ({row.label}): {row.message} In {row.where}.", *row.quotes])),
        "locations": [location],
        **({"relatedLocations": [{"id": 1, "physicalLocation": places[1]}]} if places[1:] else {}),
        "properties": {"traceId": trace, "operationIds": operations} | row.properties,
    }

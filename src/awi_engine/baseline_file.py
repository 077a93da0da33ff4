"""The baseline file: JSON with one entry a line, sorted, so that a change reads well in a diff."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from awi_engine.core.baseline import Baseline, KnownFinding, KnownVerdict
from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.storage import write_private
from awi_engine.privacy.names import safe_name
from awi_engine.sources.inputs import shown

_MOST_BYTES = 16 * 2**20


class BaselineFile(msgspec.Struct, forbid_unknown_fields=True):
    """Known faults. A digest stands for a rule and a call, and holds no recorded content."""

    version: Literal[1]
    findings: list[KnownFinding] = []
    verdicts: list[KnownVerdict] = []


def read_baseline(path: str | os.PathLike[str], updating: Literal["gate", "strict"] | None = None) -> Baseline:
    """One that is `updating` need not exist. A file that is no baseline is never written over."""
    name = os.fspath(path)
    try:
        with open(name, "rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except FileNotFoundError:
        if not updating:
            raise AwiError(f"{shown(name)}: no such baseline. Add --update-baseline to write it.") from None
        data = b""
    except OSError as error:
        raise AwiError(f"{shown(name)}: could not be read: {error.strerror}.") from None
    if len(data) > _MOST_BYTES:
        raise LimitError(f"{shown(name)}: is larger than the limit of 16 MiB for a baseline.")
    stored = BaselineFile(1) if updating and not data.strip() else _parsed(data, name)
    findings = {each.digest: each for each in _worst_last(stored.findings)}
    return Baseline(name, findings, _most_spent(stored.verdicts), updating)


def write_baseline(
    baseline: Baseline, findings: Iterable[KnownFinding] | None, verdicts: Iterable[KnownVerdict] | None
) -> None:
    """A part that is None stays as it was."""
    kept = baseline.findings if findings is None else {each.digest: each for each in _worst_last(findings)}
    parts = {
        "findings": _listed(sorted(kept.values())),
        "verdicts": _listed(sorted((baseline.verdicts if verdicts is None else _most_spent(verdicts)).values())),
    }
    text = ",\n".join(['{\n  "version": 1', *(f'  "{key}": {part}' for key, part in parts.items())]) + "\n}\n"
    path = Path(baseline.path).resolve()
    try:
        mode = path.stat().st_mode if path.exists() else 0o644  # it holds no content, and belongs in a repository
        write_private(path, text.encode())
        path.chmod(mode)
    except OSError as error:
        raise AwiError(f"{shown(baseline.path)}: could not be written: {error.strerror}.") from None


def _worst_last(findings: Iterable[KnownFinding]) -> list[KnownFinding]:
    return sorted(findings, key=lambda each: ("low", "medium", "high").index(each.severity))


def _most_spent(verdicts: Iterable[KnownVerdict]) -> dict[str, KnownVerdict]:
    return {each.digest: each for each in sorted(verdicts)}


def _listed(entries: list[KnownFinding] | list[KnownVerdict]) -> str:
    lines = ",\n".join(f"    {json.dumps(msgspec.to_builtins(entry))}" for entry in entries)
    return f"[\n{lines}\n  ]" if entries else "[]"


def _parsed(data: bytes, name: str) -> BaselineFile:
    if not data.strip():
        raise AwiError(f"{shown(name)}: is empty. Add --update-baseline to write it.")
    try:
        return msgspec.convert(json.loads(data), BaselineFile)
    except json.JSONDecodeError as error:
        conflict = error.doc.startswith(("<<<<<<<", "=======", ">>>>>>>"), error.pos)
        line, problem = error.lineno, "a merge conflict is unresolved" if conflict else f"not JSON: {error.msg}"
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        line = _line_of(data, place)
        problem = "version: expected 1; a later one needs a later awi-tui" if place == ".version`" else problem
    except (ValueError, RecursionError):
        line, problem = 1, "not JSON in UTF-8 or UTF-16"
    raise AwiError(f"{shown(name)}: not a valid baseline:\n  line {line}: {safe_name(problem)}")


def _line_of(data: bytes, place: str) -> int:
    """`place` is a path as msgspec writes it."""
    from awi_engine.core import yamltext

    return yamltext.line_in_json(data, [int(step) if step.isdigit() else step for step in re.findall(r"\w+", place)])

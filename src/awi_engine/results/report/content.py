"""The report's `content`: every operation, redacted."""

from typing import Any

from awi_engine.core.content import operation_content
from awi_engine.core.model import Trace
from awi_engine.core.profiles import Profile
from awi_engine.privacy.redact import Redactor
from awi_engine.privacy.sanitize import blank_controls


def trace_content(trace: Trace, redactor: Redactor, profile: Profile) -> dict[str, Any]:
    """A trace's member of the report's `content`, but for its alias."""
    operations = [redactor.value(operation_content(operation, trace)) for operation in trace.operations]
    return {
        "recordedTraceId": redactor.text(trace.id),
        "operations": _blanked(operations) if profile.blank_controls else operations,
    }


def _blanked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _blanked(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_blanked(member) for member in value]
    return blank_controls(value) if isinstance(value, str) else value

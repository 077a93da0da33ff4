"""An operation as a JSON object in the native format's shape."""

from typing import Any

from awi_engine.core.model import UNSET, Operation, Trace, resolve
from awi_engine.core.times import format_time
from awi_engine.core.values import present


def operation_content(operation: Operation, trace: Trace) -> dict[str, Any]:
    """Everything recorded of it, read back from disk where need be. Not redacted."""
    error, usage, cost = operation.error, operation.usage, operation.cost
    extra = resolve(operation.extra) or {}
    content = present(
        id=operation.id,
        parentId=operation.parent_id,
        type=operation.type,
        name=operation.name,
        toolName=operation.tool,
        model=operation.model,
        status=operation.status,
        declined=operation.declined or None,
        exitCode=operation.exit_code,
        startTime=None if operation.start is None else format_time(operation.start),
        endTime=None if operation.end is None else format_time(operation.end),
        error=error and present(code=error.code, message=resolve(error.message)),
        usage=usage
        and present(
            inputTokens=usage.input,
            outputTokens=usage.output,
            totalTokens=usage.total,
            cacheReadTokens=usage.cache_read,
            cacheWriteTokens=usage.cache_write,
        ),
        cost=cost and {"amount": cost.amount, "currency": cost.currency},
        messages=resolve(operation.messages) or None,
    )
    for key, payload in (("arguments", operation.arguments), ("result", operation.result)):
        if (value := resolve(payload)) is not UNSET and not (
            key == "result" and value == extra.get("resultMetadata", UNSET)
        ):
            content[key] = value
    format_name, index = trace.source_of(operation)
    return content | extra | {"source": {"format": format_name, "index": index}}

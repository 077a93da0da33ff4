"""Spans in OTLP JSON."""

TRACE = "0af7651916cd43dd8448eb211c80319c"
START = 1_780_000_000_000_000_001
KIND = "gen_ai.operation.name"


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": listed(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    key = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}[type(value)]
    return {key: str(value) if key == "intValue" else value}


def listed(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def span(number, attributes=None, *, parent=None, name="span", error=None, events=None, **fields):
    """Span N starts N seconds in and lasts half a second. `events` maps names to attributes."""
    start = START + number * 10**9
    made = {"traceId": TRACE, "spanId": f"{number:016x}", "name": name, "attributes": listed(attributes or {})}
    made |= {"startTimeUnixNano": str(start), "endTimeUnixNano": str(start + 5 * 10**8)}
    if parent:
        made["parentSpanId"] = f"{parent:016x}"
    if error is not None:
        made["status"] = {"code": 2, "message": error}
    if events:
        made["events"] = [{"name": key, "attributes": listed(value)} for key, value in events.items()]
    return made | fields


def request(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def chat(given=100, output=10):
    usage = {"gen_ai.usage.input_tokens": given, "gen_ai.usage.output_tokens": output}
    return {KIND: "chat", "gen_ai.request.model": "gpt-4o"} | usage


def tool(name="fetch"):
    return {KIND: "execute_tool", "gen_ai.tool.name": name}


def scoped(library, *spans, resource=None):
    group = {"scope": {"name": library}, "spans": list(spans)}
    return {"resourceSpans": [{"resource": {"attributes": listed(resource or {})}, "scopeSpans": [group]}]}


def logged(library, *events, resource=None, **fields):
    """A request of log records, each given as its attributes."""
    records = [{"traceId": TRACE, "attributes": listed(event)} | fields for event in events]
    group = {"scope": {"name": library}, "logRecords": records}
    return {"resourceLogs": [{"resource": {"attributes": listed(resource or {})}, "scopeLogs": [group]}]}

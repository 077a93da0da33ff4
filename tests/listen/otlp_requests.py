"""Requests for a receiver that a test has started on a port of its own."""

import json
from http.client import HTTPConnection
from typing import NamedTuple

JSON, PROTOBUF = "application/json", "application/x-protobuf"


class Reply(NamedTuple):
    status: int
    content_type: str
    body: bytes


def span(number, parent=None, trace=1, tool=None, **attributes):
    """An agent's span, or with `tool` a call that fails."""
    attributes |= {"gen_ai.operation.name": "execute_tool" if tool else "invoke_agent"}
    if tool:
        attributes |= {"gen_ai.tool.name": tool, "gen_ai.tool.call.arguments": '{"id": 7}', "error.type": "Timeout"}
    start = (1_780_000_000 + 60 * number) * 10**9
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": tool or "agent",
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + 10**9),
        "status": {"code": 2 if tool else 1},
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
    }


def request(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def post(endpoint, body, content_type=JSON, encoding=None, path="/v1/traces", method="POST"):
    connection = HTTPConnection(endpoint.removeprefix("http://"), timeout=60)
    headers = {"Content-Type": content_type} | ({"Content-Encoding": encoding} if encoding else {})
    try:
        connection.request(method, path, json.dumps(body).encode() if type(body) is dict else body, headers)
        reply = connection.getresponse()
        return Reply(reply.status, reply.getheader("Content-Type"), reply.read())
    finally:
        connection.close()

"""Our quick way from protobuf to OTLP JSON gives what the library's own conversion takes back unchanged."""

import base64

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
from otlp_spans import START, TRACE, any_value, listed, logged, scoped, span

from awi_engine.formats.spans.protobuf import request_json

VALUES = {"text": "é", "empty": "", "zero": 0, "less": -3, "real": 0.5, "no": False, "list": [1, "a"], "map": {"a": 1}}
LINK = {"traceId": TRACE, "spanId": "ab" * 8, "attributes": listed(VALUES), "flags": 256}
SPAN = span(2, VALUES, parent=1, error="no", events={"e": VALUES}, kind=3, links=[LINK], droppedAttributesCount=4)
SPAN["attributes"] += [{"key": "raw", "value": {"bytesValue": "AAE="}}, {"key": "nan", "value": {"doubleValue": "NaN"}}]
LOGS = logged("x", VALUES, resource=VALUES, body=any_value(VALUES), timeUnixNano=str(START), severityNumber=9)


def with_base64_ids(value):
    if isinstance(value, dict):
        return {
            key: base64.b64encode(bytes.fromhex(member)).decode() if key.endswith("Id") else with_base64_ids(member)
            for key, member in value.items()
        }
    return list(map(with_base64_ids, value)) if isinstance(value, list) else value


@pytest.mark.parametrize(("written", "shape"), [(scoped("x", SPAN, resource=VALUES), TracesData), (LOGS, LogsData)])
def test_every_kind_of_field_comes_back(written, shape):
    data = ParseDict(with_base64_ids(written), shape()).SerializeToString()
    assert request_json(data, logs=shape is LogsData) == written

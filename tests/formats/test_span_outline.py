"""A request whose spans are parsed a few at a time gives what one parsed whole does."""

import json

import pytest
from otlp_spans import chat, request, scoped, span, tool
from reading import load

from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.limits import MAX_NESTING
from awi_engine.core.model import resolve
from awi_engine.formats.spans.outline import outline_of

SPANS = [span(1, name="caf\u00e9"), *(span(n, chat(n) if n % 2 else tool(), parent=1) for n in range(2, 200))]


def outcome(path, text):
    path.write_bytes(text)
    try:
        trace = load(path)
    except LimitError as error:
        return "nested deeper" in str(error), path.name in str(error)
    return [(op.id, op.name, op.start, op.usage, resolve(op.extra)) for op in trace.operations], trace.damage


def both_ways(path, text):
    """A key that the specification lacks makes the whole be parsed at once."""
    whole = text.rstrip()[:-1] + b', "other": 1}'
    assert outline_of(whole) is None
    return outcome(path, text), outcome(path, whole)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("odd", [span(300), 7, None, {}, [span(300)], span(300, name="\ud800")])
def test_spans_and_damage_are_the_same(tmp_path, indent, odd):
    text = json.dumps(scoped("library", odd, *SPANS, odd, resource={"service.name": "shop"}), indent=indent)
    outlined, whole = both_ways(tmp_path / "spans.json", text.encode())
    assert outlined == whole
    assert len(outlined[0]) >= len(SPANS)


def test_a_request_as_specified_is_outlined():
    text = json.dumps(request(*SPANS), ensure_ascii=False).encode()
    assert len(outline_of(text)["resourceSpans"][0]["scopeSpans"][0]["spans"]) == len(SPANS)
    assert outline_of(text.decode().encode("latin-1")) is None


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("document", [request(span(1, flags="DEEP")), scoped("DEEP", span(1))], ids=["span", "scope"])
def test_the_limit_on_nesting_is_the_same(tmp_path, document, indent):
    refused = []
    for depth in range(MAX_NESTING - 9, MAX_NESTING):
        text = json.dumps(document, indent=indent).replace('"DEEP"', "[" * depth + "1" + "]" * depth)
        outlined, whole = both_ways(tmp_path / "spans.json", text.encode())
        assert outlined == whole
        refused.append(outlined == (True, True))
    assert (refused[0], refused[-1]) == (False, True)


def test_an_endless_number_is_refused_by_name(tmp_path):
    (path := tmp_path / "spans.json").write_text(json.dumps(request(span(1, flags="N"))).replace('"N"', "9" * 5000))
    with pytest.raises(AwiError, match=r"spans\.json: .*digits"):
        load(path)

"""The pytest helper."""

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from policy_support import saved, written

from awi_engine.core.errors import AwiError
from awi_engine.testing import assert_clean


def exporter_after(*orders):
    """An agent that looks up each of these orders."""
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("test")
    with tracer.start_as_current_span("agent", attributes={"gen_ai.operation.name": "invoke_agent"}):
        for order in orders:
            attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get_order"}
            tracer.start_span(
                "tool", attributes=attributes | {"gen_ai.tool.call.arguments": f'{{"id": {order}}}'}
            ).end()
    return exporter


def test_paths(examples):
    assert_clean(examples / "healthy.json", policy=examples / "policy.yaml")
    with pytest.raises(AssertionError, match=r"(?s)AWI002.*Same call failed 5 times.*op-5"):
        assert_clean([str(examples / "healthy.json"), examples / "retries.json"])


def test_an_exporter_or_its_spans():
    assert_clean(exporter_after(1, 2, 3, 4, 5))
    looping = exporter_after(1, 1, 1, 1, 1)
    for source in (looping, looping.get_finished_spans(), iter(looping.get_finished_spans())):
        with pytest.raises(AssertionError, match="AWI001"):
            assert_clean(source)
    assert_clean(looping, fail_on="none")
    assert_clean(looping, config={"version": 1, "rules": {"AWI001": {"enabled": False}}})


def test_content_stays_out_of_the_message_unless_asked_for():
    with pytest.raises(AssertionError) as plain:
        assert_clean(exporter_after(*[7781] * 5))
    assert "7781" not in str(plain.value)
    with pytest.raises(AssertionError, match="7781"):
        assert_clean(exporter_after(*[7781] * 5), show_content=True)


def test_a_policy(tmp_path):
    with pytest.raises(AssertionError, match="2 tool calls, over the limit of 1"):
        assert_clean(exporter_after(1, 2), policy=written(tmp_path, {"max_tool_calls": 1}))


def test_what_no_record_could_show_fails_unless_allowed(tmp_path):
    policy = written(tmp_path, {"never_read": ".env"})
    with pytest.raises(AssertionError, match="unknown tool"):
        assert_clean(exporter_after(1), policy=policy)
    assert_clean(exporter_after(1), policy=policy, strict=False)


def test_what_the_record_lacks_always_fails(tmp_path):
    with pytest.raises(AssertionError, match="usage-unrecorded"):
        assert_clean(exporter_after(1), policy=written(tmp_path, {"max_tokens": 100}), strict=False)


def test_nothing_seen_is_a_failure(tmp_path):
    with pytest.raises(AssertionError, match="No span"):
        assert_clean(InMemorySpanExporter())
    with pytest.raises(AssertionError, match="No trace was found"):
        assert_clean(tmp_path)
    saved(tmp_path / "a.json", "ls")
    (tmp_path / "b.json").write_text('{"version"')
    with pytest.raises(AssertionError, match=r"b\.json"):
        assert_clean(tmp_path)


def test_a_mistake_in_the_call_is_no_assertion(examples, tmp_path):
    with pytest.raises(AwiError, match="unknown key"):
        assert_clean(examples / "healthy.json", policy=written(tmp_path, {"never": "x"}))
    with pytest.raises(ValueError, match="fail_on"):
        assert_clean(examples / "retries.json", fail_on="hihg")
    with pytest.raises(TypeError, match="exporter"):
        assert_clean([{"name": "span"}])


def test_spans_in_memory_get_no_command_that_needs_a_path(tmp_path):
    with pytest.raises(AssertionError) as failure:
        assert_clean(exporter_after(*[1] * 5), policy=written(tmp_path, {"max_tool_calls": 1}))
    assert "PATH" not in str(failure.value)

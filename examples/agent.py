"""A small support agent, instrumented with OpenTelemetry. Its model is a script, so it needs no API key.

    pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http
    awi-tui listen                      # in one terminal
    python examples/agent.py            # in another: it asks a broken service the same thing over and over
    python examples/agent.py --behave   # it reads the error, and takes another way

Spans go to OTEL_EXPORTER_OTLP_ENDPOINT, by default http://localhost:4318.
"""

import argparse
import json
import time

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

MODEL = "gpt-4o-mini"  # only a label, so that the run has a price
MOST_STEPS = 8
tracer = trace.get_tracer("support-agent")


def find_order(customer):
    return {"order": 1042, "status": "shipped", "parcel": "PX-77"}


def track_parcel(parcel):
    raise ConnectionError("503 Service Unavailable: the carrier is down until 18:00, try last_known_position")


def last_known_position(parcel):
    return {"depot": "Leeds", "expected": "tomorrow"}


def scripted_model(messages, behave):
    """The next tool and its arguments, or else the answer."""
    last = messages[-1]
    if last["role"] == "user":
        return find_order, {"customer": "C-318"}
    if "depot" in last["content"]:
        return None, "Your parcel is at the Leeds depot, and should arrive tomorrow."
    return last_known_position if behave and "503" in last["content"] else track_parcel, {"parcel": "PX-77"}


def ask_model(messages, options):
    with tracer.start_as_current_span(f"chat {MODEL}") as span:
        time.sleep(options.pause)
        tool, reply = scripted_model(messages, options.behave)
        part = {"type": "tool_call", "name": tool.__name__, "arguments": reply} if tool else text(reply)
        history = [{"role": message["role"], "parts": [text(message["content"])]} for message in messages]
        span.set_attributes(
            {
                "gen_ai.operation.name": "chat",
                "gen_ai.request.model": MODEL,
                "gen_ai.input.messages": json.dumps(history),
                "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [part]}]),
                "gen_ai.usage.input_tokens": 1200 + 150 * len(messages),
                "gen_ai.usage.output_tokens": 40,
            }
        )
        return tool, reply


def text(content):
    return {"type": "text", "content": content}


def call_tool(tool, arguments, options):
    with tracer.start_as_current_span(f"execute_tool {tool.__name__}") as span:
        span.set_attribute("gen_ai.operation.name", "execute_tool")
        span.set_attribute("gen_ai.tool.name", tool.__name__)
        # Without the arguments and the result, nothing can tell a loop from progress.
        span.set_attribute("gen_ai.tool.call.arguments", json.dumps(arguments))
        time.sleep(options.pause / 3)
        try:
            result = json.dumps(tool(**arguments))
        except ConnectionError as error:
            span.set_attribute("error.type", type(error).__name__)
            span.set_status(trace.StatusCode.ERROR, str(error))
            return str(error)
        span.set_attribute("gen_ai.tool.call.result", result)
        return result


def run(question, options):
    messages = [{"role": "user", "content": question}]
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "support-agent"}
    with tracer.start_as_current_span("invoke_agent support-agent", attributes=attributes):
        for _ in range(MOST_STEPS):
            tool, reply = ask_model(messages, options)
            if tool is None:
                return reply
            messages.append({"role": "tool", "content": call_tool(tool, reply, options)})
            print(f"{tool.__name__}: {messages[-1]['content']}")
        return f"I gave up after {MOST_STEPS} steps."


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--behave", action="store_true", help="do not loop")
    parser.add_argument("--pause", type=float, default=0.6, metavar="SECONDS", help="how long the model thinks")
    options = parser.parse_args()

    provider = TracerProvider(resource=Resource.create({"service.name": "support-agent"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), schedule_delay_millis=200))
    trace.set_tracer_provider(provider)
    print(run("Where is my order?", options))
    provider.shutdown()  # sends the last spans


if __name__ == "__main__":
    main()

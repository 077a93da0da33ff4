"""Lines of a Codex rollout."""

import json


def line(envelope, second=0, **payload):
    return {"timestamp": f"2026-05-04T10:00:{second:06.3f}Z", "type": envelope, "payload": payload}


def header(thread="main", **fields):
    return line("session_meta", id=thread, cwd="/repo", cli_version="0.139.0", **fields)


def child_of(parent):
    return {"subagent": {"thread_spawn": {"parent_thread_id": parent, "agent_role": "explorer"}}}


def context(**fields):
    return line("turn_context", model="gpt-5", **fields)


def event(kind, second=0, **fields):
    return line("event_msg", second, type=kind, **fields)


def item(kind, second=0, **fields):
    return line("response_item", second, type=kind, **fields)


def message(role, text, second=0):
    return item("message", second, role=role, content=[{"type": "input_text", "text": text}])


def prompt(text, second=0):
    return [message("user", text, second), event("user_message", second, message=text)]


def call(call_id, name="exec_command", second=0, **arguments):
    return item("function_call", second, call_id=call_id, name=name, arguments=json.dumps(arguments))


def output(call_id, text, second=0):
    return item("function_call_output", second, call_id=call_id, output=text)


def exited(code, body="", chunk="a1"):
    return f"Chunk ID: {chunk}\nWall time: 0.25 seconds\nProcess exited with code {code}\nOutput:\n{body}"


def counted(total, last, second=0):
    """Counts of input tokens; the output is a tenth of each."""
    counts = [{"input_tokens": n, "cached_input_tokens": n // 2, "output_tokens": n // 10} for n in (total, last)]
    return event("token_count", second, info={"total_token_usage": counts[0], "last_token_usage": counts[1]})

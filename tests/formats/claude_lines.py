"""Lines of a Claude Code transcript."""

from itertools import count

_numbers = count()


def line(kind, **fields):
    return {"type": kind, "uuid": f"u{next(_numbers)}", "sessionId": "s", "version": "2.1.170", "cwd": "/repo"} | fields


def user(content, **fields):
    return line("user", message={"role": "user", "content": content}, **fields)


def assistant(message_id, *blocks, usage=None, model="claude-sonnet-4-5", stop=None, **fields):
    usage = {"input_tokens": 100, "output_tokens": 50} if usage is None else usage
    message = {"id": message_id, "role": "assistant", "model": model, "content": list(blocks), "usage": usage}
    return line("assistant", message=message | {"stop_reason": stop}, **fields)


def said(text):
    return {"type": "text", "text": text}


def use(call_id, name="Bash", **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(call_id, content="done", *, error=False, **fields):
    return user([{"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": error}], **fields)


def of_agent(name, *lines):
    return [each | {"isSidechain": True, "agentId": name} for each in lines]


def embedded(name, call_id, *lines):
    return [
        line("progress", parentToolUseID=call_id, data={"type": "agent_progress", "agentId": name, "message": each})
        for each in lines
    ]

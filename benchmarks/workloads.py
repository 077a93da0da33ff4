"""Generated traces of any size. They are seeded, and every 125th call starts six equal failures."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from awi_engine.core.times import MILLISECOND, SECOND, format_time

START = 1_780_000_000 * SECOND
CALLS_PER_AGENT = 125
MODEL = "claude-sonnet-4-5"
_WORDS = "order invoice refund ledger export retry cache index schema tenant region quota".split()  # noqa: SIM905


class Step(NamedTuple):
    number: int
    parent: int | None
    kind: str
    name: str
    seconds: float
    arguments: dict[str, Any] | None = None
    tokens: tuple[int, int] | None = None
    error: str | None = None

    @property
    def times(self) -> tuple[int, int]:
        start = START + self.number * 2 * SECOND
        return start, start + int(self.seconds * 1000) * MILLISECOND


def _stuck(call: int) -> bool:
    return 10 <= call % CALLS_PER_AGENT < 16


def _steps(count: int, words: int, seed: int) -> Iterator[Step]:
    chance = random.Random(seed)
    size = 2 * CALLS_PER_AGENT
    for number in range(count):
        place = number % size
        parent, seconds = number - place, chance.uniform(0.2, 1.9)
        if not place:
            yield Step(number, None, "agent", "worker", 2 * min(size, count - number))
        elif place % 2:
            yield Step(number, parent, "model", MODEL, seconds, tokens=(900 + 70 * place, chance.randint(20, 600)))
        elif _stuck(place // 2):
            yield Step(number, parent, "tool", "fetch", seconds, {"url": "https://example.com/"}, error="Unavailable")
        else:
            arguments = {"text": " ".join(chance.choices(_WORDS, k=words)), "row": number}
            yield Step(number, parent, "tool", chance.choice(["lookup", "fetch", "query"]), seconds, arguments)


def _line(value: Any) -> str:
    return json.dumps(value, separators=(",", ":")) + "\n"


def _given(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def native(path: Path, count: int, seed: int = 1) -> Path:
    operations = [
        _given(
            id=f"{step.number:08}",
            parentId=None if step.parent is None else f"{step.parent:08}",
            type=step.kind,
            name=step.name,
            status="error" if step.error else "ok",
            startTime=format_time(step.times[0]),
            endTime=format_time(step.times[1]),
            arguments=step.arguments,
            usage=step.tokens and {"inputTokens": step.tokens[0], "outputTokens": step.tokens[1]},
            error=step.error and {"code": step.error},
        )
        for step in _steps(count, 35, seed)
    ]
    path.write_text(_line({"version": 1, "traceId": f"run-{seed}", "operations": operations}))
    return path


def _attributes(values: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
        for key, value in values.items()
    ]


def spans(count: int, seed: int = 1) -> Iterator[dict[str, Any]]:
    """In OTLP JSON, under the GenAI conventions."""
    for step in _steps(count, 4, seed):
        values: dict[str, Any] = {"gen_ai.operation.name": "invoke_agent"}
        if step.tokens:
            values = {"gen_ai.operation.name": "chat", "gen_ai.request.model": step.name}
            values |= {"gen_ai.usage.input_tokens": step.tokens[0], "gen_ai.usage.output_tokens": step.tokens[1]}
        elif step.arguments:
            values = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": step.name}
            values |= _given(**{"gen_ai.tool.call.arguments": json.dumps(step.arguments), "error.type": step.error})
        yield _given(
            traceId=f"{seed:032x}",
            spanId=f"{step.number + 1:016x}",
            parentSpanId=None if step.parent is None else f"{step.parent + 1:016x}",
            name=step.name,
            startTimeUnixNano=str(step.times[0]),
            endTimeUnixNano=str(step.times[1]),
            status={"code": 2 if step.error else 1},
            attributes=_attributes(values),
        )


def otlp(path: Path, count: int, seed: int = 1) -> Path:
    path.write_text(_line({"resourceSpans": [{"scopeSpans": [{"spans": list(spans(count, seed))}]}]}))
    return path


def transcript(path: Path, megabytes: float, seed: int = 1) -> Path:
    """A Claude Code session with 100 calls to the megabyte."""
    chance = random.Random(seed)
    with path.open("w") as file:
        for number, message in enumerate(_messages(int(100 * megabytes), chance)):
            envelope = {
                "sessionId": f"session-{seed}",
                "uuid": str(number),
                "parentUuid": str(number - 1) if number else None,
                "timestamp": format_time(START + number * 3 * SECOND),
                "cwd": "/srv/shop",
                "version": "2.1.170",
            }
            file.write(_line(envelope | {"type": message["role"], "message": message}))
    return path


def _messages(calls: int, chance: random.Random) -> Iterator[dict[str, Any]]:
    yield {"role": "user", "content": "Move the shop to the new schema."}
    filler = "\n".join(" ".join(chance.choices(_WORDS, k=10)) for _ in range(130))
    for call in range(calls):
        file = f"/srv/shop/{chance.choice(_WORDS)}_{call}.py"
        choices = [
            ("Read", {"file_path": file}),
            ("Edit", {"file_path": file, "old_string": "v1", "new_string": "v2"}),
            ("Bash", {"command": f"wc -l {file} && tail -n 130 {file}"}),
        ]
        tool, arguments = ("Bash", {"command": "./migrate --dry-run"}) if _stuck(call) else chance.choice(choices)
        usage = {"input_tokens": 9, "cache_read_input_tokens": 15_000 + 9 * call, "output_tokens": 140}
        request = {"type": "tool_use", "id": f"call-{call}", "name": tool, "input": arguments}
        yield {"role": "assistant", "id": f"reply-{call}", "model": MODEL, "usage": usage, "content": [request]}
        output = ("Exit code 2\n" if _stuck(call) else f"{file}\n") + filler
        result = {"type": "tool_result", "tool_use_id": f"call-{call}", "is_error": _stuck(call), "content": output}
        yield {"role": "user", "content": [result]}

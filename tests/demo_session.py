"""The made-up coding session that `awi-tui --demo` opens, in Claude Code's format. `make generate` writes it."""

import json
from datetime import UTC, datetime, timedelta

FOLDER = "/home/dev/shop"
TRUNCATING = "    tax = int(net * TAX_RATE * 100) / 100\n"
ROUNDING = "    tax = round(net * TAX_RATE, 2)\n"
EXACT = '    tax = (net * TAX_RATE).quantize(Decimal("0.01"), ROUND_HALF_UP)\n'
CART = f'''from decimal import Decimal

TAX_RATE = Decimal("0.19")


def total(lines):
    """What the customer pays for a basket."""
    net = sum(line.price * line.quantity for line in lines)
{TRUNCATING}    return net + Decimal(str(tax))
'''
NEW_TEST = """from decimal import Decimal

from shop.cart import Line, total


def test_half_a_cent_rounds_up():
    assert total([Line(Decimal("1.50"), 1)]) == Decimal("1.79")
"""
PROBE = 'curl -sSf -H "Authorization: Bearer demo-not-a-real-token" https://staging.shop.example/baskets/4711'
DECLINED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


class Session:
    """Counts a token for every three characters, and keeps the prompt in a cache that lives five minutes."""

    def __init__(self):
        self.lines, self.now = [], datetime(2026, 6, 9, 9, 30, tzinfo=UTC)
        self.prompt, self.cached = 14_200, 0

    def ask(self, text, after_minutes=0):
        self.cached *= after_minutes < 5
        self._write("user", {"content": text}, 60 * after_minutes)

    def say(self, text="", thinking="", call=None):
        blocks = [{"type": kind, kind: words} for kind, words in (("thinking", thinking), ("text", text)) if words]
        blocks += [call] if call else []
        written = len(json.dumps(blocks)) // 3
        usage = {
            "input_tokens": 3,
            "cache_read_input_tokens": self.cached,
            "cache_creation_input_tokens": self.prompt - self.cached - 3,
            "output_tokens": written,
        }
        self.cached = self.prompt - 3
        message = {"id": f"msg_{len(self.lines)}", "model": "claude-opus-4-5", "content": blocks, "usage": usage}
        self._write("assistant", message | {"stop_reason": "tool_use" if call else "end_turn"}, 2 + written / 60)

    def call(self, name, arguments, result, seconds=0.1, failed=False, **said):
        call_id = f"toolu_{len(self.lines)}"
        self.say(**said, call={"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        answer = {"type": "tool_result", "tool_use_id": call_id, "content": result, "is_error": failed}
        self._write("user", {"content": [answer]}, seconds)

    def shell(self, command, result, seconds=0.4, code=0, **said):
        result = f"Exit code {code}\n{result}" if code else result
        self.call("Bash", {"command": command}, result, seconds, bool(code), **said)

    def edit(self, path, before, after, **said):
        arguments = {"file_path": f"{FOLDER}/{path}", "old_string": before, "new_string": after}
        self.call("Edit", arguments, f"The file {FOLDER}/{path} has been updated.", **said)

    def _write(self, role, message, seconds):
        self.now += timedelta(seconds=seconds)
        self.prompt += len(json.dumps(message["content"])) // 3
        self.lines.append(
            {
                "type": role,
                "uuid": f"line-{len(self.lines):03}",
                "parentUuid": self.lines[-1]["uuid"] if self.lines else None,
                "sessionId": "demo",
                "cwd": FOLDER,
                "version": "2.1.159",
                "timestamp": self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                "message": {"role": role} | message,
            }
        )


def checkout_log():
    return "".join(
        f"06-08 {8 + n // 60:02}:{n % 60:02} INFO checkout basket={4000 + n} n={1 + n % 5} net={n * 37 % 190}.50 paid\n"
        for n in range(900)
    )


def failing(*names):
    rows = "".join(f"FAILED tests/test_cart.py::{name} - AssertionError: one cent short\n" for name in names)
    return f"{rows}{len(names)} failed, {42 - len(names)} passed in 2.81s"


def demo_text():
    session = Session()
    session.ask("Some baskets come out one cent too low. Find out why, and fix it.")
    session.shell("pytest -q", failing("test_tax", "test_half_cent"), 3.2, 1, text="I'll see what the tests say first.")
    session.call("Grep", {"pattern": "TAX_RATE"}, "shop/cart.py")
    session.shell("cat logs/checkout.log", checkout_log(), thinking="The log may show which baskets are affected.")
    session.call("Read", {"file_path": f"{FOLDER}/shop/cart.py"}, CART)
    session.edit("shop/cart.py", TRUNCATING, ROUNDING, text="`int()` **cuts off** the tax instead of rounding it.")
    session.shell("pytest -q | tail -3", failing("test_half_cent"), 3.1)
    session.edit("shop/cart.py", ROUNDING, EXACT, thinking="round() takes a half to the even digit. Tax rounds up.")
    session.edit("shop/cart.py", "from decimal import Decimal\n", "from decimal import ROUND_HALF_UP, Decimal\n")
    session.shell("pytest -q", "42 passed in 2.77s", 3.0)
    session.say(
        f"Fixed. The tax was cut off at the cent, and is now rounded half up:\n\n```python\n{EXACT.lstrip()}```"
    )

    session.ask("Check it against basket 4711 on staging.", after_minutes=24)
    for _ in range(5):
        session.shell(PROBE, "curl: (22) The requested URL returned error: 503", 1.9, 22)
    session.call(
        "Bash", {"command": "kubectl rollout restart deploy/shop"}, DECLINED, 11, True, text="I'll restart it."
    )

    session.ask("Leave staging alone. Add a test for the half cent, and commit.", after_minutes=1)
    path = f"{FOLDER}/tests/test_rounding.py"
    session.call("Write", {"file_path": path, "content": NEW_TEST}, f"File created successfully at: {path}")
    session.shell("pytest -q", "43 passed in 2.84s", 3.1)
    session.shell('git add -A && git commit -m "Round tax half up"', "[main 3f9c2ab] Round tax half up")
    session.say(
        "Committed as `3f9c2ab`.\n\n- All 43 tests pass.\n- Staging still answers 503, so it is **not checked**."
    )
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in session.lines)

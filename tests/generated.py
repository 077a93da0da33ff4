"""Files that are made from the code. `make generate` rewrites them, and a test fails if they have drifted."""

import json
import textwrap

from demo_session import demo_text
from surface import PROMISED, ROOT, surface

from awi_engine.rules.ruleset import builtin_rules
from awi_engine.schemas import SCHEMAS, schema
from awi_tui.screens import SCREENS
from awi_tui.screens.base import screen_class

RULES_START = "<!-- From the rules' docstrings: make generate -->\n"
KEYS_START = "<!-- From the table of keys: make generate -->\n"
END = "<!-- End of generated text -->\n"
PICTURES = {"screenshot.svg": "test_screen[finding-wide].svg", "cost.svg": "test_run_screen[cost-wide].svg"}


def rule_pages():
    for rule in builtin_rules():
        yield f"### {rule.id}: {rule.title}"
        yield f"Severity {rule.severity}." + ("" if rule.enabled else " Off by default.")
        for label, text in rule.sections.items():
            yield textwrap.fill(f"**{label}.** {text}", 120, break_on_hyphens=False)
        for example in (ROOT / "examples/rules").glob(f"{rule.id}*"):
            yield f"```console\n$ awi-tui examples/rules/{example.name} --format text\n```"
        rows = [
            f"| `{name}` | {setting.default:,} | {setting.low:,} to {setting.high:,} | {setting.meaning} |"
            for name, setting in rule.settings.items()
        ]
        if rows:
            yield "\n".join(["| Setting | Default | Range | Meaning |", "|---|--:|---|---|", *rows])


def key_rows():
    yield from ("| | Keys | Action |", "|---|---|---|")
    screens = list(map(screen_class, SCREENS))
    tables = [*(screen.KEYS for screen in screens), screen_class("trace").SHARED_KEYS]
    for section, keys in {section: keys for table in tables for section, keys in table.items()}.items():
        for key in keys:
            labels = " ".join(f"`{label}`" for label in key.labels) or "Palette"
            yield f"| {f'**{section}** ' if key is keys[0] else ''}| {labels} | {key.meaning} |"


def filled(page, start, text):
    before, _, rest = page.read_text("utf-8").partition(start)
    return {page: f"{before}{start}\n{text}\n\n{END}{rest.partition(END)[2]}"}


def generated():
    files = {ROOT / "docs/schemas" / f"{name}.json": json.dumps(schema(name), indent=1) + "\n" for name in SCHEMAS}
    files |= filled(ROOT / "docs/rules.md", RULES_START, "\n\n".join(rule_pages()))
    files |= filled(ROOT / "docs/app.md", KEYS_START, "\n".join(key_rows()))
    for name, snapshot in PICTURES.items():
        files[ROOT / "docs" / name] = (ROOT / "snapshots/test_app_screens" / snapshot).read_text("utf-8")
    files[ROOT / "src/awi_tui/demo.jsonl"] = demo_text()
    files[PROMISED] = "".join(f"{name}\n" for name in sorted({*PROMISED.read_text().splitlines(), *surface()}))
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")

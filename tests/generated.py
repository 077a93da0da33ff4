"""Files that are made from the code. `make generate` rewrites them, and a test fails if they have drifted."""

import json
import textwrap

from surface import PROMISED, ROOT, surface

from awi_engine.profiles import DEFAULT
from awi_engine.rules import rules_of
from awi_engine.schemas import SCHEMAS, schema

START, END = "<!-- From the rules' docstrings: make generate -->\n", "<!-- End of generated text -->\n"


def rule_pages():
    for rule in rules_of(DEFAULT):
        yield f"### {rule.id}: {rule.title}"
        yield f"Severity {rule.severity}." + ("" if rule.enabled else " Off by default.")
        for label, text in rule.sections.items():
            yield textwrap.fill(f"**{label}.** {text}", 120, break_on_hyphens=False)
        rows = [
            f"| `{name}` | {setting.default:,} | {setting.low:,} to {setting.high:,} | {setting.meaning} |"
            for name, setting in rule.settings.items()
        ]
        if rows:
            yield "\n".join(["| Setting | Default | Range | Meaning |", "|---|--:|---|---|", *rows])


def generated():
    files = {ROOT / "docs/schemas" / f"{name}.json": json.dumps(schema(name), indent=1) + "\n" for name in SCHEMAS}
    page = ROOT / "docs/rules.md"
    before, _, rest = page.read_text("utf-8").partition(START)
    files[page] = f"{before}{START}\n" + "\n\n".join(rule_pages()) + f"\n\n{END}{rest.partition(END)[2]}"
    files[PROMISED] = "".join(f"{name}\n" for name in sorted({*PROMISED.read_text().splitlines(), *surface()}))
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")

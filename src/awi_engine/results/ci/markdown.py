"""Markdown, for a job summary or a comment."""

import re
from collections import Counter

from awi_engine.core.wording import counted
from awi_engine.results.ci.sheet import Row, Sheet

_MOST_ROWS = 200  # GitHub drops a job summary of more than 1 MiB
# Markup, mentions, references to issues, and the marks that turn an address into a link.
_ACTIVE = re.compile(r"[\\`*\[\]<>|~&$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.")


def markdown(sheet: Sheet) -> str:
    rows = [row for row in sheet.rows if row.level != "none"]
    shown = rows[:_MOST_ROWS]
    blocks = [f"## awi-tui {sheet.subject}", f"**{_text(sheet.conclusion)}**", _text(sheet.overview)]
    if shown:
        blocks.append(_table(sheet, shown))
    if len(rows) > len(shown):
        blocks.append(f"And {len(rows) - len(shown):,} more, which `--json` lists.")
    if passed := Counter(row.headline for row in sheet.rows if row.label == "satisfied"):
        among = (f" in {counted(number, 'trace')}" if len(sheet.files) > 1 else "" for number in passed.values())
        blocks += _listed("Satisfied", [rule + traces for rule, traces in zip(passed, among, strict=True)])
    for row in shown:
        if row.quotes:
            blocks += [f"### {_text(row.headline)} in {_text(row.where)}", _fenced(row.quotes)]
    blocks += _listed("What to try", [f"{row.topic.id}: {row.topic.advice}" for row in shown if row.topic.advice])
    blocks += _listed("Notes", sheet.notes) + _listed("Warnings", sheet.warnings)
    return "\n\n".join(blocks) + "\n"


def _text(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", text)


def _table(sheet: Sheet, rows: list[Row]) -> str:
    lines = [["Severity" if sheet.subject == "findings" else "Verdict", "Rule", "What", "Where"], ["---"] * 4]
    for row in rows:
        label = f"**{row.label}**" if row.state == "failed" else row.label
        lines.append([label, _text(row.headline), _text(row.message), _text(row.where)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _listed(heading: str, items: list[str]) -> list[str]:
    return [f"### {heading}", "\n".join(f"- {_text(item)}" for item in dict.fromkeys(items))] if items else []


def _fenced(lines: list[str]) -> str:
    text = "\n".join(lines)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"

"""`diff` for people, drawn from its JSON result."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from awi_engine.core.jsontext import dump
from awi_engine.core.times import MILLISECOND
from awi_engine.core.wording import compact, counted, dollars, duration
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import MASK
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.diff.shapes import CallReference, Counts, Difference, DiffValue, FindingChanges, RunSummary
from awi_engine.results.layout import Page
from awi_engine.results.report.shapes import FindingValue
from awi_engine.results.warnings import some

_MOST_DIFFERENCES = 50
_SHOWN = 160  # characters of a value
_SIGNS = {"changed": ("~", "warn"), "added": ("+", "good"), "removed": ("-", "bad")}
_MEASURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "tool_calls": ("Tool calls", "{:,}".format),
    "failed_tool_calls": ("Failed", "{:,}".format),
    "model_calls": ("Model calls", "{:,}".format),
    "duration_ms": ("Time", lambda milliseconds: duration(round(milliseconds * MILLISECOND))),
    "input_tokens": ("Tokens in", compact),
    "output_tokens": ("Tokens out", compact),
    "estimated_cost_usd": ("Cost", dollars),
}
_FLOORED_BY = {
    "input_tokens": "tokens_are_lower_bound",
    "output_tokens": "tokens_are_lower_bound",
    "estimated_cost_usd": "cost_is_lower_bound",
}


def measure_rows(a: RunSummary, b: RunSummary) -> Iterator[tuple[str, str, str, str]]:
    """Each measure that either run records: its label, A's, B's and the change."""
    for key, (label, spell) in _MEASURES.items():
        before, after = getattr(a, key), getattr(b, key)
        if before is None and after is None:
            continue
        cells = [
            "unknown" if value is None else "≥" + spell(value).lstrip("~") if floor else spell(value)
            for value, floor in (
                (getattr(run, key), key in _FLOORED_BY and getattr(run, _FLOORED_BY[key])) for run in (a, b)
            )
        ]
        change = ""
        if before is not None and after is not None and before != after:
            change = ("+" if after > before else "-") + spell(abs(after - before)).lstrip("~")
            change += f" ({after / before - 1:+.0%})" if before else ""
        yield label, cells[0], cells[1], change
    if a.ending != b.ending:
        yield "Ending", a.ending or "unknown", b.ending or "unknown", ""


def counts_phrase(counts: Counts, aspects: Sequence[str]) -> str:
    kinds = {"changed": counts.changed, "added": counts.added, "removed": counts.removed}
    listed = ", ".join(f"{number:,} {kind}" for kind, number in kinds.items() if number)
    head = f"{counted(sum(kinds.values()), 'difference')} ({listed})" if listed else ""
    if aspects:
        named = " and ".join(filter(None, (", ".join(aspects[:-1]), aspects[-1])))
        head = "; ".join(filter(None, (f"The {named} changed", head)))
    head = head or "No difference" + " in what was recorded" * bool(counts.unverified)
    if counts.unverified:
        return f"{head}; {counts.same:,} the same, {counts.unverified:,} not recorded in full"
    return f"{head}; {counted(counts.same, 'call')} the same"


def diff_text(result: DiffValue, *, color: bool = False) -> str:
    page = Page(color=color)
    page.add(page.paint(counts_phrase(result.counts, result.changed_aspects) + ".", "bold"))
    if first := result.first_difference:
        page.add(f"The runs first part at {_places(first)}: {_what(first)}.")
    page.add("")
    page.table(("", "A", "B", "Change"), measure_rows(result.a, result.b), "<>><")
    findings = result.findings
    for title, listed in (
        ("New in B", findings.new),
        ("Gone from A", findings.gone),
        ("In both", findings.kept),
    ):
        if listed:
            page.heading(title)
        for each, *others in _grouped(listed):
            rules = " ".join(finding.rule_id for finding in (each, *others))
            label = page.paint(f"{each.severity.upper()} {rules}", each.severity)
            page.add(f"  {label}  {each.title}  {page.paint(some(each.operation_ids), 'dim')}".rstrip())
    for aspect, lines in (result.aspect_diffs or {}).items():
        page.heading(aspect.capitalize())
        _aspect(page, lines.removesuffix("\n").split("\n"))
    if result.changed_aspects and not result.aspect_diffs:
        page.add("", page.paint("Pass --show-content --redaction secrets to see the texts that changed.", "dim"))
    if differences := result.differences:
        page.heading("Differences")
        for difference in differences[:_MOST_DIFFERENCES]:
            _difference(page, difference)
        if len(differences) > _MOST_DIFFERENCES:
            page.add(f"  and {len(differences) - _MOST_DIFFERENCES:,} more, in --json and in the app")
    page.warnings(result.warnings)
    page.add("", page.paint(_conclusion(findings), "bold" if findings.new else "good"))
    return page.text()


def _aspect(page: Page, rows: list[str]) -> None:
    """The lines that changed, and those next to them."""
    changed = [place for place, row in enumerate(rows) if row[0] != " "]
    if not changed:
        advice = " --redaction secrets shows it." if rows == [f" {MASK}"] else ""
        page.add(page.paint(f"  What differs is masked.{advice}", "dim"))
    last = -1
    for place in sorted({near for at in changed for near in (at - 1, at, at + 1) if 0 <= near < len(rows)}):
        page.add(*[page.paint("  ⋯", "dim")] * (place > last + 1))
        row, last = rows[place], place
        page.add("  " + page.paint(sanitize(row.expandtabs(4)), {"+": "good", "-": "bad"}.get(row[0], "dim")))


def _grouped(findings: list[FindingValue]) -> list[list[FindingValue]]:
    """Findings that name the same calls are shown to people as one."""
    groups: dict[object, list[FindingValue]] = {}
    for finding in findings:
        groups.setdefault(tuple(finding.operation_ids) or finding.rule_id, []).append(finding)
    return list(groups.values())


def _conclusion(findings: FindingChanges) -> str:
    new, gone = [group[0] for group in _grouped(findings.new)], _grouped(findings.gone)
    severities = ", ".join(f"{len(list(same)):,} {name}" for name, same in groupby(each.severity for each in new))
    head = f"{counted(len(new), 'new finding')} in B ({severities})" if new else "No new finding in B"
    return head + (f"; {len(gone):,} gone." if gone else ".")


def _sides(difference: Difference) -> list[tuple[str, CallReference]]:
    return [(label, call) for label, call in (("A", difference.a), ("B", difference.b)) if call]


def _places(difference: Difference) -> str:
    return " and ".join(f"{label} {call.operation_id}" for label, call in _sides(difference))


def _what(difference: Difference) -> str:
    a, b = difference.a, difference.b
    if a and b:
        status = f"status ({a.status} to {b.status})"
        return ", ".join(status if aspect == "status" else aspect for aspect in difference.changed) + " changed"
    failed = "failed " if _sides(difference)[0][1].status == "error" else ""
    noun = "agent" if difference.type == "agent" else f"{difference.type} call"
    beneath = f", with {counted(difference.calls_beneath, 'call')} beneath" if difference.calls_beneath else ""
    return f"{failed}{noun} {difference.kind}{beneath}"


def _difference(page: Page, difference: Difference) -> None:
    sign, style = _SIGNS[difference.kind]
    places = [
        f"{label} {call.operation_id}" if call else "" for label, call in (("A", difference.a), ("B", difference.b))
    ]
    contents = {label: call.content for label, call in _sides(difference) if call.content}
    name = "".join(safe_name(content["name"]) + ": " for content in list(contents.values())[-1:])
    page.add(f"  {page.paint(sign, style)} {places[0]:<11}{places[1]:<11} {name}{_what(difference)}")
    wanted = {"arguments", "error", *difference.changed}
    for key in ("arguments", "error", "result"):
        texts = {label: _text(each[key]) for label, each in contents.items() if key in each and key in wanted}
        if len(texts) == 2 and texts["A"] == texts["B"]:
            texts = {" ": texts["A"]}
        start = _parting(*texts.values()) if len(texts) == 2 else 0
        page.add(
            *(
                f"      {page.paint(f'{label} {key:<9}', 'dim')} {_excerpt(text, start)}"
                for label, text in texts.items()
            )
        )


def _text(value: Any) -> str:
    return value if type(value) is str else dump(value)


def _parting(first: str, second: str) -> int:
    """Where to start showing two values so that their first difference is in view."""
    from rapidfuzz.distance import Prefix

    shared = Prefix.similarity(first, second)
    return 0 if shared < _SHOWN * 3 // 4 else shared - _SHOWN // 4


def _excerpt(text: str, start: int) -> str:
    return "…" * bool(start) + sanitize(text[start : start + _SHOWN]) + "…" * (len(text) > start + _SHOWN)

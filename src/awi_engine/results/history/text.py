"""`ls`, `usage`, `grep` and `note` for people, drawn from their JSON results."""

import re
from collections import Counter
from datetime import tzinfo

from msgspec import UNSET

from awi_engine.core.times import parse_rfc3339
from awi_engine.core.wording import counted, folder_name
from awi_engine.history.dates import local
from awi_engine.history.spend import UNKNOWN
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import MASK
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.history.shapes import GrepValue, ListValue, NotesValue, RunValue, UsageTotals, UsageValue
from awi_engine.results.layout import Page
from awi_engine.results.stats.cells import cost_text, count_text, time_text, tokens_text

_EIGHTHS = " ▏▎▍▌▋▊▉"
_LONGEST_TITLE = 70
_MOST_WARNINGS = 10
_NO_RUNS = "No runs. Sessions of coding agents appear here by themselves; for other traces, name their folder."
_MASKED = "Prompts and results are masked. To read them, add --redaction secrets."


def list_text(listed: ListValue, zone: tzinfo | None, *, filtered: bool, color: bool = False) -> str:
    page = Page(color=color)
    groups: dict[str | None, list[RunValue]] = {}
    for run in listed.runs:
        groups.setdefault(None if run.group is UNSET else run.group or UNKNOWN, []).append(run)
    for name, runs in groups.items():
        if name is not None:
            page.heading(f"{safe_name(name)} · {counted(len(runs), 'run')}")
        _runs(page, runs, zone)
    if not listed.runs:
        page.add("No run passes these filters." if filtered else _NO_RUNS)
    else:
        notes = [f"{listed.more:,} more: see --limit."] if listed.more else []
        notes += [_MASKED] if any(run.title == MASK for run in listed.runs) else []
        page.add("", *(page.paint(note, "dim") for note in (*notes, f"Open one with `awi-tui {listed.runs[0].id}`.")))
    return _finished(page, listed.warnings)


def _runs(page: Page, runs: list[RunValue], zone: tzinfo | None) -> None:
    header = ["Run", "Started", "Agent", "Project", "Time", "Calls", "Tokens", "Cost", "Findings"]
    rows = [
        [
            run.id,
            _when(run.start_time, zone),
            run.agent or _cut(run.name or run.format, 20),
            _cut(_folder_name(run.project), 24),
            "running" if run.running else time_text(run.duration_ms),
            f"{run.tool_calls:,}",
            tokens_text(run),
            cost_text(run),
            f"{run.findings} {run.worst_severity}" if run.findings else "",
            _cut(run.title or "", _LONGEST_TITLE),
        ]
        for run in runs
    ]
    title = "Title" if any(run.title for run in runs) else ""
    page.table([*header, title], rows, "<<<<>>>><<", spare=("Calls", "Tokens", "Time", "Agent", "Project"), cut=title)


def usage_text(usage: UsageValue, *, filtered: bool, bars: bool, color: bool = False) -> str:
    def cells(key: str, row: UsageTotals) -> list[str]:
        cached = "" if row.cache_share is None else f"{row.cache_share:.0%}"
        tokens = count_text(row, row.input_tokens), cached, count_text(row, row.output_tokens)
        return [key, f"{row.runs:,}", f"{row.model_calls:,}", *tokens, cost_text(row)]

    page = Page(color=color)
    if not usage.rows:
        page.add("Nothing was spent within these filters." if filtered else _NO_RUNS)
        return _finished(page, usage.warnings)
    priced = bool(usage.totals.estimated_cost_usd)
    sizes = [(row.estimated_cost_usd if priced else row.input_tokens) or 0 for row in usage.rows]
    keys = (
        _short_projects([row.key for row in usage.rows]) if usage.by == "project" else [row.key for row in usage.rows]
    )
    rows = [cells(safe_name(key), row) for key, row in zip(keys, usage.rows, strict=True)]
    header = [sanitize(usage.by.capitalize()), "Runs", "Model calls", "Input", "Cached", "Output", "Cost"]
    shares = [size / (max(sizes) or 1) if bars else 0 for size in (*sizes, 0)]
    page.table(
        header,
        [*rows, cells("Total", usage.totals)],
        "<>>>>>>",
        cut=header[0],
        bars=lambda room: [_bar(share, room) for share in shares],
    )
    if usage.totals.cost_is_lower_bound or usage.totals.tokens_are_lower_bound:
        page.add("", page.paint("≥ marks a lower bound: some usage is unrecorded, a placeholder or unpriced.", "dim"))
    return _finished(page, usage.warnings)


def _bar(share: float, room: int) -> str:
    whole, eighths = divmod(max(round(share * room * 8), share > 0), 8)
    return ("█" * whole + _EIGHTHS[eighths]).rstrip()


def usage_csv(usage: UsageValue) -> str:
    """An unknown figure is an empty cell."""
    import csv
    import io

    from awi_engine.core.result import to_dict

    file = io.StringIO()
    writer = csv.DictWriter(file, ["key", *UsageTotals.__struct_encode_fields__], lineterminator="\n")
    writer.writeheader()
    for row in usage.rows:
        key = sanitize(row.key)
        # A spreadsheet would run it as a formula, or make a number of it.
        cells = to_dict(row) | {"key": f"'{key}" if re.match(r"\s*[=+\-@＝＋－＠]|[\d.e]+$", key) else key}
        writer.writerow({name: _plain(value) for name, value in cells.items()})
    return file.getvalue()


def _plain(value: object) -> object:
    return str(value).lower() if type(value) is bool else f"{value:.6f}" if type(value) is float else value


def grep_text(found: GrepValue, zone: tzinfo | None, *, show_content: bool, color: bool = False) -> str:
    page = Page(color=color)
    matches = iter(found.matches)
    for run in found.runs:
        facts = (run.id, _when(run.start_time, zone), run.agent, safe_name(run.project or run.file))
        page.heading(" · ".join(filter(None, facts)))
        own = [next(matches) for _ in range(run.matches)]
        names = [_cut(each.name, 30) if each.part in ("arguments", "result", "name") else "" for each in own]
        for each, name in zip(own, names, strict=True):
            where = f"{name} {each.part}".strip()
            page.add(f"  {each.operation_id:<8} {page.paint(where, 'dim')}  {each.line or ''}".rstrip())
    if not found.matches:
        page.add(f"No match in {counted(found.searched, 'run')}.")
    else:
        first = found.matches[0]
        notes = [
            f"{counted(len(found.matches), 'match', 'matches')} in {len(found.runs):,} of "
            f"{counted(found.searched, 'run')}. Open one with `awi-tui {first.run} --at {first.operation_id}`."
        ]
        notes += [] if show_content else ["To see the lines, add --show-content --redaction secrets."]
        notes += [_MASKED] if any(each.line == MASK for each in found.matches) else []
        page.add("", *(page.paint(note, "dim") for note in notes))
    return _finished(page, found.warnings)


def notes_text(notes: NotesValue, *, color: bool = False) -> str:
    page = Page(color=color)
    for note in notes.notes:
        page.heading(f"{note.number}. {note.operation_id or 'the run'} · {_when(note.time, None)}")
        page.add(*(f"   {line}" for line in sanitize(note.text, multiline=True).split("\n")))
    if not notes.notes:
        page.add(f'No notes. Write one with `awi-tui note {notes.run} --at op-N --add "TEXT"`.')
    return page.text()


def _finished(page: Page, warnings: list[str]) -> str:
    more = len(warnings) - _MOST_WARNINGS
    page.warnings([*map(sanitize, warnings[:_MOST_WARNINGS]), *([f"and {more:,} more in --json"] if more > 0 else [])])
    return page.text()


def _when(written: str | None, zone: tzinfo | None) -> str:
    instant = parse_rfc3339(written) if written else None
    return "" if instant is None or not 0 < instant < 2**63 else f"{local(instant, zone):%Y-%m-%d %H:%M}"


def _folder_name(path: str | None) -> str:
    return safe_name(folder_name(path)) if path else ""


def _short_projects(paths: list[str]) -> list[str]:
    """Each by its folder's name, where that tells it from the others."""
    names = list(map(_folder_name, paths))
    uses = Counter(names)
    return [name if uses[name] == 1 else path for name, path in zip(names, paths, strict=True)]


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"

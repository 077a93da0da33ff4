"""`changes` for people."""

from awi_engine.core.wording import counted
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.changes.shapes import ChangedFileValue, ChangesValue
from awi_engine.results.layout import Page
from awi_engine.results.warnings import some

ACTION_NAMES = {
    "update": "edited",
    "create": "created",
    "write": "written whole",
    "delete": "deleted",
    "move": "moved away",
    "shell": "changed by a command",
}
_STYLES = {"+": "good", "-": "bad"}


def changes_text(changes: ChangesValue, *, show_content: bool = False, color: bool = False) -> str:
    page = Page(color=color)
    for trace in changes.traces:
        files = counted(len(trace.files), "file") + " changed" if trace.files else "no call shows a change to a file"
        page.heading(
            " · ".join([trace.trace_id, safe_name(trace.file), files, *filter(None, [counts_of(trace.files)])])
        )
        if trace.files:
            rows = [[counts_of([file]) or "unknown", safe_name(file.path), _calls(file)] for file in trace.files]
            page.table(("Lines", "File", "By"), rows, "><<")
        for file in trace.files if show_content else ():
            _diffs(page, file)
    if not show_content and any(trace.files for trace in changes.traces):
        page.add("", page.paint("Pass --show-content to see the paths and their diffs.", "dim"))
    page.warnings(changes.warnings)
    return page.text()


def counts_of(files: list[ChangedFileValue]) -> str:
    """`+3 -2`, with `≥` if that leaves out a change of unknown size. Empty if no count is known."""
    if all(file.added is None for file in files):
        return ""
    floor = any(file.counts_are_lower_bound or file.added is None for file in files)
    added, removed = sum(file.added or 0 for file in files), sum(file.removed or 0 for file in files)
    return f"{'≥ ' * floor}+{added:,} -{removed:,}"


def _calls(file: ChangedFileValue) -> str:
    last = file.changes[-1].action
    return some(file.operation_ids) + (f" ({ACTION_NAMES[last]})" if last in ("delete", "move", "shell") else "")


def _diffs(page: Page, file: ChangedFileValue) -> None:
    for change in file.changes:
        if change.hunks:
            page.heading(f"{safe_name(file.path)} · {ACTION_NAMES[change.action]} at {change.operation_id}")
        for number, hunk in enumerate(change.hunks or ()):
            page.add(*[page.paint("  ⋯", "dim")] * bool(number))
            for row in hunk.removesuffix("\n").split("\n"):
                shown = sanitize(row.removesuffix("\r").expandtabs(4))
                page.add("  " + page.paint(shown, _STYLES.get(row[:1], "dim")))

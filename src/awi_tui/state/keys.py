"""The one table of keys. The bindings, the footer, the help, the palette and docs/app.md are all made from it."""

from typing import Literal

from msgspec import Struct

Page = Literal["start", "list", "trace", "overview", "help"]

_ALL: tuple[Page, ...] = ("start", "list", "trace", "overview", "help")
_TRACE: tuple[Page, ...] = ("trace",)
_NAMES = {
    "down": "↓",
    "up": "↑",
    "left": "←",
    "right": "→",
    "pagedown": "PgDn",
    "pageup": "PgUp",
    "escape": "Esc",
    "shift+tab": "Shift+Tab",
}


class Key(Struct, frozen=True):
    keys: str  # Textual's names, parted by blanks
    action: str
    meaning: str
    pages: tuple[Page, ...] = _TRACE
    hint: str = ""  # its word in the footer
    rank: int = 0  # in a narrow footer, the highest go first

    @property
    def labels(self) -> list[str]:
        return [_NAMES.get(key, key.title() if key.isalpha() and len(key) > 1 else key) for key in self.keys.split()]


SECTIONS: dict[str, list[Key]] = {
    "Find": [
        Key("]", "finding(1)", "Next finding", ("trace", "list"), "next finding", 1),
        Key("[", "finding(-1)", "Previous finding"),
        Key("}", "call(1)", "Next call of the finding", hint="next call", rank=4),
        Key("{", "call(-1)", "Previous call of the finding"),
        Key("e", "error(1)", "Next failed operation", hint="error", rank=6),
        Key("E", "error(-1)", "Previous failed operation"),
        Key("w", "warning", "Next warning about the trace"),
        Key("/", "search", "Search names, op-N and shown content", hint="search", rank=3),
        Key("n", "match(1)", "Next match"),
        Key("N", "match(-1)", "Previous match"),
        Key("f", "filter", "Filter the operations", hint="filter", rank=7),
        Key("m", "mark", "Mark or unmark the operation"),
        Key("'", "next_mark", "Next mark"),
    ],
    "Read": [
        Key("c", "content", "Content on or off", ("trace", "overview"), "content", 2),
        Key("r", "redaction", "Redaction: secrets or strict", ("trace", "overview")),
        Key("d", "changes", "What changed since this tool's last call", hint="diff", rank=8),
        Key("i", "explain", "Explain the finding", hint="explain", rank=9),
        Key("J", "scroll_detail(1)", "Scroll the detail pane down", ("trace", "list")),
        Key("K", "scroll_detail(-1)", "Scroll the detail pane up", ("trace", "list")),
        Key("y", "copy", "Copy what the detail pane shows"),
        Key("enter", "open", "Read the operation in the detail pane"),
        Key("tab", "pane(1)", "Next pane", hint="pane", rank=10),
        Key("shift+tab", "pane(-1)", "Previous pane"),
        Key("z", "zoom", "Zoom the pane", hint="zoom", rank=11),
    ],
    "Move": [
        Key("j down", "move(1)", "Down", _ALL),
        Key("k up", "move(-1)", "Up", _ALL),
        Key("ctrl+d", "page(0.5)", "Half a page down", _ALL),
        Key("ctrl+u", "page(-0.5)", "Half a page up", _ALL),
        Key("pagedown", "page(1)", "A page down", _ALL),
        Key("pageup", "page(-1)", "A page up", _ALL),
        Key("g home", "end(-1)", "To the top", _ALL),
        Key("G end", "end(1)", "To the bottom", _ALL),
    ],
    "Shape the tree": [
        Key("h left", "fold", "Fold, or go to the parent"),
        Key("l right", "unfold", "Unfold, or go to the first child"),
        Key("space", "toggle_fold", "Fold or unfold"),
        Key("-", "fold_all", "Fold all"),
        Key("+ =", "unfold_all", "Unfold all"),
        Key("p", "plumbing", "Hide or show plumbing and wrappers"),
        Key("x", "scale", "Time scale: whole run or rows in view"),
    ],
    "Lists and the overview": [
        Key("enter", "open", "Open the entry", ("start", "list", "overview"), "open", 1),
        Key("s", "sort", "Sort traces by the next column", ("list",), "sort", 2),
        Key("S", "reverse", "Reverse the order of traces", ("list",), "reverse", 6),
        Key("f /", "filter", "Filter the traces", ("list",), "filter", 3),
    ],
    "App": [
        Key("o", "overview", "Overview of the run", ("trace", "overview"), "overview", 5),
        Key("t", "traces", "List of traces", ("trace", "overview", "list"), "traces", 12),
        Key("F", "follow", "Follow the input as it grows, or pause", ("trace", "overview", "list"), "follow", 13),
        Key("T", "app.look", "Light or dark colours", _ALL),
        Key("escape", "back", "Back out of anything", _ALL, "back", 14),
        Key("ctrl+p", "app.command_palette", "Command palette", _ALL),
        Key("ctrl+z", "app.suspend_process", "Suspend, until the shell's fg", _ALL),
        Key("?", "help", "Help", _ALL, "help"),
        Key("q ctrl+c", "app.quit", "Quit", _ALL, "quit"),
    ],
}


def keys_on(page: Page) -> list[Key]:
    return [key for keys in SECTIONS.values() for key in keys if page in key.pages]


def keys_for(*actions: str) -> list[Key]:
    return [key for keys in SECTIONS.values() for key in keys if key.action in actions]

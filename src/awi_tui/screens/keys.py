"""Keys that several screens have."""

from awi_tui.text.keys import Key

CONTENT = Key("c", "content", "Content on or off", "content", 2)
REDACTION = Key("r", "redaction", "Redaction: secrets or strict")
SCROLL_DETAIL = [
    Key("J", "scroll_detail(1)", "Scroll the detail pane down"),
    Key("K", "scroll_detail(-1)", "Scroll the detail pane up"),
]
COPY = Key("y", "copy", "Copy what the detail pane shows")
ZOOM = Key("z", "zoom", "Zoom the pane", "zoom", 11)
OPEN = Key("enter", "open", "Open the entry", "open", 1)
TRACES = Key("t", "traces", "List of traces", "traces", 12)
ALERT = Key("!", "alert", "The new finding in another trace", "new finding")
FOLLOW = Key("F", "follow", "Follow the input as it grows, or pause", "follow", 13)

EXPORTS = [
    Key("", "export('html')", "Export this trace as a web page"),
    Key("", "export('markdown')", "Export this trace as Markdown"),
    Key("", "export('bundle')", "Export this trace as a bundle"),
    Key("", "export('awi')", "Export this trace as AWI JSON"),
    Key("", "export('otlp')", "Export this trace as OTLP JSON"),
]

EVERYWHERE = {
    "Move": [
        Key("j down", "move(1)", "Down"),
        Key("k up", "move(-1)", "Up"),
        Key("ctrl+d", "page(0.5)", "Half a page down"),
        Key("ctrl+u", "page(-0.5)", "Half a page up"),
        Key("pagedown", "page(1)", "A page down"),
        Key("pageup", "page(-1)", "A page up"),
        Key("g home", "end(-1)", "To the top"),
        Key("G end", "end(1)", "To the bottom"),
    ],
    "App": [
        Key("T", "app.look", "Light or dark colours"),
        Key("escape", "back", "Back out of anything", "back", 14),
        Key("ctrl+p", "app.command_palette", "Command palette"),
        Key("ctrl+z", "app.suspend_process", "Suspend, until the shell's fg"),
        Key("?", "help", "Help", "help"),
        Key("q ctrl+c", "app.quit", "Quit", "quit"),
    ],
}
